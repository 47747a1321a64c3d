"""The rounds and dollars that would show a gain are worked out before anything is paid for."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

from harness.errors import HarnessError, Problem
from harness.game.editions import MAX_ROUNDS
from harness.phrases import dollars, plural
from harness.results import Block, Line, Result
from harness.scoring.comparison import cost_of_a_round, rough
from harness.scoring.sample import Sample, scores_of, shares_luck
from harness.store.summaries import RunSummary

LEAST_GAIN = 0.01


@dataclass(frozen=True)
class PricedGain(Result):
    run: str
    gain: float
    rounds: int
    """Each of the two Guessers needs this many rounds in all."""
    rounds_per_subject: int
    subjects: int
    new_rounds: int
    """The new rounds are the other Guesser's, and those that this run lacks."""
    cost: float | None
    """The cost covers the new rounds, at this run's own rate."""
    cost_per_round: float | None
    caveats: list[str]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        yield Line(
            f"To show a gain of {self.gain:g} over {self.run} four times in five, each Guesser "
            f"needs {plural(self.rounds, 'round')}: --rounds {self.rounds_per_subject}, "
            f"on its {plural(self.subjects, 'subject')}.",
            "strong",
        )
        new = f"That is {plural(self.new_rounds, 'new round')}, at {rough(self.cost)}"
        if self.cost_per_round is None:
            yield f"{new}."
        else:
            yield f"{new}, if each costs what this run's did ({dollars(self.cost_per_round)})."
        yield "It assumes that the other Guesser's rounds vary as much as this run's do."
        yield from (Line(caveat, "caution") for caveat in self.caveats)


def priced(run: RunSummary, gain: float, problems: list[Problem]) -> PricedGain:
    name, scores, worst = run.header.run, scores_of(run), run.header.edition.failure_score
    if len(scores) < len(run.planned):
        raise HarnessError(f"{name} is unfinished, so its spread is unknown. Finish it first.")
    if len(scores) < 2:
        raise HarnessError(f"{name} has one round, which shows no spread. Play more with --rounds.")
    score = Sample.of_scores(scores, worst).mean
    if not LEAST_GAIN <= gain <= score:
        raise HarnessError(f"--gain must be from {LEAST_GAIN} to {score:.2f}, the score of {name}.")
    better = {key: points - gain for key, points in scores.items()}
    room = Sample.of_gaps(scores, better, worst).room
    # The gap between two independent rounds varies √2 times as much as either does.
    spread = Sample(
        {key: sqrt(2) * points for key, points in scores.items()}, room, shares_luck(run)
    )
    each, subjects = spread.size_to_show(-gain), len({subject for subject, _ in scores})
    # An imported run cannot play on, so a longer comparison plays its Guesser afresh.
    reusable = sum(number <= each for _, number in scores)
    if run.header.origin and reusable < each * subjects:
        reusable = 0
    new_rounds, rate = 2 * each * subjects - reusable, cost_of_a_round(run)
    return PricedGain(
        run=name,
        gain=gain,
        rounds=each * subjects,
        rounds_per_subject=each,
        subjects=subjects,
        new_rounds=new_rounds,
        cost=None if rate is None else rate * new_rounds,
        cost_per_round=rate,
        caveats=list(_caveats(run, each, subjects, reusable)),
        problems=problems,
    )


def _caveats(run: RunSummary, each: int, subjects: int, reusable: int) -> Iterator[str]:
    if each > MAX_ROUNDS:
        yield f"A run has at most {MAX_ROUNDS:,} rounds of a subject, so add subjects."
    if len(run.rounds) < 2 * subjects:
        yield (
            "With one round of a subject, the spread between subjects stands in for that of "
            "rounds, so fewer may do."
        )
    if run.header.origin and not reusable:
        yield "An imported run cannot play on, so this counts playing its Guesser afresh."
    if run.estimates or run.matches.total() > run.matches["new"]:
        yield "Not all of this run's answers were new rulings, so the panel may cost more."
