"""A sweep's variants, and what it found."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from harness.cli.present.plays import present_misses, present_spend
from harness.cli.present.stand_ins import present_use
from harness.cli.tables import table
from harness.cli.terminal import say
from harness.phrases import shares, span

if TYPE_CHECKING:
    from harness.commands.sweep import Swept


def present_swept(result: Swept) -> None:
    rows = (
        (
            f"{one.label}\n  {one.run}",
            "unfinished" if one.score is None else f"{'≈' * one.estimate}{one.score:.2f}",
            span(one.ci),
            one.rounds,
            one.state,
        )
        for one in result.variants
    )
    columns = ["Variant and its run", ">Score", ">95% interval", ">Rounds a subject", ""]
    table("Questions needed (lower is better)", columns, rows)
    say(result.verdict, bold=True)
    if result.undecided:
        say(str(result.undecided))
    if result.cap:
        say(f"Rounds were ended at turn {result.cap}, so full rounds would score higher.")
    say()
    counts = sum((Counter(run.answers) for run in result.runs), Counter[str]())
    say(f"Answers: {shares(counts)}.")
    present_use(result.stand_in, "the best variant's first rounds")
    present_spend(result)
    present_misses(result.reuse)
