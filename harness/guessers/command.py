"""A program in any language as the Guesser: one line of JSON in, one line out."""

import asyncio
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from harness import files
from harness.errors import HarnessError
from harness.game.canon import canon
from harness.game.replies import parse
from harness.game.view import Step, View
from harness.guessers.process import Failed, Process
from harness.guessers.program import OwnFile, Program
from harness.guessers.threads import Threads
from harness.redaction import holds_a_key, redact
from harness.workspace.workspace import Workspace

PREFIX = "cmd:"
PATIENCE_SECONDS = 2
"""A round that has waited this long for a process starts another."""
_SOURCE = re.compile(r"\.([cm]?[jt]sx?|py|rb|pl|php|lua|r|jl|(ba|z)?sh|go|java|kts?|cs|exs?)")


def words_of(spec: str) -> list[str]:
    try:
        # A backslash separates folders on Windows.
        words = shlex.split(spec.removeprefix(PREFIX).replace(os.sep, "/"))
    except ValueError as error:
        raise HarnessError(
            f"The Guesser's command cannot be read: {error}. Check its quotes."
        ) from None
    if not words or "\0" in spec:
        raise HarnessError('The Guesser needs a command, such as "cmd:node guesser.js".')
    return words


def command_name(spec: str) -> str:
    """Without folders, which would tie a cassette to one machine."""
    words = words_of(spec)
    return PREFIX + shlex.join(Path(word).name if os.path.isabs(word) else word for word in words)  # noqa: PTH117


class CommandGuesser(Program):
    def __init__(self, spec: str, workspace: Workspace, params: Mapping[str, object]) -> None:
        config, words = workspace.config, words_of(spec)
        if holds_a_key(spec, config.key_variables):
            raise HarnessError(
                "The Guesser's command seems to hold a key, and commands are stored. "
                "Let the program read it from an environment variable."
            )
        folders = Path.cwd().resolve(), workspace.root
        cwd = max(folders, key=lambda folder: len(_named(words, folder)))
        program = shutil.which(cwd / words[0] if "/" in words[0] else words[0])
        if not program:
            raise HarnessError(
                f'There is no program "{words[0]}" to run. Install it, or give its path. '
                "No shell is used, so name the interpreter of a script."
            )
        super().__init__(_own_file(words, cwd), config.key_variables)
        variables = config.model_copy(update={"guessers": {}}).key_variables
        keys = {key for name in variables if (key := os.environ.get(name, "").strip())}
        self._params, self._timeout = params, config.command_timeout
        # By value too, so that a copy of a panel's key under another name stays out.
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in variables and redact(value, keys) == value
        }
        environment.setdefault("PYTHONUNBUFFERED", "1")
        # Python's cached bytecode would miss an edit made within the same second.
        environment.setdefault("PYTHONDONTWRITEBYTECODE", "1")
        self._new_process = partial(Process, [program, *words[1:]], cwd, environment)
        self._processes: list[Process] = []
        self._idle: asyncio.Queue[Process] = asyncio.Queue()
        self._threads = Threads()

    async def move(self, view: View) -> str:
        process = await self._free_process()
        try:
            process.start()
            answer = self._threads.call(process.exchange, canon(_request(view, self._params)))
            line = await asyncio.wait_for(answer, self._timeout)
            if isinstance(parse(line), str):
                await self._threads.call(process.prove_last_line, self._timeout)
        except (Failed, TimeoutError) as error:
            late = (
                f"gave no line in {self._timeout:g} s. Flush its output, or raise command_timeout"
            )
            errors = await self._threads.call(process.stop)
            details = f"Its standard error ends:\n{errors}" if errors else ""
            raise self._failure(f"the Guesser's command {str(error) or late}", details) from None
        except asyncio.CancelledError:
            process.stop()
            raise
        finally:
            self._idle.put_nowait(process)
        return line

    async def _free_process(self) -> Process:
        """A quick program serves every round. A slow one is started again, up to once a job."""
        if self._processes:
            with suppress(TimeoutError):
                async with asyncio.timeout(PATIENCE_SECONDS):
                    return await self._idle.get()
        self._processes.append(self._new_process())
        return self._processes[-1]

    def close(self) -> None:
        for process in self._processes:
            process.end_input()
        for process in self._processes:
            self.has_spare_moves |= process.has_spare_move()
            process.stop()
        self._threads.close()


def _request(view: View, params: Mapping[str, object]) -> dict[str, object]:
    return {
        "category": view.category,
        "turn": view.turn,
        "must_guess": view.must_guess,
        "seed": view.seed,
        "history": [_step(step) for step in view.history],
        "messages": view.messages,
        "params": params,
    }


def _step(step: Step) -> dict[str, object]:
    action = asdict(step.action) if step.action else {}
    action.pop("memory", None)
    return {"action": action or None, "answer": step.answer}


def _named(words: list[str], cwd: Path) -> list[Path]:
    return [cwd / word for word in words if os.path.isfile(cwd / word)]  # noqa: PTH113


def _own_file(words: list[str], cwd: Path) -> OwnFile | None:
    """The script that the command names. Where it names several, none is kept."""
    named = [path for path in _named(words, cwd) if _SOURCE.fullmatch(path.suffix)]
    if not (named := named or (_named(words[:1], cwd) if "/" in words[0] else [])):
        return None
    texts = [files.read_bytes(path, 2**30).decode(errors="replace") for path in named]
    text = "".join(texts).replace("\r\n", "\n")
    return OwnFile(named[0].name, text, named[0].parent, len(named) == 1 and "\0" not in text)
