"""The rounds that a run will play, and whether a stored run is the same one."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from harness.cassette.lines import FORMAT, Header, Plan
from harness.cassette.round import Round
from harness.errors import HarnessError
from harness.game.briefing import begin_message
from harness.game.editions import MAX_ROUNDS, Edition
from harness.game.names import safe_name
from harness.game.subjects import Subject
from harness.game.variation import variation_token
from harness.models.players import panel_identity
from harness.runs.contestants import Contestant
from harness.runs.live import LivePanel
from harness.workspace.workspace import Workspace

ASKED_RUN = "asked"
"""Holds the rulings of `ask --live`."""


def plan(
    workspace: Workspace, edition: Edition, subjects: Sequence[str], rounds: int | None
) -> Plan:
    if rounds is not None and not 1 <= rounds <= MAX_ROUNDS:
        raise HarnessError(f"--rounds must be from 1 to {MAX_ROUNDS}.")
    ids = dict.fromkeys(workspace.subjects[name].id for name in subjects or edition.subjects)
    return Plan(subjects=tuple(ids), numbers=tuple(range(1, (rounds or edition.rounds) + 1)))


def run_id(name: str) -> str:
    if not name.strip() or name.casefold() == ASKED_RUN:
        raise HarnessError(f'"{name}" cannot name a run. Choose another --run.')
    return safe_name(name)


def new_header(
    kind: Literal["record", "eval", "fork"],
    run: str,
    subject: Subject,
    number: int,
    player: Contestant,
    base_seed: int,
    **fields: Any,
) -> Header:
    token = variation_token(base_seed, fields.get("token_number") or number)
    begin = begin_message(subject.category or "", token)
    return Header(
        format=FORMAT,
        kind=kind,
        run=run,
        subject_id=subject.id,
        number=number,
        subject=subject,
        base_seed=base_seed,
        guesser=player.setup.model_copy(update={"begin": begin}),
        at=datetime.now(UTC).replace(microsecond=0),
        **fields,
    )


def changes(stored: Round, wanted: Header, panel: LivePanel | None) -> Iterator[str]:
    """What differs between a stored round and the call that would resume its run."""
    old = stored.header
    if old.kind != wanted.kind:
        yield f"the command (it was made by `{old.kind}`)"
        return
    shared = {"edition", "base_seed", "guesser", "answers"}
    volatile = {
        "guesser": {"begin": True, "code": True, "model": {"prompt_file", "prompt_version"}}
    }
    yield from _differences(
        *(header.model_dump(include=shared, exclude=volatile) for header in (old, wanted))  # type: ignore[arg-type]
    )
    if panel and stored.panels:
        yield from _differences(
            panel_identity(stored.panels[-1].roles), panel_identity(panel.roles)
        )
    elif panel and old.kind == "record" and old.pool != panel.id:
        yield f"the panel ({old.pool} -> {panel.id})"
    same_subject = old.kind != "record" and old.subject_id == wanted.subject_id
    if same_subject and old.pool and wanted.pool and old.pool != wanted.pool:
        yield f"the pool of answers ({old.pool} -> {wanted.pool})"


def _differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys([*old, *new]):
            yield from _differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif old != new:
        brief = len(f"{old}{new}") < 100
        yield f"{place} ({old} -> {new})" if brief else place
