"""Whether a stored run is the one being asked for, and which of its rounds are left to play."""

from collections.abc import Iterator, Sequence
from typing import Any

from harness.answers.pools import Pools
from harness.engine import loop
from harness.engine.mending import mend
from harness.engine.settings_changes import settings_changes
from harness.engine.spec import RunSpec
from harness.errors import HarnessError
from harness.game.briefing import begin_message
from harness.game.subjects import Subject
from harness.guessers.changes import changes, versions_in
from harness.guessers.program import CONTENT, Program
from harness.models.budget import Budget
from harness.panel.panel import LivePanel
from harness.store.lines import RoundHeader
from harness.store.recording import Round
from harness.store.store import Store
from harness.workspace.subjects import Subjects


class Changed(HarnessError):
    """The stored run is not the one being asked for."""


def unfinished(
    spec: RunSpec,
    pools: Pools,
    stored: Sequence[Round],
    fresh: Sequence[Round],
    panel: LivePanel | None,
) -> tuple[list[Round], list[str]]:
    """The planned rounds still to play, and notes on what was edited since the run began.

    A run never mixes two set-ups: it keeps its subjects' notes and aliases, and refuses the rest.
    """
    store, under_test = pools.store, spec.fork.changed.action if spec.fork else None
    stored, mended = mend(store, stored, fresh, panel)
    upgraded = _keep_built_in_texts(stored, fresh)
    wanted = {played.name: played for played in fresh}
    of_subject = {played.header.subject_id: played.header for played in fresh}
    kept: dict[str, Subject] = {}
    for played in stored:
        old = played.header
        new = of_subject.get(old.subject_id, fresh[0].header)
        _refuse(old, list(_changes(played, new, panel)))
        same_round = spec.same_rounds.get(old.key)
        _refuse(old, list(settings_changes(played, new, pools, under_test, same_round)))
        if new.subject_id == old.subject_id and new.subject != old.subject:
            _refuse_another_subject(old, new.subject, pools.workspace.subjects)
            kept[old.subject_id] = old.subject
    if stored and (program := spec.guesser.program):
        _refuse_another_program(program, stored, fresh, may_mix=not spec.generated)
    begun = [played for played in stored if wanted.pop(played.name, None) and not played.end]
    moved = [] if begun or wanted else _played_elsewhere(spec, stored, store)
    # A half-made ruling goes first, so that a rewording in another round waits for it.
    begun.sort(key=lambda played: not _is_mid_ruling(played, store))
    for played in wanted.values():
        if subject := kept.get(played.header.subject_id):
            begin = begin_message(subject.category or "", played.opening.token)
            guesser = played.header.guesser.model_copy(update={"begin": begin})
            played.header = played.header.model_copy(
                update={"subject": subject, "guesser": guesser}
            )
    note = "{} has been edited. This run's Guesser and panel still get it as it was."
    return [*begun, *wanted.values()], [*mended, *upgraded, *moved, *map(note.format, kept)]


def _refuse_another_subject(old: RoundHeader, now: Subject, subjects: Subjects) -> None:
    if not subjects.holds(now.id, old.versions()):
        raise Changed(
            f"Run {old.run} cannot be resumed, because {now.id}'s category or description has "
            f"changed. If it is still the same subject, run `harness same-subject {now.id}`. "
            "Otherwise choose another --run."
        )


def _refuse_another_program(
    program: Program, stored: Sequence[Round], fresh: Sequence[Round], *, may_mix: bool
) -> None:
    # Mending a crash has to change the Guesser. The score then says that it did.
    crashed = any(played.pause and played.pause.reason == "guesser_error" for played in stored)
    header = stored[0].header
    if not may_mix and sum(bool(one.moves) for one in versions_in(stored).values()) > 1:
        _refuse(header, ["the Guesser, while it played"])
    _refuse(header, loop.run(changes(program, stored, mend=crashed and may_mix), Budget()))
    for played in fresh:
        guesser = played.header.guesser.model_copy(update={"code": program.stamps[header.run]})
        played.header = played.header.model_copy(update={"guesser": guesser})


