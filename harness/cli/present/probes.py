"""A probed Guesser beside the recorded one."""

from harness.cli.present.plays import present_spend
from harness.cli.tables import table
from harness.cli.terminal import say
from harness.phrases import percent, plural, span
from harness.runs.probing import Probed
from harness.scoring.statistics import Estimate

_MEASURES = {
    "rounds_named": "Rounds where it names the subject",
    "named": "Positions where it names the subject",
    "wrong_guesses": "Positions with another guess",
    "repeated_questions": "Positions with a repeated question",
    "format_compliance": "Format compliance",
}


def present_probed(result: Probed) -> None:
    if result.probed and result.recorded:
        title = f"{plural(result.positions, 'position')} in {plural(result.rounds, 'round')}"
        rows = (
            (label, _share(getattr(result.probed, name)), _share(getattr(result.recorded, name)))
            for name, label in _MEASURES.items()
        )
        table(
            f"{title}, with 95% intervals by round", ["", f">{result.guesser}", ">Recorded"], rows
        )
    if lead := result.turns_earlier:
        say(
            f"Where both name it ({plural(result.both_named, 'round')}), it does so "
            f"{lead.value:.1f} turns earlier (95% interval {span(lead.ci, '.1f')}). "
            "Positions end where the recorded round did, so a slower Guesser shows only above."
        )
    if result.sampling.demand_guess:
        say("Only the probed Guesser was told to guess.")
    present_spend(result)


def _share(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} ({span(estimate.ci, '.0%')})"
