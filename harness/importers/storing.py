"""Storing imported rounds, so that each game is kept once however many sources hold it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from harness import files
from harness.errors import FileError, Problem
from harness.game.subjects import Subject
from harness.importers import pools
from harness.importers.draft import CREDIT, Skipped
from harness.importers.merge import is_same_game, merge
from harness.importers.page import page_run
from harness.importers.sources import RoundFile
from harness.passages import first_lines
from harness.phrases import plural, some
from harness.results import Block, Line, Result
from harness.store import removal
from harness.store.lines import RoundHeader
from harness.store.recording import Round
from harness.store.store import Store
from harness.workspace.subjects import bundled_subjects
from harness.workspace.workspace import Workspace


@dataclass
class Imported(Result):
    imported: int = 0
    """The number of new cassettes."""
    merged: int = 0
    """The number of cassettes that gained from a second source."""
    unchanged: int = 0
    skipped: int = 0
    skipped_files: list[Problem] = field(default_factory=list)
    unscored: list[str] = field(default_factory=list)
    """Rounds that are infrastructure failures."""
    set_apart: dict[str, int] = field(default_factory=dict)
    """The rounds that match no published one, counted by the pool that they joined."""
    subjects_added: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    credit: str = CREDIT

    def blocks(self) -> Iterator[Block]:
        yield Line(
            f"Imported {plural(self.imported, 'round')}; {self.merged} gained from a second "
            f"source; {self.unchanged} unchanged.",
            "strong",
        )
        if self.subjects_added:
            yield f"Added to subjects/: {some(self.subjects_added)}"
        lists = {"Infrastructure failures, kept unscored": self.unscored} if self.unscored else {}
        for skipped in self.skipped_files:
            lists.setdefault(f"Skipped as {skipped.message}", []).append(skipped.file)
        for title, names in lists.items():
            yield f"{title}: {len(names):,}"
            yield from first_lines(names)
        for pool, count in self.set_apart.items():
            yield f"{plural(count, 'round')} joined the pool {pool}."
        if self.set_apart:
            yield (
                "No published round here has their panel, contract and subject text, so they do "
                "not answer as the published panel. Choose a pool with --answers-from."
            )
        if self.imported or self.merged or self.unchanged:
            yield f"Data: {self.credit}"


class RoundImporter:
    def __init__(self, workspace: Workspace) -> None:
        self.subjects = workspace.subjects
        self.store = workspace.store()
        self.result = Imported()
        self._faulty: set[Path] = set()
        self._earlier_runs = self.store.runs()
        self._unpublished: dict[str, None] = {}

    def settle_pools(self, store: Store) -> None:
        """Give each round its pool. Call this last: a trial may match a round imported after it."""
        has_changed = self.result.imported or self.result.merged
        earlier = pools.set_apart(store, self._earlier_runs if has_changed else ())
        found = pools.settle(store, dict.fromkeys([*self._unpublished, *earlier]))
        joined = Counter(found.get(name) for name in self._unpublished)
        self.result.set_apart = {
            pool: count for pool, count in joined.items() if pool and pools.is_apart(pool)
        }

    def take(self, candidate: RoundFile) -> None:
        result = self.result
        try:
            if not (new := candidate.read()):
                return
            self._add_subject(new.header.subject)
            change = self._keep(new, candidate.name)
            setattr(result, change, getattr(result, change) + 1)
            if not new.end:
                result.unscored.append(new.name)
        except Skipped as reason:
            result.skipped += 1
            result.skipped_files.append(Problem(candidate.name, str(reason)))
        except files.WriteError:
            raise
        except FileError as error:
            # A bad run file is met once for itself, and again for each of its episodes.
            if Path(error.problem.file).resolve() not in self._faulty:
                self._faulty.add(Path(error.problem.file).resolve())
                result.problems.append(error.problem)

    def _keep(self, new: Round, file: str) -> Literal["imported", "merged", "unchanged"]:
        stored = self._stored(new)
        # A round that was played again replaces its failure, and never the other way round.
        if stored and stored.end and not new.end and stored.header.origin:
            return "unchanged"
        if stored and stored.header.origin and new.end and not stored.end:
            stored = None
        if stored and not (stored.header.origin and _agree(stored, new)):
            message = f"is a different game from the stored {stored.name}."
            raise FileError(file, f"{message} Import it into another workspace.")
        whole = merge(stored, new) if stored else new
        page_name = f"{page_run(new)}/{new.header.subject_id}/{new.header.number}"
        page = self.store.path(page_name)
        replaces_page = page != self.store.path(whole.name) and page.exists()
        if replaces_page:
            whole = merge(whole, self.store.round(page_name))
        whole.header = self._with_subject_version(whole.header, stored)
        whole = self._in_its_pool(whole, stored)
        if whole != stored:
            self.store.create(whole, sync=bool(stored or replaces_page))
        if replaces_page:
            files.remove(page, below=self.store.folder)
        if not stored:
            # The rulings kept from a removed round are back in it, and must not count twice.
            for kept in removal.kept_copies(self.store, whole):
                files.remove(kept, below=self.store.folder)
        if whole == stored:
            return "unchanged"
        return "merged" if stored or replaces_page else "imported"

    def _in_its_pool(self, played: Round, stored: Round | None) -> Round:
        """Put a round in a pool. A new unpublished one stays apart until `settle_pools`."""
        if pools.is_published(played.header):
            self._unpublished.pop(played.name, None)
            return pools.moved(played, pools.published_pool(played.header.edition))
        self._unpublished[played.name] = None
        if stored and pools.moved(played, stored.header.pool) == stored:
            return stored
        return pools.moved(played, pools.own_pool(played))

    def _with_subject_version(self, header: RoundHeader, stored: Round | None) -> RoundHeader:
        """Note today's version of the workspace's subject, whose text is not the source's."""
        is_ours = header.subject_id in self.subjects
        ours = self.subjects[header.subject_id] if is_ours else None
        alike = ours and header.subject.category in (None, ours.category)
        version = ours.version if ours and alike else None
        if stored and stored.header.origin:
            version = stored.header.origin.known_as
        origin = header.origin and header.origin.model_copy(update={"known_as": version})
        return header.model_copy(update={"origin": origin})

    def _stored(self, new: Round) -> Round | None:
        header = new.header
        if (path := self.store.path(new.name)).exists():
            (opened := self.store.open(path)).verify()
            return opened.recording if isinstance(opened.recording, Round) else None
        if header.run != page_run(new):
            return None
        alike = sorted(self.store.folder.glob(f"*/{header.subject_id}/{header.number}.jsonl"))
        episodes = (played for played in self.store.rounds(alike) if played.header.origin)
        return next((played for played in episodes if is_same_game(played, new)), None)

    def _add_subject(self, subject: Subject) -> None:
        if subject.id in self.subjects or not (subject.category or subject.description):
            return
        if not subject.description and subject.id in bundled_subjects():
            subject = bundled_subjects()[subject.id]
        self.subjects.add(subject)
        self.result.subjects_added.append(subject.id)


def _agree(stored: Round, new: Round) -> bool:
    return is_same_game(stored, new) and len(stored.replies) == len(new.replies)
