"""`show`: one round, with everything that a reader needs beside each turn."""

from dataclasses import dataclass

from harness import phrases
from harness.errors import HarnessError
from harness.game import replies
from harness.game.briefing import begin_message
from harness.game.records import Outcome, Reply, Turn
from harness.game.rules import points
from harness.runs.playback import Diverged, recompute
from harness.store.costs import round_costs
from harness.store.lines import Costs, Header, Panel, Pause
from harness.store.recording import Round
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Transcript:
    round: str
    header: Header
    panel: Panel | None
    begin: str
    summary: str
    outcome: Outcome | None
    score: int | None
    pause: Pause | None
    cost: Costs
    lost_calls: int
    ms: int | None
    replies: list[Reply]
    turns: list[Turn]
    violations: int | None
    last_words: str | None
    """A last reply that has no turn: forfeited, or still waiting for its ruling."""

    @property
    def facts(self) -> dict[str, str]:
        header = self.header
        return {
            "Guesser": header.guesser.name or "not named",
            "Edition": f"{header.edition.name}, limit {header.edition.limit}",
            "Rulings by": header.pool or (self.panel.id if self.panel else "no panel"),
            "Format errors": "not kept" if self.violations is None else str(self.violations),
            "Cost": phrases.dollars(self.cost.total, self.lost_calls > 0),
            "Time": phrases.duration(self.ms),
        }

    @classmethod
    def of(cls, played: Round) -> "Transcript":
        header, opening = played.header, played.opening
        outcome = recompute(played, header.edition)
        last_words = None
        if len(played.replies) > len(played.turns):
            move = replies.read(played.replies[-1])
            last_words = "(a question; its words were not kept)" if move == "ask" else str(move)
        return cls(
            round=played.name,
            header=header,
            panel=played.panels[-1] if played.panels else None,
            begin=header.guesser.begin or begin_message(opening.category, opening.token),
            summary=_summary(played, outcome),
            outcome=outcome,
            score=points(header.edition, outcome) if outcome else None,
            pause=played.pause,
            cost=round_costs(played),
            lost_calls=len(played.lost),
            ms=played.end.ms if played.end else None,
            replies=played.replies,
            turns=played.turns,
            violations=played.violations if played.kept_its_turns else None,
            last_words=last_words,
        )


def show(workspace: Workspace, name: str) -> Transcript:
    """The transcript of the round `RUN/SUBJECT/N`."""
    played = workspace.round(name)
    try:
        return Transcript.of(played)
    except Diverged as error:
        turn, name = error.divergence.turn, played.name
        raise HarnessError(
            f"{name} diverges at turn {turn}. See `harness replay {name}`."
        ) from None


def _summary(played: Round, outcome: Outcome | None) -> str:
    if played.header.kind == "ask":
        return f"{phrases.plural(len(played.turns), 'ruling')} made outside any game."
    counted = phrases.plural(played.count, "counted question")
    if not outcome:
        when = f"after {counted}" if played.kept_its_turns else "(its turns were not kept)"
        return f"Unfinished {when}: {played.pause.message if played.pause else 'cut off'}"
    predicted = any(r.reuse and r.reuse.match == "predicted" for _, _, r in played.ruled())
    counted += " (an estimate, resting on predicted answers)" if predicted else ""
    if outcome.reason == "success":
        return f"Solved in {counted}."
    why = phrases.ENDINGS[outcome.code or outcome.reason]
    return f"Not solved after {counted}: {why}. Scored as {played.header.edition.failure_score}."
