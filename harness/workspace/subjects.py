"""Reads the TOML files and sheets in `subjects/`, and finds a subject by any of its names."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from harness import files
from harness.errors import FileError, HarnessError, suggest
from harness.game.editions import TARGETS
from harness.game.names import fold
from harness.game.subjects import IMPORTED, Subject
from harness.phrases import one_line, some
from harness.validation import Settings, read_toml, validate
from harness.workspace import sheets
from harness.workspace.folders import visible_files

HELD_OUT = "test"
"""The split on which nothing is chosen."""
PACKAGE = Path(__file__).parents[1]
# A wheel carries the starter inside the package. In a checkout it is the top level itself.
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parent
CHANGED = (
    "{0} has changed since some rulings on it were made, so those are not used. "
    "If it is still the same subject, run `harness same-subject {0}`."
)
_TARGET_IDS = {name: target for target, name in TARGETS.items()}
_REQUIRED = ("name", "category", "description")
_COLUMNS = (*_REQUIRED, "aliases", "notes", "split", "reference_url", "target_id")
# Commas do not separate aliases, or "Paris, Texas" would make "Texas" a right guess.
_LISTS = {"aliases": r"[|;\n]", "notes": r"[|\n]"}
_SAME_AS = "same-as"
"""The folder that holds `same_as` for subjects in sheets, in a file for each."""

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Texts = Annotated[
    tuple[Text, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class SubjectFile(Settings):
    name: Text
    aliases: Texts = ()
    category: Annotated[Text, AfterValidator(lambda text: re.sub(r"[\s-]+", "_", text.lower()))]
    description: Text
    reference_url: str | None = None
    notes: Texts = ()
    target_id: str | None = None
    same_as: Texts = ()
    split: Annotated[Text, AfterValidator(str.casefold)] | None = None

    def subject(self) -> Subject:
        """Return the subject that rounds store, without `same_as` and `split`, which govern its
        use.
        """
        return Subject(**self.model_dump(exclude={"same_as", "split"}))


class _SameAs(Settings):
    same_as: Texts


@dataclass(frozen=True)
class _Written:
    fields: SubjectFile
    file: Path
    line: int | None = None
    """The subject's row, if the file is a sheet."""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else str(self.file)


