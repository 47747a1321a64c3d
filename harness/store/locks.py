"""Locks between processes. Each dies with its holder, so a killed process blocks nobody."""

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from harness import files
from harness.errors import HarnessError

POLL_SECONDS = 0.02
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def _folder(root: Path) -> Path:
    """Return the folder of locks. Users may delete `.harness/` during a run, so it is not there."""
    return files.ignored_folder(root / ".locks")


class Busy(HarnessError):
    """Another process holds the lock."""


class Lock:
    """A lock between processes. All who share one `Lock` object hold it together."""

    def __init__(self, root: Path, name: str) -> None:
        from filelock import FileLock

        self._root, self._name, self._path = root, name, _folder(root) / f"{name}.lock"
        self._file = FileLock(self._path, thread_local=False)

    def acquire(self, *, wait: bool = False) -> bool:
        from filelock import Timeout

        with files.writing(self._path):
            try:
                self._file.acquire(blocking=wait)
            except Timeout:
                return False
            except (OSError, NotImplementedError) as error:
                if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                    raise
                raise HarnessError(
                    f"{self._root} is on a file system that has no locks, so two processes could "
                    "pay for one call. Move the workspace to a local disk, or mount it with "
                    "locking."
                ) from None
        return True

    def release(self) -> None:
        self._file.release()


@contextmanager
def lock(root: Path, name: str, *, wait: bool = False, what: str = "") -> Iterator[None]:
    """Hold a lock, or raise `Busy`. `what` tells a user what the holder is doing."""
    if not (held := Lock(root, name)).acquire(wait=wait):
        doing = what or f"writing {name}"
        raise Busy(f"Another process is {doing}. Wait for it to finish, or stop it.")
    try:
        yield
    finally:
        held.release()


def lock_run(root: Path, run: str, *, wait: bool = False) -> AbstractContextManager[None]:
    """Lock a run. Names that differ only in case share a lock, as they may share a folder."""
    return lock(root, f"run-{run.casefold()}", wait=wait)


def claim(root: Path, held: ExitStack, subject: str, key: str, payer: str) -> list[str] | None:
    """Become the one payer for a miss until `held` closes, or return None while another is.

    The result names the recordings that claimed the miss before, which may hold its ruling or part
    of one.
    """
    try:
        # Misses that share a lock only wait for each other, and the files stay few.
        held.enter_context(lock(root, f"claim-{key[:3]}"))
    except Busy:
        return None
    return Claims(root, subject).add(key, payer)


class Claims:
    """A list of who has set out to pay for what on one subject. The caller holds the key's lock."""

    def __init__(self, root: Path, subject: str) -> None:
        self._path, self._read = _folder(root) / "claims" / subject, b""

    def add(self, key: str, payer: str) -> list[str]:
        """Note a payer, and return the earlier ones."""
        with files.writing(self._path), self._path.open("a+b") as file:
            file.seek(len(self._read))
            self._read += file.read()
            file.write(f"{key} {payer}\n".encode())
        later = self._read.split(f"{key} ".encode())[1:]
        return [rest.partition(b"\n")[0].decode(errors="replace") for rest in later]


def note_use(root: Path, run: str) -> None:
    with files.writing(path := _folder(root) / "used" / run):
        path.touch()


def last_use(root: Path, run: str) -> int:
    """Return when a command on this machine last opened the run to play it, or else 0."""
    path = _folder(root) / "used" / run
    return path.stat().st_mtime_ns if path.exists() else 0
