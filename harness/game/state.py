"""The one state machine. It does no I/O: the caller hands it replies and rulings.

| Move           | Ordinary turn                | Final turn (count has reached the limit) |
|----------------|------------------------------|------------------------------------------|
| question       | counted                      | protocol failure, never adjudicated      |
| guess, YES     | free; success                | success                                  |
| guess, NO      | counted                      | limit exhausted                          |
| guess, UNKNOWN | counted; the round is lost   | the round is lost                        |
| violation      | counted; a long streak loses | protocol failure                         |
"""

from copy import copy

from harness.game import replies
from harness.game.records import Action, Ask, Ending, Guess, Outcome, Reply, Ruling, Turn, Violation
from harness.game.rules import Rules
from harness.game.view import Opening, Step, View


class OutOfOrder(ValueError):
    """The round was given a reply or a ruling that is not due."""


class RoundState:
    """The state of one round. A round that is still open after `cap` turns ends there."""

    def __init__(self, rules: Rules, opening: Opening, cap: int | None = None) -> None:
        self.rules, self.opening, self.cap = rules, opening, cap
        self.count = self.misses = 0
        self.history: list[Step] = []
        self.pending: Action | None = None
        """`pending` is the question or guess that waits for its ruling."""
        self.outcome: Outcome | None = None
        self._streak = 0
        self._memory: object = None

    def copy(self) -> "RoundState":
        other = copy(self)
        other.history = [*self.history]
        return other

    def view(self) -> View:
        return View(self.opening, tuple(self.history), saved_memory=self._memory)

    def submit(self, reply: Reply) -> Action | Turn | Outcome:
        """Take the Guesser's reply. Only an Action needs a ruling."""
        if self.outcome or self.pending:
            raise OutOfOrder("no reply is due")
        if reply.memory is not None:
            self._memory = reply.memory
        move = replies.read(reply)
        if self._is_final and (isinstance(move, Ask) or move == "ask"):
            return self._end("guesser_protocol_failure", "ask_after_question_limit")
        if move == "ask":
            raise OutOfOrder("a question whose words were not kept needs a ruling")
        if isinstance(move, str):
            return self._violate(move)
        self.pending = move
        return move

    def apply(self, ruling: Ruling) -> Turn:
        """Take the ruling on the pending question or guess."""
        if not (action := self.pending):
            raise OutOfOrder("no ruling is due")
        final, verdict = self._is_final, ruling.answer if isinstance(action, Guess) else None
        self.pending, self._streak = None, 0
        if not final and verdict != "YES":
            self.count += 1
        if verdict == "YES":
            self._end("success")
        elif verdict == "UNKNOWN":
            self._end("validator_unknown")
        elif final:
            self._end("limit_exhausted")
        number = self._close(Step(action, ruling.answer))
        return Turn(turn=number, action=action, count=self.count, ruling=ruling)

    def count_misses(self, misses: int) -> None:
        """Count an `Env`'s unanswered moves. Each costs a turn, and they can use the round up."""
        self.misses = misses
        if not self.outcome and self.count + misses >= self.rules.failure_score:
            self._end("limit_exhausted")

    @property
    def _is_final(self) -> bool:
        return self.count >= self.rules.limit

    def _violate(self, violation: Violation) -> Turn:
        if self._is_final:
            self._end("guesser_protocol_failure", "invalid_guesser_output")
        else:
            self.count, self._streak = self.count + 1, self._streak + 1
            if self._streak >= self.rules.streak_limit:
                self._end("guesser_protocol_failure", "consecutive_contract_violations_exhausted")
        return Turn(turn=self._close(Step(None, None)), violation=violation, count=self.count)

    def _close(self, step: Step) -> int:
        self.history.append(step)
        if not self.outcome and len(self.history) == self.cap:
            self._end("capped")
        return len(self.history)

    def _end(self, reason: Ending, code: str | None = None) -> Outcome:
        self.outcome = Outcome(reason=reason, count=self.count, code=code, misses=self.misses)
        return self.outcome


def points(rules: Rules, outcome: Outcome) -> int:
    """Return a round's score. Lower is better. A capped round scores the least it could have."""
    if outcome.reason not in ("success", "capped"):
        return rules.failure_score
    return min(outcome.count + outcome.misses, rules.failure_score)
