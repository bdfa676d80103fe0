"""Gathering the notices of a study, and passing each on once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ordinate.messages import KEYWORDS, InputError, Notice, listener, listening, warn, worded


@contextmanager
def noting(notices: list[Notice]) -> Iterator[None]:
    """Add what is said inside to `notices`. A front end that listens hears it too, and else Python's user is warned.

    Warnings and errors then name an option as `analyse` takes it.
    """
    front_end = listener.get()

    def hear(notice: Notice) -> None:
        if notice not in notices:
            notices.append(notice)
            (front_end or _warn_python)(notice)

    try:
        with listening(hear):
            yield
    except InputError as error:
        error.audience = KEYWORDS
        raise


def _warn_python(notice: Notice) -> None:
    if notice.warns or notice.kind not in ("analysis", "read"):
        with listening(None):
            warn(replace(notice, message=worded(notice.message, KEYWORDS)))
