"""Finds the rounds in the files, folders and addresses that a user names."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness import files
from harness.errors import FileError, HarnessError
from harness.importers import dataset, page, published, raw, web
from harness.importers.documents import FETCH_AGAIN, parse_json, parse_yaml
from harness.importers.draft import UPGRADE, Foreign, RunFacts, Skipped
from harness.store.recording import Round
from harness.validation import describe

_ROUND_FILE = re.compile(r"(^|/)(trial-\d+\.json|trial-\d+/result\.ya?ml)$", re.IGNORECASE)
_OURS = re.compile(r'"document_type"|"execution_id"|^payload:', re.MULTILINE)
_SUFFIXES = (".json", ".yml", ".yaml", ".txt")


@dataclass(frozen=True)
class RoundFile:
    """A file that may hold a round. A run file or manifest holds none, and reads as None."""

    name: str
    reader: Callable[[], Round | None]

    def read(self) -> Round | None:
        try:
            return self.reader()
        except ValidationError as error:
            raise FileError(self.name, f"{describe(error)}. {UPGRADE}") from None


def candidates(source: str) -> Iterator[RoundFile]:
    if source.lower().startswith(("http://", "https://")):
        yield from (RoundFile(*episode) for episode in web.episodes(source))
        return
    if not source.strip():
        raise HarnessError("A source is empty. Name a file, a folder or an address.")
    path, reader = Path(source), _SourceReader()
    if _is_dataset(path):
        yield from _in_dataset(path)
        return
    if not path.is_dir():
        # A run file or a manifest stands for the rounds beside it.
        run = path.parent if path.name == "manifest.json" else path.with_suffix("")
        read = reader.read_named if (run / "subjects").is_dir() else reader.read_alone
        yield RoundFile(source, partial(read, path))
        path = run / "subjects"
    for file in _walk(path):
        if _is_dataset(file) and not _repeats_a_clone(file):
            yield from _in_dataset(file)
        else:
            yield RoundFile(str(file), partial(reader.read_found, file))


def _walk(path: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n != "node_modules")
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def _is_dataset(path: Path) -> bool:
    return path.suffix.lower() == ".json" and dataset.starts_like_one(_head(path))


def _repeats_a_clone(file: Path) -> bool:
    """Say whether a download is in a Deep20Bench clone, whose `runs/` has the same episodes."""
    above = file.absolute().parent.parent
    return ((above if above.name == "editions" else file).parent / "runs").is_dir()


def _in_dataset(path: Path) -> Iterator[RoundFile]:
    try:
        data = files.read_bytes(path, dataset.MAX_BYTES)
        yield from (RoundFile(*episode) for episode in dataset.episodes(data, str(path)))
    except FileError as error:
        yield RoundFile(str(path), partial(dataset.fail, error))


class _SourceReader:
    def __init__(self) -> None:
        self._beside = lru_cache(maxsize=8)(_read_json)

    def read_named(self, path: Path) -> Round | None:
        try:
            return self._read(path)
        except Foreign as error:
            remedy = "Give an episode's JSON, a trial's result.yml or a page saved as text."
            raise FileError(path, f"is {error}. {remedy}") from None

    def read_alone(self, path: Path) -> Round:
        if not (played := self.read_named(path)):
            raise Skipped("a summary without its rounds (give the run's address, or its folder)")
        return played

    def read_found(self, path: Path) -> Round | None:
        """Read a file from a folder. A fault counts only if the file looks like Deep20Bench's."""
        if _ROUND_FILE.search(path.as_posix()):
            return self.read_named(path)
        if path.suffix.lower() not in _SUFFIXES:
            raise Foreign("not a Deep20Bench file")
        if _is_aggregate(path):
            raise Skipped("an aggregate")
        try:
            text = files.read_text(path)
        except FileError:
            if path.suffix.lower() == ".txt" and b"Benchmark edition" in _head(path)[:1024]:
                raise
            raise Foreign("too large, unreadable or not text") from None
        if path.suffix.lower() != ".txt" and not _OURS.search(text):
            raise Foreign("not a Deep20Bench file")
        return self._read(path)

    def _read(self, path: Path) -> Round | None:
        text = files.read_text(path)
        if not text.strip():
            if path.suffix.lower() == ".txt":
                raise Foreign("empty")
            raise FileError(path, f"is empty. {FETCH_AGAIN}")
        if path.suffix.lower() == ".json":
            return self._json(parse_json(text, path), path)
        if path.suffix.lower() in (".yml", ".yaml"):
            return self._trial(parse_yaml(text, path), path)
        if not page.is_page(text):
            raise Foreign("not a Deep20Bench round page")
        if len(text) > page.MAX_PAGE_BYTES:
            raise files.too_large(path, page.MAX_PAGE_BYTES)
        return page.read_page(text, path)

    def _json(self, document: Any, path: Path) -> Round | None:
        match document:
            case {"document_type": "episode"}:
                return published.read_episode(document, self._run_facts(document, path), path)
            case {"document_type": "run"}:
                published.read_run(document, path)
            case {"document_type": "subject"} | {"request": _, "definition": _}:
                pass
            case {"document_type": _} | {"official_runs": _} | {"editions": _}:
                raise Skipped("an aggregate")
            case _:
                raise Foreign("not a Deep20Bench file")
        return None

    def _run_facts(self, episode: Any, path: Path) -> RunFacts | None:
        for folder in path.resolve().parents[3:4]:
            run_file = folder.parent / f"{folder.name}.json"
            if folder.name == episode.get("execution_id") and run_file.is_file():
                return published.read_run(self._beside(run_file), run_file)
        return None

    def _trial(self, document: Any, path: Path) -> Round:
        raw.screen(document, path)
        for folder in path.resolve().parents[4:5]:
            if (file := folder / "manifest.json").is_file():
                if raw.is_retired(manifest := self._beside(file)):
                    raise Skipped("a retired protocol")
                return raw.read_trial(document, raw.read_manifest(manifest, file), path)
        return raw.read_trial(document, None, path)


def _read_json(path: Path) -> Any:
    return parse_json(files.read_text(path), path)


def _is_aggregate(path: Path) -> bool:
    """Recognise a file of totals by its name and place, since it can be too large to read."""
    above_trials = any(path.with_name(folder).is_dir() for folder in ("subjects", "trials"))
    return bool(re.fullmatch(r"deep20bench-v\d+\.json", path.name)) or (
        path.name == "result.yml" and above_trials
    )


def _head(path: Path) -> bytes:
    """Return a file's first bytes, or none if it cannot be read. The full read then says why."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(dataset.HEAD_BYTES)
    return b""
