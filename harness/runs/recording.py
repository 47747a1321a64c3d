"""`record`: play a run with a new ruling for every question and guess."""

from collections.abc import Sequence

from harness.runs import planning
from harness.runs.contestants import GuesserSpec, contestant
from harness.runs.live import LivePanel
from harness.runs.results import read_runs
from harness.runs.sitting import Limits, Played, Sitting
from harness.workspace.workspace import Workspace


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
    run, rules = planning.run_id(run), workspace.edition(edition)
    plan = planning.plan(workspace, rules, subjects, rounds)
    player = contestant(workspace, guesser, rules, prompt_from)
    panel = LivePanel(workspace, rules)
    shared = {
        "edition": rules,
        "plan": plan,
        "pool": panel.id,
        "base_seed": workspace.config.base_seed,
    }
    fresh = [
        planning.new_round("record", run, workspace.subjects[subject], number, player, **shared)
        for subject, number in plan.rounds
    ]
    sitting, shelf = Sitting(workspace, player, panel, limits or Limits()), workspace.shelf()
    with workspace.lock(f"run-{run}"):
        sitting.play(fresh, panel)
        return sitting.summary(list(read_runs(shelf, [run])), shelf.problems)
