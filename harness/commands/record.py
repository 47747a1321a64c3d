"""`record`: play a run with a new ruling for every question and guess."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.answers.source import Sourcing
from harness.commands.arguments import public
from harness.engine.session import Limits, Played, Session
from harness.engine.spec import RunSpec, named, plan_of
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.store.marks import checked_note
from harness.workspace.workspace import Workspace


@public
def record(
    workspace: Workspace,
    guesser: GuesserSpec,
    run: str | None = None,
    *,
    subjects: Sequence[str] = (),
    rounds: int | None = None,
    edition: str | None = None,
    prompt_from: str | None = None,
    params: Mapping[str, Any] | None = None,
    note: str | None = None,
    limits: Limits | None = None,
) -> Played:
    """Play and save a run. The same call resumes it, and never repeats a saved call."""
    note = checked_note(note, workspace.config.key_variables)
    rules, seed = workspace.edition(edition), workspace.config.base_seed
    plan = plan_of(workspace, rules, subjects, rounds)
    loaded = load_guesser(workspace, guesser, rules.rules, prompt_from, params)
    spec = named(RunSpec("", "record", loaded, rules.rules, seed, plan, Sourcing(live=True)), run)
    with Session(workspace, limits) as session:
        (spec,) = session.play([spec])
        session.note(spec, note)
        return session.played([spec])
