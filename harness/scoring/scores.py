"""The leaderboard. A run has a score only when every planned round has one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from harness.errors import Problem
from harness.game.editions import Edition
from harness.phrases import SOURCES, plural
from harness.scoring.statistics import Interval, stratified_mean
from harness.store.lines import AnswerSettings, Costs, RoundKey
from harness.store.recording import add_costs
from harness.store.store import Store
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class RunScore:
    run: str
    kind: str
    guesser: str | None
    edition: str
    pools: list[str]
    panels: list[str]
    """Every panel whose rulings were used."""
    rounds: int
    """Finished rounds."""
    planned: int
    score: float | None
    ci: Interval | None
    bounds: Interval
    """Where the score must lie, however the unfinished rounds end."""
    subjects: dict[str, float | None]
    solve_rate: float | None
    format_compliance: float | None
    cost: Costs
    lost_calls: int
    """Calls that got no whole reply. They may have been billed, so `cost` is a lower bound."""
    answers: dict[str, int]
    settings: AnswerSettings | None
    estimate: bool
    """The score rests on something other than the pool's own panel."""
    expected_wrong: float
    unranked: str | None
    """Why the run has no rank."""
    credit: str | None
    rank: int | None = None

    @property
    def reuse_note(self) -> str | None:
        """An evaluation should never pass for a run with rulings of its own."""
        if self.kind != "eval":
            return None
        by_name = self.answers.get("name_only", 0)
        return "played from recordings" + f", with {plural(by_name, 'win')} by name alone" * bool(
            by_name
        )

    @property
    def cost_note(self) -> str | None:
        if not self.lost_calls:
            return None
        return f"{plural(self.lost_calls, 'call')} got no whole reply, and may have been billed"

    @property
    def title(self) -> str:
        return self.run if self.guesser in (None, self.run) else f"{self.guesser} · {self.run}"


@dataclass(frozen=True)
class Leaderboard:
    runs: list[RunScore]
    problems: list[Problem]

    def boards(self) -> dict[str, list[RunScore]]:
        """Runs that may be set side by side, under a title: one edition, one pool of rulings."""
        return _boards(self.runs)

    def credits(self) -> list[str]:
        return sorted({run.credit for run in self.runs if run.credit})


def all_scores(workspace: Workspace, store: Store) -> list[RunScore]:
    """Every run, with its place on the whole of its board."""
    runs = filter(None, map(store.summary, store.runs()))
    return _ranked(score_run(run, workspace) for run in runs)


def scores_of(workspace: Workspace, store: Store, names: Sequence[str]) -> list[RunScore]:
    return [run for run in all_scores(workspace, store) if run.run in names]


def by_subject(
    keys: Iterable[RoundKey], value: Callable[[RoundKey], float]
) -> dict[str, list[float]]:
    strata = defaultdict(list)
    for key in keys:
        strata[key[0]].append(value(key))
    return strata


def mean_bounds(keys: list[RoundKey], bounds: Callable[[RoundKey], Interval]) -> Interval:
    """The mean of subject means, at each end of the rounds' bounds."""
    low = by_subject(keys, lambda key: bounds(key)[0])
    high = by_subject(keys, lambda key: bounds(key)[1])
    return fmean(map(fmean, low.values())), fmean(map(fmean, high.values()))


def rests_on(estimates: Iterable[str]) -> str:
    return " and ".join(SOURCES.get(name, f"{name} answers") for name in sorted(estimates))


def score_run(run: RunSummary, workspace: Workspace) -> RunScore:
    header, planned, rounds = run.header, run.planned, run.rounds.values()
    finished = [result.outcome for result in rounds if result.outcome]
    complete = len(finished) == len(planned)
    strata = by_subject(planned, lambda key: run.bounds(key)[0])
    open_subjects = {subject for subject, n in planned if run.points((subject, n)) is None}
    estimate = stratified_mean(strata.values()) if complete else None
    replies = sum(result.replies for result in rounds)
    solved = sum(outcome.reason == "success" for outcome in finished)
    return RunScore(
        run=header.run,
        kind=header.kind,
        guesser=header.guesser.name
        or (header.guesser.model.model if header.guesser.model else None),
        edition=header.edition.name,
        pools=sorted(run.pools),
        panels=sorted(run.panels),
        rounds=len(finished),
        planned=len(planned),
        score=estimate.value if estimate else None,
        ci=estimate.ci if estimate else None,
        bounds=mean_bounds(planned, run.bounds),
        subjects={
            subject: None if subject in open_subjects else fmean(scores)
            for subject, scores in strata.items()
        },
        solve_rate=solved / len(planned) if complete else None,
        format_compliance=1 - sum(r.violations for r in rounds) / replies if replies else None,
        cost=add_costs(result.costs for result in rounds),
        lost_calls=sum(one.lost_calls for one in rounds),
        answers=dict(sorted(run.matches.items())),
        settings=run.settings,
        estimate=bool(run.estimates),
        expected_wrong=round(sum(one.expected_wrong for one in rounds), 6),
        unranked=_unranked(run, complete, workspace.editions.get(header.edition.name)),
        credit=header.origin.credit if header.origin else None,
    )


def _unranked(run: RunSummary, complete: bool, today: Edition | None) -> str | None:
    edition = run.header.edition
    full = {(subject, n) for subject in edition.subjects for n in range(1, edition.rounds + 1)}
    reasons = {
        "a fork": run.header.kind == "fork",
        "unfinished": not complete,
        "not the edition's full set of rounds": set(run.planned) != full,
        "its edition has since been redefined": today not in (None, edition),
        "the Guesser's code changed during the run": len(run.codes) > 1,
        "goldens replaced some answers": "golden" in run.estimates,
        f"an estimate, resting on {rests_on(run.estimates)}": bool(run.estimates),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _ranked(scores: Iterable[RunScore]) -> list[RunScore]:
    ordered = sorted(scores, key=lambda run: (bool(run.unranked), run.bounds[::-1], run.run))
    ranked = []
    for board in _boards(ordered).values():
        places: dict[float, int] = {}
        for place, run in enumerate(board, 1):
            if not run.unranked:
                run = replace(run, rank=places.setdefault(round(run.bounds[0], 9), place))
            ranked.append(run)
    return ranked


def _boards(runs: Iterable[RunScore]) -> dict[str, list[RunScore]]:
    boards = defaultdict(list)
    for run in runs:
        boards[f"Edition {run.edition}, rulings by {', '.join(run.pools) or 'no panel'}"].append(
            run
        )
    return dict(sorted(boards.items()))
