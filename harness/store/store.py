"""The store: the cassettes, and what every command needs to know of them.

The store works by folder, `RUN/SUBJECT`. A folder is read only if its content is new to the index,
and that one reading gives all its parts: summaries, rulings, panels and so on.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
from pydantic_core import to_json

from harness import progress
from harness.errors import FileError, HarnessError
from harness.game.editions import Edition
from harness.store import earlier
from harness.store.derived import Deriving, adapter
from harness.store.folder import CassetteFolder
from harness.store.lines import LOGS, RoundHeader
from harness.store.model_setup import ModelSetup
from harness.store.plans import Plan, Start, latest, read_plan
from harness.store.recording import Log, Round
from harness.store.rulings import (
    Citation,
    PanelUse,
    Scope,
    SubjectRulings,
    citations_in,
    pack,
    panels_in,
    rulings_in,
    unpack,
    with_keys,
)
from harness.store.summaries import RoundSummary, RunSummary


class Store(Deriving):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._indexed = 0

    def summary(self, run: str) -> RunSummary | None:
        with self.index.at_once():
            parts = [self._part(folder, "summaries") for folder in self.folders(run=run)]
        parse = adapter(list[RoundSummary]).validate_json
        rounds = [played for part in parts for played in parse(part)]
        return RunSummary(rounds, self.plans(run)) if rounds else None

    def plans(self, run: str) -> list[Plan]:
        """Return a run's plans, both those in plan files and those that its rounds hold."""
        held = sorted({self._part(folder, "plans") for folder in self.folders(run=run)})
        plans = [plan for part in held for plan in adapter(list[Plan]).validate_json(part)]
        return list({plan.id: plan for plan in (*plans, *self._own_plans(run))}.values())

    def start(self, run: str) -> Start | None:
        """Return how a run was last played, or None if no plan of the run says so."""
        return next((plan.start for plan in latest(self._own_plans(run)) if plan.start), None)

    def _own_plans(self, run: str) -> Iterator[Plan]:
        for path in self._plan_files(run):
            try:
                yield read_plan(path)
            except FileError as error:
                self.leave_out(path, error.problem.message)

    def _plan_files(self, run: str) -> list[Path]:
        return [Path(entry) for entry in self.entries(run) if entry.name.startswith("plan-")]

    def has_run(self, run: str) -> bool:
        return run != LOGS and run in self._list("")

    def guesser_of(self, run: str) -> str | None:
        """Return the Guesser's name on the boards. A fork is on no board, and has none."""
        return self._guesser(run)[0]

    def model_of(self, run: str) -> str | None:
        """Return the model of an imported run, whose id does not show it."""
        name, imported = self._guesser(run)
        return name if imported else None

    def _guesser(self, run: str) -> tuple[str | None, bool]:
        parts = (self._part(folder, "guesser") for folder in self.folders(run=run))
        name, imported = orjson.loads(next(filter(None, parts), b"[null, false]"))
        return name, imported

    def experiment_of(self, run: str) -> str | None:
        """Return the sweep or search that owns a run."""
        parts = (self._part(folder, "experiment") for folder in self.folders(run=run))
        return orjson.loads(next(filter(None, parts), b"null"))  # type: ignore[no-any-return]

    def runs_of(self, experiment: str) -> list[str]:
        return [run for run in self.runs() if self.experiment_of(run) == experiment]

    def shared_calls(self, subject: str) -> dict[str, list[str]]:
        """Return the rounds on a subject that share each Guesser's call, by `shared_call_name`."""
        holders = defaultdict(list)
        with self.index.at_once():
            for folder in self.folders(subject=subject):
                for name, calls in orjson.loads(self._part(folder, "shared_calls")).items():
                    for call in calls:
                        holders[call].append(name)
        return holders

    def removed(self) -> set[str]:
        """Return the runs that are gone, but whose rulings still answer under their names."""
        return {run for run in self.derived(_kept_runs) if not self.folders(run=run)}

    def refuse_a_taken_name(self, name: str) -> None:
        removed = self.removed()
        for other in (*self.runs(), *removed):
            if other != name and other.casefold() == name.casefold():
                raise HarnessError(
                    f"There is a run {other}, which macOS and Windows would take {name} for. "
                    "Name that run, or choose another name."
                )
        if name in removed:
            kept = f"{name} was removed, and its rulings still answer under that name."
            raise HarnessError(f"{kept} Choose another name.")

    def rulings(self, subject: str) -> SubjectRulings:
        return self.remembered(_rulings, subject)

    def panels(self) -> list[PanelUse]:
        """Return every set-up under which a panel has been called."""
        return [PanelUse(*use) for use in self.derived(_gathered, "panels")]

    def as_recorded(self, setup: ModelSetup) -> ModelSetup:
        """Drop a set-up's server if recordings that note none called it there, so they match."""
        was_called = [setup.model, setup.server] in self.derived(_gathered, "servers")
        return setup.model_copy(update={"server": None}) if was_called else setup

    def scopes(self) -> list[Scope]:
        """Return each combination of panel, edition and pool that any ruling has."""
        return [Scope(*found) for found in self.derived(_gathered, "scopes")]

    def editions(self) -> list[Edition]:
        """Return the editions that runs and logs were made under, as far as plans show them."""
        return self.derived(_editions)

    def citations(self, run: str) -> Iterator[Citation]:
        parts = (self._part(folder, "citations") for folder in self.folders(run=run))
        return (Citation(*row) for part in parts for row in orjson.loads(part))

    def logs(self, subject: str, kind: str) -> Iterator[Log]:
        """Yield a subject's logs of one kind, by their file names. `ask` logs have no such name."""
        paths = (path for path in self.paths(f"{LOGS}/{subject}") if path.name.startswith(kind))
        return (held for held in self.recordings(paths) if isinstance(held, Log))

    def subjects(self) -> list[str]:
        return sorted({folder.partition("/")[2] for folder in self.folders()})

    def stamp(self, folder: str) -> str:
        """Stamp a folder, and note its damaged files even if the index answers for it."""
        is_new = folder not in self._stamps
        stamp = super().stamp(folder)
        if is_new and "/" in folder:
            for file, message in orjson.loads(self._part(folder, "problems")):
                self.leave_out(self.root / file, message)
        elif is_new and self._plan_files(folder):
            self.plans(folder)
        return stamp

    def _part(self, folder: str, part: str) -> bytes:
        if (data := self.index.get(f"{part}/{folder}", stamp := self.stamp(folder))) is not None:
            return data
        self._indexed += 1
        progress.report(f"{self._indexed:,} folders indexed")
        parts = _parts(CassetteFolder(self.root), folder)
        if self.is_current(folder):
            with self.index.at_once():
                for name, value in parts.items():
                    self.index.put(f"{name}/{folder}", stamp, value)
        return parts[part]


