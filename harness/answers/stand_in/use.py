"""What a stand-in's share in a score means, and what confirming the score would take."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from harness.answers.pool import Found, Pool
from harness.answers.pools import Pools
from harness.answers.recorded import GOLDEN
from harness.answers.stand_in.fidelity import Agreement, Fidelity
from harness.answers.stand_in.saved import MATCH
from harness.answers.stand_in.source import FromStandIn
from harness.game.records import RECORDED, Action, Ask, total
from harness.matching.actions import same_as
from harness.phrases import dollars, plural, span
from harness.results import Block, Verbatim
from harness.scoring.statistics import Estimate
from harness.store.recording import Round


@dataclass(frozen=True)
class StandInUse:
    model: str
    questions: int
    """`questions` counts the questions that the stand-in answered in these rounds."""
    guesses: int
    fidelity: Fidelity | None
    """`fidelity` is None until `coverage --stand-in` has measured the stand-in on this pool."""
    expected_flips: Estimate | None
    """`expected_flips` is how many of those questions the panel would answer the other way."""
    confirm_command: str | None
    """`confirm_command` is None for a Guesser that was given as a function."""
    confirm_rulings: int
    """`confirm_rulings` counts the different questions and guesses that the panel would be asked.
    """
    confirm_cost: float | None
    """`confirm_cost` covers those rulings, at the pool's average, and a model Guesser's moves.

    It is None while any round is open, or was capped.
    """

    def blocks(self) -> Iterator[Block]:
        if not (self.questions or self.guesses):
            return
        given = (
            f"{plural(self.questions, 'question')} and {plural(self.guesses, 'guess', 'guesses')}"
        )
        said = f"The stand-in, {self.model}, answered {given}."
        if self.fidelity and (flips := self.expected_flips):
            yield (
                f"{said} Going by its measurement, expect about {flips.value:.1f} to be the "
                f"reverse of the panel's answer (95% interval {span(flips.ci, '.1f')})."
            )
        else:
            yield f"{said} To measure it: harness coverage --stand-in --sample 200"

    def next_blocks(self) -> Iterator[Block]:
        if self.confirm_command and (self.questions or self.guesses):
            cost = (
                "an unknown cost"
                if self.confirm_cost is None
                else f"about {dollars(self.confirm_cost)}"
            )
            rulings = plural(self.confirm_rulings, "ruling")
            yield f"To play before the panel (about {rulings}, at {cost}):"
            yield Verbatim(f"  {self.confirm_command}")


def stand_in_use(
    source: FromStandIn,
    pools: Pools,
    rounds: Sequence[Round],
    command: str | None,
    planned: int,
) -> StandInUse:
    """`command` plays the same rounds before the panel."""
    answered, unruled, moves, supports = {True: 0, False: 0}, set(), [], []
    for played in rounds:
        subject = played.header.subject_id
        if played.header.guesser.model:
            moves.append(played.costs().guesser)
        for _, action, ruling in played.ruled():
            if (by := ruling.estimated_by()) == MATCH and ruling.reuse:
                answered[isinstance(action, Ask)] += 1
                supports.append(ruling.reuse.support or 0)
            if by not in (None, "guest", GOLDEN) and not _ruled(pools[subject], action):
                unruled.add((subject, isinstance(action, Ask), same_as(action)))
    whole = sum(bool(played.end and not played.header.cap) for played in rounds) >= planned
    subjects = {subject for subject, _, _ in unruled}
    price = {asks: ruling_cost(pools, subjects, asks) for asks in (True, False)}
    cost = total([*moves, *(price[asks] for _, asks, _ in unruled)])
    fidelity = source.fidelity
    rate = fidelity and _like(fidelity, supports, pools.sourcing.live).flips
    return StandInUse(
        model=source.stand_in.model.setup.model,
        questions=answered[True],
        guesses=answered[False],
        fidelity=fidelity,
        expected_flips=_times(rate, answered[True]) if rate else None,
        confirm_command=command,
        confirm_rulings=len(unruled),
        confirm_cost=cost if whole else None,
    )


def _ruled(pool: Pool, action: Action) -> bool:
    found = pool.look_up(action)
    return isinstance(found, Found) and found.match in RECORDED


def _like(fidelity: Fidelity, supports: Sequence[float], live: bool) -> Agreement:
    """Return the measured group most like the given answers, which may predate today's bar."""
    if not live:
        return fidelity.all
    least = fidelity.least_support
    met = least is not None and all(support >= least for support in supports)
    return fidelity.standing if met else fidelity.sure


def _times(rate: Estimate, count: int) -> Estimate:
    return Estimate(rate.value * count, rate.ci and (rate.ci[0] * count, rate.ci[1] * count))


def ruling_cost(pools: Pools, subjects: Iterable[str], asks: bool) -> float | None:
    """Return the average cost of the pool's rulings on these subjects' questions, or guesses."""
    rulings = (
        ruling for subject in subjects for ruling in pools.rulings(subject, pools.name(subject))
    )
    costs = [r.cost for r in rulings if r.cost is not None and (r.description is None) == asks]
    return fmean(costs) if costs else None
