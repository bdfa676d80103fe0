"""`analyse` without its usual tests, for the many tests that are about something else and should stay quick."""

import pytest

import ordinate
from ordinate import AmbiguousInputError


def analyse(source, analysis=None, **options):
    return ordinate.analyse(source, analysis, **({} if "plan" in options else {"resamples": 0}) | options)


def doubts_of(*arguments, **options):
    with pytest.raises(AmbiguousInputError) as raised:
        analyse(*arguments, **options)
    return raised.value.doubts
