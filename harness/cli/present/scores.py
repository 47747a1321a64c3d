"""The leaderboard."""

from collections.abc import Sequence

from harness.cli.tables import table
from harness.cli.terminal import say
from harness.phrases import SUPERSEDED, cost_columns, dollars, percent, points, span
from harness.runs.scoring import Leaderboard, RunScore


def present_leaderboard(leaderboard: Leaderboard) -> None:
    if not leaderboard.runs:
        say("No runs yet. Add some with `harness import` or `harness record`.")
        return
    for title, runs in leaderboard.boards().items():
        present_scores(f"{title} (lower is better)", runs)
        present_costs(runs)
        present_caveats(runs)
    for credit in leaderboard.credits():
        say(f"Imported data: {credit}")
    if leaderboard.credits():
        say(SUPERSEDED)


def present_scores(title: str, runs: Sequence[RunScore]) -> None:
    columns = [">#", "Run", ">Rounds", ">Score", ">95% interval", ">Solved", ">Format"]
    rows = (
        (
            run.rank or "-",
            run.run if run.guesser in (None, run.run) else f"{run.run}\n  {run.guesser}",
            run.rounds if run.rounds == run.planned else f"{run.rounds}/{run.planned}",
            points(run.score, run.bounds, run.estimate),
            span(run.ci),
            percent(run.solve_rate),
            percent(run.format_compliance),
        )
        for run in runs
    )
    table(title, columns, rows)


def present_costs(runs: Sequence[RunScore]) -> None:
    roles = cost_columns([run.cost.oracle for run in runs])
    rows = (
        (run.run, *(dollars(getattr(run.cost, role), run.lost_calls > 0) for role in roles))
        for run in runs
    )
    table("", ["Cost", *(f">{name}" for name in roles.values())], rows)


def present_caveats(runs: Sequence[RunScore]) -> None:
    for run in runs:
        if run.reuse_note:
            say(f"{run.run} was {run.reuse_note}.")
        if run.cost_note:
            say(f"{run.run} may have cost more: {run.cost_note}.")
        if run.unranked:
            say(f"{run.run} is unranked: {run.unranked}.")
        if run.estimate:
            say(f"  ≈ About {run.expected_wrong:.1f} of its predicted answers should be wrong.")
    if any(run.score is None for run in runs):
        say("[Brackets] are bounds: the score lies there however the unfinished rounds end.")
    if any(run.unranked or run.reuse_note or run.cost_note for run in runs):
        say()
