"""`record`: play a run with a new ruling for every question and guess."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.answers.source import Sourcing
from harness.arguments import public
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spec import RunSpec, plan_of, run_name
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.outcomes.played import Played, how_played
from harness.store.marks import checked_note
from harness.workspace.workspace import Workspace


@public
def record(
    workspace: Workspace,
    guesser: GuesserSpec,
    run: str | None = None,
    *,
    subjects: Sequence[str] = (),
    split: str | None = None,
    rounds: int | None = None,
    edition: str | None = None,
    prompt: str | None = None,
    prompt_from: str | None = None,
    params: Mapping[str, Any] | None = None,
    note: str | None = None,
    resume: bool = False,
    limits: Limits | None = None,
) -> Played:
    """Play and save a run. The same call resumes it, and never repeats a saved call."""
    chosen = workspace.edition(edition)
    loaded = load_guesser(workspace, guesser, chosen.rules, prompt_from, params, text=prompt)
    spec = RunSpec(
        name=run_name(run, loaded.setup),
        is_unnamed=run is None,
        kind="record",
        guesser=loaded,
        rules=chosen.rules,
        base_seed=workspace.config.base_seed,
        plan=plan_of(workspace, chosen, workspace.chosen(subjects, split, chosen), rounds),
        sourcing=Sourcing(live=True),
        resume=resume,
        note=checked_note(note, workspace.config.key_variables),
    )
    with Session(workspace, limits) as session:
        session.play([opened := session.open(spec)])
        return how_played(session, [opened])
