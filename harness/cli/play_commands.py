"""Commands that put a Guesser to play, or consult the recordings for one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import harness
from harness.cli import present
from harness.cli.app import Call, command
from harness.cli.options import LIMITS, SOURCES, Guesser
from harness.cli.params import grid, one_each
from harness.errors import HarnessError

ITERATE = "Iterate on a Guesser"
_PLAN = ("subjects", "rounds", "prompt_from", "note")
Run = Annotated[
    str | None, Option(metavar="RUN", help="The run's name. Default: one made from the Guesser.")
]
Param = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Set a parameter of the Guesser.")
]


@command(
    "record",
    "Record",
    "--guesser luna --run luna-1 --max-cost 10",
    f"subjects rounds edition prompt_from note {LIMITS}",
)
def record(call: Call, guesser: Guesser, run: Run = None, param: Param = None) -> None:
    """Play a run, with new rulings from the panel."""
    options = call.pick(*_PLAN, "edition")
    result = call.limited(harness.record, guesser, run, params=one_each(param), **options)
    call.finish(result, present.plays.present_played, finished=result.finished)


@command(
    "eval",
    ITERATE,
    "--guesser guesser.py:guess --against baseline",
    f"subjects rounds against {SOURCES} edition prompt_from note {LIMITS} cluster",
)
def evaluate(call: Call, guesser: Guesser, run: Run = None, param: Param = None) -> None:
    """Play a run from recorded rulings."""
    options = {"params": one_each(param), **call.pick(*_PLAN, "against")}
    result = call.limited(harness.evaluate, guesser, run, sourcing=call.sourcing, **options)
    call.finish(result, present.plays.present_evaluated, finished=result.finished)


@command(
    "sweep",
    ITERATE,
    "--guesser guesser.py:guess --param confidence=0.3,0.6,0.9",
    f"subjects against {SOURCES} edition prompt_from note {LIMITS} cluster",
)
def sweep(
    call: Call,
    guesser: Annotated[list[str], Option(metavar="G", help="A Guesser. Repeat it for more.")],
    param: Annotated[
        list[str] | None, Option(metavar="NAME=V1,V2", help="Values to try. Repeat it for a grid.")
    ] = None,
    rounds: Annotated[
        int | None, Option(metavar="N", help="The most rounds of each subject. Default: 50.")
    ] = None,
    cap: Annotated[int | None, Option(metavar="N", help="End each round at turn N.")] = None,
) -> None:
    """Find the best variant of a Guesser, in stages."""
    options = {"rounds": rounds, "cap": cap, **call.pick(*_PLAN, "against")}
    result = call.limited(harness.sweep, guesser, grid(param), sourcing=call.sourcing, **options)
    call.finish(result, present.sweeps.present_swept, finished=result.finished)


@command(
    "probe",
    ITERATE,
    "--guesser guesser.py:guess --demand-guess",
    f"subjects edition prompt_from {LIMITS} cluster",
)
def probe(
    call: Call,
    guesser: Guesser,
    runs: Annotated[
        list[str] | None, Option("--from", metavar="RUN", help="Its positions.")
    ] = None,
    sample: Annotated[int, Option(metavar="N", help="Rounds to draw.")] = 30,
    positions: Annotated[int, Option(metavar="N", help="Positions in each round.")] = 5,
    seed: Annotated[int, Option(metavar="N", help="Chooses the rounds and positions.")] = 0,
    demand: Annotated[bool, Option("--demand-guess", help="Demand a guess each time.")] = False,
    param: Param = None,
) -> None:
    """Test a Guesser's moves at recorded positions."""
    sampling = harness.Sampling(sample, positions, seed, demand)
    options = {"params": one_each(param), **call.pick("subjects", "edition", "prompt_from")}
    result = call.limited(harness.probe, guesser, runs=runs or (), sampling=sampling, **options)
    call.finish(result, present.plays.present_probed, finished=not result.paused)


@command(
    "fork",
    ITERATE,
    "baseline/pac-man/1 --turn 2 --answer YES --guesser baseline",
    f"{SOURCES} prompt_from {LIMITS}",
)
def fork(
    call: Call,
    name: Annotated[str, Argument(metavar="ROUND")],
    turn: Annotated[int, Option(metavar="N", help="The turn whose answer changes.")],
    answer: Annotated[str, Option(metavar="A", help="The answer to give instead.")],
    guesser: Guesser,
    times: Annotated[int, Option("--times", "--rounds", min=1, help="Plays each way.")] = 5,
    param: Param = None,
) -> None:
    """Play on from a changed answer, to measure what it cost."""
    options = {"times": times, "sourcing": call.sourcing, **call.pick("prompt_from")}
    result = call.limited(
        harness.fork, name, turn, answer, guesser, params=one_each(param), **options
    )
    call.finish(result, present.plays.present_forked, finished=result.finished)


@command("ask", ITERATE, 'ada-lovelace "Was she born before 1950?"', f"{SOURCES} edition {LIMITS}")
def ask(
    call: Call,
    subject: Annotated[str | None, Argument(metavar="[SUBJECT]")] = None,
    question: Annotated[str | None, Argument(metavar="[QUESTION]")] = None,
    file: Annotated[Path | None, Option(metavar="CSV", help="Columns: subject, question.")] = None,
) -> None:
    """Answer questions from the recordings."""
    if file and subject is None:
        questions = harness.read_questions(call.workspace, file)
    elif subject is not None and question is not None and not file:
        questions = [(subject, question)]
    else:
        raise HarnessError("Give a subject and a question in quotes, or else --file.")
    result = call.limited(harness.ask, questions, call.sourcing)
    call.finish(
        result, present.answers.present_asked, finished=all(one.answer for one in result.answers)
    )


@command(
    "coverage", ITERATE, "--predict", f"stand_in predict agreement answers_from edition {LIMITS}"
)
def coverage(
    call: Call,
    sample: Annotated[
        int | None, Option(metavar="N", help="Missed questions for the stand-in. Default: all.")
    ] = None,
) -> None:
    """Estimate how much a new run could reuse, or measure the stand-in."""
    result = call.limited(harness.coverage, call.sourcing, sample=sample)
    call.finish(result, finished=not result.unanswered)
