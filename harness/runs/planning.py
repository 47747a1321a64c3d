"""The rounds that a run will play."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from harness.errors import HarnessError
from harness.game.briefing import begin_message
from harness.game.editions import MAX_ROUNDS, Edition
from harness.game.names import safe_name
from harness.game.subjects import Subject
from harness.game.variation import variation_token
from harness.runs.contestants import Contestant
from harness.store.lines import ASKED_RUN, FORMAT, Header, Plan
from harness.store.recording import Round
from harness.workspace.workspace import Workspace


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


def new_round(
    kind: Literal["record", "eval", "fork"],
    run: str,
    subject: Subject,
    number: int,
    player: Contestant,
    **fields: Any,
) -> Round:
    token = variation_token(fields["base_seed"], fields.get("token_number") or number)
    begin = begin_message(subject.category or "", token)
    header = Header(
        format=FORMAT,
        kind=kind,
        run=run,
        subject_id=subject.id,
        number=number,
        subject=subject,
        guesser=player.setup.model_copy(update={"begin": begin}),
        at=datetime.now(UTC).replace(microsecond=0),
        **fields,
    )
    return Round(header)
