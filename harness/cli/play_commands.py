"""Commands that put a Guesser to play."""

import typer

import harness
from harness.cli import options
from harness.cli.app import AsJson, Status, command, finish


@command("record", "Record", "--guesser luna --run luna-1 --max-cost 10")
def record(
    ctx: typer.Context,
    guesser: options.Guesser,
    run: options.Run,
    subjects: options.Subjects = None,
    rounds: options.Rounds = None,
    edition: options.Edition = None,
    prompt_from: options.PromptFrom = None,
    max_cost: options.MaxCost = None,
    jobs: options.Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Play a run, with new rulings from the panel."""
    from harness.cli.present.plays import present_played
    from harness.cli.progress import playing

    with playing(max_cost, jobs) as limits:
        result = harness.record(
            harness.Workspace(ctx.obj),
            guesser,
            run,
            subjects=subjects or (),
            rounds=rounds,
            edition=edition,
            prompt_from=prompt_from,
            limits=limits,
        )
    finish(result, present_played, as_json, Status.DONE if result.finished else Status.UNFINISHED)
