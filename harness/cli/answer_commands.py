"""Commands that consult the recordings without playing."""

from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.cli.app import AsJson, command, finish, unless_unfinished
from harness.errors import HarnessError


@command("compare", "Iterate on a Guesser", "baseline mine")
def compare(
    ctx: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    as_json: AsJson = False,
) -> None:
    """Show the paired difference of two runs, B minus A."""
    from harness.cli.present.comparisons import present_comparison

    finish(harness.compare(harness.Workspace(ctx.obj), a, b), present_comparison, as_json)


@command("ask", "Iterate on a Guesser", 'ada-lovelace "Was she born before 1950?"')
def ask(
    ctx: typer.Context,
    subject: Annotated[str | None, typer.Argument(metavar="[SUBJECT]")] = None,
    question: Annotated[str | None, typer.Argument(metavar="[QUESTION]")] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A file with columns subject and question.")
    ] = None,
    live: options.Live = False,
    predict: options.Predict = False,
    agreement: options.Agreement = None,
    goldens: options.Goldens = False,
    answers_from: options.AnswersFrom = None,
    edition: options.Edition = None,
    max_cost: options.MaxCost = None,
    jobs: options.Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Answer questions from the recordings."""
    from harness.cli.present.answers import present_asked
    from harness.cli.progress import playing

    workspace = harness.Workspace(ctx.obj)
    if file and subject is None:
        questions = harness.read_questions(workspace, file)
    elif subject is not None and question is not None and not file:
        questions = [(subject, question)]
    else:
        raise HarnessError("Give a subject and a question in quotes, or else --file.")
    sourcing = harness.Sourcing(edition, answers_from, goldens, predict, agreement, live)
    with playing(max_cost, jobs) as limits:
        result = harness.ask(workspace, questions, sourcing, limits)
    answered = all(said.answer for said in result.answers)
    finish(result, present_asked, as_json, unless_unfinished(answered))


@command("coverage", "Iterate on a Guesser", "--predict")
def coverage(
    ctx: typer.Context,
    predict: options.Predict = False,
    agreement: options.Agreement = None,
    answers_from: options.AnswersFrom = None,
    edition: options.Edition = None,
    as_json: AsJson = False,
) -> None:
    """Estimate how much a new run could reuse."""
    from harness.cli.present.answers import present_coverage

    sourcing = harness.Sourcing(edition, answers_from, predict=predict, agreement=agreement)
    finish(harness.coverage(harness.Workspace(ctx.obj), sourcing), present_coverage, as_json)
