"""A run that a session has opened: new, or checked to be the one that is stored."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from harness.answers.source import AnswerSource, InOrder
from harness.engine.runner import Runner
from harness.engine.spec import RunSpec, to_judge
from harness.errors import Paused
from harness.game.state import points
from harness.matching.naming import named_in
from harness.store.journal import Journal
from harness.store.marks import set_marks
from harness.store.plans import Plan, RoundKey, Start, add_plan, latest
from harness.store.recording import Round
from harness.store.shared_calls import Lender
from harness.store.sources import keep_source, kept_sources

if TYPE_CHECKING:
    from harness.engine.session import Session


class Run:
    def __init__(self, session: Session, spec: RunSpec, stored: Sequence[Round]) -> None:
        self.spec, self.name = spec, spec.name
        self.sources = sources = session.sources_of(spec)
        self.models = [*spec.guesser.models, *sources.models]
        self._session, self._store = session, session.store
        self._reply = spec.guesser.reply if stored else session.moves(spec.guesser)
        self._source: AnswerSource = InOrder([spec.fork.changed, sources]) if spec.fork else sources
        self._plans = self._store.plans(spec.name)
        self._kept: Plan | None = None
        self.played = False
        """Whether this start has played any of the run's rounds."""
        self.refusal: Paused | None = None
        """The first request of this start that a server turned down."""
        self.has_recorded_calls = any(played.has_recorded_calls for played in stored)
        self._subjects = {played.header.subject_id: played.header.subject for played in stored}
        self.scores = {
            played.header.key: points(spec.rules, played.end.outcome)
            for played in stored
            if played.end and not to_judge(played, sources)
        }
        """The scores of the rounds that need no more play."""
        self.open = {played.header.key for played in stored if not played.end}
        """The rounds that an earlier start left unfinished."""
        self.half_ruled = {p.header.key for p in stored if not p.end and p.is_half_ruled}
        """The rounds with half a ruling. They go first, so that rewordings in others can wait."""

    def keep(self, plan: Plan) -> None:
        """Write down what the run sets out to play, and how, unless it has that already."""
        if plan is self._kept:
            return
        self._kept = plan
        guesser, folder = self.spec.guesser, self._store.folder / self.name
        code = guesser.setup.code if guesser.may_pay else None
        last = latest(self._plans)
        planned = {key for earlier in self._plans for key in earlier.rounds}
        is_same = len(last) == 1 and last[0].code == code and self._start.is_like(last[0].start)
        if not (is_same and planned.issuperset(plan.rounds)):
            how = {
                "code": code,
                "start": self._start,
                "after": tuple(earlier.id for earlier in last),
            }
            self._plans.append(plan.model_copy(update=how))
            add_plan(folder, self._plans[-1])
            is_new = all(kept.code != code for kept in kept_sources(folder))
            if guesser.code and is_new and (source := guesser.code.source()):
                keep_source(folder, source)
        set_marks(folder, note=self.spec.note)

    async def play(self, key: RoundKey) -> tuple[Round, Paused | None]:
        """Play one round, with its subject as the run first had it, even if edited since."""
        spec, sources = self.spec, self.sources
        self.played = True
        subject = self._subjects.get(key[0]) or sources.pools.workspace.subjects[key[0]]
        journal = self._store.journal(spec.new_round(subject, key[1], sources))
        played = journal.recording
        assert isinstance(played, Round)
        recorder = self._session.recorder(journal, self.models, lambda: self._lender(journal))
        # An evaluation may never need its panel, so it tries the roles at its first miss.
        first = sources.panel.panel.try_roles if sources.panel and spec.kind == "record" else None
        runner = Runner(played, recorder, self._source, spec.same_rounds.get(key))
        with journal.kept_open():
            pause = await runner.play(self._reply, to_judge(played, sources), first)
        self.has_recorded_calls |= played.has_recorded_calls
        if pause and pause.refused:
            self.refusal = self.refusal or pause
        if played.end and not pause:
            journal.mark_played_out()
            self.scores[key] = points(spec.rules, played.end.outcome)
        return played, pause

    def _lender(self, journal: Journal) -> Lender | None:
        assert isinstance(journal.recording, Round)
        header = journal.recording.header
        if header.shares_calls:
            return self._session.shared_calls.lender(header, journal.http)
        if source := self.spec.calls_from:
            return Lender(self._store, [f"{source}/{header.subject_id}/{header.number}"])
        return None

    @cached_property
    def _start(self) -> Start:
        spec, workspace, code = self.spec, self._session.workspace, self.spec.guesser.code
        names = []
        if code and code.files and code.files.imported_text:
            subjects = [workspace.subjects[subject] for subject in spec.plan.subjects]
            names = named_in(code.files.imported_text, subjects)
        return Start(
            key=spec.key if spec.is_unnamed else None,
            sources=self.sources.described,
            command=self._session.limits.command_to_store(workspace.root),
            names=tuple(names),
            tables=self._session.table_digests if spec.guesser.may_pay else {},
        )
