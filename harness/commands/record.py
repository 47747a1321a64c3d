"""`record`: play a run with a new ruling for every question and guess."""

from collections.abc import Sequence

from harness.answers.source import Sourcing
from harness.commands.arguments import public
from harness.engine.session import Limits, Played, Session
from harness.engine.spec import RunSpec, plan_of, run_id
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.workspace.workspace import Workspace


@public
def record(
    workspace: Workspace,
    guesser: GuesserSpec,
    run: str,
    *,
    subjects: Sequence[str] = (),
    rounds: int | None = None,
    edition: str | None = None,
    prompt_from: str | None = None,
    limits: Limits | None = None,
) -> Played:
    """Play and save a run. The same call resumes it, and never repeats a saved call."""
    name, rules, seed = run_id(run), workspace.edition(edition), workspace.config.base_seed
    plan = plan_of(workspace, rules, subjects, rounds)
    loaded = load_guesser(workspace, guesser, rules, prompt_from)
    spec = RunSpec(name, "record", loaded, rules, seed, plan, Sourcing(live=True))
    with Session(workspace, limits) as session:
        session.play([spec])
        return session.played([spec])
