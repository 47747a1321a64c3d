"""The files that belong to a Guesser, and what each is known by."""

import os
import site
import sys
import sysconfig
from functools import cache, lru_cache
from hashlib import file_digest, sha256
from pathlib import Path, PurePosixPath

from harness import files
from harness.errors import FileError
from harness.game.canon import digest
from harness.redaction import is_key_name, without_sure_keys

MAX_TEXT_BYTES = 2**20
WRITTEN = ""
"""Stands for the digest of a file that the Guesser writes, such as a log or a cache."""


@cache
def _libraries() -> tuple[str, ...]:
    installed = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    installed += [site.getusersitepackages(), *site.getsitepackages()]
    system = ["/dev", "/etc", "/proc", "/run", "/sys", "/usr/lib", "/usr/share"]
    places = [*installed, *system, str(Path(__file__).parents[1])]
    return tuple(f"{Path(place).resolve()}{os.sep}" for place in places)


def is_own(path: Path) -> bool:
    """Whether the user wrote this, as opposed to Python, a library or the system."""
    foreign = {"site-packages", "dist-packages", "node_modules", "__pycache__"}
    return foreign.isdisjoint(path.parts) and not f"{path}{os.sep}".startswith(_libraries())


def file_of(module: object) -> Path | None:
    """Looked up without `getattr`, which would set off a lazy module."""
    name = getattr(module, "__dict__", {}).get("__file__")
    return Path(name).resolve() if isinstance(name, str) else None


def is_installed(module: str) -> bool:
    file = file_of(sys.modules.get(module))
    return module.partition(".")[0] in sys.stdlib_module_names or bool(file and not is_own(file))


def name_in(folder: Path, path: Path) -> str:
    """A file's name from a Guesser's folder, which holds on any machine."""
    return (
        Path(os.path.relpath(path, folder)) if path.anchor == folder.anchor else path
    ).as_posix()


def text_of(path: Path) -> str | None:
    """None for a file that is large, binary or gone."""
    try:
        text = files.read_text(path, MAX_TEXT_BYTES)
    except FileError:
        return None
    return None if "\0" in text else text


def is_dotenv(name: str) -> bool:
    """Such a file holds keys beside settings, and is not shared with the workspace."""
    return "env" in PurePosixPath(name).name.split(".")[1:]


def digest_of(path: Path) -> str | None:
    """Of a file, or of a folder's list of names. Line ends and keys make no difference."""
    try:
        if path.is_dir():
            names = (os.fsencode(one.name).hex() for one in path.iterdir() if one.name[0] != ".")
            return digest(sorted(names))
        if not path.is_file():
            return None
        if (stat := path.stat()).st_size > MAX_TEXT_BYTES:
            return _digest_of_large(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        text = text_of(path)
        if text and is_dotenv(path.name):
            lines = text.splitlines()
            text = "\n".join(line for line in lines if not is_key_name(line.partition("=")[0]))
        return _short(path.read_bytes()) if text is None else digest_of_text(text)
    except OSError:
        return None


@lru_cache(64)
def digest_of_text(text: str) -> str:
    return _short(without_sure_keys(text).encode(errors="replace"))


@cache
def _digest_of_large(path: Path, *stat: int) -> str:
    with path.open("rb") as file:
        return file_digest(file, sha256).hexdigest()[:12]


def _short(data: bytes) -> str:
    return sha256(data).hexdigest()[:12]
