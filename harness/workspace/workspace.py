"""Finds the folder that a command works in, and resolves users' names for the things in it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path

from harness import files
from harness.errors import FileError, HarnessError, suggest
from harness.game.editions import EDITIONS, Edition
from harness.game.names import DIGEST, fold, safe_name
from harness.game.rules import Rules
from harness.phrases import renamed, some
from harness.store.lines import LOGS
from harness.store.recording import Round
from harness.store.store import Store
from harness.validation import read_toml
from harness.workspace.config import Config
from harness.workspace.subjects import Subjects, subject_files

CONFIG_FILE = "harness.toml"
_LISTED = 20


class Workspace:
    """The nearest folder, at or above `start`, that holds a `harness.toml`."""

    def __init__(self, start: str | PathLike[str] = ".") -> None:
        if not isinstance(start, str | PathLike):
            raise HarnessError(f"A workspace is a path or a Workspace, not {type(start).__name__}.")
        here = Path(start).resolve()
        folders = (here, *here.parents) if here.is_dir() else ()
        root = next((folder for folder in folders if (folder / CONFIG_FILE).is_file()), None)
        if root is None:
            raise HarnessError(
                f"{here} is not in a workspace: there is no {CONFIG_FILE}. "
                "Make one with `harness init DIR`, or name one with `harness -C DIR`."
            )
        self.root = root
        self.config = read_toml(root / CONFIG_FILE, Config)
        self._written: list[tuple[Path, bytes]] = []

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    @classmethod
    def of(cls, given: "WorkspaceLike") -> "Workspace":
        """Return the workspace as its files are now, since a notebook may have edited them."""
        if isinstance(given, Workspace):
            given._refresh()
            return given
        return cls(given)

    def _refresh(self) -> None:
        paths = [self.root / CONFIG_FILE, *subject_files(self.root / "subjects")]
        if (written := [(path, files.read_bytes(path)) for path in paths]) != self._written:
            self.config = read_toml(self.root / CONFIG_FILE, Config)
            vars(self).pop("subjects", None)
            vars(self).pop("editions", None)
            self._written = written

    @cached_property
    def subjects(self) -> Subjects:
        return Subjects(self.root / "subjects")

    def readable(self, subject_id: str) -> str:
        return self.subjects[subject_id].readable if subject_id in self.subjects else subject_id

    def with_subject_names(self, text: str) -> str:
        """Add a subject's name after each id in the text that does not spell the name."""

        def with_name(first: str, rest: str) -> str:
            parts = (first + rest).split("/")
            names = [name for part in parts if (name := self.readable(part)) != part]
            return f"{first}{rest} [{names[0]}]" if names else first + rest

        try:
            return renamed(text, with_name) if DIGEST.search(text) else text
        except FileError:
            # The text may be the very error that says why the subjects cannot be read.
            return text

    def store(self) -> Store:
        return Store(self.root)

    @cached_property
    def editions(self) -> dict[str, Edition]:
        """The built-in editions and the user's."""
        editions = dict(EDITIONS)
        for name, table in self.config.editions.items():
            try:
                listed = [self.subjects[subject] for subject in table.subjects or ()]
            except FileError:
                raise
            except HarnessError as error:
                raise FileError(self.root / CONFIG_FILE, f"editions.{name}: {error}") from None
            ids = dict.fromkeys(subject.id for subject in listed or self.subjects)
            editions[name] = Edition(table.rules(name), tuple(ids), table.rounds)
        return editions

    def edition(self, name: str | None = None) -> Edition:
        """Return the named edition, or else the configured one, or else the only one recorded."""
        name = name or self.config.edition
        if name and name not in self.editions:
            name = next(
                (known for known in self.editions if known.casefold() == name.casefold()), name
            )
        if name in self.editions:
            return self.editions[name]
        recorded = self.recorded_editions()
        if name in recorded:
            return recorded[name]
        if name:
            raise HarnessError(f'Unknown edition "{name}". {suggest(name, self.editions)}')
        if len(recorded) != 1:
            found = f"editions {' and '.join(recorded)} are" if recorded else "nothing is"
            raise HarnessError(
                f"Which edition? None is set and {found} recorded. "
                f"Pass --edition ({', '.join(self.editions | recorded)}), "
                f"or set edition in {CONFIG_FILE}."
            )
        return self.edition(*recorded)

    def rules(self, edition: str | None = None) -> Rules:
        return self.edition(edition).rules

    def chosen(
        self, subjects: Sequence[str], split: str | None, edition: Edition | None = None
    ) -> list[str]:
        """Return the named subjects and those of a split.

        If the edition has any of the split's subjects, only those are added.
        """
        if split is None:
            return list(subjects)
        found, own = self.subjects.in_split(split), set(edition.subjects if edition else ())
        return [*subjects, *([subject for subject in found if subject in own] or found)]

    def recorded_editions(self) -> dict[str, Edition]:
        return {edition.name: edition for edition in self.store().editions()}

    def editions_hint(self, tried: str) -> str:
        """Say what to do when an edition lacks the recordings that a command needs."""
        if others := sorted(self.recorded_editions().keys() - {tried}):
            return f"There are recordings in edition {' and '.join(others)}; pass --edition."
        return "Import or record some rounds first."

    def run(self, name: str) -> str:
        """Return the id of the recorded run that `name` stands for, or raise."""
        if name == LOGS:
            raise HarnessError(f"{LOGS} holds rulings made outside any game, and is no run.")
        store = self.store()
        if name not in store.runs() and name in store.removed():
            raise HarnessError(f"{name} was removed. Only its rulings are kept.")
        if not (run := self.find_run(name)):
            known = [*store.runs(), *filter(None, map(store.model_of, store.runs()))]
            raise HarnessError(f'Unknown run "{name}". {suggest(name, known)}')
        return run

    def find_run(self, name: str) -> str | None:
        """Find a run by its id, by its Guesser's name, or by any part of either that is unique."""
        store, name = self.store(), name.strip().removeprefix("cassettes/").rstrip("/")
        if safe_name(name) in (runs := store.runs()):
            return safe_name(name)
        titles, part = {run: store.guesser_of(run) or "" for run in runs}, fold(name)
        # The last two are how the terminal and the report show a run.
        names = {r: (r, title, f"{r} [{title}]", f"{title} · {r}") for r, title in titles.items()}
        ways: list[Callable[[str], bool]] = [
            lambda known: known.casefold() == name.casefold(),
            lambda known: fold(known) == part,
            lambda known: part in fold(known),
        ]
        for fits in ways if part else ():
            if len(found := [run for run in runs if any(map(fits, names[run]))]) > 1:
                listed = "".join(f"\n  {run}  {titles[run]}" for run in found[:_LISTED])
                more = f"\n  and {len(found) - _LISTED} more" if found[_LISTED:] else ""
                message = f'"{name}" fits {len(found)} runs. Name one of them:{listed}{more}'
                raise HarnessError(message)
            if found:
                return found[0]
        return None

    def select(self, names: Sequence[str] = (), split: str | None = None) -> list[Path]:
        """Return the cassettes of `RUN`, `RUN/SUBJECT` and `RUN/SUBJECT/N` names.

        With no names, return all cassettes except those of hidden runs.
        """
        names = [names] if isinstance(names, str) else names
        if not all(isinstance(name, str) for name in names):
            raise HarnessError(f"Runs and rounds are named by strings, one each, not by {names}.")
        store, wanted = self.store(), set(self.chosen((), split))
        if names:
            paths = list(dict.fromkeys(path for name in names for path in self._select(name)))
        else:
            hidden, depth = store.hidden(), len(store.folder.parts)
            paths = [path for path in store.paths() if path.parts[depth] not in hidden]
        return [path for path in paths if path.parent.name in wanted] if wanted else paths

    def _split(self, name: str) -> tuple[str, str]:
        """Split a name into its run and the rest.

        A model's name, as `openai/gpt-5`, may hold `/`.
        """
        runs, parts = (LOGS, *self.store().runs()), name.removesuffix(".jsonl").split("/")
        if parts[0] == "cassettes" and parts[0] not in runs:
            parts = parts[1:] or [""]
        if parts[0] in runs:
            return parts[0], "/".join(parts[1:])
        for end in range(len(parts), max(len(parts) - 3, 1), -1):
            if run := self.find_run("/".join(parts[:end])):
                return run, "/".join(parts[end:])
        return self.run(parts[0]), "/".join(parts[1:])

    def _select(self, name: str) -> list[Path]:
        store, (run, rest) = self.store(), self._split(name)
        subject, _, number = rest.partition("/")
        if not subject:
            return store.paths(run)
        played = sorted({path.parent.name for path in store.paths(run)})
        if subject not in played:
            with suppress(HarnessError):
                subject = self.subjects[subject].id
        if subject not in played:
            raise HarnessError(f'Run {run} has no subject "{subject}". {suggest(subject, played)}')
        paths = store.paths(f"{run}/{subject}")
        if number and not (paths := [path for path in paths if path.stem == number.lstrip("0")]):
            numbers = some(path.stem for path in store.paths(f"{run}/{subject}"))
            raise HarnessError(f"{run}/{subject} has no round {number}. It has: {numbers}.")
        return paths

    def games(self, names: Sequence[str] = (), split: str | None = None) -> list[str]:
        """Return the finished rounds of the named runs, or else all imported and recorded ones."""
        store = self.store()
        held = (store.load(path).recording for path in self.select(names, split))
        rounds = (played for played in held if isinstance(played, Round))
        if not (found := [p.name for p in rounds if p.is_game(evaluations=bool(names))]):
            raise HarnessError(f"There is no finished round in {', '.join(names) or self.root}.")
        return found

    def round(self, name: str) -> Round:
        return self.store().round(self.recording_name(name))

    def recording_name(self, name: str) -> str:
        """Return the full name of the one round or log that `name` selects."""
        paths = self.select([name])
        if len(paths) != 1:
            example = f", such as {'/'.join(paths[0].with_suffix('').parts[-3:])}" if paths else ""
            raise HarnessError(f'"{name}" is {len(paths)} rounds. Name one{example}.')
        return "/".join(paths[0].with_suffix("").parts[-3:])


WorkspaceLike = Workspace | str | PathLike[str]
