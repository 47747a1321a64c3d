"""`replay --http`: today's prompts, SDK and parsing, against a round's saved calls.

A turn that an earlier release recorded may not play that way, through no change of the user's. It
is then checked from its calls alone: they asked what the round says, and gave what it holds.
"""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from harness.engine import scheduling
from harness.errors import FileError
from harness.game import briefing
from harness.game.records import Action, Ask, Reply, Role, Ruling
from harness.game.replies import render
from harness.game.rules import Rules
from harness.game.view import View
from harness.guessers.model import model_reply
from harness.models.budget import Budget
from harness.models.caller import Caller
from harness.models.failures import NotRecorded
from harness.models.roles import ModelRole, prompt_version, read_prompt
from harness.panel.adjudication import Adjudication, words_of
from harness.panel.prompting import built_in
from harness.store.journal import Journal
from harness.store.lines import Panel
from harness.store.model_setup import ModelSetup
from harness.store.playback import Diverged, Divergence
from harness.store.recording import Recording, Round
from harness.workspace.model_config import ModelConfig
from harness.workspace.workspace import Workspace


class HttpReplay:
    """A replay with the recorded models and request settings. A user's code is not run."""

    def __init__(self, held: Recording, edition: Rules, workspace: Workspace) -> None:
        self._held, self.edition, self._workspace = held, edition, workspace
        self._path = workspace.store().http_path(held.name)
        self._caller = Caller(Journal(held, workspace.store().path(held.name)), Budget(), set())
        self._models: dict[int, dict[Role, ModelRole]] = {}
        self.earlier = 0
        """How many calls were checked from what an earlier release recorded."""

    @property
    def calls(self) -> int:
        return sum(call.served for calls in self._caller.cassette.calls.values() for call in calls)

    def check(self) -> Divergence | None:
        try:
            scheduling.run(self._replay(), Budget())
        except Diverged as error:
            return error.divergence
        except NotRecorded as error:
            return self._mismatch(error)
        return None

    async def _replay(self) -> None:
        held = self._held
        ruled = {
            turn: (action, ruling) for turn, action, ruling in held.ruled() if not ruling.reuse
        }
        for turn in range(1, held.next_turn + 1):
            if isinstance(held, Round) and turn <= len(held.replies):
                await self._replay_reply(held, turn)
            if turn in ruled:
                await self._replay_ruling(turn, *ruled[turn])

    async def _replay_reply(self, played: Round, turn: int) -> None:
        stored, guesser = played.replies[turn - 1], played.header.guesser
        view = played.view_at(turn)
        if not guesser.model or stored.inherited:
            return
        edited = played.header.edition.key != self.edition.key
        if not (guesser.prompt_from or guesser.prompt_given):
            config = self._workspace.config.guessers.get(guesser.name or "")
            own = self._own_prompt(guesser.model, config)
            if own or guesser.model.prompt_file:
                edited = own != guesser.prompt
            prompt = own or briefing.system_prompt(self.edition)
            opening = replace(view.opening, prompt=prompt, format_error=briefing.FORMAT_ERROR)
            view = replace(view, opening=opening)
        today = self._check_reply(ModelRole("guesser", guesser.model, ""), view, stored)
        if not await self._plays_today(today, turn, {"guesser": edited}):
            moves = [render(step.action) for step in view.history if step.action]
            about = [guesser.prompt or "", view.opening.token, *moves]
            self._check_recorded(turn, "guesser", guesser.model, about, stored.text or "")

    async def _check_reply(self, model: ModelRole, view: View, stored: Reply) -> None:
        reply = await model_reply(self._caller, model, view)
        if (reply.text, reply.finish) != (stored.text, stored.finish):
            raise Diverged(self._held.name, view.turn, stored.text, reply.text, "guesser")

    async def _replay_ruling(self, turn: int, action: Action, stored: Ruling) -> None:
        panel = self._held.panel_at(turn)
        if (first := panel.roles.get(stored.votes[0].role)) and first.code:
            return
        models, votes = self._panel(panel), [vote for vote in stored.votes if not vote.inherited]
        edited = {vote.role: _is_edited(models[vote.role]) for vote in votes}
        if await self._plays_today(self._check_ruling(turn, action, stored), turn, edited):
            return
        for vote in votes:
            shown = stored.evidence if vote.role in ("reviewer", "judge") else ()
            about = [*words_of(action), *(item.excerpt for item in shown)]
            self._check_recorded(turn, vote.role, panel.roles[vote.role], about, f'"{vote.answer}"')

    async def _check_ruling(self, turn: int, action: Action, stored: Ruling) -> None:
        held, panel = self._held, self._held.panel_at(turn)
        adjudication = Adjudication(self._caller, self._panel(panel), panel, held.header, turn)
        if isinstance(action, Ask) and stored.votes and stored.votes[0].inherited:
            ruling = await adjudication.review(action.question, stored.votes[0], stored.evidence)
        else:
            ruling = await adjudication.rule(action)
        for was, now in zip(stored.votes, ruling.votes, strict=False):
            if was.answer != now.answer:
                raise Diverged(held.name, turn, was.answer, now.answer, now.role)
        if ruling.evidence != stored.evidence:
            raise Diverged(held.name, turn, stored.evidence, ruling.evidence, "oracle")

    async def _plays_today(
        self, replay: Awaitable[None], turn: int, edited: Mapping[Role, bool]
    ) -> bool:
        """Await a replay. Return False if it fails and an upgrade explains why, or else raise.

        `edited` tells, for each role, whether the user has changed its prompt.
        """
        try:
            await replay
        except (Diverged, NotRecorded):
            calls = [call for role in edited for call in self._caller.cassette.calls[turn, role]]
            if any(edited.values()) or not any(call.is_earlier for call in calls):
                raise
            for call in calls:
                call.served = True
            self.earlier += len(calls)
            return False
        return True

    def _check_recorded(
        self, turn: int, role: Role, setup: ModelSetup, about: Sequence[str], said: str
    ) -> None:
        """Check that the last saved attempt, which was the one used, gave what the round holds."""
        own = (
            call
            for call in self._caller.cassette.calls[turn, role]
            if call.is_about(setup.model, about)
        )
        if not (calls := list(own)) or not calls[-1].said(said):
            got = "another reply" if calls else "no call on this turn"
            raise Diverged(self._held.name, turn, f"a recorded call that gave {said}", got, role)

    def _panel(self, panel: Panel) -> dict[Role, ModelRole]:
        if id(panel) not in self._models:
            # A candidate panel is not the configured one, even where it has the same model.
            configs = {} if self._held.header.kind == "retest" else self._workspace.config.panel()
            tables = {role: t for role, t in configs.items() if isinstance(t, ModelConfig)}
            self._models[id(panel)] = {
                role: self._model(role, setup, tables.get(role))
                for role, setup in panel.roles.items()
                if not setup.code
            }
        return self._models[id(panel)]

    def _model(self, role: Role, setup: ModelSetup, config: ModelConfig | None) -> ModelRole:
        if own := self._own_prompt(setup, config):
            name = setup.prompt_file or (config and config.prompt)
            return ModelRole(role, setup.model_copy(update={"prompt_file": name}), own)
        return ModelRole(role, setup, built_in(role, self.edition.qualified, setup.research))

    def _own_prompt(self, setup: ModelSetup, config: ModelConfig | None) -> str | None:
        """Return the text of this model's prompt file today, or else of the file that it had."""
        name = config.prompt if config and config.model == setup.model else setup.prompt_file
        root = self._workspace.root
        if name and not (config and name == config.prompt) and not _is_inside(root / name, root):
            # The diff would print the file, and a cassette may come from anyone.
            raise FileError(name, "is outside the workspace. Name it in harness.toml to use it.")
        return read_prompt(root, name) if name else None

    def _mismatch(self, error: NotRecorded) -> Divergence:
        if not self._path.exists():
            raise FileError(self._path, "is missing. Restore it, or drop --http.")
        got = "a different request" if error.diff else "a request that was never made"
        if error.failure:
            got = f"a reply that is no longer accepted: {error.failure}"
        name = self._held.name
        return Divergence(name, error.turn, "the recorded call", got, error.role, error.diff)


def _is_edited(model: ModelRole) -> bool:
    today = prompt_version(model.role, model.prompt)
    return bool(model.setup.prompt_file) and today != model.setup.prompt_version


def _is_inside(path: Path, root: Path) -> bool:
    return path.resolve().is_relative_to(root)
