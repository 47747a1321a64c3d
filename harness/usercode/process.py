"""A child process that answers lines, and that can be ended with all that it started."""

import os
import signal
import subprocess
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import IO

from harness.usercode.code import MAX_REPLY_CHARACTERS

EXIT_SECONDS = 1
STRAY_LINE_SECONDS = 0.1
KEPT_ERROR_LINES = 30
_LONGEST_ERROR_LINE = 2000
_TOO_MANY = "wrote more than one line in reply. Send all else to standard error"


class Failed(Exception):
    """The process failed. The message finishes the sentence "the Guesser's command ..."."""


class Process:
    """A process starts when it is first needed, and again after it was stopped."""

    def __init__(self, words: Sequence[str], cwd: Path, environment: Mapping[str, str]) -> None:
        self._words, self._cwd, self._environment = words, cwd, environment
        self._child: _Child | None = None

    def start(self) -> None:
        if not self._child:
            try:
                self._child = _Child(self._words, self._cwd, self._environment)
            except OSError as error:
                raise Failed(f"cannot be started ({error.strerror})") from None

    def exchange(self, request: bytes) -> str:
        """Send a line, and block until the process answers, ends or is stopped."""
        if not (child := self._child):
            raise Failed("was stopped")
        if not child.lines.empty():
            raise Failed(_TOO_MANY if child.lines.get() else child.ending())
        with suppress(OSError, ValueError):
            child.input.write(request + b"\n")
            child.input.flush()
        if not (line := child.lines.get()):
            raise Failed(child.ending())
        if len(line) > MAX_REPLY_CHARACTERS:
            raise Failed(f"wrote a line over the limit of {MAX_REPLY_CHARACTERS:,} bytes")
        return line.decode("utf-8-sig", errors="replace").rstrip("\r\n")

    def prove_last_line(self, timeout: float) -> None:
        """Make sure that a line which is no move was the reply, and not logging or a crash.

        The real move may still be on its way, and would then be given to another round. Only the
        end of the output shows that none is, so this process is ended.
        """
        if not (child := self._child):
            raise Failed("was stopped")
        with suppress(Empty):
            more = child.lines.get(timeout=STRAY_LINE_SECONDS)
            raise Failed(_TOO_MANY if more else child.ending())
        self.end_input()
        with suppress(Empty):
            if child.lines.get(timeout=timeout):
                raise Failed(_TOO_MANY)
        self.stop()

    def spare_line(self) -> str:
        """Return a line that is left over once the input has ended, or "" if there is none."""
        if not (child := self._child):
            return ""
        with suppress(subprocess.TimeoutExpired):
            child.popen.wait(EXIT_SECONDS)
        with suppress(Empty):
            return child.lines.get(timeout=STRAY_LINE_SECONDS).decode(errors="replace")
        return ""

    def end_input(self) -> None:
        if self._child:
            with suppress(OSError):
                self._child.input.close()

    def stop(self) -> str:
        """Kill the process, and return the end of its standard error."""
        child, self._child = self._child, None
        if not child:
            return ""
        child.kill()
        with suppress(OSError):
            child.input.close()
        return child.errors()


class _Child:
    def __init__(self, words: Sequence[str], cwd: Path, environment: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        # In a session of its own, Ctrl-C does not reach it, and one signal ends all its children.
        self.popen = popen = subprocess.Popen(
            words, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=environment,
            start_new_session=True,
        )  # fmt: skip
        assert popen.stdin
        self.input: IO[bytes] = popen.stdin
        self.kill = weakref.finalize(self, _kill, popen)
        self.lines: Queue[bytes] = Queue()
        """An empty item marks the end of the output."""
        self._errors: deque[bytes] = deque(maxlen=KEPT_ERROR_LINES)
        self._listener = Thread(target=_listen, args=(popen.stderr, self._errors), daemon=True)
        self._listener.start()
        Thread(target=_read, args=(popen.stdout, self.lines), daemon=True).start()

    def ending(self) -> str:
        try:
            status = self.popen.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"ended with status {status}. It must keep running, and answer each line"

    def errors(self) -> str:
        self._listener.join(EXIT_SECONDS)
        return b"".join(self._errors.copy()).decode(errors="replace").strip()


def _read(output: IO[bytes], lines: Queue[bytes]) -> None:
    """Queue the output's lines. Stop once three wait, so that endless output fills no memory."""
    with output:
        while lines.qsize() < 3 and (line := output.readline(MAX_REPLY_CHARACTERS + 1)):
            lines.put(line)
    lines.put(b"")


def _listen(errors: IO[bytes], kept: deque[bytes]) -> None:
    """Keep the last error lines.

    Cut a long one at a space, as half a key would escape redaction.
    """
    with errors:
        is_rest = False
        while line := errors.readline(_LONGEST_ERROR_LINE):
            is_cut = len(line) == _LONGEST_ERROR_LINE and not line.endswith(b"\n")
            if not is_rest:
                kept.append(line.rpartition(b" ")[0] + b" ...\n" if is_cut else line)
            is_rest = is_cut


def _kill(popen: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if os.name == "posix":
            os.killpg(popen.pid, signal.SIGKILL)
        else:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(popen.pid)], capture_output=True)
    popen.wait()
