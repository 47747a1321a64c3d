"""A user's function or program that gives a whole ruling, as a panel's role or as the stand-in.

Such code is known by its files, which are read without running them. So a command that needs no
new ruling never imports it.
"""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import orjson

from harness import progress
from harness.errors import HarnessError, Paused
from harness.game.canon import digest
from harness.game.records import Action, Answer, Role, Ruling, action_fields
from harness.game.subjects import Subject
from harness.game.view import ReachesModels
from harness.gateway.access import Access
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole
from harness.panel.code_replies import CodeReply, from_line, read_reply, stated_cost
from harness.phrases import role_name
from harness.store.model_setup import ModelSetup
from harness.usercode.code import Job, within
from harness.usercode.command import PREFIX, Command
from harness.usercode.files import CodeFiles
from harness.usercode.function import AnyFunction, Function
from harness.usercode.importing import Importer, forget_modules
from harness.usercode.loading import files_of_function, load_function, name_of
from harness.workspace.model_config import CodeConfig
from harness.workspace.workspace import Workspace

FUNCTION_TIMEOUT = 600
_importing = Lock()
_imported: dict[tuple[Path, str], tuple[str, Importer, AnyFunction]] = {}
"""A runner may call `ask` for each question, so code is imported once for each digest."""


@dataclass(frozen=True)
class Case(ReachesModels):
    """A case is all that a panel's code is told. It holds no history and no earlier answer."""

    subject: Subject
    action: Action
    """`action` is an `Ask` with its `question`, or a `Guess` with its `name` and `description`."""
    answers: tuple[Answer, ...]
    """`answers` are the answers that the rules allow for this action."""


def code_role(workspace: Workspace, role: Role, config: CodeConfig, code: PanelCode) -> ModelRole:
    setup = ModelSetup(
        model=name_of(config.code),
        code=code.digest,
        same_panel_as=config.same_panel_as,
        # The code is given the subject's notes, so its rulings hold only for those.
        research="notes" if role == "oracle" else None,
    )
    return ModelRole(role, setup, "", code=code)


class PanelCode:
    def __init__(self, workspace: Workspace, role: Role, config: CodeConfig) -> None:
        self._workspace, self._spec = workspace, config.code
        self._job, self._loading = Job(role_name(role), "provider"), asyncio.Lock()
        self._loaded: Function | Command | None = None
        if config.code.startswith(PREFIX):
            self._timeout = config.timeout or workspace.config.command_timeout
            files = Command.files_of(config.code, workspace.root)
        else:
            self._timeout = config.timeout or FUNCTION_TIMEOUT
            files = files_of_function(config.code, workspace.root)
        self._files = files
        self.digest = digest([config.code, files.blobs if files else None])

    async def rule(
        self, recorder: Recorder, role: Role, turn: int, case: Case
    ) -> tuple[Ruling, CodeReply]:
        """Return the ruling and the reply that it was made from.

        Raise `Paused` if the code fails.
        """
        code = await self._load(recorder)
        async with recorder.budget.admit_code(role):
            started = time.monotonic()
            try:
                async with Access(recorder, role, turn, code.keys) as access:
                    said = await self._call(code, case, access if recorder.tables else None)
                reply = self._read(code, said, recorder, role, turn, case)
            except Paused as pause:
                pause.role = pause.role or role
                if pause.reason == "provider" and recorder.budget.health.keeps_failing(role):
                    recorder.budget.stop(pause)
                raise
        recorder.budget.health.worked(role)
        cost = recorder.cost_of(turn, role)
        ms = round((time.monotonic() - started) * 1000)
        return reply.ruling(role, name_of(self._spec), cost, ms, access.usage), reply

    def close(self) -> None:
        if self._loaded:
            self._loaded.close()
            if self._loaded.has_spare_replies:
                self._loaded.has_spare_replies = False
                raise HarnessError(
                    f"The {self._job.name}'s command wrote more rulings than it was asked for, so "
                    "some may be on the wrong questions. Let it write one line for each case. "
                    "That edit starts a new pool, in which to rule again."
                )

    async def _call(self, code: Function | Command, case: Case, access: Access | None) -> Any:
        if isinstance(code, Command):
            request = {
                "subject": case.subject.model_dump(exclude={"target_id"}),
                "action": action_fields(case.action),
                "answers": case.answers,
            }
            return from_line(await code.exchange(request, access))
        given = Case(case.subject, case.action, case.answers, access=access)
        try:
            return await within(self._timeout, code.call(given, lambda said: said), access)
        except TimeoutError:
            late = f" gave no ruling in {self._timeout:g} s. Raise timeout in its table"
            raise code.failure(late, code.where_it_waits()) from None

    def _read(
        self,
        code: Function | Command,
        said: Any,
        recorder: Recorder,
        role: Role,
        turn: int,
        case: Case,
    ) -> CodeReply:
        # What the code spent is counted even if its answer cannot be used.
        recorder.note_reported(turn, role, stated_cost(said))
        try:
            reply = read_reply(said, code.keys)
            reply.require(case.answers)
        except (ValueError, orjson.JSONEncodeError) as error:
            raise code.failure(f"'s code gave no usable ruling: {error}") from None
        return reply

    async def _load(self, recorder: Recorder) -> Function | Command:
        async with self._loading:
            recorder.budget.check()
            try:
                self._loaded = self._loaded or await asyncio.to_thread(self._import)
            except HarnessError as error:
                raise recorder.budget.stop_for(error) from None
        return self._loaded

    def _import(self) -> Function | Command:
        workspace = self._workspace
        if self._spec.startswith(PREFIX):
            return Command(
                self._job,
                self._spec,
                workspace,
                _is_a_reply,
                folders=[workspace.root],
                timeout=self._timeout,
            )
        with _importing:
            held = _imported.get((workspace.root, self._spec))
            if held and held[0] == self.digest:
                _, importer, function = held
                importer.keep_on_the_path()
                return Function(self._job, function, workspace)
            if held and self._files:
                forget_modules(self._files.paths)
            importer = Importer(workspace.root, is_panels=True)
            loaded = load_function(self._job, self._spec, workspace, importer)
            self._warn_of_unseen_files(loaded.files)
            # This import has put its own helpers in the place of other workspaces'.
            for key in [key for key in _imported if key[0] != workspace.root]:
                del _imported[key]
            _imported[workspace.root, self._spec] = self.digest, importer, loaded.function
            return loaded

    def _warn_of_unseen_files(self, imported: CodeFiles | None) -> None:
        if not (imported and self._files):
            return
        if unseen := imported.paths - self._files.paths:
            progress.notice(
                f"The {self._job.name}'s code imports {min(unseen)} by a computed name or a "
                "changed sys.path, so an edit there will not start a new pool. Import it by a "
                "plain statement, with its folder on PYTHONPATH."
            )


def _is_a_reply(line: str) -> bool:
    try:
        read_reply(from_line(line), set())
    except ValueError:
        return False
    return True
