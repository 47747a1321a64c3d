"""One round's own answers, for a Guesser that plays that round again."""

from harness.answers.pool import Found, exact_text, same_as
from harness.answers.precedents import RecordedRuling
from harness.game.records import Action, Ruling
from harness.store.recording import Round


class OwnAnswers:
    def __init__(self, played: Round) -> None:
        self._by_turn: dict[tuple[int, Action], Ruling] = {}
        self._by_wording: dict[str, Ruling] = {}
        self._by_text: dict[str, Ruling] = {}
        for turn, action, ruling in played.ruled():
            again = as_reused(played.name, turn, action, ruling)
            self._by_turn[turn, action] = again
            self._by_text.setdefault(exact_text(action), again)
            self._by_wording.setdefault(same_as(action), again)

    def look_up(self, turn: int, action: Action) -> Ruling | None:
        """The same turn comes first, because a round can answer one question in two ways."""
        if found := self._by_turn.get((turn, action)) or self._by_text.get(exact_text(action)):
            return found
        found = self._by_wording.get(same_as(action))
        return reworded(found) if found else None


def as_reused(round_name: str, turn: int, action: Action, ruling: Ruling) -> Ruling:
    """A turn's answer as another round would hold it. One that was reused keeps its source."""
    if ruling.reuse:
        return Ruling(answer=ruling.answer, reuse=ruling.reuse)
    source = RecordedRuling(
        round_name, turn, action, ruling.answer, ruling.panel or "", ruling.cost
    )
    return Found(ruling.answer, "exact", [source]).ruling()


def reworded(ruling: Ruling) -> Ruling:
    if not ruling.reuse or ruling.reuse.match != "exact":
        return ruling
    return ruling.model_copy(
        update={"reuse": ruling.reuse.model_copy(update={"match": "reworded"})}
    )
