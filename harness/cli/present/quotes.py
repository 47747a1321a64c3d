"""What became of cited quotes."""

from harness.audit.quotes import Verified
from harness.cli.names import named
from harness.cli.tables import indented, table
from harness.cli.terminal import say
from harness.phrases import QUOTE_STATUSES, plural, tally

_LISTED = 20
_DOUBTFUL = ("near", "absent", "gone", "refused", "unreadable")
"""In the order in which they are worth a look."""


def present_verified(result: Verified) -> None:
    doubtful = [one for status in _DOUBTFUL for one in result.evidence if one.status == status]
    for check in doubtful[:_LISTED]:
        indented(f"{named(check.ruling)}  {check.url}", 0, "dim")
        indented(f'"{check.excerpt}"', 2)
        indented(check, 2, "yellow")
        say()
    if doubtful[_LISTED:]:
        say(f"{len(doubtful) - _LISTED:,} more were not found. --json lists them all.\n")
    if result.evidence:
        rows = [(s, f"{n:,}", QUOTE_STATUSES[s]) for s, n in result.statuses.items() if n]
        table("", ["Status", ">Quotes", "Means"], rows)
        tried = f"Tried {plural(result.pages, 'page')}." if result.pages else "Fetched nothing."
        say(f"{tried} The results are logged, so a repeat is offline.")
    elif not result.unchecked:
        say("No ruling quotes a web page, so there is nothing to look for.")
    if result.skipped:
        say(f"Evidence that cannot be looked for: {tally(result.skipped)}.")
    if result.statuses["absent"] or result.statuses["gone"]:
        say("Pages change, so a missing quote is a sign and no proof.")
    if passing := sum(one.retry and one.status == "unreadable" for one in result.evidence):
        say(f"{plural(passing, 'quote')} met a failure that may pass. To try again, add --retry.")
    if result.unchecked:
        say(f"Unfinished: {plural(result.unchecked, 'quote')} to go. Repeat the command to resume.")
