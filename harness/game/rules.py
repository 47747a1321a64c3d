"""Every transition of a round.

| Move           | Ordinary turn                | Final turn (count has reached the limit) |
|----------------|------------------------------|------------------------------------------|
| question       | counted                      | protocol failure, never adjudicated      |
| guess, YES     | free; success                | success                                  |
| guess, NO      | counted                      | limit exhausted                          |
| guess, UNKNOWN | counted; the round is lost   | the round is lost                        |
| violation      | counted; a long streak loses | protocol failure                         |
"""

from dataclasses import dataclass

from harness.game.editions import Edition
from harness.game.records import Answer, Ask, Ending, Guess, Outcome
from harness.game.replies import Move


@dataclass(frozen=True, slots=True)
class Standing:
    """All that the rules remember between turns."""

    count: int = 0
    streak: int = 0
    outcome: Outcome | None = None


def is_forfeit(edition: Edition, standing: Standing, move: Move) -> bool:
    """A question on the final turn ends the round without a ruling or a recorded turn."""
    return standing.count >= edition.limit and (isinstance(move, Ask) or move == "ask")


def advance(edition: Edition, standing: Standing, move: Move, answer: Answer | None) -> Standing:
    final = standing.count >= edition.limit
    count = standing.count if final else standing.count + 1
    if isinstance(move, Guess):
        if answer == "YES":
            return _ended("success", standing.count)
        if answer == "UNKNOWN":
            return _ended("validator_unknown", count)
        return _ended("limit_exhausted", count) if final else Standing(count)
    if is_forfeit(edition, standing, move):
        return _ended("guesser_protocol_failure", count, "ask_after_question_limit")
    if isinstance(move, Ask):
        return Standing(count)
    if final:
        return _ended("guesser_protocol_failure", count, "invalid_guesser_output")
    if standing.streak + 1 >= edition.streak_limit:
        code = "consecutive_contract_violations_exhausted"
        return _ended("guesser_protocol_failure", count, code)
    return Standing(count, standing.streak + 1)


def _ended(reason: Ending, count: int, code: str | None = None) -> Standing:
    return Standing(count, outcome=Outcome(reason=reason, count=count, code=code))


def points(edition: Edition, outcome: Outcome) -> int:
    """A round's score. Lower is better."""
    return outcome.count if outcome.reason == "success" else edition.failure_score
