"""Adds up the accounts of a run's rounds, weighing them as the run's score does."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import fsum

from harness.analysis.losses import Loss, losses
from harness.analysis.parts import PARTS, PATTERNS, Part, Pattern, account_of
from harness.game.records import Guess, Usage, total
from harness.store.recording import Round
from harness.store.store import Store


@dataclass(frozen=True)
class ForATurn:
    """What the Guesser used in a mean turn. A figure is None unless it is known for every turn."""

    input_tokens: float | None
    output_tokens: float | None
    cost: float | None
    calls: float | None
    """The number of model calls that went through the harness."""


@dataclass(frozen=True)
class Spending:
    """What a run spent its turns on, in a mean round. An unfinished round counts its turns so far.

    Patterns and losses are means over only the rounds that have begun, or they would look too
    small.
    """

    parts: dict[Part, float]
    """The parts add up to the score, or to its lower bound."""
    blamed_on_panel: dict[Part, float]
    """How much of each part fell on a misjudged guess, or after a mistake of the panel's."""
    subjects: dict[str, dict[Part, float]]
    patterns: dict[Pattern, float]
    losses: list[Loss]
    guessed: int
    """The number of rounds that have a guess."""
    first_guess_right: int
    for_a_turn: ForATurn

    @property
    def panel_warning(self) -> str | None:
        turns = fsum(self.blamed_on_panel.values())
        return panel_warning(f"{turns:.2f} turns a round") if turns else None


def panel_warning(turns: str) -> str:
    return (
        f"{turns} came after an answer that a golden calls wrong, or were right guesses that were "
        "rejected. These may be the panel's fault, not the Guesser's."
    )


def spending_of(
    store: Store,
    name: str,
    subjects: Collection[str] = (),
    wrong: Callable[[Round], Collection[int]] = lambda _: (),
    each: int | None = None,
) -> Spending:
    """Return what the run `name` spent its turns on.

    `subjects` limits this to some subjects, and `each` to the first rounds of each. `wrong` gives a
    round's `mistaken_turns`.
    """
    run = store.summary(name)
    keys = {
        (subject, number): None
        for subject, number in (run.planned if run else ())
        if (not subjects or subject in subjects) and number <= (each or number)
    }
    planned = Counter(subject for subject, _ in keys)
    begun = [
        played
        for subject in planned
        for played in store.rounds(store.paths(f"{name}/{subject}"))
        # An import cannot be resumed, so what it left unfinished is no part of any score.
        if played.header.key in keys and (played.end or not played.header.origin)
    ]
    begun_of = Counter(played.header.subject_id for played in begun)
    rounds = [
        (
            played,
            account_of(played, wrong(played)),
            1 / begun_of[played.header.subject_id] / len(begun_of),
        )
        for played in begun
    ]
    sums = {subject: Counter[Part]() for subject in planned}
    blamed = dict.fromkeys(PARTS, 0.0)
    for played, account, _ in rounds:
        subject = played.header.subject_id
        sums[subject].update(account.parts())
        for part, count in account.blamed_parts().items():
            blamed[part] += count / planned[subject] / len(planned)
    means = {s: {part: own[part] / planned[s] for part in PARTS} for s, own in sums.items()}
    firsts = [
        next((turn.answer for turn in played.turns if isinstance(turn.action, Guess)), None)
        for played, _, _ in rounds
    ]
    return Spending(
        parts={part: fsum(own[part] / len(means) for own in means.values()) for part in PARTS},
        blamed_on_panel=blamed,
        subjects=means,
        patterns={
            pattern: fsum(
                weight
                for _, account, weight in rounds
                for mark in account.marks
                if pattern in mark.patterns
            )
            for pattern in PATTERNS
        },
        losses=losses(rounds),
        guessed=len(firsts) - firsts.count(None),
        first_guess_right=firsts.count("YES"),
        for_a_turn=_for_a_turn([played for played, _, _ in rounds]),
    )


def _for_a_turn(rounds: Sequence[Round]) -> ForATurn:
    """Average the Guesser's usage, leaving out the moves that a fork inherited.

    An imported round has only totals, so those are used.
    """
    turns = calls = 0
    used: list[Usage | None] = []
    for played in rounds:
        replies = [reply for reply in played.replies if not reply.inherited]
        turns += len(replies)
        calls += sum(len(reply.calls) for reply in replies)
        # Where a Guesser's calls are recorded, a move without any used no tokens.
        own = [r.usage for r in replies if r.calls or r.usage or not played.has_recorded_calls]
        used += [played.end.usage] if played.end and played.end.usage else own
    sums = (
        total(usage.input_tokens if usage else None for usage in used),
        total(usage.output_tokens if usage else None for usage in used),
        total(played.costs().guesser for played in rounds),
        calls or None,
    )
    means = (amount / turns if amount is not None and turns else None for amount in sums)
    return ForATurn(*means)
