"""Checking that a stored run is the one that a spec asks for, so that it may go on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from harness.answers.changes import source_changes
from harness.answers.order import Sources
from harness.engine.moves import Change
from harness.engine.spec import Changed, RunSpec
from harness.errors import HarnessError, Paused
from harness.store import earlier, locks
from harness.store.http_cassette import HttpCassette
from harness.store.identity import differences, identity_of
from harness.store.plans import latest
from harness.store.recording import Round
from harness.store.rulings import panels_in
from harness.workspace.config import MOVED

if TYPE_CHECKING:
    from harness.engine.session import Session


class OtherSubject(Changed):
    """The run played a subject that has been edited since."""


class OtherMoves(Changed):
    """The run has the same settings, but the function or program now moves otherwise."""

    def __init__(self, message: str, change: Change) -> None:
        super().__init__(message)
        self.change = change


@dataclass(frozen=True)
class Resumable:
    """A run that may go on, with its spec set up as its first rounds were."""

    spec: RunSpec
    stored: Sequence[Round] = ()
    notes: list[str] = field(default_factory=list)


def lock_and_check(session: Session, spec: RunSpec, held: ExitStack) -> Resumable:
    """Lock the run until `held` closes, and raise `Changed` if it is not the spec's."""
    store, sources = session.store, session.sources_of(spec)
    held.enter_context(locks.lock_run(store.root, spec.name))
    store.forget(spec.name)
    if not (stored := [store.round(name) for name in store.names(spec.name)]):
        return Resumable(spec)
    if (owner := stored[0].header.experiment) and owner != spec.experiment:
        raise Changed(f"Run {spec.name} belongs to {owner}. Repeat that command to go on with it.")
    spec, stored, notes = _accept_corrections(spec, stored, sources)
    spec = _as_it_began(session, spec, stored[0], notes)
    _check_settings(spec, stored, sources)
    notes += _check_subjects(session, spec, stored)
    if spec.guesser.program:
        _check_code(session, spec, stored)
    return Resumable(spec, stored, notes)


def _accept_corrections(
    spec: RunSpec, stored: Sequence[Round], sources: Sources
) -> tuple[RunSpec, list[Round], list[str]]:
    """Accept what the user corrected after a server refused the run, and return notes on it.

    The returned spec and rounds agree on what may be corrected. Any other difference is left for
    the resume to refuse.
    """
    if stored[0].header.kind != spec.kind:
        return spec, list(stored), []
    mended = _correct_headers(spec, stored, sources)
    pool, panel = mended[0].header.pool, sources.panel and sources.panel.panel
    if panel and pool and spec.kind == "record" and panel.can_be(pool):
        panel.id = pool
    return _accept_lower_cap(spec, mended)


def _correct_headers(spec: RunSpec, stored: Sequence[Round], sources: Sources) -> list[Round]:
    """Rewrite each stored header whose Guesser never moved, or whose panel never ruled."""
    if not any(played.pause and played.pause.reason == "provider" for played in stored):
        return list(stored)
    pools, mended = sources.load(spec.plan.subjects), []
    moved = any(played.replies for played in stored)
    ruled = any(
        any(played.ruled()) or any(use.ruled for use in panels_in(played)) for played in stored
    )
    for played in stored:
        old = played.header
        setup = spec.guesser.setup.model_copy(update={"begin": old.guesser.begin})
        changes: dict[str, object] = {} if ruled else {"pool": pools.get(old.subject_id, old.pool)}
        if not moved:
            changes["guesser"] = setup
        if (header := old.model_copy(update=changes)) != old and old.edition == spec.rules:
            panels = played.panels if header.pool == old.pool else []
            played = replace(played, header=header, panels=panels)
            sources.pools.store.create(played.copy())
        mended.append(played)
    return mended


def _accept_lower_cap(spec: RunSpec, stored: list[Round]) -> tuple[RunSpec, list[Round], list[str]]:
    """Allow a lower token cap if a server refused the first. Each reply notes its own cap."""
    old, new = stored[0].header.guesser.model, spec.guesser.setup.model
    if not (old and new and (began := old.max_tokens) and (now := new.max_tokens)):
        return spec, stored, []
    lowest = min([began, *(r.max_tokens or began for played in stored for r in played.replies)])
    refused = any(played.pause and played.pause.role == "guesser" for played in stored)
    if now != lowest and not (now < lowest and refused):
        raise Changed.of(spec.name, [f"guesser.model.max_tokens ({lowest} -> {now})"])
    if now == began:
        return spec, stored, []
    model = new.model_copy(update={"max_tokens": began})
    guesser = replace(spec.guesser, setup=spec.guesser.setup.model_copy(update={"model": model}))
    note = f"The Guesser's max_tokens was lowered from {began} to {now} during this run."
    return replace(spec, guesser=guesser), stored, [note]


def _as_it_began(session: Session, spec: RunSpec, first: Round, notes: list[str]) -> RunSpec:
    """Return the spec with the set-up that the run began with, such as its built-in prompt."""
    header, store = first.header, session.store
    old, new = header.guesser, spec.guesser.setup
    kept: dict[str, object] = {}
    if not (header.origin or old.has_own_prompt or new.has_own_prompt):
        kept = {"prompt": old.prompt, "format_error": old.format_error}
        if new.model_copy(update=kept) != new:
            notes.append("The built-in prompt has changed. This run keeps the one it began with.")
    if old.model and new.model and not old.model.server:
        run, calls = store.summary(spec.name), store.http_path(first.name)
        was = earlier.binding_server(old.model, run, calls)
        if was and session.workspace.config.first_address(was) != new.model.server:
            raise Changed.of(spec.name, [MOVED.format(was, new.model.server).rstrip(".")])
        kept["model"] = new.model.model_copy(update={"server": None})
    start = store.start(spec.name)
    return replace(
        spec,
        guesser=replace(spec.guesser, setup=new.model_copy(update=kept)),
        experiment=header.experiment,
        shares_calls=header.shares_calls,
        is_unnamed=spec.is_unnamed or bool(start and start.key),
    )


