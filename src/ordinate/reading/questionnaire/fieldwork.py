"""The columns in which Qualtrics records when, where and how each response came. They hold no answers."""

from ordinate.messages import Notice, Option, counted, warn
from ordinate.reading.scan import Scan

_FIELDWORK = {
    *("StartDate", "EndDate", "RecordedDate", "Duration (in seconds)", "Duration__in_seconds_"),
    *("Status", "Progress", "Finished", "ResponseId", "DistributionChannel", "UserLanguage"),
    *("IPAddress", "LocationLatitude", "LocationLongitude", "ExternalReference"),
    *("RecipientLastName", "RecipientFirstName", "RecipientEmail"),
}
_NO_RESPONDENTS = ("Survey Preview", "Survey Test", "Spam")


def fieldwork_columns(scan: Scan) -> list[str]:
    """Give Qualtrics's own columns. Any table may have a status or a start date, so it takes five such names."""
    found = [name for name in scan.tallies if name in _FIELDWORK]
    return found if len(found) >= 5 else []


def warn_of_previews(scan: Scan) -> None:
    if "Status" not in fieldwork_columns(scan):
        return
    tally = scan.tallies["Status"]
    counts = {tally.entry.labels.get(text, text): count for text, count in tally.answers.items()}
    if kinds := [kind for kind in _NO_RESPONDENTS if kind in counts]:
        rows = counted(sum(counts[kind] for kind in kinds), "row")
        template = "Qualtrics marks {} as a preview, a test or spam. To leave them out, add {}."
        warn(Notice.of("previews", template, rows, Option("where", f"Status!={','.join(kinds)}"), warns=True))
