"""Two runs side by side."""

from harness.cli.tables import table
from harness.cli.terminal import say
from harness.phrases import span
from harness.runs.comparing import Comparison, Pair


def present_comparison(result: Comparison) -> None:
    say(f"A: {result.a}\nB: {result.b}\nEdition {result.edition}; lower is better.\n")
    rows = (
        (
            row.subject,
            *("unfinished" if mean is None else f"{mean:.2f}" for mean in (row.a, row.b)),
            f"[{span(row.bounds, '+.2f')}]" if row.difference is None else f"{row.difference:+.2f}",
            " ".join(_parting(pair) for pair in result.pairs if pair.subject == row.subject),
        )
        for row in result.subjects
    )
    table("", ["Subject", ">A", ">B", ">B - A", "Each pair parts at turn"], rows)
    say("= never parts; * parts on an answer, not on a move; ? has not parted so far.\n")
    present_difference("B - A", result)
    for caveat in result.caveats:
        say(caveat, colour="yellow")


def present_difference(what: str, result: Comparison) -> None:
    say(f"{what} {result.headline}.", bold=True)
    say(result.verdict)


def _parting(pair: Pair) -> str:
    if not pair.parts_at:
        return "?" if None in (pair.a, pair.b) else "="
    return f"{pair.parts_at}{'*' if pair.parts_on == 'answer' else ''}"
