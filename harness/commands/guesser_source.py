"""`runs source` and `runs diff`: the Guesser that a run played, and how two differ."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path

from harness.arguments import public
from harness.errors import HarnessError, Problem, suggest
from harness.game import replies
from harness.passages import diff_lines
from harness.redaction import likely_keys, source_without_keys
from harness.results import Block, Line, Result, Verbatim
from harness.store.lines import GuesserSetup
from harness.store.plans import latest
from harness.store.sources import built_in_source, kept_sources
from harness.store.store import Store
from harness.usercode.files import blob_id, git, read_source
from harness.workspace.workspace import Workspace

SETTINGS, PROMPT = "(settings)", "(prompt)"


@dataclass(frozen=True)
class SourceFile:
    name: str
    """A file's name, or `(settings)` or `(prompt)`."""
    text: str


@dataclass(frozen=True)
class GuesserSource(Result):
    TABLE = "files"

    run: str
    guesser: str | None
    files: list[SourceFile]
    is_complete: bool
    """False if the run kept no source for a Guesser that has some."""
    notes: list[str]
    problems: list[Problem]
    code: str | None = None
    """A digest of its path and files."""
    commit: str | None = None
    """The git commit that was checked out beside that file."""
    blobs: dict[str, str] = field(default_factory=dict)
    """Git's blob id of that file, and of each that it imports."""
    uncommitted: tuple[str, ...] = ()
    """The files that the commit does not hold as they were played."""

    def blocks(self) -> Iterator[Block]:
        """One file comes bare, so that it can be sent to a file and played again."""
        for number, file in enumerate(self.files):
            if len(self.files) > 1:
                yield from [""] * bool(number)
                yield Verbatim(f"==> {file.name} <==", "strong")
            yield Verbatim(file.text.removesuffix("\n"))
        if len(self.files) > 1 or not self.is_complete:
            for name, blob in list(self.blobs.items())[1:]:
                yield Verbatim(f"It imports {name}. To see that: git show {blob}")
            yield from (Line(note, "caution") for note in self.notes)
            if self.commit and self.uncommitted:
                yield Line(
                    f"Git commit {self.commit} was checked out, but it does not hold what played: "
                    f"{', '.join(self.uncommitted)} had changes that were not committed.",
                    "caution",
                )
            elif self.commit:
                yield f"It was played at git commit {self.commit}."


@dataclass(frozen=True)
class GuesserDiff(Result):
    a: str
    b: str
    same: bool | None
    """None where a run kept too little to tell."""
    diff: str
    """In unified format."""
    notes: list[str]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        yield from diff_lines(self.diff)
        if self.same:
            yield f"{self.a} and {self.b} played the same Guesser, as far as runs show."
        elif self.same is None:
            yield "What both runs kept is the same."
        yield from (Line(note, "caution") for note in self.notes)


@public
def guesser_source(workspace: Workspace, run: str, file: str | None = None) -> GuesserSource:
    """A run's Guesser as it last played, with keys removed. `file` picks one of its files."""
    store, run = workspace.store(), workspace.run(run)
    if not (summary := store.summary(run)):
        raise HarnessError(f"No round of {run} can be read. See `harness replay {run}`.")
    setup, notes = store.round(summary.header.name).header.guesser, []
    versions, last = kept_sources(store.folder / run), {plan.code for plan in latest(summary.plans)}
    kept = max(reversed(versions), key=lambda one: one.code in last, default=None)
    if not kept and setup.is_built_in:
        kept = built_in_source()
        notes.append(f"{run} kept no source. This is the built-in baseline as it is today.")
    texts = {**(kept.files if kept else {}), SETTINGS: _settings(setup)}
    is_program = not (setup.model or summary.header.origin)
    if setup.prompt and (setup.has_own_prompt or not is_program):
        texts[PROMPT] = setup.prompt
    if len(versions) > 1:
        notes.append(f"{run} was played with several versions of its file. This is a later one.")
    if not (is_complete := bool(kept and kept.files if is_program else setup.prompt)):
        notes.append(f"{run} did not keep its Guesser's {'source' if is_program else 'prompt'}.")
    if file and file not in texts:
        raise HarnessError(f'{run} kept no file "{file}". {suggest(file, texts)}')
    shown = [SourceFile(name, text) for name, text in texts.items() if file in (None, name)]
    known = kept.model_dump(exclude={"files"}) if kept else {}
    return GuesserSource(run, setup.title, shown, is_complete, notes, store.problems, **known)


