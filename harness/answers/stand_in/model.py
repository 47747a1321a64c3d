"""The configured stand-in: each answer is paid for once, and saved in a log."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from harness.answers.pools import Pools
from harness.answers.source import Query, claimed
from harness.answers.stand_in import asking
from harness.answers.stand_in.saved import MATCH, SavedAnswer, read_answers, saved_answers, standing
from harness.errors import HarnessError
from harness.game.canon import digest
from harness.game.records import DIRECTION, Answer, Ask, Guess
from harness.game.rules import Rules
from harness.matching.actions import same_as
from harness.models.recorder import Recorder
from harness.models.roles import price, read_prompt, role_of
from harness.panel.code import Case, PanelCode, code_role
from harness.store.lines import Entry
from harness.store.logs import LogWriter, now
from harness.store.rulings import RecordedRuling
from harness.store.store import Store
from harness.workspace.model_config import CodeConfig
from harness.workspace.workspace import CONFIG_FILE, Workspace

SHOWN = 4
VOTERS = 8
_NO_NEIGHBOUR = 0.09
""""No opinion" has this weight in a vote, so that distant rulings alone give little support."""


class StandIn:
    def __init__(self, workspace: Workspace, store: Store, edition: Rules) -> None:
        if not (config := workspace.config.stand_in):
            raise HarnessError(
                f"--stand-in needs a model. Add a [stand_in] table to {CONFIG_FILE}, "
                "with `base_url` and `model`."
            )
        if isinstance(config, CodeConfig):
            self.model = code_role(workspace, MATCH, config, PanelCode(workspace, MATCH, config))
        else:
            own = read_prompt(workspace.root, config.prompt) if config.prompt else None
            self.model = role_of(workspace, MATCH, config, own or asking.built_in_prompt(edition))
        setup = store.as_recorded(self.model.setup)
        made_of = [setup.identity, self.model.prompt, sorted(edition.answers)]
        self.id = digest([*made_of, setup.server] if setup.server else made_of, 8)
        self._subjects, self._store, self._edition = workspace.subjects, store, edition
        self._logs = LogWriter(store, MATCH, edition)
        self._saved: dict[str, dict[str, SavedAnswer]] = {}

    def saved(self, subject: str) -> dict[str, SavedAnswer]:
        """Return this stand-in's answers on the subject as it is now, by question."""
        if subject not in self._saved:
            self._saved[subject] = {}
            self._take(subject, saved_answers(self._store, subject))
        return self._saved[subject]

    async def answer(self, query: Query, pools: Pools) -> SavedAnswer | None:
        """Return the saved answer, or a new one if the query can pay. A failure raises `Paused`.

        A name that is not the subject's is first judged alone, once for all its descriptions,
        because a description can talk a small model into accepting a wrong name.
        """
        guess, subject = query.action, query.subject
        if (
            isinstance(guess, Ask)
            or self.model.code
            or self._subjects[subject].is_called(guess.name)
        ):
            return await self._once(query, pools)
        named = await self._once(replace(query, action=Guess(guess.name, "")), pools)
        if not named:
            return None
        if named.answer == "YES":
            described = await self._once(query, pools)
            return described and replace(described, sure=named.sure and described.sure)
        rejected = replace(named, action=guess, cost=0, ms=0, about=None)
        if query.recorder and same_as(guess) not in self.saved(subject):
            self._save(subject, rejected)
        return rejected

    async def _once(self, query: Query, pools: Pools) -> SavedAnswer | None:
        subject, key = query.subject, same_as(query.action)
        saved = self.saved(subject)
        if key in saved or not (recorder := query.recorder):
            return saved.get(key)
        with ExitStack() as claim:
            version = self._subjects[subject].version_with_notes
            wanted = digest([self.id, version, key])
            earlier = await claimed(self._store, claim, query, wanted)
            if earlier and key not in saved:
                self._take(subject, standing(read_answers(self._store, subject)))
            if key not in saved:
                self._save(subject, await self._ask(query, recorder, pools))
        return saved[key]

    def mark_measured(self, subject: str, against: RecordedRuling) -> None:
        """Mark an answer as drawn for a measurement, which answers needed in play would bias."""
        saved = self.saved(subject)[same_as(against.action)]
        if saved.about != against.id:
            self._save(subject, replace(saved, about=against.id))

    def _take(self, subject: str, answers: Iterable[SavedAnswer]) -> None:
        saved, versions = self._saved[subject], self._subjects.versions(subject)
        for answer in answers:
            if answer.by == self.id and answer.version in versions:
                saved.setdefault(same_as(answer.action), answer)

    def _save(self, subject: str, saved: SavedAnswer) -> None:
        ruling = saved.ruling().model_copy(update={"cost": saved.cost, "ms": saved.ms, "at": now()})
        with self._logs.log(self._subjects[subject]) as journal:
            turn = journal.recording.next_turn
            journal.write(Entry(turn=turn, action=saved.action, ruling=ruling, about=saved.about))
        self._saved[subject][same_as(saved.action)] = saved

    async def _ask(self, query: Query, recorder: Recorder, pools: Pools) -> SavedAnswer:
        subject, action = self._subjects[query.subject], query.action
        nearest = pools[query.subject].neighbours(action, VOTERS)
        if code := self.model.code:
            case = Case(subject, action, self._edition.answers_to(action))
            ruling, reply = await code.rule(recorder, MATCH, query.turn, case)
            answer, sure, cost, ms = ruling.answer, reply.sure, ruling.cost, ruling.ms
        else:
            shown = [ruling for ruling, _ in nearest[:SHOWN]]
            answer, sure, cost, ms = await self._ask_the_model(query, recorder, shown)
        return SavedAnswer(
            self.id,
            self.model.setup.model,
            self._edition.name,
            subject.version_with_notes,
            action,
            answer,
            sure,
            _support(nearest, answer),
            cost,
            ms=ms,
        )

    async def _ask_the_model(
        self, query: Query, recorder: Recorder, shown: Sequence[RecordedRuling]
    ) -> tuple[Answer, bool, float | None, int | None]:
        """Return the model's answer, whether it is sure, and the call's cost and time."""
        from harness.models import structured

        subject, action = self._subjects[query.subject], query.action
        # A call's cost and time include those of the turn's earlier calls, such as on the name.
        earlier = recorder.journal.http.calls[query.turn, MATCH]
        before = sum(price(call, self.model) or 0 for call in earlier)
        ms_before = sum(call.ms for call in earlier)
        answered = await structured.ask(
            recorder.caller,
            replace(self.model, prompt=asking.briefing(self.model.prompt, subject)),
            query.turn,
            asking.question(subject, shown, action),
            asking.shape(self._edition, action),
        )
        cost = None if answered.cost is None else round(answered.cost - before, 12)
        return answered.value.answer, answered.value.sure, cost, answered.ms - ms_before


def _support(nearest: Sequence[tuple[RecordedRuling, float]], answer: Answer) -> float:
    votes = sum(DIRECTION[ruling.answer] * likeness**2 for ruling, likeness in nearest)
    weight = sum(likeness**2 for _, likeness in nearest) + _NO_NEIGHBOUR
    return round(DIRECTION[answer] * votes / weight, 3)
