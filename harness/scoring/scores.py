"""The leaderboard. A run has a score only when every planned round has one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from statistics import fmean

from harness.errors import Problem
from harness.game.canon import digest
from harness.game.records import Outcome
from harness.phrases import SOURCES, plural
from harness.results import Result
from harness.scoring.statistics import Interval, stratified_mean
from harness.store.lines import AnswerSettings, Costs
from harness.store.marks import read_marks
from harness.store.plans import RoundKey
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
    at: datetime | None
    """When its first round began."""
    cached_share: float | None
    """Of the input tokens, where servers said."""
    backends: dict[str, list[str]]
    """By role, where a router named them."""
    published: bool | None
    """For an imported run, whether Deep20Bench published it."""
    hidden: bool = False
    note: str | None = None
    rank: int | None = None

    @property
    def reuse_note(self) -> str | None:
        """An evaluation should never pass for a run with rulings of its own."""
        return "played from recordings" if self.kind == "eval" else None

    @property
    def cost_note(self) -> str | None:
        if not self.lost_calls:
            return None
        return f"{plural(self.lost_calls, 'call')} got no whole reply, and may have been billed"

    @property
    def title(self) -> str:
        return self.run if self.guesser in (None, self.run) else f"{self.guesser} · {self.run}"


@dataclass(frozen=True)
class Leaderboard(Result):
    TABLE = "runs"

    runs: list[RunScore]
    problems: list[Problem]

    def boards(self) -> dict[str, list[RunScore]]:
        """Runs that may be set side by side, under a title: one edition, one pool of rulings."""
        return _boards(self.runs)

    def credits(self) -> list[str]:
        return sorted({run.credit for run in self.runs if run.credit})


def all_scores(workspace: Workspace, store: Store, hidden: bool = False) -> list[RunScore]:
    """Every run, with its place on the whole of its board. A hidden run has none."""
    subjects = workspace.subjects
    versions = [(one.id, sorted(subjects.versions(one.id))) for one in subjects]
    settings = digest([versions, repr(workspace.editions)])

    def scored(name: str) -> list[RunScore]:
        return [score_run(run, workspace)] if (run := store.summary(name)) else []

    found = []
    for name in store.runs():
        folders, marks = [name, *store.folders(run=name)], read_marks(store.folder / name)
        if hidden or not marks.hidden:
            for run in store.listed(
                f"score/{name}", folders, list[RunScore], partial(scored, name), settings
            ):
                unranked = "hidden" if marks.hidden else run.unranked
                marked = marks.hidden or marks.note
                found.append(
                    replace(run, hidden=marks.hidden, note=marks.note, unranked=unranked)
                    if marked
                    else run
                )
    return _ranked(found)


def scores_of(workspace: Workspace, store: Store, names: Sequence[str]) -> list[RunScore]:
    return [run for run in all_scores(workspace, store, hidden=True) if run.run in names]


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


def cut_at(run: RunSummary, cap: int | None) -> RunSummary:
    """The run as `--cap` would have ended its rounds."""
    if not cap:
        return run
    capped = Outcome(reason="capped", count=cap)
    rounds = run.rounds.values()
    return RunSummary(
        [replace(one, outcome=capped) if one.replies > cap else one for one in rounds], run.plans
    )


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
    tokens = sum(one.input_tokens for one in rounds)
    served = sorted({backend for one in rounds for backend in one.backends})
    solved = sum(outcome.reason == "success" for outcome in finished)
    return RunScore(
        run=header.run,
        kind=header.kind,
        guesser=header.guesser.title,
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
        unranked=_unranked(run, complete, workspace),
        at=min(
            filter(None, (one.header.at for one in rounds)), key=datetime.timestamp, default=None
        ),
        cached_share=sum(one.cached_tokens for one in rounds) / tokens if tokens else None,
        backends={role: [name for used, name in served if used == role] for role, _ in served},
        published=_is_published(run),
        credit=header.origin.credit if header.origin else None,
    )


def _is_published(run: RunSummary) -> bool | None:
    """Raw trials include runs that were abandoned or replaced, and a page may be a lab run's."""
    origins = [one.header.origin for one in run.rounds.values() if one.header.origin]
    return any("published" in o.forms and not o.lab for o in origins) if origins else None


def _unranked(run: RunSummary, complete: bool, workspace: Workspace) -> str | None:
    edition, holds = run.header.edition, workspace.subjects.holds
    today = workspace.editions.get(edition.name)
    edited = [key[0] for key, one in run.rounds.items() if not holds(key[0], one.versions)]
    changed = "" if run.header.origin or not edited else edited[0]
    full = {(s, n) for s in today.subjects for n in range(1, today.rounds + 1)} if today else None
    reasons = {
        "a fork": run.header.kind == "fork",
        "unfinished": not complete,
        "its moves were made through Env": run.header.guesser.driven,
        "not the edition's full set of rounds": set(run.planned) != full
        if full
        else not any(p.whole for p in run.plans),
        "not among Deep20Bench's published runs that were imported": _is_published(run) is False,
        f"{changed} has changed since (see `harness same-subject --help`)": bool(changed),
        "its edition has since been redefined": bool(today and today.rules.key != edition.key),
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
        title = f"Edition {run.edition}, rulings by {', '.join(run.pools) or 'no panel'}"
        boards[f"{title}: imported, but not published" if run.published is False else title].append(
            run
        )
    return dict(sorted(boards.items()))
