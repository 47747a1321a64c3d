"""What candidate panels fixed and broke."""

from collections.abc import Iterator, Sequence

from harness.audit.retests.comparison import Change, Comparison, Effort
from harness.cli.names import named
from harness.cli.present.transcripts import present_evidence
from harness.cli.tables import indented, table
from harness.cli.terminal import say
from harness.commands.retest import Retested
from harness.phrases import dollars, duration, new_spend, plural, tally

_HEADINGS = {
    "broke": "Broke",
    "fixed": "Fixed",
    "neither": "Changed, but neither fixed nor broke",
    None: "Changed, and no golden says who is right. `harness label` lists these first",
}
_MARGIN = 7


def present_retested(result: Retested) -> None:
    _present_changes(result.changes, several=len({one.panel for one in result.panels}) > 1)
    begun = [one for one in result.panels if one.retested]
    apart = len({one.against for one in result.panels}) > 1
    names = [f"{one.panel} against {one.against}" if apart else one.panel for one in begun]
    if rows := [row for sample in ("random", "targeted") for row in _tallies(begun, names, sample)]:
        columns = ">Rulings", ">Acceptable", ">Wrong", ">Fixed", ">Broke", ">By question", ">p"
        table("Recorded -> candidate", ["Goldens", "Panel", *columns], rows)
    if begun:
        table("One ruling, on average", ["Panel", ">Cost", ">Time"], _efforts(begun, names))
    for line in _notes(result, begun, names):
        say(line)
    say(new_spend(result.spent, result.calls, result.lost_calls, result.cached_share))
    for why, count in result.paused.items():
        say(f"{plural(count, 'ruling')} unfinished: {why}", colour="yellow")
    if result.paused:
        say("The counts cover only what is done. It is saved, and the same command resumes.")
    _present_failures(result)


def present_dry_run(result: Retested) -> None:
    saved, due = (
        sum(one.retested for one in result.panels),
        sum(f.rulings for f in result.forecasts),
    )
    if result.skipped:
        say(f"Left out: {tally(result.skipped)}.")
    say(f"No call was made. Opinions saved: {saved:,}. Still to ask for: {due:,}.")
    _present_failures(result)


def _present_failures(result: Retested) -> None:
    for line in result.unsettled:
        if line not in result.failures:
            say(line, colour="yellow")
    for failure in result.failures:
        say(f"Failed: {failure}", colour="red", bold=True)


def _present_changes(changes: Sequence[Change], several: bool) -> None:
    for effect, heading in _HEADINGS.items():
        if listed := [change for change in changes if change.effect == effect]:
            say(heading, bold=True)
        for change in listed:
            golden = f"  {change.sample} golden: {change.expected}" if effect else ""
            indented(f"{named(change.ruling)}{golden}", 2, "dim")
            by = f" by {change.panel}" if several else ""
            indented(f"{change.question}  {change.was} -> {change.now}{by}", 4, "bold")
            indented(f"Was: {change.was_rationale or '(no rationale was kept)'}", _MARGIN)
            present_evidence(change.was_evidence)
            indented(f"Now: {change.now_rationale or '(no rationale was given)'}", _MARGIN)
            if change.now_evidence != change.was_evidence:
                present_evidence(change.now_evidence)
            say()


def _tallies(
    comparisons: Sequence[Comparison], names: Sequence[str], sample: str
) -> Iterator[Sequence[object]]:
    for one, name in zip(comparisons, names, strict=True):
        counts = one.random if sample == "random" else one.targeted
        if counts.rulings:
            acceptable = f"{counts.acceptable_before} -> {counts.acceptable_now}"
            wrong = f"{counts.wrong_before} -> {counts.wrong_now}"
            p = "unfinished" if counts.p is None else f"{counts.p:.2g}"
            split = f"+{counts.questions_better} -{counts.questions_worse}"
            moved = counts.fixed, counts.broke, split, p
            yield sample, name, counts.rulings, acceptable, wrong, *moved


def _efforts(comparisons: Sequence[Comparison], names: Sequence[str]) -> list[Sequence[str]]:
    rows: list[tuple[str, Effort]] = []
    for one, name in zip(comparisons, names, strict=True):
        rows.append((f"{one.against} (recorded)", one.before))
        if one.before_review:
            rows.append((f"{one.against} (recorded, review only)", one.before_review))
        rows.append((f"{name} (review only)" if one.from_evidence else name, one.now))
    return [
        (name, "≈" * paid.estimated + dollars(paid.cost), "≈" * paid.estimated + duration(paid.ms))
        for name, paid in dict.fromkeys(rows)
    ]


def _notes(result: Retested, begun: Sequence[Comparison], names: Sequence[str]) -> Iterator[str]:
    for one, name in zip(begun, names, strict=True):
        of = "" if one.retested == one.planned else f"{one.retested:,} of "
        said = [f"{one.fixed:,} fixed, {one.broke:,} broke"] * (one.unlabelled < one.retested)
        if one.unlabelled:
            said.append(f"{one.unlabelled_changed:,} changed of {one.unlabelled:,} with no golden")
        yield f"{name}, on {of}{plural(one.planned, 'ruling')}: {'; '.join(said)}."
    if any(one.random.rulings + one.targeted.rulings for one in begun):
        yield "p is the chance of so uneven a split by question if both panels were equally good."
    if any(one.targeted.rulings for one in begun):
        yield (
            "Targeted goldens were picked for looking wrong, so asking again fixes some by chance. "
            "Judge a panel by the random ones."
        )
    if guessed := max((one.oracle_not_kept for one in begun), default=0):
        yield (
            f"{plural(guessed, 'ruling')} kept no votes, so the final answer was taken for the "
            "Oracle's."
        )
    if result.skipped:
        yield f"Left out: {tally(result.skipped)}."
