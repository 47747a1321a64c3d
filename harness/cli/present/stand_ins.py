"""What a stand-in did in a run, and how well it agrees with the panel."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.cli.terminal import say
from harness.phrases import dollars, plural, span

if TYPE_CHECKING:
    from harness.engine.estimate import StandInUse


def present_use(use: StandInUse | None, where: str = "these rounds") -> None:
    if not use or not (use.questions or use.guesses):
        return
    given = f"{plural(use.questions, 'question')} and {plural(use.guesses, 'guess', 'guesses')}"
    say(f"The stand-in, {use.model}, answered {given} in {where}.")
    if use.fidelity and (flips := use.expected_flips):
        say(
            f"Expect about {flips.value:.1f} flips among those questions, which is YES for NO or "
            f"the reverse (95% interval {span(flips.ci, '.1f')}), going by its measurement on "
            f"{plural(use.fidelity.all.questions, 'recorded question')}."
        )
    else:
        say(
            "How often it differs from the panel has not been measured here yet. "
            "With recorded rounds to go by: harness coverage --stand-in --sample 200"
        )
    if use.confirm_command:
        cost = (
            "an unknown cost" if use.confirm_cost is None else f"about {dollars(use.confirm_cost)}"
        )
        rulings = plural(use.confirm_rulings, "ruling")
        say(f"To confirm with the panel (about {rulings}, at {cost}):\n  {use.confirm_command}")
