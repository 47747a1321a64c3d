"""How the Guessers of two runs differ, as far as the runs show."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from harness.errors import Problem
from harness.game import replies
from harness.guessers.kept import GuesserSource
from harness.passages import diff_lines
from harness.redaction import likely_keys, source_without_keys
from harness.results import Block, Line, Result
from harness.store.store import Store
from harness.usercode.files import blob_id, git, read_source
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class GuesserDiff(Result):
    a: str
    b: str
    same: bool | None
    """This is None where a run kept too little to tell."""
    diff: str
    """The differences, in unified format."""
    notes: list[str]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        yield from diff_lines(self.diff)
        if self.same:
            yield f"{self.a} and {self.b} played the same Guesser, as far as runs show."
        elif self.same is None:
            yield "What both runs kept is the same."
        yield from (Line(note, "caution") for note in self.notes)


def guesser_diff(workspace: Workspace, old: GuesserSource, new: GuesserSource) -> GuesserDiff:
    lines, notes = _kept_files_diff(old, new), [*old.notes, *new.notes]
    imported = _imported_files_that_differ(old, new)
    for name in imported:
        was, now = (_imported_text(workspace, source, name) for source in (old, new))
        if was is None or now is None:
            notes.append(f"{name} differs too. Its diff needs both versions to be in git.")
        else:
            lines += _diff(was, now, f"{old.run}/{name}", f"{new.run}/{name}")
    same: bool | None = False
    if not (lines or imported):
        if unseen := _unseen_difference(workspace.store(), old, new):
            notes.append(unseen)
        else:
            same = True if old.is_complete and new.is_complete else None
    problems = list(dict.fromkeys([*old.problems, *new.problems]))
    return GuesserDiff(old.run, new.run, same, "\n".join(lines), notes, problems)


def _kept_files_diff(old: GuesserSource, new: GuesserSource) -> list[str]:
    was, now = ({file.name: file.text for file in source.files} for source in (old, new))
    is_known = old.is_complete and new.is_complete
    pairs = [(name, name) for name in {**was, **now} if is_known or (name in was and name in now)]
    first = next(iter(was)), next(iter(now))
    # An edited copy under another name is compared with its original.
    if is_known and first[0] not in now and first[1] not in was:
        pairs = [first, *(pair for pair in pairs if pair[0] not in first)]
    lines: list[str] = []
    for left, right in pairs:
        labels = f"{old.run}/{left}", f"{new.run}/{right}"
        lines += _diff(was.get(left, ""), now.get(right, ""), *labels)
    return lines


def _diff(was: str, now: str, old_label: str, new_label: str) -> Iterator[str]:
    return unified_diff(was.splitlines(), now.splitlines(), old_label, new_label, lineterm="")


def _imported_files_that_differ(old: GuesserSource, new: GuesserSource) -> list[str]:
    if not (old.blobs and new.blobs):
        return []
    was, now = (dict(list(source.blobs.items())[1:]) for source in (old, new))
    return sorted(name for name in was.keys() | now.keys() if was.get(name) != now.get(name))


def _imported_text(workspace: Workspace, source: GuesserSource, name: str) -> str | None:
    """Return a file as it was played, from git or the disk: empty if unused, and None if lost."""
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
    """Describe a difference in what the runs did not keep, which digests or moves may show."""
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
