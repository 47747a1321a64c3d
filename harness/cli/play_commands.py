"""Commands that put a Guesser to play, or consult the recordings for one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import harness
from harness.cli.app import Invocation, command
from harness.cli.options import LIMITS, LIMITS_OF_ONE_START, SOURCES, Guesser, flag, value
from harness.cli.params import grid, one_each
from harness.errors import HarnessError

ITERATE = "Iterate on a Guesser"
_RUN = f"subjects split edition prompt_from note resume {LIMITS}"
_NAME = value(str, "--run RUN", "The run's name. Default: one made from the Guesser.")
Param = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Set a parameter of the Guesser.")
]


@command(
    "record", "Record", "--guesser luna --run luna-1 --max-cost 10", f"rounds {_RUN}", run=_NAME
)
def record(call: Invocation, guesser: Guesser, param: Param = None) -> None:
    """Play a run, with new rulings from the panel."""
    result = call.limited(harness.record, guesser, params=one_each(param), **call.options)
    call.finish(result, finished=result.finished)


@command(
    "eval",
    ITERATE,
    "--guesser guesser.py:guess --against baseline",
    f"rounds against {SOURCES} {_RUN} cluster",
    run=_NAME,
    calls_from=value(str, "--calls-from RUN", "With --run: take that run's saved model calls."),
)
def evaluate(call: Invocation, guesser: Guesser, param: Param = None) -> None:
    """Play a run from recorded rulings."""
    given = {"sourcing": call.take(harness.Sourcing), "params": one_each(param)}
    result = call.limited(harness.evaluate, guesser, **given, **call.options)
    call.finish(result, finished=result.finished)


@command(
    "sweep",
    ITERATE,
    "--guesser guesser.py:guess --param confidence=0.3,0.6,0.9",
    f"against {SOURCES} {_RUN} cluster",
    rounds=value(int, "--rounds N", "The most rounds of each subject."),
    cap=value(int, "--cap N", "End each round at turn N."),
    confirm=flag("--confirm", "Then try the winner on new seeds, test subjects and the panel."),
)
def sweep(
    call: Invocation,
    guesser: Annotated[list[str], Option(metavar="G", help="A Guesser. Repeat it for more.")],
    param: Annotated[
        list[str] | None, Option(metavar="NAME=V1,V2", help="Values to try. Repeat it for a grid.")
    ] = None,
) -> None:
    """Find the best variant of a Guesser, in stages."""
    sourcing = call.take(harness.Sourcing)
    result = call.limited(harness.sweep, guesser, grid(param), sourcing=sourcing, **call.options)
    call.finish(result, finished=result.finished)


@command(
    "probe",
    ITERATE,
    "--guesser guesser.py:guess --demand-guess",
    f"subjects split edition prompt_from seed {LIMITS} cluster",
    runs=value(list[str], "--from RUN", "Its positions."),
    rounds=value(int, "--sample N", "Rounds to draw. Default: 30."),
    positions=value(int, "--positions N", "Positions in each round. Default: 5."),
    demand_guess=flag("--demand-guess", "Demand a guess each time."),
)
def probe(call: Invocation, guesser: Guesser, param: Param = None) -> None:
    """Test a Guesser's moves at recorded positions."""
    given = {"sampling": call.take(harness.Sampling), "params": one_each(param)}
    result = call.limited(harness.probe, guesser, **given, **call.options)
    call.finish(result, finished=not result.paused)


@command(
    "fork",
    ITERATE,
    "baseline/pac-man/1 --turn 2 --answer YES --guesser baseline",
    f"{SOURCES} prompt_from resume {LIMITS}",
)
def fork(
    call: Invocation,
    name: Annotated[str, Argument(metavar="ROUND")],
    turn: Annotated[int, Option(metavar="N", help="The turn whose answer changes.")],
    answer: Annotated[str, Option(metavar="A", help="The answer to give instead.")],
    guesser: Guesser,
    times: Annotated[int, Option("--times", "--rounds", min=1, help="Plays each way.")] = 5,
    param: Param = None,
) -> None:
    """Play on from a changed answer, to measure what it cost."""
    given = {"sourcing": call.take(harness.Sourcing), "params": one_each(param), "times": times}
    result = call.limited(harness.fork, name, turn, answer, guesser, **given, **call.options)
    call.finish(result, finished=result.finished)


@command(
    "ask",
    ITERATE,
    'ada-lovelace "Was she born before 1950?"',
    f"{SOURCES} edition {LIMITS_OF_ONE_START}",
)
def ask(
    call: Invocation,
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
    result = call.limited(harness.ask, questions, call.take(harness.Sourcing))
    call.finish(result, finished=all(said.answer for said in result.answers))


@command(
    "coverage",
    ITERATE,
    "--predict",
    f"stand_in predict agreement answers_from edition {LIMITS_OF_ONE_START}",
    sample=value(int, "--sample N", "Missed questions for the stand-in. Default: all."),
)
def coverage(call: Invocation) -> None:
    """Estimate how much a new run could reuse, or measure the stand-in."""
    result = call.limited(harness.coverage, call.take(harness.Sourcing), **call.options)
    call.finish(result, finished=not result.unanswered)
