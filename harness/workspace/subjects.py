"""The files in `subjects/`, and the many names that a subject answers to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from harness import files
from harness.errors import FileError, HarnessError, suggest
from harness.game.editions import TARGETS
from harness.game.names import fold
from harness.game.subjects import Subject
from harness.validation import Settings, read_toml, validate

PACKAGE = Path(__file__).parents[1]
# A wheel carries the starter inside the package. In a checkout it is the top level itself.
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parent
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


class Subjects:
    """The subjects of one folder, found by id, name, alias or Deep20Bench id."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._by_id: dict[str, Subject] = {}
        self._names: dict[str, set[str]] = defaultdict(set)
        for path in visible_files(folder, ".toml"):
            subject = Subject(**read_toml(path, SubjectFile).model_dump())
            if subject.id in self._by_id:
                raise FileError(path, f"defines {subject.name} a second time. Remove one file.")
            self._index(subject, path.stem)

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
def bundled_subjects() -> Subjects:
    return Subjects(STARTER / "subjects")


def visible_files(folder: Path, *suffixes: str) -> list[Path]:
    """A folder's files of some kinds, without those that editors and spreadsheets leave about."""
    return sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in suffixes and not path.name.startswith((".", "~$"))
    )
