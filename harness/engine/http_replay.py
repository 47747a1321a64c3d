"""`replay --http`: today's prompts, SDK and parsing, against a round's saved calls."""

from dataclasses import replace
from pathlib import Path

from harness.engine import loop
from harness.errors import FileError
from harness.game import briefing
from harness.game.editions import Edition
from harness.game.records import Action, Role, Ruling
from harness.guessers.model import model_reply
from harness.models.budget import Budget
from harness.models.caller import Caller, NotRecorded
from harness.models.http_cassette import HttpCassette
from harness.models.roles import ModelRole, prompt_file
from harness.panel.adjudication import Adjudication
from harness.panel.prompting import built_in
from harness.store.lines import Panel
from harness.store.model_setup import ModelSetup
from harness.store.playback import Diverged, Divergence
from harness.store.recording import Recording, Round
from harness.workspace.model_config import ModelConfig
from harness.workspace.workspace import Workspace


class HttpReplay:
    """Models and request settings are the recorded ones. Python Guessers are not run."""

    def __init__(self, held: Recording, edition: Edition, workspace: Workspace) -> None:
        self._held, self.edition, self._workspace = held, edition, workspace
        self._path = workspace.store().http_path(held.name)
        self._caller = Caller(HttpCassette(self._path), Budget(), set())
        self._models: dict[int, dict[Role, ModelRole]] = {}

    @property
    def calls(self) -> int:
        return sum(call.served for calls in self._caller.cassette.calls.values() for call in calls)

    def check(self) -> Divergence | None:
        try:
            loop.run(self._replay(), Budget())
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
                await self._reply(held, turn)
            if turn in ruled:
                await self._ruling(turn, *ruled[turn])

    async def _reply(self, played: Round, turn: int) -> None:
        stored, guesser, view = (
            played.replies[turn - 1],
            played.header.guesser,
            played.view_at(turn),
        )
        # A fork's first replies were inherited, so they have no call of their own.
        if not guesser.model or stored.ms is None:
            return
        if not guesser.prompt_from:
            config = self._workspace.config.guessers.get(guesser.name or "")
            prompt = self._own_prompt(guesser.model, config) or briefing.system_prompt(self.edition)
            opening = replace(view.opening, prompt=prompt, format_error=briefing.FORMAT_ERROR)
            view = replace(view, opening=opening)
        reply = await model_reply(self._caller, ModelRole("guesser", guesser.model, ""), view)
        if (reply.text, reply.finish) != (stored.text, stored.finish):
            raise Diverged(played.name, turn, stored.text, reply.text, "guesser")

    async def _ruling(self, turn: int, action: Action, stored: Ruling) -> None:
        held = self._held
        panel = held.panel_at(turn)
        ruling = await Adjudication(
            self._caller, self._panel(panel), panel, held.header, turn
        ).rule(action)
        for was, now in zip(stored.votes, ruling.votes, strict=False):
            if was.answer != now.answer:
                raise Diverged(held.name, turn, was.answer, now.answer, now.role)
        if ruling.evidence != stored.evidence:
            raise Diverged(held.name, turn, stored.evidence, ruling.evidence, "oracle")

    def _panel(self, panel: Panel) -> dict[Role, ModelRole]:
        if id(panel) not in self._models:
            configs = self._workspace.config.panel()
            self._models[id(panel)] = {
                role: ModelRole(
                    role,
                    setup,
                    self._own_prompt(setup, configs.get(role))
                    or built_in(role, self.edition.qualified, setup.research),
                )
                for role, setup in panel.roles.items()
            }
        return self._models[id(panel)]

    def _own_prompt(self, setup: ModelSetup, config: ModelConfig | None) -> str | None:
        """The prompt file that this model has today, or else the one that it had."""
        name = config.prompt if config and config.model == setup.model else setup.prompt_file
        root = self._workspace.root
        if name and not (config and name == config.prompt) and not _is_inside(root / name, root):
            # The diff would print the file, and a cassette may come from anyone.
            raise FileError(name, "is outside the workspace. Name it in harness.toml to use it.")
        return prompt_file(root, name) if name else None

    def _mismatch(self, error: NotRecorded) -> Divergence:
        if not self._path.exists():
            raise FileError(self._path, "is missing. Restore it, or drop --http.")
        got = "a different request" if error.diff else "a request that was never made"
        if error.failure:
            got = f"a reply that is no longer accepted: {error.failure}"
        name = self._held.name
        return Divergence(name, error.turn, "the recorded call", got, error.role, error.diff)


def _is_inside(path: Path, root: Path) -> bool:
    return path.resolve().is_relative_to(root)
