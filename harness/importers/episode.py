"""Reads a round's moves and totals, as a published episode lays them out.

A raw trial holds the same in other places, so `raw_schema.py` only says where.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from harness.game import records
from harness.game.names import safe_name
from harness.game.records import (
    Action,
    Answer,
    Ask,
    Evidence,
    Guess,
    Reply,
    Reuse,
    Ruling,
    Source,
    Turn,
    Violation,
    Vote,
)
from harness.game.replies import RETRIED, parse
from harness.importers import draft
from harness.importers.draft import Count, Document, Dollars, Draft, Items, Name, at
from harness.store.lines import Costs
from harness.store.recording import Round


class StatedUsage(Document):
    cost_usd: Dollars | None = None
    latency_ms: Count | None = None


class Tokens(Document):
    input_tokens: Count | None = None
    cached_tokens: Count | None = at("cached_input_tokens", None)
    output_tokens: Count | None = None


class Cited(Document):
    url: str | None = at("source_url")
    excerpt: str
    kind: Literal["quotation", "source_summary"] = "quotation"


class Cached(Document):
    """Edition 1.1's pointer to the turn whose answer it reused."""

    execution_id: str | None = None
    trial_id: draft.TrialId | None = None
    turn_number: Count
    question: str = ""

    def reuse(self, start: Draft, answer: Answer) -> Reuse:
        number = draft.trial_number(self.trial_id) if self.trial_id else start.number
        source = Source(
            round=f"{safe_name(self.execution_id or start.run)}/{start.subject.id}/{number}",
            turn=self.turn_number,
            question=self.question,
            answer=answer,
            panel=start.panel,
        )
        return Reuse(match="exact", ranked=True, sources=(source,))


class ActionTurn(Document):
    turn_type: Literal["action"]
    turn_number: Count
    counted_questions: Count
    action: Literal["ASK", "GUESS"]
    question: str | None
    guess_name: str | None
    guess_description: str | None
    answer: Answer
    validator_explanation: str | None = None
    recorded_output: str | None = None
    evidence: Items[Cited]
    oracle_cache: Cached | None = None

    @property
    def move(self) -> Action:
        if self.action == "ASK":
            return Ask(self.question or "")
        return Guess(self.guess_name or "", self.guess_description or "")

    def reply(self) -> Reply:
        if self.recorded_output is None:
            return Reply(turn=self.turn_number, text=None, reported=self.move)
        return Reply(turn=self.turn_number, text=self.recorded_output, canonical=True)

    def votes(self, start: Draft) -> tuple[Vote, ...]:
        return ()

    def turn(self, start: Draft, shares: Mapping[str, StatedUsage]) -> Turn:
        share = StatedUsage() if self.oracle_cache else shares[self.action]
        ruling = Ruling(
            answer=self.answer,
            panel=start.panel,
            evidence=tuple(Evidence(**vars(e), confirmed="model_reported") for e in self.evidence),
            votes=self.votes(start),
            rationale=self.validator_explanation,
            model=start.model("oracle" if self.action == "ASK" else "validator"),
            reuse=self.oracle_cache.reuse(start, self.answer) if self.oracle_cache else None,
            cost=share.cost_usd,
            ms=share.latency_ms,
            cost_estimated=not self.oracle_cache,
        )
        count = self.counted_questions
        return Turn(turn=self.turn_number, action=self.move, count=count, ruling=ruling)


class _Rejected(Document):
    attempt_number: Count = 1
    finish_reason: str | None
    text: str


class ViolationTurn(Document):
    turn_type: Literal["contract_violation"]
    turn_number: Count
    counted_questions: Count
    violation_kind: Violation
    rejected_outputs: Items[_Rejected] = Field(default_factory=list)

    def reply(self) -> Reply:
        if not self.rejected_outputs:
            return Reply(turn=self.turn_number, text=None, reported=self.violation_kind)
        *earlier, last = self.rejected_outputs
        finish, retried = last.finish_reason or "none", tuple(output.text for output in earlier)
        kind = parse(last.text, finish)
        if kind in RETRIED and kind != self.violation_kind and last.attempt_number == 1:
            # The retry gave the violation, and the source kept no text of it.
            reported, retried = self.violation_kind, (*retried, last.text)
            return Reply(turn=self.turn_number, text=None, reported=reported, retried=retried)
        return Reply(turn=self.turn_number, text=last.text, finish=finish, retried=retried)

    def turn(self, start: Draft, shares: Mapping[str, StatedUsage]) -> Turn:
        count = self.counted_questions
        return Turn(turn=self.turn_number, violation=self.violation_kind, count=count)


class Episode(Document):
    subject_name: Name
    subject_description: str | None = None
    subject_reference_url: str | None = None
    started_at: datetime | None = None
    duration_ms: Count | None = None
    terminal_reason: str
    scoring_eligible: bool = True
    total_turns: Count
    counted_questions: Count
    tokens: Tokens | None = at("telemetry.guesser", None)
    oracle: StatedUsage = at("telemetry.oracle")
    validator: StatedUsage = at("telemetry.validator")
    turns: Items[Annotated[ActionTurn | ViolationTurn, Field(discriminator="turn_type")]]

    def round(
        self, start: Draft, costs: Costs, said: Sequence[Reply] = (), code: str | None = None
    ) -> Round:
        """Build the round.

        `said` holds replies whose text the source keeps apart from the turns.
        """
        if not self.scoring_eligible:
            return self._unscored(start, costs, code)
        replies = [turn.reply() for turn in self.turns]
        # A question on the final turn is a Guesser call with no turn to show for it.
        failed = self.terminal_reason == "guesser_protocol_failure"
        if failed and self.total_turns == len(replies) + 1:
            replies.append(Reply(turn=self.total_turns, text=None, reported="ask"))
        fuller = {reply.turn: reply for reply in said}
        shares = {
            "ASK": self._share("ASK", self.oracle),
            "GUESS": self._share("GUESS", self.validator),
        }
        turns = [turn.turn(start, shares) for turn in self.turns]
        count, ms = self.counted_questions, self.duration_ms
        used = records.Usage(**vars(self.tokens)) if self.tokens else None
        last = draft.ending(self.terminal_reason, count, code, costs, ms, len(turns), used)
        return start.round([fuller.get(reply.turn, reply) for reply in replies], turns, last)

    def _unscored(self, start: Draft, costs: Costs, code: str | None) -> Round:
        """Return a failed trial as a round with no turns, and skip any other unscored trial.

        The benchmark reuses no answer of such a trial, whose roles may have been mocks.
        """
        if self.terminal_reason not in draft.FAILURES:
            raise draft.Skipped("a trial that is not eligible for scoring")
        return start.round([], [], draft.ending(self.terminal_reason, 0, code, costs, None, 0))

    def _share(self, action: str, whole: StatedUsage) -> StatedUsage:
        """Return one ruling's even share of a role's totals, since the source keeps no more."""
        ruled = (turn for turn in self.turns if isinstance(turn, ActionTurn))
        parts = sum(turn.action == action and not turn.oracle_cache for turn in ruled) or 1
        return StatedUsage(
            cost_usd=whole.cost_usd and round(whole.cost_usd / parts, 10),
            latency_ms=whole.latency_ms and whole.latency_ms // parts,
        )
