"""How a run went."""

from harness.cli.present.scores import present_caveats, present_costs, present_scores
from harness.cli.terminal import say
from harness.phrases import dollars, plural
from harness.runs.sitting import Played


def present_played(result: Played) -> None:
    present_runs(result)
    present_costs(result.runs)
    present_caveats(result.runs)
    present_spend(result)


def present_runs(result: Played) -> None:
    for run in result.runs:
        present_scores(f"Edition {run.edition} (lower is better)", [run])


def present_spend(result: Played) -> None:
    say(f"New spend: {dollars(result.spent)}, on {plural(result.calls, 'model call')}.")
    for note in result.notes:
        say(note, colour="yellow")
    for why, count in result.paused.items():
        say(f"{plural(count, 'round')} unfinished: {why}", colour="yellow")
    if result.paused:
        say("Everything so far is saved. The same command resumes.")