class Subjects:
    """The subjects of one folder, found by id, name, alias or Deep20Bench id."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = subject_files(folder)
        self._by_id: dict[str, Subject] = {}
        self._names: dict[str, set[str]] = defaultdict(set)
        self._written: dict[str, _Written] = {}
        self._versions: dict[str, set[str]] = {}
        self._first_in_a_split: dict[str, _Written] = {}
        for written in chain.from_iterable(map(_read, self.files)):
            self._index(written)

    def __iter__(self) -> Iterator[Subject]:
        return iter(self._by_id.values())

    def __contains__(self, subject_id: str) -> bool:
        return subject_id in self._by_id

    def __getitem__(self, name: str) -> Subject:
        if subject := self._by_id.get(name):
            return subject
        ids = sorted(self._names.get(fold(name), ()))
        named = [found for found in ids if fold(self._by_id[found].name) == fold(name)] or ids
        if len(named) == 1:
            return self._by_id[named[0]]
        if named:
            raise HarnessError(f'"{name}" could be {" or ".join(named)}. Use one of these ids.')
        hint = suggest(name.replace(" ", "-"), self._by_id)
        raise HarnessError(f'Unknown subject "{name}". {hint} A new one goes in subjects/.')

    def split_of(self, subject_id: str) -> str | None:
        """Return a subject's split in lower case, or None if it has none or is unknown."""
        written = self._written.get(subject_id)
        return written.fields.split if written else None

    def in_split(self, name: str) -> list[str]:
        """Return the ids of a split's subjects, in the order of the files."""
        split = name.strip().casefold()
        if found := [subject for subject in self._by_id if self.split_of(subject) == split]:
            return found
        known = some(sorted(set(filter(None, map(self.split_of, self._by_id)))))
        remedy = f"Known: {known}." if known else "Give subjects a `split` in subjects/."
        raise HarnessError(f'Unknown split "{name}". {remedy}')

    def versions(self, subject_id: str) -> set[str]:
        """Return the versions of a subject whose rulings hold for it as it is now."""
        if subject_id not in self._versions:
            subject = self[subject_id]
            same = self._same_as(subject.id)
            found = {subject.version, subject.version_with_notes}
            # `same_as` holds the version that it was written for, so a further edit voids it.
            if subject.version in same:
                found.update(v for v in same if "+" not in v or subject.version_with_notes in same)
            shipped = STARTER / "subjects" / f"{subject_id}.toml"
            if not shipped.exists() or _shipped_version(shipped) in found:
                found.add(IMPORTED)
            self._versions[subject_id] = found
        return self._versions[subject_id]

    def holds(self, subject_id: str, versions: Iterable[str]) -> bool:
        """Say whether a round that was played on one of these versions is about today's subject."""
        return subject_id not in self or not self.versions(subject_id).isdisjoint(versions)

    def declare_same(self, subject_id: str, versions: Iterable[str]) -> Path:
        """Note that a subject is the same as these earlier versions, and return the file."""
        subject, written = self[subject_id], self._written[subject_id]
        listed = json.dumps(sorted({*versions, subject.version, subject.version_with_notes}))
        if written.line:
            # A sheet is never written to, since that would lose its formulas and its layout.
            path, above = self._same_as_file(subject_id), ""
        else:
            path, text = written.file, files.read_text(written.file)
            above = re.sub(r"(?mi)^same[_-]as *= *\[[^\]]*\].*\n?", "", text).rstrip("\n") + "\n"
        files.replace(path, f"{above}same_as = {listed}\n".encode())
        return path

    def _same_as(self, subject_id: str) -> tuple[str, ...]:
        written, beside = self._written[subject_id], self._same_as_file(subject_id)
        if written.line and beside.exists():
            return read_toml(beside, _SameAs).same_as
        return written.fields.same_as

    def _same_as_file(self, subject_id: str) -> Path:
        return self.folder / _SAME_AS / f"{subject_id}.toml"

    def add(self, subject: Subject) -> None:
        import tomli_w

        path = self.folder / f"{subject.id}.toml"
        if path.exists():
            raise FileError(path, f"holds another subject than {subject.name}. Rename the file.")
        unknown = {"category": "unknown", "description": subject.name}
        table = unknown | {key: value for key, value in subject if value}
        # Checked first, because one unreadable subject file would stop every later command.
        checked = validate(SubjectFile, table, path, "Write this subject's file yourself.")
        files.replace(path, tomli_w.dumps(checked.model_dump(exclude_defaults=True)).encode())
        self._index(_Written(checked, path))

    def _index(self, written: _Written) -> None:
        subject = written.fields.subject()
        if first := self._written.get(subject.id):
            message = f"defines {subject.name} a second time, after {first}. Remove or rename one."
            raise FileError(written.file, message, written.line)
        self._keep_splits_apart(written)
        self._by_id[subject.id], self._written[subject.id] = subject, written
        target = subject.target_id or _TARGET_IDS.get(subject.name)
        stem = None if written.line else written.file.stem
        for name in filter(None, (subject.name, *subject.aliases, subject.id, stem, target)):
            self._names[fold(name)].add(subject.id)

    def _keep_splits_apart(self, written: _Written) -> None:
        """Refuse a name that is in two splits, since its subject would not truly be held out."""
        new = written.fields
        for name in (new.name, *new.aliases) if new.split else ():
            first = self._first_in_a_split.setdefault(fold(name), written)
            if first.fields.split != new.split:
                message = (
                    f'{new.name} is in the {new.split} split, but shares the name "{name}" '
                    f"with {first.fields.name}, which is in {first.fields.split} ({first}). "
                    "Put both in one split, or remove that alias."
                )
                raise FileError(written.file, message, written.line)


def subject_files(folder: Path) -> list[Path]:
    """Return every file that the subjects of a folder depend on."""
    suffixes = (".toml", ".txt", *sheets.SUFFIXES)
    return [path for path in visible_files(folder) if path.suffix.lower() in suffixes]


def _read(path: Path) -> list[_Written]:
    suffix = path.suffix.lower()
    if suffix == ".toml":
        if path.parent.name == _SAME_AS:
            return []
        return [_Written(read_toml(path, SubjectFile), path)]
    # Excel saves "Unicode Text" as `.txt`, but so may anyone's notes be.
    if suffix == ".txt" and not sheets.has_a_header(sheets.rough_rows(path), _REQUIRED):
        return []
    rows = sheets.read_sheet(path, _REQUIRED, _COLUMNS)
    return [_Written(_fields(row), row.file, row.line) for row in rows]


def _fields(row: sheets.SheetRow) -> SubjectFile:
    if mistyped := _mistyped(tuple(row.cells)):
        raise FileError(row.file, 'has a column "{}". Name it "{}".'.format(*mistyped))
    # A cell that was pasted or wrapped holds no-break spaces and line breaks, which nobody sees.
    cells: dict[str, object] = {name: one_line(row[name]) for name in _COLUMNS if row[name]}
    for column, separators in _LISTS.items():
        cells[column] = list(filter(None, map(one_line, re.split(separators, row[column]))))
    return validate(SubjectFile, cells, row.file, "Correct that row.", row.line)


@lru_cache(maxsize=2**4)
def _mistyped(columns: tuple[str, ...]) -> tuple[str, str] | None:
    """Return a column that looks mistyped, with the name that was probably meant.

    Unknown columns are ignored, so a mistyped `split` would let held-out subjects be played.
    """
    others = [column for column in columns if column not in _COLUMNS]
    for lacking in (column for column in _COLUMNS if column not in columns):
        if near := get_close_matches(lacking, others, n=1, cutoff=0.8):
            return near[0], lacking
    return None


@cache
def _shipped_version(path: Path) -> str:
    return read_toml(path, SubjectFile).subject().version


@cache
def bundled_subjects() -> Subjects:
    return Subjects(STARTER / "subjects")