@public
def diff_guessers(workspace: Workspace, a: str, b: str) -> GuesserDiff:
    """What differs between two runs' Guessers: their files, settings and prompts."""
    old, new = guesser_source(workspace, a), guesser_source(workspace, b)
    was, now = ({one.name: one.text for one in source.files} for source in (old, new))
    is_known = old.is_complete and new.is_complete
    pairs = [(name, name) for name in {**was, **now} if is_known or (name in was and name in now)]
    first = next(iter(was)), next(iter(now))
    # An edited copy under another name is compared with its original.
    if is_known and first[0] not in now and first[1] not in was:
        pairs = [first, *(pair for pair in pairs if pair[0] not in first)]
    lines = [
        line
        for left, right in pairs
        for line in unified_diff(
            was.get(left, "").splitlines(),
            now.get(right, "").splitlines(),
            f"{old.run}/{left}",
            f"{new.run}/{right}",
            lineterm="",
        )
    ]
    notes = [*old.notes, *new.notes]
    for name in (imported := _imported_files_that_differ(old, new)):
        texts = [_imported_text(workspace, source, name) for source in (old, new)]
        if texts[0] is None or texts[1] is None:
            notes.append(f"{name} differs too. Its diff needs both versions to be in git.")
        else:
            labels = f"{old.run}/{name}", f"{new.run}/{name}"
            lines += unified_diff(
                texts[0].splitlines(), texts[1].splitlines(), *labels, lineterm=""
            )
    unseen = None if lines or imported else _unseen_difference(workspace.store(), old, new)
    notes += [unseen] if unseen else []
    same = False if lines or imported or unseen else True if is_known else None
    problems = list(dict.fromkeys([*old.problems, *new.problems]))
    return GuesserDiff(old.run, new.run, same, "\n".join(lines), notes, problems)


def _imported_files_that_differ(old: GuesserSource, new: GuesserSource) -> list[str]:
    if not (old.blobs and new.blobs):
        return []
    was, now = (dict(list(source.blobs.items())[1:]) for source in (old, new))
    return sorted(name for name in was.keys() | now.keys() if was.get(name) != now.get(name))


def _imported_text(workspace: Workspace, source: GuesserSource, name: str) -> str | None:
    """A file as it was played, from git or else from the disk. It is empty if it was not used."""
    if not (blob := source.blobs.get(name)):
        return ""
    if not re.fullmatch("[0-9a-f]{40}", blob):
        return None
    text = git(workspace.root, "cat-file", "blob", blob) or git(Path(), "cat-file", "blob", blob)
    summary = workspace.store().summary(source.run)
    path = workspace.root / ((summary and summary.header.guesser.path) or "_")
    if text is None and (file := path.parent / name).is_file():
        text = on_disk if blob_id(on_disk := read_source(file)) == blob else None
    keys = likely_keys(workspace.config.key_variables, shortest=8)
    return text and source_without_keys(text, keys)


def _unseen_difference(store: Store, old: GuesserSource, new: GuesserSource) -> str | None:
    """Only the digests and the moves can show a difference in what a run does not keep."""
    digests = [next(iter(source.blobs.values()), source.code) for source in (old, new)]
    if bool(old.blobs) == bool(new.blobs) and all(digests) and digests[0] != digests[1]:
        return "Their own files differ, in a text that was not kept because it may be secret."
    theirs = {played.header.key: played for played in store.rounds(store.paths(old.run))}
    for played in store.rounds(store.paths(new.run)):
        if played.header.guesser.model or not (other := theirs.get(played.header.key)):
            continue
        for (view, ours), (seen, made) in zip(played.positions(), other.positions(), strict=False):
            if view == seen and replies.read(ours) != replies.read(made):
                return (
                    f"Their moves differ at {played.name}#{view.turn}. So the Guesser is random, "
                    "or something outside its files has changed."
                )
    return None


def _settings(setup: GuesserSetup) -> str:
    model = setup.model.model_dump(exclude_defaults=True) if setup.model else {}
    model.pop("prompt_version", None)
    table = {"guesser": setup.name, **model, "prompt_from": setup.prompt_from}
    table = {key: value for key, value in table.items() if value is not None}
    table |= {f"params.{key}": value for key, value in setup.params.items()}
    return "\n".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items())
