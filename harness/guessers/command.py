"""A program in any language as the Guesser: one line of JSON in, one line out."""

import asyncio
import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import pairwise
from pathlib import Path

from harness.errors import HarnessError
from harness.game.canon import canon
from harness.game.records import Reply
from harness.game.view import View
from harness.guessers.contents import WRITTEN, digest_of, is_own
from harness.guessers.process import Failed, Process
from harness.guessers.program import Program, in_thread
from harness.guessers.sources import CLIENTS, following, module_files, python_imports, quoted_files
from harness.redaction import holds_a_key, redact
from harness.workspace.workspace import Workspace

PREFIX = "cmd:"
PATIENCE_SECONDS = 2
"""A round that has waited this long for a process starts another."""
_CODE = re.compile(
    r"\.([cm]?[jt]sx?|py|rb|pl|php|lua|r|jl|(ba|z)?sh|go|rs|java|kt|cs|c|cpp|h|exs?)"
)
_WRITES = re.compile(
    r"""(?i)(append|write)_?(File|text|Stream)|open\(.*["'][aw][b+]?["']|>> ?["$\w]"""
)
_MAY_WRITE = re.compile(
    rf"{_WRITES.pattern}|logg|sqlite|shelve|save|dump\(|(?<!std...\.)write|\btee\b|\s> ?\S+\.\w"
)
_PROJECT_FILES = ("package.json", "Cargo.toml", "go.mod", "Makefile")
_LEFT_OUT = ("", ".js", ".class")
"""The suffixes that `node` and `java` add to a name."""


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
        cwd = max(
            folders,
            key=lambda one: (os.path.isfile(one / words[0]), len([*_named(words, one)])),  # noqa: PTH113
        )
        program = shutil.which(cwd / words[0] if "/" in words[0] else words[0])
        if not program:
            raise HarnessError(
                f'There is no program "{words[0]}" to run. Install it, or give its path. '
                "No shell is used, so name the interpreter of a script."
            )
        first = list(_named(words, cwd))
        # The program itself counts if it is the user's, but not an interpreter.
        if is_own(path := Path(program).resolve()) and (not first or path.is_relative_to(cwd)):
            first.insert(0, path)
        found = following(first, partial(_named_by, cwd))
        sources = [path for path in found if _is_code(path)]
        super().__init__(cwd, cwd, sources, config.key_variables)
        self.reads = {
            self._read_name(path): digest_of(path) or WRITTEN
            for path in found
            if path not in sources
        }
        self._note(self.reads)
        variables = config.model_copy(update={"guessers": {}}).key_variables
        self._keys = {key for name in variables if (key := os.environ.get(name, "").strip())}
        # Nothing shows what a compiled program, or one that cannot be found, does.
        is_unknown = not sources or not self._texts.keys() >= self.sources.keys()
        self.has_effects = is_unknown or any(map(_reaches_out, self._texts.values()))
        self._may_write = is_unknown or any(map(_MAY_WRITE.search, self._texts.values()))
        self._params, self._timeout = params, config.command_timeout
        # By value too, so that a copy of a panel's key under another name stays out.
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in variables and redact(value, self._keys) == value
        }
        environment.setdefault("PYTHONUNBUFFERED", "1")
        # Python's cached bytecode would miss an edit made within the same second.
        environment.setdefault("PYTHONDONTWRITEBYTECODE", "1")
        self._new_process = partial(Process, [program, *words[1:]], cwd, environment)
        self._processes: list[Process] = []
        self._idle: asyncio.Queue[Process] = asyncio.Queue()

    async def move(self, view: View, *, free: bool = False) -> Reply:
        process = await self._free_process()
        started, line = time.monotonic(), canon(_request(view, self._params))
        try:
            process.start()
            answer = in_thread(process.exchange, line, self._timeout)
            text = await asyncio.wait_for(answer, self._timeout)
        except (Failed, TimeoutError) as error:
            late = (
                f"gave no line in {self._timeout:g} s. Flush its output, or raise command_timeout"
            )
            errors = await in_thread(process.stop)
            details = f"Its standard error ends:\n{errors}" if errors else ""
            raise self._failure(f"the Guesser's command {str(error) or late}", details) from None
        except asyncio.CancelledError:
            process.stop()
            raise
        finally:
            self._idle.put_nowait(process)
        ms = round((time.monotonic() - started) * 1000)
        # A file that has changed is the program's own log, or else the user has edited it.
        changed = {
            name: WRITTEN if self._may_write else now
            for name, was in self._read.items()
            if was and (now := self.digest_now(name) or WRITTEN) != was
        }
        self._note(changed)
        return Reply(turn=view.turn, text=self._said(text), reads=changed, ms=ms)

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
            process.stop(gently=True)


def _request(view: View, params: Mapping[str, object]) -> dict[str, object]:
    return {
        "category": view.category,
        "turn": view.turn,
        "must_guess": view.must_guess,
        "seed": view.seed,
        "history": [asdict(step) for step in view.history],
        "messages": view.messages,
        "params": params,
    }


def _named(words: list[str], cwd: Path) -> Iterator[Path]:
    """The user's files among its arguments: `x.js`, `x`, `--rules=x.txt`, `-m x` or a folder."""
    # A word may be a command in its turn, as after `sh -c`.
    inner = [part for word in words[1:] if " " in word for part in re.split(r"[\s;&|'\"]+", word)]
    for before, word in pairwise([*words, *inner]):
        if not (name := word.rpartition("=")[2]):
            continue
        path = Path(os.path.realpath(cwd / name))
        if before == "-m":
            yield from module_files(f"{word}.__main__", [cwd])
        elif os.path.isdir(path):  # noqa: PTH112
            yield from sorted(one for one in path.iterdir() if _is_project_file(one))
        else:
            tried = (Path(f"{path}{suffix}") for suffix in _LEFT_OUT)
            yield from (one for one in tried if os.path.isfile(one) and is_own(one))  # noqa: PTH113
    if words[0] in ("npm", "cargo", "go", "make"):
        yield from (cwd / name for name in _PROJECT_FILES if (cwd / name).is_file())
    if words[0] == "cargo":
        yield from sorted(cwd.glob("src/**/*.rs"))


def _is_project_file(path: Path) -> bool:
    return path.is_file() and bool(_CODE.fullmatch(path.suffix) or path.name in _PROJECT_FILES)


def _is_code(path: Path) -> bool:
    return _is_project_file(path) or (not path.suffix and os.access(path, os.X_OK))


def _named_by(cwd: Path, path: Path) -> Iterator[Path]:
    if not _is_code(path):
        return
    yield from python_imports(path, partial(module_files, folders=[path.parent, cwd]))
    for other in quoted_files(path, cwd):
        near = any(map(other.is_relative_to, (path.parent.parent, cwd))) and is_own(other)
        if near and other.name[0] != "." and other.suffix != ".log":
            yield other


def _reaches_out(source: str) -> bool:
    words = set(re.findall(r"\w+", source))
    return any(map(CLIENTS.fullmatch, words)) or bool(_WRITES.search(source))
