"""Finding the stored runs that a command means, where the user has named none.

A command means the runs whose Guesser, rules and sources equal its own. If there are none it
begins new ones, which costs little, since they take over the calls that others have paid for.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from harness.engine.resuming import OtherMoves, OtherSubject, Resumable, lock_and_check
from harness.engine.spec import ANY, Changed, RunSpec
from harness.errors import HarnessError
from harness.store import locks
from harness.store.store import Store

if TYPE_CHECKING:
    from harness.engine.session import Session

Group = Sequence[RunSpec]
"""Specs with the names of stored runs that belong together, as a sweep's do."""


def namesakes(store: Store, spec: RunSpec) -> list[Group]:
    """Return the stored runs that the harness named for an equal command."""
    start, end = map(re.escape, spec.name.split(ANY))
    names = filter(re.compile(f"{start}[0-9a-f]{{8}}{end}").fullmatch, store.runs())
    equal = (name for name in names if (began := store.start(name)) and began.key == spec.key)
    return [[replace(spec, name=name)] for name in equal]


def find(session: Session, groups: Iterable[Group]) -> list[Resumable] | None:
    """Return the group that this start goes on with, locked until the session ends.

    Several groups are equal only where the Guesser's data or a subject has changed in between.
    The one that was used last is then tried first, which is the one that `--resume` speaks of.
    """
    root = session.workspace.root
    equal = [group for group in groups if _is_equal(session, group)]
    equal.sort(key=lambda group: locks.last_use(root, group[0].name), reverse=True)
    refusals: list[tuple[Group, Changed]] = []
    for group in equal:
        with ExitStack() as held:
            try:
                found = [lock_and_check(session, spec, held) for spec in group]
            except Changed as refusal:
                refusals.append((group, refusal))
                continue
            session.enter_context(held.pop_all())
            return found
    _refuse_or_explain_new_run(session, refusals)
    return None


def _is_equal(session: Session, group: Group) -> bool:
    """Tell whether a group is this command's. One that stopped at a miss may gain sources."""
    store, used = session.store, dict[str, Any]()
    for spec in group:
        if start := store.start(spec.name):
            used |= start.sources
            if start.key != spec.key:
                return False
        elif not store.has_run(spec.name) and spec.name in store.removed():
            return False
    today = session.sources_of(group[0]).described
    if used == today or not any(store.start(spec.name) for spec in group):
        return True
    summaries = filter(None, (store.summary(spec.name) for spec in group))
    pauses = (played.pause for run in summaries for played in run.rounds.values())
    return used.items() <= today.items() and any(p and p.reason == "miss" for p in pauses)


def _refuse_or_explain_new_run(session: Session, refusals: list[tuple[Group, Changed]]) -> None:
    """Stop where a new run would pay again for no good reason, and otherwise say why it is new."""
    for group, refusal in refusals:
        if isinstance(refusal, OtherSubject) and not group[0].shares_calls:
            raise refusal
        if not isinstance(refusal, OtherMoves):
            continue
        if refusal.change.never_repeats:
            raise HarnessError(
                f"The Guesser cannot be replayed: {refusal.change}\nThis request differs each "
                "time that it is made, as when a prompt holds the time or a random number, so "
                f"every repeat would pay for it again. Take that out. {_ways_on(session, group)}"
            )
        if _is_unfinished(session.store, group):
            raise HarnessError(
                f"{_title(group)} is unfinished, and has the same files and parameters, but the "
                f"Guesser's moves changed: {refusal.change}\n{_ways_on(session, group)}"
            )
    if moved := next((pair for pair in refusals if isinstance(pair[1], OtherMoves)), None):
        group, refusal = moved
        assert isinstance(refusal, OtherMoves)
        note = (
            f"This is a new run. {_title(group)} has the same files and parameters, but "
            f"{refusal.change}\nIf the Guesser is only random, go on with that: "
            f"{_resume_command(session, group)}"
        )
        session.notes.append(note)
        if refusal.change.diff is not None:
            session.notice(
                f"The Guesser's requests have changed, so they are paid for anew. {note}"
            )


def _is_unfinished(store: Store, group: Group) -> bool:
    hidden = store.hidden()
    for spec in group:
        if spec.name not in hidden and (run := store.summary(spec.name)):
            asked = set(spec.plan.rounds).intersection(run.planned)
            if any(run.points(key) is None for key in asked):
                return True
    return False


def _title(group: Group) -> str:
    return group[0].experiment or f"Run {group[0].name}"


def _can_be_named(group: Group) -> bool:
    return not (group[0].experiment or group[0].fork)


def _resume_command(session: Session, group: Group) -> str:
    named = {"run": group[0].name} if _can_be_named(group) else {}
    return session.limits.repeat_with(**named, resume=True)


def _ways_on(session: Session, group: Group) -> str:
    first = group[0]
    afresh = f"harness runs hide {first.experiment or first.name}, and repeat the command"
    if _can_be_named(group):
        lender = {"calls_from": first.name} if first.kind == "eval" else {}
        afresh = session.limits.repeat_with(run="NEW-NAME", **lender)
    return (
        f"To keep the recorded moves and go on: {_resume_command(session, group)}\n"
        f"To begin a new run: {afresh}"
    )
