"""What a stand-in did in a run, and how well it agrees with the panel."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.cli.tables import table
from harness.cli.terminal import say
from harness.phrases import dollars, percent, plural, span

if TYPE_CHECKING:
    from harness.answers.stand_in.fidelity import Fidelity
    from harness.engine.estimate import StandInUse
    from harness.scoring.statistics import Estimate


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


def present_fidelity(found: Fidelity) -> None:
    groups = {
        "All its answers": found.all,
        "  sure": found.sure,
        "  unsure": found.unsure,
        "  those that stand under --live": found.standing,
        "The panel against itself": found.panel,
    }
    rows = (
        (name, f"{one.questions:,}", share(one.agreement), share(one.flips))
        for name, one in groups.items()
    )
    title = f"The stand-in, {found.model}, against the panel, with 95% intervals"
    table(title, ["", ">Questions", ">Same direction", ">Flips"], rows)
    say(f"One answer costs {dollars(found.cost)} on average. {found.rule}")


def share(estimate: Estimate | None) -> str:
    return f"{percent(estimate.value)} ({span(estimate.ci, '.1%')})" if estimate else "-"
