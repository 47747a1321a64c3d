"""The leaderboard, and two runs side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from harness.cli.names import named
from harness.cli.tables import table
from harness.cli.terminal import say
from harness.phrases import (
    BOUNDS,
    NO_RUNS,
    SUPERSEDED,
    cost_columns,
    dollars,
    percent,
    points,
    span,
)
from harness.scoring.comparison import Comparison, Pair
from harness.scoring.scores import Leaderboard, RunScore

if TYPE_CHECKING:
    from harness.commands.compare import Comparisons
    from harness.commands.runs import RunRow


def present_leaderboard(leaderboard: Leaderboard) -> None:
    if not leaderboard.runs:
        say(NO_RUNS)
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
        (named(run.run), *(dollars(getattr(run.cost, role), run.lost_calls > 0) for role in roles))
        for run in runs
    )
    table("", ["Cost", *(f">{name}" for name in roles.values())], rows)


def present_caveats(runs: Sequence[RunScore]) -> None:
    for run in runs:
        if run.reuse_note:
            say(f"{named(run.run)} was {run.reuse_note}.")
        if run.cost_note:
            say(f"{named(run.run)} may have cost more: {run.cost_note}.")
        for role, names in run.backends.items():
            if len(names) > 1:
                spread = f"{named(run.run)}'s {role.title()} was spread over {', '.join(names)}."
                say(f"{spread} These may differ; `backend` in harness.toml pins one.")
        if run.unranked:
            say(f"{named(run.run)} is unranked: {run.unranked}.")
        if run.answers.get("predicted"):
            say(f"  ≈ About {run.expected_wrong:.1f} of its predicted answers should be wrong.")
    present_legend(runs)
    if any(run.unranked or run.reuse_note or run.cost_note for run in runs):
        say()


def present_legend(runs: Sequence[RunScore | RunRow]) -> None:
    if any(run.score is None for run in runs):
        say(BOUNDS)


def present_comparison(result: Comparison) -> None:
    say(f"A: {named(result.a)}\nB: {named(result.b)}\nEdition {result.edition}; lower is better.\n")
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
        say(named(caveat), colour="yellow")


def present_comparisons(result: Comparisons) -> None:
    found = result.comparisons
    say(f"A: {named(result.a)}\nEdition {found[0].edition}; below zero, B is better.\n")
    rows = ((named(one.b), len(one.pairs), *_gap(one)) for one in found)
    table("", ["B", ">Pairs", ">B - A", ">95% interval", "On these subjects"], rows)
    say("Each interval stands alone: the more runs, the likelier that one wins by chance.")
    say("For one run's subjects and verdict in full: harness compare A B")
    for one in found:
        for caveat in one.caveats:
            say(f"{named(one.b)}: {named(caveat)}", colour="yellow")


def _gap(one: Comparison) -> tuple[str, str, str]:
    about = "≈" if one.estimate else ""
    if one.difference is None:
        return f"{about}[{span(one.bounds, '+.2f')}]", "unknown", "unfinished"
    better = "B is better" if one.difference < 0 else "A is better"
    verdict = {None: "may be noise", True: "within noise", False: better}[one.within_noise]
    return f"{about}{one.difference:+.2f}", span(one.ci, "+.2f"), verdict


def present_difference(what: str, result: Comparison) -> None:
    say(f"{what} {result.headline}.", bold=True)
    say(named(result.verdict))


def _parting(pair: Pair) -> str:
    if not pair.parts_at:
        return "?" if None in (pair.a, pair.b) else "="
    return f"{pair.parts_at}{'*' if pair.parts_on == 'answer' else ''}"
