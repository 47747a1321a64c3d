"""`replay --http`: today's prompts, SDK and parsing, against a round's saved calls."""

from dataclasses import replace
from pathlib import Path

from harness.errors import FileError
from harness.game import briefing
from harness.game.editions import Edition
from harness.game.records import Action, Reply, Role, Ruling
from harness.game.view import View
from harness.models.budget import Budget
from harness.models.caller import Caller, NotRecorded
from harness.models.guesser import model_reply
from harness.models.http_cassette import HttpCassette
from harness.models.roles import ModelRole, prompt_file
from harness.panel import prompting
from harness.panel.adjudication import Adjudication
from harness.runs.playback import Diverged, Divergence, Playback
from harness.runs.spending import tape_path
from harness.store.lines import ModelSetup, Panel
from harness.store.recording import Round
from harness.workspace.config import ModelConfig
from harness.workspace.workspace import Workspace


class HttpPlayback(Playback):
    """Models and request settings are the recorded ones. Python Guessers are not run."""

    def __init__(self, played: Round, edition: Edition, path: Path, workspace: Workspace) -> None:
        super().__init__(played, edition)
        self._workspace = workspace
        self._tape = tape_path(path)
        self._caller = Caller(HttpCassette(self._tape), Budget(), set())
        self._players: dict[int, dict[Role, ModelRole]] = {}
        self.calls = 0

    async def check(self) -> Divergence | None:
        try:
            if self.played.header.kind == "ask":
                for turn, action, _ in self.played.ruled():
                    await self.ruling(turn, action)
            else:
                await self.run()
        except Diverged as error:
            return error.divergence
        except NotRecorded as error:
            return self._mismatch(error)
        finally:
            self.calls = sum(
                c.served for calls in self._caller.cassette.calls.values() for c in calls
            )
            await self._caller.close()
        return None

    async def reply(self, view: View) -> Reply:
        stored, guesser = await super().reply(view), self.played.header.guesser
        # A fork's first replies were inherited, so they have no call of their own.
        if not guesser.model or stored.ms is None:
            return stored
        if not guesser.prompt_from:
            config = self._workspace.config.guessers.get(guesser.name or "")
            prompt = self._own_prompt(guesser.model, config) or briefing.system_prompt(self.edition)
            opening = replace(view.opening, prompt=prompt, format_error=briefing.FORMAT_ERROR)
            view = replace(view, opening=opening)
        reply = await model_reply(self._caller, ModelRole("guesser", guesser.model, ""), view)
        if (reply.text, reply.finish) != (stored.text, stored.finish):
            raise self.diverged(view.turn, stored.text, reply.text, "guesser")
        return reply

    async def ruling(self, number: int, action: Action) -> Ruling:
        stored = await super().ruling(number, action)
        if stored.reuse:
            return stored
        panel = [panel for panel in self.played.panels if panel.turn <= number][-1]
        subject, players = self.played.header.subject, self._panel(panel)
        hearing = Adjudication(
            self._caller, players, panel, subject, self.edition.qualified, number
        )
        ruling = await hearing.rule(action)
        for was, now in zip(stored.votes, ruling.votes, strict=False):
            if was.answer != now.answer:
                raise self.diverged(number, was.answer, now.answer, now.role)
        if ruling.evidence != stored.evidence:
            raise self.diverged(number, stored.evidence, ruling.evidence, "oracle")
        return ruling

    def _panel(self, panel: Panel) -> dict[Role, ModelRole]:
        if id(panel) not in self._players:
            configs = self._workspace.config.panel()
            self._players[id(panel)] = {
                role: ModelRole(
                    role,
                    setup,
                    self._own_prompt(setup, configs.get(role))
                    or prompting.built_in(role, self.edition.qualified, setup.research),
                )
                for role, setup in panel.roles.items()
            }
        return self._players[id(panel)]

    def _own_prompt(self, setup: ModelSetup, config: ModelConfig | None) -> str | None:
        """The prompt file that this model has today, or else the one that it had."""
        name = config.prompt if config and config.model == setup.model else setup.prompt_file
        root = self._workspace.root
        if name and not (config and name == config.prompt) and not _is_inside(root / name, root):
            # The diff would print the file, and a cassette may come from anyone.
            raise FileError(name, "is outside the workspace. Name it in harness.toml to use it.")
        return prompt_file(root, name) if name else None

    def _mismatch(self, error: NotRecorded) -> Divergence:
        if not self._tape.exists():
            raise FileError(self._tape, "is missing. Restore it, or drop --http.")
        got = "a different request" if error.diff else "a request that was never made"
        if error.failure:
            got = f"a reply that is no longer accepted: {error.failure}"
        name = self.played.name
        return Divergence(name, error.turn, "the recorded call", got, error.role, error.diff)


def _is_inside(path: Path, root: Path) -> bool:
    return path.resolve().is_relative_to(root)