def _check_settings(spec: RunSpec, stored: Sequence[Round], sources: Sources) -> None:
    """Refuse with all that differs between this start and the first stored round that differs."""
    subject = sources.pools.workspace.subjects[spec.plan.subjects[0]]
    wanted = identity_of(spec.new_round(subject, stored[0].header.number, sources))
    pools, new = sources.load(spec.plan.subjects), spec.guesser.setup.model
    for played in stored:
        header, old = played.header, played.header.guesser.model
        changes = list(differences(identity_of(played), wanted))
        if old and new and old.server not in (None, new.server):
            changes.append(MOVED.format(old.server, new.server).rstrip("."))
        if not changes:
            changes += _panel_changes(played, sources, pools.get(header.subject_id))
            changes += source_changes(played, sources, spec.same_rounds.get(header.key))
        if changes:
            raise Changed.of(spec.name, changes)


def _panel_changes(played: Round, sources: Sources, pool: str | None) -> Iterator[str]:
    panel, old = sources.panel and sources.panel.panel, played.header
    if panel and played.panels and not panel.can_be((last := played.panels[-1]).id):
        was = {role: setup.defining() for role, setup in last.roles.items()}
        now = {role: setup.defining() for role, setup in panel.roles.items()}
        moved = panel.moved_from(last.id)
        other = f"the panel's server ({moved})" if moved else "a role that has since ruled"
        yield from list(differences(was, now)) or [other]
    elif old.pool and pool and old.pool != pool:
        what = "panel" if old.kind == "record" else "pool of answers"
        yield f"the {what} ({old.pool} -> {pool})"


def _check_subjects(session: Session, spec: RunSpec, stored: Sequence[Round]) -> list[str]:
    """Refuse an edit that changes a subject's rulings, and give a note on any other edit."""
    subjects, notes = session.workspace.subjects, []
    # A fork has its original's subject, which was checked when the fork was asked for.
    planned = set() if spec.fork else set(spec.plan.subjects)
    for header in (played.header for played in stored if played.header.subject_id in planned):
        name = header.subject_id
        if not subjects.holds(name, header.versions()):
            remedy = f"if it is still the same subject, run `harness same-subject {name}`"
            raise OtherSubject.of(spec.name, [f"{name}'s category or description ({remedy})"])
        if subjects[name] != header.subject:
            notes.append(
                f"{name} has been edited. This run's Guesser and panel still get it as it was."
            )
    return notes


def _check_code(session: Session, spec: RunSpec, stored: Sequence[Round]) -> None:
    has_these_files = _has_these_files(session, spec, stored[0])
    if spec.resume and not has_these_files:
        raise Changed(
            f"Run {spec.name} was played with another version of the Guesser's files, so --resume "
            "cannot vouch for it. Drop --resume, and its moves are checked."
        )
    if spec.resume and (table := _edited_table(session, spec, stored)):
        raise Changed.of(spec.name, [f"[guessers.{table}], which its Guesser calls"])
    if spec.resume or not any(played.replies for played in stored):
        return
    resuming = session.limits.repeat_with(resume=True)
    may_pay = spec.guesser.may_pay and not any(played.has_recorded_calls for played in stored)
    if has_these_files and may_pay:
        session.notice(
            "The Guesser is asked for its recorded moves again, to see that it is unchanged. "
            f"If it pays for them, or is random, use: {resuming}"
        )
    change = session.moves(spec.guesser).first_change(stored)
    if isinstance(change, Paused):
        # A passing failure must not be taken for another Guesser, whose run is paid for anew.
        said = f"The Guesser could not be checked against run {spec.name}: {change.message}"
        raise HarnessError(f"{said}\n{change.traceback or ''}".strip())
    if change:
        message = (
            f"Run {spec.name} cannot be resumed, because the Guesser's moves changed: {change}"
        )
        message += ("\n" if change.diff else " ") + "Undo the change, or choose another --run."
        if any(played.has_recorded_calls for played in stored):
            message += f" With --calls-from {spec.name}, that pays only for what has changed."
        if change.never_repeats:
            message += " This request differs each time, as when a prompt holds the time."
        if has_these_files:
            message += f" If the Guesser is only random, go on with that run: {resuming}"
        raise OtherMoves(message, change)


def _edited_table(session: Session, spec: RunSpec, stored: Sequence[Round]) -> str | None:
    """Return a model's table that the Guesser has called, and that has been edited since."""
    store, start = session.store, session.store.start(spec.name)
    then = start.tables.items() if start else ()
    edited = {name for name, settings in then if session.table_digests.get(name) != settings}
    if not edited:
        return None
    for played in stored:
        for (_, role), calls in HttpCassette(store.http_path(played.name)).calls.items():
            if role == "guesser" and (used := edited.intersection(call.table for call in calls)):
                return used.pop()
    return None


def _has_these_files(session: Session, spec: RunSpec, first: Round) -> bool:
    code = spec.guesser.code
    if not code or not code.files:
        return True
    played = {plan.code for plan in latest(session.store.plans(spec.name))} - {None}
    own = {code.digest, *earlier.codes_of(code.files.texts[code.files.first])}
    return (played or {first.header.guesser.code}) <= own