def _played_elsewhere(spec: RunSpec, stored: Sequence[Round], store: Store) -> list[str]:
    """A server may move during a run. But a finished run says nothing of one it never called."""
    if not (server := next((model.server for model in spec.guesser.models), None)):
        return []
    from harness.models.http_cassette import HttpCassette

    address, was_called = server.base_url, False
    for played in stored:
        for (_, role), calls in HttpCassette(store.http_path(played.name)).calls.items():
            if role == "guesser" and any(call.went_to(address) for call in calls):
                return []
            was_called |= role == "guesser"
    if was_called and spec.generated:
        _refuse(stored[0].header, ["the Guesser's server"])
    note = f"{spec.name} was played on another server. To try {address}, choose another --run."
    return [note] * was_called


def _keep_built_in_texts(stored: Sequence[Round], fresh: Sequence[Round]) -> list[str]:
    """After an upgrade, a run's Guesser still gets the built-in texts that the run began with."""
    if not stored or stored[0].header.origin:
        return []
    old, new = stored[0].header.guesser, fresh[0].header.guesser
    own = any(one.prompt_from or (one.model and one.model.prompt_file) for one in (old, new))
    texts = {"format_error": old.format_error} | ({} if own else {"prompt": old.prompt})
    if new.model_dump(include=set(texts)) == texts:
        return []
    for played in fresh:
        guesser = played.header.guesser.model_copy(update=texts)
        played.header = played.header.model_copy(update={"guesser": guesser})
    return ["The Guesser's built-in prompt has changed. This run keeps the one it began with."]


def _refuse(header: RoundHeader, changed: list[str]) -> None:
    if changed:
        raise Changed(
            f"Run {header.run} cannot be resumed, because this changed: {'; '.join(changed)}. "
            "Undo the change, or choose another --run."
        )


def _is_mid_ruling(played: Round, store: Store) -> bool:
    if not (played.panels and played.unanswered):
        return False
    from harness.models.http_cassette import HttpCassette

    calls = HttpCassette(store.http_path(played.name)).calls
    return any(turn == len(played.replies) and role != "guesser" for turn, role in calls)


def _changes(stored: Round, wanted: RoundHeader, panel: LivePanel | None) -> Iterator[str]:
    """What differs between a stored round and the call that would resume its run."""
    old = stored.header
    if old.kind != wanted.kind:
        yield f"the command (it was made by `{old.kind}`)"
        return
    yield from _differences(_identity(old), _identity(wanted))
    if panel and stored.panels and not panel.can_be(stored.panels[-1].id):
        was, now = (
            {r: s.defining() for r, s in p.roles.items()} for p in (stored.panels[-1], panel)
        )
        yield from list(_differences(was, now)) or ["a role that has since ruled"]
    elif panel and old.kind == "record" and old.pool != panel.id:
        yield f"the panel ({old.pool} -> {panel.id})"
    if old.subject_id != wanted.subject_id:
        return
    if old.kind != "record" and old.pool and wanted.pool and old.pool != wanted.pool:
        yield f"the pool of answers ({old.pool} -> {wanted.pool})"


def _identity(header: RoundHeader) -> dict[str, Any]:
    """What must be equal. A program's content and the answer settings have rules of their own."""
    guesser = header.guesser.model_dump(exclude={"begin", *CONTENT})
    if model := guesser["model"]:
        del model["prompt_file"], model["prompt_version"]
    return {
        "edition": header.edition.model_dump(),
        "base_seed": header.base_seed,
        "guesser": guesser,
        "--against": header.answers and header.answers.against,
    }


def _differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys([*old, *new]):
            yield from _differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif old != new:
        brief = len(f"{old}{new}") < 100
        yield f"{place} ({old} -> {new})" if brief else place
