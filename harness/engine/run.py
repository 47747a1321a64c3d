"""A run that a session has opened: new, or checked to be the one that is stored."""

from collections.abc import Sequence

from harness.answers.order import Sources
from harness.answers.source import AnswerSource, InOrder
from harness.engine.runner import Runner
from harness.engine.spec import RunSpec, to_judge
from harness.errors import Paused
from harness.game.state import points
from harness.guessers.guesser import Replier
from harness.models.budget import Budget
from harness.models.recorder import Recorder
from harness.store.journal import Journal
from harness.store.marks import set_marks
from harness.store.plans import Plan, RoundKey, add_plan, latest
from harness.store.recording import Round
from harness.store.sources import keep_source, kept_sources


class Run:
    def __init__(
        self,
        spec: RunSpec,
        sources: Sources,
        budget: Budget,
        reply: Replier,
        stored: Sequence[Round],
    ) -> None:
        self.spec, self.name, self.sources = spec, spec.name, sources
        self._store, self._budget, self._reply = sources.pools.store, budget, reply
        self._models = [*spec.guesser.models, *sources.models]
        self._source: AnswerSource = InOrder([spec.fork.changed, sources]) if spec.fork else sources
        self._plans = self._store.plans(spec.name) if stored else []
        self._kept: Plan | None = None
        self.played = False
        """Whether this start has played any of its rounds."""
        self._subjects = {played.header.subject_id: played.header.subject for played in stored}
        self.scores = {
            played.header.key: points(spec.rules, played.end.outcome)
            for played in stored
            if played.end and not to_judge(played, sources)
        }
        """Of the rounds that need no more play."""
        self.open = {played.header.key for played in stored if not played.end}
        """The rounds that an earlier start left unfinished."""
        self.half_ruled = {p.header.key for p in stored if not p.end and _is_half_ruled(p)}
        """These rounds go first, so that a rewording in another round waits for their rulings."""
        for played in stored if budget.cap else ():
            Recorder(Journal(played, self._store.path(played.name)), budget, self._models).recall()

    def keep(self, plan: Plan) -> None:
        """Write down what it sets out to play, and with which file, unless the run has that."""
        if plan is self._kept:
            return
        self._kept, guesser, folder = plan, self.spec.guesser, self._store.folder / self.name
        code, last = guesser.setup.code if guesser.may_pay else None, latest(self._plans)
        planned = {key for one in self._plans for key in one.rounds}
        if not planned.issuperset(plan.rounds) or (code and [one.code for one in last] != [code]):
            known = {"code": code, "after": tuple(one.id for one in last)}
            self._plans.append(plan.model_copy(update=known))
            add_plan(folder, self._plans[-1])
            is_new = all(kept.code != code for kept in kept_sources(folder))
            if guesser.program and is_new and (source := guesser.program.source()):
                keep_source(folder, source)
        set_marks(folder, note=self.spec.note)

    async def play(self, key: RoundKey) -> tuple[Round, Paused | None]:
        """A subject stays as the run first had it, even if its notes were edited since."""
        spec, sources, self.played = self.spec, self.sources, True
        subject = self._subjects.get(key[0]) or sources.pools.workspace.subjects[key[0]]
        journal = self._store.journal(spec.new_round(subject, key[1], sources))
        played = journal.recording
        assert isinstance(played, Round)
        recorder = Recorder(journal, self._budget, self._models)
        # An evaluation may never need its panel, so it tries the roles at its first miss.
        first = sources.panel.panel.try_roles if sources.panel and spec.kind == "record" else None
        runner = Runner(played, recorder, self._source, spec.same_rounds.get(key))
        pause = await runner.play(self._reply, to_judge(played, sources), first)
        if played.end and not pause:
            journal.played_out()
            self.scores[key] = points(spec.rules, played.end.outcome)
        return played, pause


def _is_half_ruled(played: Round) -> bool:
    return bool(
        played.paid_at(played.next_turn).keys() - {"guesser"} or (played.sent and played.unanswered)
    )
