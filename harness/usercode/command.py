"""A user's program in any language: one line of JSON in, one line out."""

import asyncio
import os
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.errors import HarnessError
from harness.game.canon import canon
from harness.gateway.access import Access
from harness.redaction import holds_a_key, redact
from harness.usercode.code import Job, UserCode, within
from harness.usercode.files import CodeFiles, path_in, read_source
from harness.usercode.process import Failed, Process
from harness.usercode.threads import Threads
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
            f"The command after {PREFIX} cannot be read: {error}. Check its quotes."
        ) from None
    if not words or "\0" in spec:
        raise HarnessError(f'{PREFIX} needs a command, such as "cmd:node guesser.js".')
    return words


def command_name(spec: str) -> str:
    """Return the command without folders, which would tie a cassette to one machine."""
    words = words_of(spec)
    return PREFIX + shlex.join(Path(word).name if os.path.isabs(word) else word for word in words)  # noqa: PTH117


class Command(UserCode):
    def __init__(
        self,
        job: Job,
        spec: str,
        workspace: Workspace,
        is_a_reply: Callable[[str], bool],
        withheld: Collection[str] = (),
        folders: Sequence[Path] = (),
        timeout: float | None = None,
    ) -> None:
        """`withheld` names the variables whose keys the program must not get.

        The program runs in whichever of `folders` has its files. By default those are the current
        folder and the workspace.
        """
        config, words = workspace.config, words_of(spec)
        if holds_a_key(spec, config.key_variables):
            raise HarnessError(
                f"The {job.name}'s command seems to hold a key, and commands are stored. "
                "Let the program read it from an environment variable."
            )
        folders = folders or (Path.cwd().resolve(), workspace.root)
        cwd = max(folders, key=lambda folder: len(_named(words, folder)))
        program = shutil.which(cwd / words[0] if "/" in words[0] else words[0])
        if not program:
            raise HarnessError(
                f'There is no program "{words[0]}" to run. Install it, or give its path. '
                "No shell is used, so name the interpreter of a script."
            )
        files = _files(words, cwd, workspace.root)
        path = path_in(workspace.root, files.folder / files.first) if files else None
        super().__init__(job, path, files, config.key_variables)
        self._is_a_reply, self._timeout = is_a_reply, timeout or config.command_timeout
        self._new_process = partial(Process, [program, *words[1:]], cwd, _environment(withheld))
        self._processes: list[Process] = []
        self._idle: asyncio.Queue[Process] = asyncio.Queue()
        self._threads = Threads()

    @staticmethod
    def files_of(spec: str, root: Path) -> CodeFiles | None:
        """Return the files of a command that runs in the workspace."""
        return _files(words_of(spec), root, root)

    async def exchange(self, request: Mapping[str, object], access: Access | None) -> str:
        """Return the program's line in reply to this request. Raise `Paused` if it gives none."""
        reach = {"base_url": access and access.base_url, "api_key": access and access.api_key}
        process = await self._free_process()
        try:
            process.start()
            answer = self._threads.call(process.exchange, canon({**request, **reach}))
            line = await within(self._timeout, answer, access)
            if not self._is_a_reply(line):
                await self._threads.call(process.prove_last_line, self._timeout)
        except (Failed, TimeoutError) as error:
            late = (
                f"gave no line in {self._timeout:g} s. Flush its output, or raise command_timeout"
            )
            errors = await self._threads.call(process.stop)
            details = f"Its standard error ends:\n{errors}" if errors else ""
            raise self.failure(f"'s command {str(error) or late}", details) from None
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
            self.has_spare_replies |= self._is_a_reply(process.spare_line())
            process.stop()
        self._threads.close()


def _environment(withheld: Collection[str]) -> dict[str, str]:
    keys = {key for name in withheld if (key := os.environ.get(name, "").strip())}
    # Keys go by value too, so that a copy of one under another name stays out.
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in withheld and redact(value, keys) == value
    }
    environment.setdefault("PYTHONUNBUFFERED", "1")
    # Python's cached bytecode would miss an edit made within the same second.
    environment.setdefault("PYTHONDONTWRITEBYTECODE", "1")
    # The harness's own address must not be sought through a proxy.
    direct = environment.get("no_proxy") or environment.get("NO_PROXY")
    if direct != "*":
        environment["no_proxy"] = ",".join(filter(None, (direct, "127.0.0.1")))
    return environment


def _named(words: list[str], cwd: Path) -> list[Path]:
    return [cwd / word for word in words if os.path.isfile(cwd / word)]  # noqa: PTH113


def _files(words: list[str], cwd: Path, root: Path) -> CodeFiles | None:
    """Return the scripts that the command names. If it names several, no text is kept."""
    named = [path for path in _named(words, cwd) if _SOURCE.fullmatch(path.suffix)]
    if not (named := named or (_named(words[:1], cwd) if "/" in words[0] else [])):
        return None
    text = read_source(named[0])
    files = CodeFiles.of(named[0], text, root)
    others = {f"{path.name} ({n})": read_source(path) for n, path in enumerate(named[1:], 2)}
    return replace(files, texts=files.texts | others, keeps_first=not others and "\0" not in text)
