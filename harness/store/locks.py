"""Locks between processes. Each dies with its holder, so a killed process blocks nobody."""

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from harness import files
from harness.errors import HarnessError

POLL_SECONDS = 0.05
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def _folder(root: Path) -> Path:
    """It is not in `.harness/`, which users may delete while a run holds its lock."""
    return files.ignored_folder(root / ".locks")


class Busy(HarnessError):
    """Another process holds the lock."""


@contextmanager
def lock(root: Path, name: str, *, wait: bool = False) -> Iterator[None]:
    from filelock import FileLock, Timeout

    path = _folder(root) / f"{name}.lock"
    with ExitStack() as held:
        with files.writing(path):
            try:
                held.enter_context(FileLock(path, blocking=wait, thread_local=False))
            except Timeout:
                message = f"Another process is writing {name}. Wait for it to finish, or stop it."
                raise Busy(message) from None
            except (OSError, NotImplementedError) as error:
                if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                    raise
                raise HarnessError(
                    f"{root} is on a file system that has no locks, so two processes could pay "
                    "for one call. Move the workspace to a local disk, or mount it with locking."
                ) from None
        yield


def lock_run(root: Path, run: str, *, wait: bool = False) -> AbstractContextManager[None]:
    """Names that differ only in letter case are one folder on some disks, so they share a lock."""
    return lock(root, f"run-{run.casefold()}", wait=wait)


def claim(root: Path, held: ExitStack, subject: str, key: str, payer: str) -> list[str] | None:
    """Become the one payer for a miss until `held` closes, or get None while another is.

    Returns the recordings that claimed it before, which may hold its ruling or part of one.
    """
    try:
        # Misses that share a lock only wait for each other, and the files stay few.
        held.enter_context(lock(root, f"claim-{key[:3]}"))
    except Busy:
        return None
    path = _folder(root) / "claims" / subject
    with files.writing(path):
        text = path.read_text("utf-8", errors="replace") if path.exists() else ""
    files.append(path, f"{key} {payer}\n".encode(), sync=False)
    return [rest.partition("\n")[0] for rest in text.split(f"{key} ")[1:]]


def note_use(root: Path, run: str) -> None:
    with files.writing(path := _folder(root) / "used" / run):
        path.touch()


def last_use(root: Path, run: str) -> int:
    """When a command on this machine last took a run as its own, or 0 if none has."""
    path = _folder(root) / "used" / run
    return path.stat().st_mtime_ns if path.exists() else 0
