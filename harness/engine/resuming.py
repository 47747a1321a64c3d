"""Which stored run is the one being asked for, if any is."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from secrets import token_hex

from harness.answers.changes import source_changes
from harness.answers.order import Sources
from harness.engine.limits import Limits
from harness.engine.mending import mend
from harness.engine.moves import Moves
from harness.engine.run import Run
from harness.engine.spec import ANY, Changed, RunSpec
from harness.errors import HarnessError, Paused
from harness.models.budget import Budget
from harness.store import earlier, locks
from harness.store.identity import differences, identity_of
from harness.store.lines import GuesserSetup
from harness.store.plans import latest
from harness.store.recording import Round
from harness.workspace.config import MOVED


class _OtherMoves(Changed):
    """It has the same settings, but may be another function or program."""


@dataclass
class Opener:
    """It opens one run. `held` gets that run's lock."""

    spec: RunSpec
    sources: Sources
    budget: Budget
    limits: Limits
    jobs: int
    held: ExitStack
    taken: set[str]
    """The runs that this start has opened already."""
    notice: Callable[[str], None]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._workspace, self._store = self.sources.pools.workspace, self.sources.pools.store
        self._moves = Moves(self.spec.guesser.reply, self.budget)

    def open(self) -> Run:
        """A name that nobody chose goes to the last used run that fits, or else to a new one."""
        spec = self.spec
        if ANY not in spec.name:
            self._store.refuse_a_taken_name(spec.name)
            return self._resumed(spec.name)
        other: tuple[str, _OtherMoves] | None = None
        for name in self._namesakes():
            try:
                return self._resumed(name)
            except _OtherMoves as refusal:
                other = other or (name, refusal)
            except Changed:
                continue
            except locks.Busy:
                # Another process may well be playing another version of the same function.
                if spec.resume or self._has_this_file(name):
                    raise
        if other and spec.resume:
            raise other[1]
        if other and self._has_this_file(other[0]):
            why = f"This is a new run, because its moves are not those of {other[0]}."
            self.notes.append(f"{why} {self._if_random(other[0])}")
        # Two colleagues cannot know of each other's runs, so only chance keeps their names apart.
        return self._resumed(spec.name.replace(ANY, token_hex(4)))

    def _namesakes(self) -> list[str]:
        """The runs of this generated name that share a round with the plan, the likeliest first."""
        store, wanted = self._store, set(self.spec.plan.rounds)
        start, end = map(re.escape, self.spec.name.split(ANY))
        pattern = re.compile(rf"{start}[0-9a-f]{{6,8}}{end}(-\d+)?")
        names = [run for run in store.runs() if pattern.fullmatch(run) and run not in self.taken]
        found = {name: run for name in names if (run := store.summary(name))}

        def likeness(name: str) -> tuple[object, ...]:
            header, used = found[name].header, locks.last_use(store.root, name)
            settings = self.sources.recorded_settings(self.spec.plan.subjects[0], self.spec.against)
            return self._has_this_file(name), header.answers == settings, used, str(header.at)

        sharing = (name for name, run in found.items() if not wanted.isdisjoint(run.planned))
        return sorted(sharing, key=likeness, reverse=True)

    def _resumed(self, name: str) -> Run:
        spec, store = replace(self.spec, name=name), self._store
        with ExitStack() as held:
            held.enter_context(locks.lock_run(store.root, name))
            store.forget(name)
            names = store.names(name)
            # Most other versions of a function show in one round, so the rest are read later.
            if names and ANY in self.spec.name and spec.guesser.program:
                self._check_moves(name, self._same_game(spec, store.round(names[0])))
            stored, notes = [store.round(one) for one in names], list[str]()
            if stored:
                spec, stored, notes = mend(spec, stored, self.sources)
                spec = self._as_it_began(spec, stored, notes)
                _refuse(name, list(self._changes(spec, stored, notes)))
                self._check_moves(name, stored)
            self.held.enter_context(held.pop_all())
        self.notes += notes
        locks.note_use(store.root, name)
        return Run(
            spec, self.sources, self.budget, spec.guesser.reply if stored else self._moves, stored
        )

    def _same_game(self, spec: RunSpec, played: Round) -> list[Round]:
        _refuse(
            spec.name, list(differences(identity_of(played), identity_of(self._like(spec, played))))
        )
        return [played]

    def _like(self, spec: RunSpec, played: Round) -> Round:
        """The round that this start would begin. The subject plays no part in its identity."""
        subject = self._workspace.subjects[spec.plan.subjects[0]]
        return spec.new_round(subject, played.header.number, self.sources)

    def _as_it_began(self, spec: RunSpec, stored: Sequence[Round], notes: list[str]) -> RunSpec:
        """After an upgrade, a run's new rounds are set up as its first ones were."""
        old, new = stored[0].header.guesser, spec.guesser.setup
        kept: dict[str, object] = {}
        if not (stored[0].header.origin or old.has_own_prompt or new.has_own_prompt):
            kept = {"prompt": old.prompt, "format_error": old.format_error}
            if new.model_copy(update=kept) != new:
                notes.append(
                    "The built-in prompt has changed. This run keeps the one it began with."
                )
        if old.model and new.model and not old.model.server:
            # Earlier formats noted no server, and let a run move to another until it was finished.
            servers = earlier.servers(self._store.http_path(stored[0].name))
            was = next((url for model, url in servers if model == old.model.model), None)
            run = self._store.summary(spec.name)
            is_whole = run and all(run.points(key) is not None for key in run.planned)
            if is_whole and was and self._workspace.config.first_address(was) != new.model.server:
                _refuse(spec.name, [MOVED.format(was, new.model.server).rstrip(".")])
            kept["model"] = new.model.model_copy(update={"server": None})
        return replace(spec, guesser=replace(spec.guesser, setup=new.model_copy(update=kept)))

    def _changes(self, spec: RunSpec, stored: Sequence[Round], notes: list[str]) -> Iterator[str]:
        """What differs between the first stored round that differs, and this start."""
        wanted, pools = (
            identity_of(self._like(spec, stored[0])),
            self.sources.load(spec.plan.subjects),
        )
        for played in stored:
            old = played.header
            found = list(differences(identity_of(played), wanted))
            found += _moved(old.guesser, spec.guesser.setup)
            if not found:
                found += self._panel_changes(played, pools.get(old.subject_id))
                found += source_changes(played, self.sources, spec.same_rounds.get(old.key))
                # A fork has its original's subject, which was checked when the fork was asked for.
                if old.subject_id in pools and not spec.fork:
                    found += self._subject_changes(played, notes)
            if found:
                yield from found
                return

    def _panel_changes(self, played: Round, pool: str | None) -> Iterator[str]:
        panel, old = self.sources.panel and self.sources.panel.panel, played.header
        if panel and played.panels and not panel.can_be((last := played.panels[-1]).id):
            was, now = ({r: s.defining() for r, s in p.roles.items()} for p in (last, panel))
            moved = panel.moved_from(last.id)
            other = f"the panel's server ({moved})" if moved else "a role that has since ruled"
            yield from list(differences(was, now)) or [other]
        elif old.pool and pool and old.pool != pool:
            what = "panel" if old.kind == "record" else "pool of answers"
            yield f"the {what} ({old.pool} -> {pool})"

    def _subject_changes(self, played: Round, notes: list[str]) -> Iterator[str]:
        subjects, name = self._workspace.subjects, played.header.subject_id
        if not subjects.holds(name, played.header.versions()):
            remedy = f"if it is still the same subject, run `harness same-subject {name}`"
            yield f"{name}'s category or description ({remedy})"
        elif subjects[name] != played.header.subject:
            notes.append(
                f"{name} has been edited. This run's Guesser and panel still get it as it was."
            )

    def _check_moves(self, name: str, rounds: Sequence[Round]) -> None:
        if not self.spec.guesser.program:
            return
        has_this_file = self._has_this_file(name)
        if self.spec.resume and not has_this_file:
            raise _OtherMoves(
                f"Run {name} was played with another version of the Guesser's file, so --resume "
                "cannot vouch for it. Drop --resume, and its moves are checked."
            )
        if self.spec.resume or not any(played.replies for played in rounds):
            return
        if has_this_file and self.spec.guesser.may_pay:
            self.notice(
                "The Guesser is asked for its recorded moves again, to see that it is unchanged. "
                f"If it pays for them, or is random, use: {self.limits.again(resume=True)}"
            )
        change = self._moves.first_change(rounds, self.jobs)
        if isinstance(change, Paused) and has_this_file:
            # A passing failure must not be taken for another Guesser, whose run is paid for anew.
            said = f"The Guesser could not be checked against run {name}: {change.message}"
            raise HarnessError(f"{said}\n{change.traceback or ''}".strip())
        if change:
            raise _OtherMoves(
                f"Run {name} cannot be resumed, because the Guesser's moves changed: {change}. "
                "Undo the change, or choose another --run."
                + f" {self._if_random(name)}"
                * has_this_file
            )

    def _has_this_file(self, name: str) -> bool:
        if not (program := self.spec.guesser.program) or not program.own:
            return True
        run = self._store.summary(name)
        codes = (
            {plan.code for plan in latest(run.plans)} or {run.header.guesser.code} if run else set()
        )
        return codes <= {program.code, earlier.code_of(program.own.text)}

    def _if_random(self, name: str) -> str:
        can_be_named = ANY in self.spec.name and not self.spec.name.startswith(("sweep-", "fork-"))
        command = self.limits.again(**({"run": name} if can_be_named else {}), resume=True)
        return f"If the Guesser is only random, go on with that run: {command}"


def _moved(old: GuesserSetup, new: GuesserSetup) -> list[str]:
    if old.model and new.model and old.model.server not in (None, new.model.server):
        return [MOVED.format(old.model.server, new.model.server).rstrip(".")]
    return []


def _refuse(run: str, changed: list[str]) -> None:
    if changed:
        raise Changed.of(run, changed)
