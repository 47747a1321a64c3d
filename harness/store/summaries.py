"""Rounds and runs, reduced to what a score needs."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from harness.game.canon import digest
from harness.game.records import Guess, Outcome, total
from harness.game.state import points
from harness.store.identity import identity_of
from harness.store.lines import AnswerSettings, Costs, Pause, RoundHeader
from harness.store.plans import Plan, RoundKey, latest, own_id, vouched_for
from harness.store.recording import Round, add_costs


@dataclass(frozen=True, slots=True)
class RoundSummary:
    header: RoundHeader
    outcome: Outcome | None
    count: int
    replies: int
    violations: int
    costs: Costs
    lost_calls: int
    pause: Pause | None
    matches: dict[str, int]
    """The count of answers by where they came from. `new` counts new rulings."""
    estimates: set[str]
    """What the answers rest on, other than a panel."""
    expected_wrong: float
    panels: set[str]
    pools: set[str]
    codes: frozenset[str]
    identity: str
    """A digest of `identity_of`. An import has none, because its sources keep different parts."""
    versions: tuple[str, ...]
    """The versions of the subject that the round holds for."""
    backends: set[tuple[str, str]]
    """Each role, with a backend that served it."""
    input_tokens: int
    cached_tokens: int
    won_as: str | None = None
    """The name that won the round, if the subject is not called that."""
    has_recorded_calls: bool = False
    on_users_word: bool = False
    taken: int = 0
    """How many of the Guesser's calls another round paid for."""
    taken_cost: float = 0
    oldest_taken: datetime | None = None

    @classmethod
    def of(cls, played: Round) -> "RoundSummary":
        rulings = [ruling for _, _, ruling in played.ruled()]
        reused = [ruling.reuse for ruling in rulings if ruling.reuse]
        panels = [r.panel for r in rulings] + [s.panel for reuse in reused for s in reuse.sources]
        header = played.header
        estimates = [ruling.estimated_by(header.pool) for ruling in rulings]
        if header.cap:
            estimates.append("capped")
        if played.end and played.end.outcome.misses:
            estimates.append("misses")
        used = [("guesser", reply.usage) for reply in played.replies if reply.usage]
        used += [(vote.role, vote.usage) for r in rulings for vote in r.votes if vote.usage]
        cites_notes = played.cites_notes or bool(header.answers and header.answers.cites_notes)
        return cls(
            header=_without_texts(header),
            outcome=played.end.outcome if played.end else None,
            count=played.count,
            replies=len(played.replies),
            violations=played.violations,
            costs=played.costs(),
            lost_calls=len(played.lost),
            pause=played.pause,
            matches=Counter(ruling.reuse.match if ruling.reuse else "new" for ruling in rulings),
            estimates=set(filter(None, estimates)),
            expected_wrong=sum(
                1 - reuse.confidence for reuse in reused if reuse.confidence is not None
            ),
            panels=set(filter(None, panels)),
            pools=set(filter(None, (played.header.pool, *(ruling.pool for ruling in rulings)))),
            codes=played.codes,
            identity="" if header.origin else digest(identity_of(played)),
            versions=header.versions(notes=cites_notes),
            backends={(role, usage.backend) for role, usage in used if usage.backend},
            input_tokens=sum(u.input_tokens or 0 for _, u in used if u.cached_tokens is not None),
            cached_tokens=sum(usage.cached_tokens or 0 for _, usage in used),
            won_as=_won_as(played),
            has_recorded_calls=played.has_recorded_calls,
            on_users_word=any(ruling.is_on_the_users_word for ruling in rulings),
            taken=len(played.taken),
            taken_cost=sum(call.cost or 0 for call in played.taken),
            oldest_taken=min((call.at for call in played.taken if call.at), default=None),
        )

    def with_free_moves(self) -> "RoundSummary":
        """Count the Guesser as free if it made no call, for a run whose other rounds have calls."""
        if self.has_recorded_calls or self.costs.guesser is not None or self.header.guesser.model:
            return self
        costs = self.costs
        whole = total([costs.questions, costs.validator, costs.stand_in])
        return replace(self, costs=costs.model_copy(update={"guesser": 0, "total": whole}))


def _won_as(played: Round) -> str | None:
    last = played.turns[-1] if played.turns else None
    if not (last and isinstance(last.action, Guess) and last.answer == "YES"):
        return None
    return None if played.header.subject.is_called(last.action.name) else last.action.name


