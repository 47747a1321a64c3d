"""Commands that put a Guesser to play."""

from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.cli.app import AsJson, command, finish, unless_unfinished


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
    finish(result, present_played, as_json, unless_unfinished(result.finished))


@command("eval", "Iterate on a Guesser", "--guesser guesser.py:guess --run mine --against baseline")
def evaluate(
    ctx: typer.Context,
    guesser: options.Guesser,
    run: options.Run,
    subjects: options.Subjects = None,
    rounds: options.Rounds = None,
    against: Annotated[
        str | None,
        typer.Option("--against", metavar="RUN", help="Play its rounds, with its answers first."),
    ] = None,
    live: options.Live = False,
    predict: options.Predict = False,
    agreement: options.Agreement = None,
    goldens: options.Goldens = False,
    answers_from: options.AnswersFrom = None,
    edition: options.Edition = None,
    prompt_from: options.PromptFrom = None,
    max_cost: options.MaxCost = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Play a run from recorded rulings."""
    from harness.cli.present.plays import present_evaluated
    from harness.cli.progress import playing

    with playing(max_cost, jobs, cluster) as limits:
        result = harness.evaluate(
            harness.Workspace(ctx.obj),
            guesser,
            run,
            subjects=subjects or (),
            rounds=rounds,
            against=against,
            prompt_from=prompt_from,
            sourcing=harness.Sourcing(edition, answers_from, goldens, predict, agreement, live),
            limits=limits,
        )
    finish(result, present_evaluated, as_json, unless_unfinished(result.finished))


@command("probe", "Iterate on a Guesser", "--guesser guesser.py:guess --demand-guess")
def probe(
    ctx: typer.Context,
    guesser: options.Guesser,
    runs: Annotated[
        list[str] | None,
        typer.Option("--from", metavar="RUN", help="Take positions from this run."),
    ] = None,
    subjects: options.Subjects = None,
    sample: Annotated[int, typer.Option(metavar="N", help="Rounds to draw.")] = 30,
    positions: Annotated[int, typer.Option(metavar="N", help="Positions in each round.")] = 5,
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses the rounds and positions.")] = 0,
    demand_guess: Annotated[
        bool, typer.Option("--demand-guess", help="Demand a guess at each position.")
    ] = False,
    edition: options.Edition = None,
    prompt_from: options.PromptFrom = None,
    max_cost: options.MaxCost = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Test a Guesser's moves at recorded positions."""
    from harness.cli.present.probes import present_probed
    from harness.cli.progress import playing

    with playing(max_cost, jobs, cluster) as limits:
        result = harness.probe(
            harness.Workspace(ctx.obj),
            guesser,
            runs=runs or (),
            subjects=subjects or (),
            edition=edition,
            prompt_from=prompt_from,
            sampling=harness.Sampling(sample, positions, seed, demand_guess),
            limits=limits,
        )
    finish(result, present_probed, as_json, unless_unfinished(not result.paused))


@command(
    "fork", "Iterate on a Guesser", "baseline/pac-man/1 --turn 2 --answer YES --guesser baseline"
)
def fork(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="ROUND")],
    turn: Annotated[int, typer.Option(metavar="N", help="The turn whose answer changes.")],
    answer: Annotated[str, typer.Option(metavar="A", help="The answer to give instead.")],
    guesser: options.Guesser,
    times: Annotated[
        int, typer.Option("--times", "--rounds", metavar="N", min=1, help="Plays with each answer.")
    ] = 5,
    live: options.Live = False,
    predict: options.Predict = False,
    agreement: options.Agreement = None,
    goldens: options.Goldens = False,
    answers_from: options.AnswersFrom = None,
    prompt_from: options.PromptFrom = None,
    max_cost: options.MaxCost = None,
    jobs: options.Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Play on from a changed answer, to measure what it cost."""
    from harness.cli.present.plays import present_forked
    from harness.cli.progress import playing

    with playing(max_cost, jobs) as limits:
        result = harness.fork(
            harness.Workspace(ctx.obj),
            name,
            turn,
            answer,
            guesser,
            times=times,
            prompt_from=prompt_from,
            sourcing=harness.Sourcing(None, answers_from, goldens, predict, agreement, live),
            limits=limits,
        )
    finish(result, present_forked, as_json, unless_unfinished(result.finished))
