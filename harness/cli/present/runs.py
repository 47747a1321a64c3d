"""The list of runs, and what was done to one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.cli.names import named
from harness.cli.present.scores import NO_RUNS, present_legend
from harness.cli.tables import console, table
from harness.cli.terminal import say
from harness.phrases import dollars, inert, one_line, plural, points

if TYPE_CHECKING:
    from harness.commands.runs import Marked, Removal, RunRow, Runs

_COLUMNS = ["Run", "Guesser", "Date", "State", ">Score", ">Cost", "Note"]
_WIDE = 140


def present_runs(result: Runs) -> None:
    if not result.runs:
        say(NO_RUNS)
        return
    columns, rows = _COLUMNS, [_cells(row) for row in result.runs]
    if console().width < _WIDE:
        # A folded id cannot be copied, so the Guesser and the note go under it.
        columns = [_COLUMNS[0], *_COLUMNS[2:-1]]
        rows = [_stacked(*row) for row in rows]
    table("", columns, rows)
    present_legend(result.runs)
    if any(row.estimate for row in result.runs):
        say("≈ marks an estimate. `harness score RUN` says what it rests on.")
    if len(editions := sorted({row.edition for row in result.runs})) > 1:
        say(f"These runs are of editions {', '.join(editions)}. `harness score` keeps them apart.")


def _cells(row: RunRow) -> list[str]:
    return [
        row.run,
        row.guesser or "",
        f"{row.at:%Y-%m-%d}" if row.at else "unknown",
        _state(row),
        points(row.score, row.bounds, row.estimate),
        dollars(row.known_cost or row.cost, row.cost is None or row.lost_calls > 0),
        one_line(row.note or ""),
    ]


def _stacked(
    run: str, guesser: str, date: str, state: str, score: str, cost: str, note: str
) -> list[str]:
    first = "\n  ".join(filter(None, (run, guesser, note)))
    return [first, date, state.replace(" ", "\n"), score.replace(" to ", " to\n"), cost]


def _state(row: RunRow) -> str:
    state: str = row.state if row.state == "finished" else f"{row.state} {row.rounds}/{row.planned}"
    state += f" ({', '.join(row.paused_by)})" if row.paused_by else ""
    return f"{state}, hidden" if row.hidden else state


def present_noted(result: Marked) -> None:
    say(f"{named(result.run)}: {result.note or 'no note'}")


def present_hidden(result: Marked) -> None:
    if not result.hidden:
        say(f"{named(result.run)} is back on boards, reports and gates.")
        return
    say(f"{named(result.run)} is off boards, reports and gates. Its rulings still answer.")
    say(f"To undo: harness runs unhide {result.run}")


def removal_question(removal: Removal) -> str:
    kept = f" Its {plural(removal.kept, 'paid ruling')} will be kept." if removal.kept else ""
    rounds = plural(removal.rounds, "round")
    return inert(f"{named(removal.run)} has {rounds}.{kept} Delete its moves and its score?")


def present_removal(result: Removal) -> None:
    kept = f" Kept {plural(result.kept, 'ruling')} in cassettes/asked/." if result.kept else ""
    say(f"Removed {result.run}.{kept}" if result.removed else "Nothing was removed.")
