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
    """Play until `decide` ends the contest, or a stage lacks an answer or money.

    While a stage's last rounds are played, idle jobs begin the next of the stages in `ahead`.
    Those jobs begin one round each at most, since the look may make those needless.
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
            new = [task for task in due if task not in begun]
            if not (new or playing.intersection(due)):
                return
            stages.append(decision.stage)
            session.expect(len(new))
            yield from sorted(new, key=lambda task: task[1] not in task[0].half_ruled)
            later = ahead[ahead.index(decision.stage) + 1 :] if decision.stage in ahead else ()
            next_due = (task for stage in later[:1] for task in rounds(decision, stage))
            spare = islice((task for task in next_due if task not in begun), session.jobs)
            left, since = set(due), monotonic()
            while not playing.isdisjoint(left):
                task = next(spare, None) if monotonic() - since > _PATIENCE_SECONDS else None
                session.expect(bool(task))
                yield task
        # A round that was begun early and then paused would leave its run without a score.
        left_open = ((run, key) for run in runs for key in run.spec.plan.rounds if key in run.open)
        yield from (task for task in left_open if task not in begun)

    async def work(task: _Due | None) -> None:
        if not task:
            await asyncio.sleep(_POLL_SECONDS)
            return
        begun.add(task)
        playing.add(task)
        await session.play_round(*task, stages[-1] if stages else _alone(task[1]))
        playing.remove(task)

    session.each(queue(), work)
    for run in runs:
        if run.scores:
            # A run that had nothing left to play still notes how it was started, and its note.
            run.keep(_alone(min(run.scores)))
        session.store.forget(run.name)


def will_share_luck(
    session: Session, runs: Sequence[Run], baseline: RunSummary | None = None, tokens: bool = True
) -> bool:
    """Tell what `shares_luck` will say of a contest's runs, which may have no rounds yet."""
    stored = (session.store.summary(run.name) for run in runs)
    if any(shares_luck(run, tokens=tokens) for run in filter(None, (baseline, *stored))):
        return True
    subject = session.workspace.subjects[runs[0].spec.plan.subjects[0]]
    first_rounds = (run.spec.new_round(subject, 1, run.sources) for run in runs)
    return any(is_shared(played.header, tokens=tokens) for played in first_rounds)


def _alone(key: RoundKey) -> Plan:
    return Plan(subjects=(key[0],), numbers=(key[1],))