def shared_call_name(header: RoundHeader, turn: int, key: str) -> str:
    """Return the name that tells a Guesser's call apart from all others on its subject."""
    return f"{header.base_seed}/{header.number}/{turn}/{key}"


def _parts(cassettes: CassetteFolder, folder: str) -> dict[str, bytes]:
    paths = (path for path in cassettes.paths(folder) if path.parent == cassettes.folder / folder)
    summaries, rulings, begun, cited, plans = [], [], [], [], []
    panels: list[object] = []
    shared_calls: dict[str, list[str]] = {}
    servers: set[tuple[str, str]] = set()
    for held in cassettes.recordings(paths):
        rulings += pack(rulings_in(held, keyed=False))
        cited += sorted(map(tuple, citations_in(held)))
        panels += [tuple(use) for use in panels_in(held) if use not in panels]
        servers |= earlier.unnoted_servers(held.header, cassettes.http_path(held.name))
        if isinstance(held, Round):
            summaries.append(RoundSummary.of(held))
            if held.plan and held.plan not in plans:
                plans.append(held.plan)
            if held.header.shares_calls:
                calls = (shared_call_name(held.header, *call) for call in held.call_keys())
                shared_calls[held.name] = sorted(calls)
        if held.header.kind in ("eval", "fork", "ask", "kept") and held.panels and held.unanswered:
            begun.append((str(held.unanswered), held.name, held.next_turn))
    headers = (summary.header for summary in summaries)
    named = next((h for h in headers if h.guesser.title and h.kind != "fork"), None)
    return {
        "guesser": to_json((named.guesser.title, bool(named.origin))) if named else b"",
        "experiment": to_json(summaries[0].header.experiment) if summaries else b"",
        "shared_calls": orjson.dumps(shared_calls),
        "summaries": adapter(list[RoundSummary]).dump_json(summaries, exclude_defaults=True),
        "plans": to_json(plans),
        "unkeyed": orjson.dumps([rulings, begun]),
        "scopes": orjson.dumps(sorted({scope[:5] for _, scope, _ in rulings})),
        "citations": orjson.dumps(cited),
        "panels": orjson.dumps(panels),
        "servers": orjson.dumps(sorted(servers)),
        "problems": to_json([(problem.file, problem.message) for problem in cassettes.problems]),
    }


def _kept_runs(store: Store) -> set[str]:
    subjects = (folder.partition("/")[2] for folder in store.folders(run=LOGS))
    return {
        log.cited_as.partition("/")[0]
        for subject in subjects
        for log in store.logs(subject, "kept")
    }


def _rulings(store: Store, subject: str) -> SubjectRulings:
    folders = store.folders(subject=subject)
    return unpack(orjson.loads(store.derived(_keyed, *folder.split("/"))) for folder in folders)


def _keyed(store: Store, run: str, subject: str) -> bytes:
    (folder,) = store.folders(run=run, subject=subject)
    return with_keys(store._part(folder, "unkeyed"))


def _gathered(store: Store, part: str) -> list[Any]:
    """Return the distinct items that all folders list in one of their parts."""
    parts = {store._part(folder, part) for folder in store.folders()}
    items = {orjson.dumps(item): item for data in parts for item in orjson.loads(data)}
    return [items[key] for key in sorted(items)]


def _editions(store: Store) -> list[Edition]:
    found = {}
    for run in (LOGS, *store.runs()):
        if first := next(store.recordings(store.paths(run)), None):
            rules = first.header.edition
            alone = Plan(subjects=(first.header.subject_id,), numbers=(1,))
            plan = max((*store.plans(run), alone), key=lambda plan: (plan.whole, len(plan.rounds)))
            if plan.whole or rules.name not in found:
                found[rules.name] = Edition(rules, plan.ids, max(plan.numbers))
    return list(found.values())
