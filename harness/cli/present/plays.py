"""How a run went."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.cli.present.comparisons import present_difference
from harness.cli.present.scores import present_caveats, present_costs, present_scores
from harness.cli.tables import table
from harness.cli.terminal import say
from harness.phrases import dollars, new_spend, plural, tally

if TYPE_CHECKING:
    from harness.runs.evaluating import Evaluated
    from harness.runs.forking import Forked
    from harness.runs.probing import Probed
    from harness.runs.sitting import Played

_LISTED_MISSES = 15


def present_played(result: Played) -> None:
    _present_runs(result)
    present_costs(result.runs)
    present_caveats(result.runs)
    present_spend(result)


def present_evaluated(result: Evaluated) -> None:
    _present_runs(result)
    present_caveats(result.runs)
    _present_reuse(result)


def present_forked(result: Forked) -> None:
    say(f"{result.round}, turn {result.turn}: {result.question}", bold=True)
    say(f"Unchanged: {result.recorded}. Changed: {result.answer}.\n")
    _present_runs(result)
    if result.comparison:
        present_difference("Changed - unchanged", result.comparison)
        say()
    _present_reuse(result)


def _present_runs(result: Played) -> None:
    if result.runs:
        present_scores(f"Edition {result.runs[0].edition} (lower is better)", result.runs)
    for run in result.runs:
        if run.format_compliance not in (None, 1):
            say(f"{run.run} has malformed replies, which cost turns. `harness show` says why.")


def _present_reuse(result: Evaluated) -> None:
    reuse = result.reuse
    for run in result.runs:
        say(f"Answers in {run.run}: {tally(run.answers)}.")
    panels = sorted({panel for run in result.runs for panel in run.panels})
    say(f"Panels: {', '.join(panels) or 'none'}.")
    if reuse.judged_by_goldens:
        judged = plural(reuse.judged_by_goldens, "answer")
        say(f"Goldens call {reuse.wrong_by_goldens} wrong, of the {judged} that they cover.")
    avoided = f"about {dollars(reuse.avoided)}"
    if reuse.avoided_unknown:
        unpriced = plural(reuse.avoided_unknown, "answer")
        avoided = f"{avoided}, and {unpriced} of unknown cost" if reuse.avoided else "unknown"
    say(f"Cost avoided: {avoided}.")
    present_spend(result)
    if reuse.misses_file:
        say()
        listed = reuse.misses[:_LISTED_MISSES]
        title = f"Misses ({len(listed)} of {len(reuse.misses)})"
        rows = ((missed.subject, missed.question, len(missed.rounds)) for missed in listed)
        table(title, ["Subject", "Question", ">Rounds"], rows)
        say("To go on, add --live.")
        if reuse.misses_command:
            say(f"Or rule on them first:\n  {reuse.misses_command}")
        say(f"Or fill in {reuse.misses_file}, move it to goldens/, and add --goldens.")


def present_spend(result: Played | Probed) -> None:
    say(new_spend(result.spent, result.calls, result.lost_calls))
    for note in result.notes:
        say(note, colour="yellow")
    for why, count in result.paused.items():
        say(f"{plural(count, 'round')} unfinished: {why}", colour="yellow")
    if result.paused:
        say("What was paid for is saved. The same command resumes.")
