"""The rules of a round: the limit, the answers and their policy. They name no subject."""

from typing import Self

from pydantic import Field, model_validator

from harness.game.records import ANSWERS, Action, Answer, Ask, Record

FIRM_ANSWERS: tuple[Answer, ...] = ("YES", "NO", "UNKNOWN")


class Rules(Record):
    name: str
    """`name` is the edition that has these rules. Other editions may have the same rules."""
    limit: int = Field(ge=1, le=1000)
    """`limit` is the number of counted questions before the final guess."""
    answers: tuple[Answer, ...]
    streak_limit: int = Field(default=5, ge=1)
    """A round ends after `streak_limit` violations in a row."""

    @model_validator(mode="after")
    def _has_three_or_five_answers(self) -> Self:
        if set(self.answers) not in (set(FIRM_ANSWERS), set(ANSWERS)):
            raise ValueError(
                "answers must be YES, NO and UNKNOWN, with or without both RATHER_YES and RATHER_NO"
            )
        return self

    @property
    def key(self) -> str:
        """Identify the game. Scores compare under equal keys, whatever the editions are called."""
        return f"{self.limit}-{self.policy}-{self.streak_limit}"

    @property
    def policy(self) -> str:
        """Identify the answer policy.

        Rulings are shared under it, since no role sees the limits.
        """
        return str(len(set(self.answers)))

    @property
    def qualified(self) -> bool:
        """Return whether RATHER answers exist, and with them edition 1.1's evidence policy."""
        return "RATHER_YES" in self.answers

    @property
    def failure_score(self) -> int:
        return self.limit + 1

    def answers_to(self, action: Action) -> tuple[Answer, ...]:
        """Return the answers that an action may get. A guess never gets a RATHER answer."""
        return self.answers if isinstance(action, Ask) else FIRM_ANSWERS
