"""What the known mistakes could have done to the boards."""

from collections import Counter
from itertools import groupby
from operator import attrgetter

from harness.audit.audited import Audited
from harness.audit.impact import Impact
from harness.cli.names import named
from harness.cli.tables import indented, table
from harness.cli.terminal import say
from harness.game.records import Guess, action_from
from harness.phrases import percent, plural

_COLUMNS = ["Run", ">Score", ">Best score", ">Rank", ">Best rank", ">Answers labelled"]
_METHOD = """The best score has each round won right after its first wrong answer.
The best rank sets it against the others' recorded scores.
Mistakes that nobody has labelled are in neither.
"""


def present_impact(result: Audited, rounds: int) -> None:
    for title, group in groupby(result.impact, attrgetter("board")):
        table(title, _COLUMNS, map(_cells, group))
    say(_METHOD)
    names = _names(result.impact)
    for run in result.impact:
        moves = {"pass": run.could_pass, "draw level with": run.could_tie}
        listed = {how: [names.get(one) or named(one) for one in moves[how]] for how in moves}
        if said := [f"{how} {', '.join(others)}" for how, others in listed.items() if others]:
            say(f"{names[run.run]} could {' and '.join(said)}.")
    false_wins = _false_wins(result)
    for name, count in false_wins.items():
        say(
            f"{names[name]} won {plural(count, 'round')} on a guess that a golden rejects, "
            "so it may deserve a worse score and rank."
        )
    if not (false_wins or any(run.could_pass or run.could_tie for run in result.impact)):
        known = f"The known mistakes under {result.filters}".removesuffix(" under ")
        ranked = any(run.rank for run in result.impact)
        say(f"{known} could change no rank." if ranked else "No run is ranked.")
    say()
    if shown := result.at_stake[:rounds]:
        say(f"Most at stake, of {plural(len(result.at_stake), 'round')}", bold=True)
    for stake in shown:
        scores = f"scored {stake.score}, at best {stake.best_score}"
        indented(named(f"{stake.round}#{stake.turn}: {scores}"), 2, "red")
        indented(f"{stake.question}  {stake.answer}", 4, "bold")
        indented(stake.command, 4)
        say()
    if any(stake.command.endswith(" GUESSER") for stake in shown):
        say("For GUESSER, give that run's model a table under [guessers] in harness.toml.")
    if shown:
        say("A fork asks new questions, so add --stand-in or --live to let it finish.\n")


def _false_wins(result: Audited) -> Counter[str]:
    """By run. A best score cannot show a mistake that helped."""
    listed = {run.run for run in result.impact}
    return Counter(
        run
        for one in result.findings
        if (run := one.round.partition("/")[0]) in listed
        if (one.verdict, one.answer) == ("wrong", "YES")
        if isinstance(action_from(one.question), Guess)
    )


def _names(runs: list[Impact]) -> dict[str, str]:
    """A Guesser's name, with its run where that alone would be unclear."""
    guessers = [run.guesser for run in runs]
    return {
        run.run: run.guesser if run.guesser and guessers.count(run.guesser) == 1 else run.title
        for run in runs
    }


def _cells(run: Impact) -> list[object]:
    scores = (
        "unfinished" if score is None else f"{'≈' * run.estimate}{score:.2f}"
        for score in (run.score, run.best_score)
    )
    labelled = percent(run.labelled_answers / run.answers if run.answers else None)
    return [run.title, *scores, run.rank or "-", run.best_rank or "-", labelled]