def _without_texts(header: RoundHeader) -> RoundHeader:
    guesser = header.guesser.model_copy(update=dict.fromkeys(("prompt", "format_error", "begin")))
    subject = header.subject.model_copy(
        update={"description": None, "reference_url": None, "notes": ()}
    )
    return header.model_copy(update={"guesser": guesser, "subject": subject})


class RunSummary:
    def __init__(self, rounds: list[RoundSummary], plans: Sequence[Plan] = ()) -> None:
        self.plans = plans
        self.has_recorded_calls = any(played.has_recorded_calls for played in rounds)
        if self.has_recorded_calls:
            rounds = [played.with_free_moves() for played in rounds]
        self.taken_cost = sum(played.taken_cost for played in rounds)
        self.header = rounds[0].header
        """The first round's header, which stands for what the rounds share."""
        self.rounds = {played.header.key: played for played in rounds}
        self.matches: Counter[str] = Counter()
        for played in rounds:
            self.matches.update(played.matches)
        self.estimates = {estimate for played in rounds for estimate in played.estimates}
        self.on_stand_in = "stand_in" in self.estimates
        self.panels = {panel for played in rounds for panel in played.panels}
        self.pools = {pool for played in rounds for pool in played.pools}

    def only(self, keys: Collection[RoundKey]) -> "RunSummary | None":
        """Return the run as if it had set out to play these rounds alone."""
        if not (rounds := [self.rounds[key] for key in keys if key in self.rounds]):
            return None
        part = RunSummary(rounds, self.plans)
        part.planned = sorted(keys)
        return part

    @property
    def mixture(self) -> str | None:
        """The reason why the run's rounds may not all be by one Guesser, if there is one."""
        rounds = self.rounds.values()
        if len({played.identity for played in rounds}) > 1:
            return "different Guessers or settings played its rounds"
        if len({code for played in rounds for code in played.codes}) > 1:
            return "the Guesser's code changed during the run"
        branches = [plan for plan in latest(self.plans) if plan.code]
        lines = (vouched_for(plan, self.plans) for plan in branches)
        if len(branches) > 1 and not any(line.issuperset(self.planned) for line in lines):
            return "it grew on two branches (repeat its command, to check that one Guesser played)"
        return None

    @cached_property
    def planned(self) -> list[RoundKey]:
        """The rounds that the run has played or has set out to play."""
        headers = (played.header for played in self.rounds.values())
        ids = {header.subject.target_id or "": header.subject_id for header in headers}
        keys = (key for plan in self.plans for key in plan.rounds)
        return sorted({(own_id(subject, ids), n) for subject, n in keys} | self.rounds.keys())

    @property
    def is_finished(self) -> bool:
        return all(self.points(key) is not None for key in self.planned)

    @property
    def settings(self) -> AnswerSettings | None:
        """The answer settings that the run began with, and --goldens if a resume added that."""
        if (began := self.header.answers) and self.matches["golden"]:
            return began.model_copy(update={"goldens": True})
        return began

    @property
    def began(self) -> datetime | None:
        times = (played.header.at for played in self.rounds.values())
        return min(filter(None, times), key=datetime.timestamp, default=None)

    @property
    def costs(self) -> Costs:
        return add_costs(played.costs for played in self.rounds.values())

    @property
    def was_finished_under_earlier_rules(self) -> bool:
        """Whether the run was finished when scores covered all planned rounds, as its own does."""
        return not any(plan.start for plan in self.plans) and self.is_finished

    @property
    def paid(self) -> list[float | None]:
        """The costs of the run's calls, without the unknown sum that a function spends itself."""
        costs = [played.costs for played in self.rounds.values()]
        if self.header.guesser.model or self.header.origin or self.has_recorded_calls:
            return [spent.total for spent in costs]
        return [
            cost for spent in costs for cost in (spent.questions, spent.validator, spent.stand_in)
        ]

    def points(self, key: RoundKey) -> int | None:
        played = self.rounds.get(key)
        return points(played.header.edition, played.outcome) if played and played.outcome else None

    def bounds(self, key: RoundKey) -> tuple[float, float]:
        """Return the best and the worst that a round can still score."""
        if (scored := self.points(key)) is not None:
            return scored, scored
        resumable = key in self.rounds and not self.header.origin
        return self.rounds[key].count if resumable else 0, self.header.edition.failure_score
