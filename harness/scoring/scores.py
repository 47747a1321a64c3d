"""A run's score. It has one only when every planned round has one."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean

from harness.game.records import RECORDED, Outcome
from harness.phrases import SOURCES, plural
from harness.scoring.other_names import OtherNames
from harness.scoring.sample import Sample, scores_of, shares_luck
from harness.scoring.statistics import Interval, stratified_mean
from harness.store.lines import AnswerSettings, Costs
from harness.store.plans import RoundKey
from harness.store.recording import add_costs
from harness.store.summaries import RunSummary

ON_STAND_IN = "on the stand-in"
ACROSS_PANELS = "across panels"
ON_SHARED_TOKENS = "on shared tokens"
MAY_DISAGREE = {
    ON_STAND_IN: "The panel may disagree.",
    ACROSS_PANELS: "More than one panel ruled, and a single one may disagree.",
    ON_SHARED_TOKENS: "Version 0.3 did not allow for those, so this may be luck.",
}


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
    """For more rounds of these same subjects. It is `ci_cautious`, except for rounds that were
    imported, whose published figure stays."""
    ci_official: Interval | None
    """By Deep20Bench's formula, which is too narrow where few rounds are lost."""
    ci_cautious: Interval | None
    """It allows, as `compare` does, for rare rounds and for shared seeds."""
    ci_across_subjects: Interval | None
    """For other subjects like these."""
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
    other_names: OtherNames | None
    """The rounds that were won by a name that is not the subject's."""
    hidden: bool = False
    note: str | None = None
    rank: int | None = None
    names_subjects: list[str] = field(default_factory=list)
    """Subjects that it played, and that its prompt, parameters or files name."""
    board: str = ""
    """The title of the runs that it may be set beside."""
    experiment: str | None = None
    """The sweep or search that owns the run, which is then on no board."""
    on_users_word: bool = False
    """Some of its rulings are by code that is the pool's panel only through `same_panel_as`."""
    extras: int = 0
    """Planned rounds that this score leaves out, since they are not its board's."""

    def covers(self, key: RoundKey) -> bool:
        """Whether one of the run's planned rounds is in this score."""
        subject, number = key
        return subject in self.subjects and number <= (self.rounds_of_each or number)

    @property
    def rounds_of_each(self) -> int | None:
        """Where the run has extras, how many rounds of each subject this score covers."""
        return self.planned // len(self.subjects) if self.extras else None

    @property
    def reuse_note(self) -> str | None:
        """An evaluation should never pass for a run with rulings of its own."""
        is_reused = self.kind == "eval" and any(map(self.answers.get, RECORDED))
        return "played from recordings" if is_reused else None

    @property
    def on_stand_in(self) -> bool:
        return "stand_in" in self.answers

    @property
    def cost_note(self) -> str | None:
        if not self.lost_calls:
            return None
        return f"{plural(self.lost_calls, 'call')} got no whole reply, and may have been billed"

    @property
    def title(self) -> str:
        return self.run if self.guesser in (None, self.run) else f"{self.guesser} · {self.run}"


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
    cut = RunSummary(
        [replace(one, outcome=capped) if one.replies > cap else one for one in rounds], run.plans
    )
    cut.planned = run.planned
    return cut


def rests_on(estimates: Iterable[str]) -> str:
    return " and ".join(SOURCES.get(name, f"{name} answers") for name in sorted(estimates))


def hedge_of(runs: Collection[RunSummary]) -> str | None:
    """The words that a lead among these runs must carry, unless one panel ruled for all."""
    if any(run.on_stand_in for run in runs):
        return ON_STAND_IN
    panels = {frozenset(run.panels) for run in runs if run.panels}
    has_guest = any("guest" in run.estimates for run in runs)
    return ACROSS_PANELS if has_guest or len(panels) > 1 else None


def score_run(run: RunSummary) -> RunScore:
    header, planned, rounds = run.header, run.planned, run.rounds.values()
    finished = [result.outcome for result in rounds if result.outcome]
    complete = len(finished) == len(planned)
    strata = by_subject(planned, lambda key: run.bounds(key)[0])
    open_subjects = {subject for subject, n in planned if run.points((subject, n)) is None}
    estimate = stratified_mean(strata.values()) if complete else None
    sample = (
        Sample.of_scores(scores_of(run), header.edition.failure_score, shares_luck(run))
        if complete
        else None
    )
    cautious = sample.score_interval() if sample else None
    official = estimate.ci if estimate else None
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
        ci=official if official and header.origin else cautious,
        ci_official=official,
        ci_cautious=cautious,
        ci_across_subjects=sample.score_interval(across=True) if sample else None,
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
        unranked=_unranked(run, complete),
        at=run.began,
        other_names=OtherNames.of(run),
        cached_share=sum(one.cached_tokens for one in rounds) / tokens if tokens else None,
        backends={role: [name for used, name in served if used == role] for role, _ in served},
        on_users_word=any(played.on_users_word for played in rounds),
        published=_is_published(run),
        credit=header.origin.credit if header.origin else None,
    )


def _is_published(run: RunSummary) -> bool | None:
    """Raw trials include runs that were abandoned or replaced, and a page may be a lab run's."""
    origins = [one.header.origin for one in run.rounds.values() if one.header.origin]
    return any("published" in o.forms and not o.lab for o in origins) if origins else None


def ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """Each name's place from 1, the lowest score first. Equal scores share a place."""
    ordered = sorted(round(score, 9) for score in scores.values())
    return {name: bisect_left(ordered, round(score, 9)) + 1 for name, score in scores.items()}


def _unranked(run: RunSummary, complete: bool) -> str | None:
    """The reasons that lie in the run itself. The leaderboard adds those of the workspace."""
    reasons = {
        "a fork": run.header.kind == "fork",
        "unfinished": not complete,
        "its moves were made through Env": run.header.guesser.driven,
        "not among Deep20Bench's published runs that were imported": _is_published(run) is False,
        run.mixture: True,
        f"an estimate, resting on {rests_on(run.estimates)}": bool(run.estimates),
    }
    return next((reason for reason, holds in reasons.items() if reason and holds), None)
