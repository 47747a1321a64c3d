"""How a run or a probe went."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.cli.names import named
from harness.cli.present.scores import (
    present_caveats,
    present_costs,
    present_difference,
    present_scores,
)
from harness.cli.present.stand_ins import present_use
from harness.cli.tables import table
from harness.cli.terminal import say
from harness.phrases import dollars, new_spend, percent, plural, shares, span

if TYPE_CHECKING:
    from harness.commands.fork import Forked
    from harness.commands.probe import Probed
    from harness.engine.reuse import Evaluated, Reused
    from harness.engine.session import Played, Spent
    from harness.scoring.statistics import Estimate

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
    if found := result.comparison:
        say()
        present_difference(named(f"{found.b} - {found.a}"), found)
        say(f"By subject: harness compare {found.a} {found.b}")


def present_forked(result: Forked) -> None:
    say(f"{named(result.round)}, turn {result.turn}: {result.question}", bold=True)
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
        say(f"Answers in {run.run}: {shares(run.answers)}.")
    present_use(result.stand_in)
    panels = sorted({panel for run in result.runs for panel in run.panels})
    say(f"Panels: {', '.join(panels) or 'none'}.")
    if reuse.goldens_error:
        say(f"The answers were not checked against goldens. {reuse.goldens_error}")
    if reuse.judged_by_goldens:
        judged = plural(reuse.judged_by_goldens, "answer")
        say(f"Goldens call {reuse.wrong_by_goldens} wrong, of the {judged} that they cover.")
    avoided = f"about {dollars(reuse.avoided)}"
    if reuse.avoided_unknown:
        unpriced = plural(reuse.avoided_unknown, "answer")
        avoided = f"{avoided}, and {unpriced} of unknown cost" if reuse.avoided else "unknown"
    say(f"Cost avoided: {avoided}.")
    present_spend(result)
    present_misses(reuse)


def present_misses(reuse: Reused) -> None:
    if reuse.misses_file:
        say()
        listed = reuse.misses[:_LISTED_MISSES]
        title = f"Misses ({len(listed)} of {len(reuse.misses)})"
        rows = ((missed.subject, missed.question, len(missed.rounds)) for missed in listed)
        table(title, ["Subject", "Question", ">Rounds"], rows)
        say("To go on, add --stand-in for a cheap estimate, or --live for the panel's rulings.")
        if reuse.misses_command:
            say(f"Or rule on them first:\n  {reuse.misses_command}")
        say(f"Or fill in {reuse.misses_file}, move it to goldens/, and add --goldens.")


def present_spend(result: Spent) -> None:
    say(new_spend(result.spent, result.calls, result.lost_calls, result.cached_share))
    for note in result.notes:
        say(note, colour="yellow")
    for why, count in result.paused.items():
        say(f"{plural(count, 'round')} unfinished: {why}", colour="yellow")
    if result.paused:
        say("What was paid for is saved. The same command resumes.")


_MEASURES = {
    "rounds_named": "Rounds where it names the subject",
    "named": "Positions where it names the subject",
    "wrong_guesses": "Positions with another guess",
    "repeated_questions": "Positions with a repeated question",
    "format_compliance": "Format compliance",
}


def present_probed(result: Probed) -> None:
    if result.probed and result.recorded:
        title = f"{plural(result.positions, 'position')} in {plural(result.rounds, 'round')}"
        rows = (
            (label, _share(getattr(result.probed, name)), _share(getattr(result.recorded, name)))
            for name, label in _MEASURES.items()
        )
        table(
            f"{title}, with 95% intervals by round", ["", f">{result.guesser}", ">Recorded"], rows
        )
    if lead := result.turns_earlier:
        say(
            f"Where both name it ({plural(result.both_named, 'round')}), it does so "
            f"{lead.value:.1f} turns earlier (95% interval {span(lead.ci, '.1f')}). "
            "No position lies past the recorded round's end, so this leans in its favour: "
            "a slower Guesser shows as naming the subject less often."
        )
    if result.sampling.demand_guess:
        say(
            "Only the probed Guesser was told to guess, so the two columns are no contest. "
            "To compare Guessers, probe each with the same --seed."
        )
    present_spend(result)


def _share(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} ({span(estimate.ci, '.0%')})"
