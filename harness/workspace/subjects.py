"""The files in `subjects/`, and the many names that a subject answers to."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from harness import files
from harness.errors import FileError, HarnessError, suggest
from harness.game.editions import TARGETS
from harness.game.names import fold
from harness.game.subjects import IMPORTED, Subject
from harness.validation import Settings, read_toml, validate

PACKAGE = Path(__file__).parents[1]
# A wheel carries the starter inside the package. In a checkout it is the top level itself.
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parent
CHANGED = (
    "{0} has changed since some rulings on it were made, so those are not used. "
    "If it is still the same subject, run `harness same-subject {0}`."
)
_TARGET_IDS = {name: target for target, name in TARGETS.items()}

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


class Subjects:
    """The subjects of one folder, found by id, name, alias or Deep20Bench id."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._by_id: dict[str, Subject] = {}
        self._names: dict[str, set[str]] = defaultdict(set)
        self._files: dict[str, tuple[Path, tuple[str, ...]]] = {}
        self._versions: dict[str, set[str]] = {}
        for path in visible_files(folder, ".toml"):
            written = read_toml(path, SubjectFile)
            subject = Subject(**written.model_dump(exclude={"same_as"}))
            if subject.id in self._by_id:
                raise FileError(path, f"defines {subject.name} a second time. Remove one file.")
            self._index(subject, path.stem)
            self._files[subject.id] = path, written.same_as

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
        raise HarnessError(f'Unknown subject "{name}". {hint} A new one needs a file in subjects/.')

    def versions(self, subject_id: str) -> set[str]:
        """The versions of a subject whose rulings hold for it as it is now."""
        if subject_id not in self._versions:
            subject, (_, same) = self[subject_id], self._files.get(subject_id, (None, ()))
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
        """Whether a round that was played on one of these versions is about today's subject."""
        return subject_id not in self or not self.versions(subject_id).isdisjoint(versions)

    def declare_same(self, subject_id: str, versions: Iterable[str]) -> Path:
        """Write into the subject's file that it is the same as these earlier versions."""
        subject, (path, _) = self[subject_id], self._files[subject_id]
        listed = json.dumps(sorted({*versions, subject.version, subject.version_with_notes}))
        text = re.sub(r"(?mi)^same[_-]as *= *\[[^\]]*\].*\n?", "", files.read_text(path)).rstrip(
            "\n"
        )
        files.replace(path, f"{text}\nsame_as = {listed}\n".encode())
        return path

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
        self._index(subject, subject.id)

    def _index(self, subject: Subject, stem: str) -> None:
        self._by_id[subject.id] = subject
        target = subject.target_id or _TARGET_IDS.get(subject.name)
        for name in filter(None, (subject.name, *subject.aliases, stem, target)):
            self._names[fold(name)].add(subject.id)


@cache
def _shipped_version(path: Path) -> str:
    return Subject(**read_toml(path, SubjectFile).model_dump(exclude={"same_as"})).version


@cache
def bundled_subjects() -> Subjects:
    return Subjects(STARTER / "subjects")


def visible_files(folder: Path, *suffixes: str) -> list[Path]:
    """A folder's files of some kinds, without those that editors and spreadsheets leave about."""
    return sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in suffixes and not path.name.startswith((".", "~$"))
    )
