"""A run has a score only when every planned round has one."""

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
    """The run used rulings of all these panels."""
    rounds: int
    """This many rounds are finished."""
    planned: int
    score: float | None
    ci: Interval | None
    """This interval is `ci_cautious`, except that imported rounds keep their published one."""
    ci_official: Interval | None
    """This interval is Deep20Bench's, and is too narrow where few rounds are lost."""
    ci_cautious: Interval | None
    """This interval, for more rounds of these subjects, allows for rare rounds and shared luck."""
    ci_across_subjects: Interval | None
    """This interval is for other subjects like these."""
    bounds: Interval
    """The score must lie within these bounds, however the unfinished rounds end."""
    subjects: dict[str, float | None]
    solve_rate: float | None
    format_compliance: float | None
    cost: Costs
    lost_calls: int
    """This many calls got no whole reply. They may have been billed, so `cost` is a lower bound."""
    answers: dict[str, int]
    settings: AnswerSettings | None
    estimate: bool
    """The score rests on something other than the pool's own panel."""
    expected_wrong: float
    unranked: str | None
    """This reason keeps the run from a rank."""
    credit: str | None
    at: datetime | None
    """The run's first round began at this time."""
    cached_share: float | None
    """This share of the input tokens was cached, where servers said so."""
    backends: dict[str, list[str]]
    """Each role maps to the backends that a router named for it."""
    published: bool | None
    """This field says whether Deep20Bench published an imported run."""
    other_names: OtherNames | None
    hidden: bool = False
    note: str | None = None
    rank: int | None = None
    names_subjects: list[str] = field(default_factory=list)
    """The run played these subjects, and its prompt, parameters or files name them."""
    board: str = ""
    """The run may be set beside the others on the board with this title."""
    experiment: str | None = None
    """This sweep or search owns the run, which is then on no board."""
    shares_luck: bool = False
    """Whether `ci` counts all the subjects' rounds of one number as a single observation."""
    on_users_word: bool = False
    """Some rulings are by code that is the pool's panel only through `same_panel_as`."""
    extras: int = 0
    """The score leaves out this many planned rounds, since they are not its board's."""

    def covers(self, key: RoundKey) -> bool:
        """Tell whether one of the run's planned rounds is in this score."""
        subject, number = key
        return subject in self.subjects and number <= (self.rounds_of_each or number)

    @property
    def rounds_of_each(self) -> int | None:
        """The score of a run that has extras covers this many rounds of each subject."""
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
    """Return the mean of subject means, at each end of the rounds' bounds."""
    low = by_subject(keys, lambda key: bounds(key)[0])
    high = by_subject(keys, lambda key: bounds(key)[1])
    return fmean(map(fmean, low.values())), fmean(map(fmean, high.values()))


def cut_at(run: RunSummary, cap: int | None) -> RunSummary:
    """Return the run as `--cap` would have ended its rounds."""
    if not cap:
        return run
    capped = Outcome(reason="capped", count=cap)
    rounds = run.rounds.values()
    cut = RunSummary(
        [replace(played, outcome=capped) if played.replies > cap else played for played in rounds],
        run.plans,
    )
    cut.planned = run.planned
    return cut


def rests_on(estimates: Iterable[str]) -> str:
    return " and ".join(SOURCES.get(name, f"{name} answers") for name in sorted(estimates))


def hedge_of(runs: Collection[RunSummary]) -> str | None:
    """Return the words that a lead among these runs must carry, unless one panel ruled for all."""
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
    tokens = sum(played.input_tokens for played in rounds)
    served = sorted({backend for played in rounds for backend in played.backends})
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
        shares_luck=not header.origin and len(strata) > 1 and shares_luck(run),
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
        lost_calls=sum(played.lost_calls for played in rounds),
        answers=dict(sorted(run.matches.items())),
        settings=run.settings,
        estimate=bool(run.estimates),
        expected_wrong=round(sum(played.expected_wrong for played in rounds), 6),
        unranked=_unranked(run, complete),
        at=run.began,
        other_names=OtherNames.of(run),
        cached_share=sum(played.cached_tokens for played in rounds) / tokens if tokens else None,
        backends={role: [name for used, name in served if used == role] for role, _ in served},
        on_users_word=any(played.on_users_word for played in rounds),
        published=_is_published(run),
        credit=header.origin.credit if header.origin else None,
    )


def _is_published(run: RunSummary) -> bool | None:
    """Raw trials include runs that were abandoned or replaced, and a page may be a lab run's."""
    origins = [played.header.origin for played in run.rounds.values() if played.header.origin]
    return any("published" in o.forms and not o.lab for o in origins) if origins else None


def ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """Return each name's place from 1, the lowest score first. Equal scores share a place."""
    ordered = sorted(round(score, 9) for score in scores.values())
    return {name: bisect_left(ordered, round(score, 9)) + 1 for name, score in scores.items()}


def _unranked(run: RunSummary, complete: bool) -> str | None:
    """Return any reason that lies in the run itself. The leaderboard adds the workspace's."""
    reasons = {
        "a fork": run.header.kind == "fork",
        "unfinished": not complete,
        "its moves were made through Env": run.header.guesser.driven,
        "not among Deep20Bench's published runs that were imported": _is_published(run) is False,
        run.mixture: True,
        f"an estimate, resting on {rests_on(run.estimates)}": bool(run.estimates),
    }
    return next((reason for reason, holds in reasons.items() if reason and holds), None)
