"""`analyse` without its usual tests, for the many tests that are about something else and should stay quick."""

import ordinate


def analyse(source, analysis=None, **options):
    return ordinate.analyse(source, analysis, **({} if "plan" in options else {"resamples": 0}) | options)
