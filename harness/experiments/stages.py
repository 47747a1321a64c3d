"""Play runs against each other in stages, until a look at their scores ends it."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from time import monotonic

from harness.engine.run import Run
from harness.engine.session import Session
from harness.experiments.sequential import Decision, RunScores
from harness.scoring.sample import is_shared, shares_luck
from harness.store.plans import Plan, RoundKey
from harness.store.summaries import RunSummary

_PATIENCE_SECONDS = 0.2
"""A stage whose last rounds end this soon is waited for, so quick sweeps play no spare round."""
_POLL_SECONDS = 0.01
_Due = tuple[Run, RoundKey]


def play_in_stages(
    session: Session,
    runs: Sequence[Run],
    decide: Callable[[RunScores], Decision],
    ahead: Sequence[Plan] = (),
) -> None:
    """It also ends at a stage that cannot be finished, for want of an answer or of money.

    While a stage's last rounds are played, idle jobs begin the next of the stages in `ahead`.
    They begin one round each at most, since the look may make those needless.
    """
    begun: set[_Due] = set()
    playing: set[_Due] = set()
    stages: list[Plan] = []

    def rounds(decision: Decision, stage: Plan) -> Iterator[_Due]:
        # The runs take each round in turn, so that whatever changes meanwhile touches them alike.
        level = [run for run in runs if run.name in decision.level]
        return ((run, key) for key in stage.rounds for run in level if key not in run.scores)

    def queue() -> Iterator[_Due | None]:
        while (decision := decide({run.name: run.scores for run in runs})).status == "playing":
            due = list(rounds(decision, decision.stage))
            new = [one for one in due if one not in begun]
            if not (new or playing.intersection(due)):
                return
            stages.append(decision.stage)
            session.expect(len(new))
            yield from sorted(new, key=lambda one: one[1] not in one[0].half_ruled)
            later = ahead[ahead.index(decision.stage) + 1 :] if decision.stage in ahead else ()
            next_due = (one for stage in later[:1] for one in rounds(decision, stage))
            spare = islice((one for one in next_due if one not in begun), session.jobs)
            left, since = set(due), monotonic()
            while not playing.isdisjoint(left):
                one = next(spare, None) if monotonic() - since > _PATIENCE_SECONDS else None
                session.expect(bool(one))
                yield one
        # A round that was begun early and then paused would leave its run without a score.
        left_open = ((run, key) for run in runs for key in run.spec.plan.rounds if key in run.open)
        yield from (one for one in left_open if one not in begun)

    async def work(one: _Due | None) -> None:
        if not one:
            await asyncio.sleep(_POLL_SECONDS)
            return
        begun.add(one)
        playing.add(one)
        await session.play_round(*one, stages[-1] if stages else _alone(one[1]))
        playing.remove(one)

    session.each(queue(), work)
    for run in runs:
        if run.scores:
            # A run that had nothing left to play still notes how it was started, and its note.
            run.keep(_alone(min(run.scores)))
        session.store.forget(run.name)


def will_share_luck(
    session: Session, runs: Sequence[Run], baseline: RunSummary | None = None, tokens: bool = True
) -> bool:
    """What `shares_luck` will say of a contest's runs, which may have no rounds yet."""
    stored = (session.store.summary(run.name) for run in runs)
    if any(shares_luck(run, tokens=tokens) for run in filter(None, (baseline, *stored))):
        return True
    subject = session.workspace.subjects[runs[0].spec.plan.subjects[0]]
    first_rounds = (run.spec.new_round(subject, 1, run.sources) for run in runs)
    return any(is_shared(played.header, tokens=tokens) for played in first_rounds)


def _alone(key: RoundKey) -> Plan:
    return Plan(subjects=(key[0],), numbers=(key[1],))
