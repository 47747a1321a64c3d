"""A cassette's content in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from harness.game import briefing, replies
from harness.game.records import Action, Reply, Ruling, Turn
from harness.game.variation import variation_token
from harness.game.view import Opening
from harness.store.lines import End, Header, Line, Lost, Panel, Pause


@dataclass
class Round:
    header: Header
    panels: list[Panel] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    pause: Pause | None = None
    """Set only while the pause is the last thing that happened."""
    end: End | None = None
    abandoned: tuple[Pause, ...] = ()
    """Pauses in a paid ruling whose question was then answered from the recordings."""
    lost: tuple[Lost, ...] = ()

    @property
    def name(self) -> str:
        return self.header.round

    def is_game(self, *, evaluations: bool = False) -> bool:
        """A whole game, with rulings of its own unless `evaluations` count too."""
        kind = self.header.kind
        return bool(self.end) and (kind in ("import", "record") or (evaluations and kind == "eval"))

    @property
    def count(self) -> int:
        return self.turns[-1].count if self.turns else 0

    @property
    def violations(self) -> int:
        return sum(bool(turn.violation) for turn in self.turns)

    @property
    def kept_its_turns(self) -> bool:
        """A source keeps none for a trial that its infrastructure failed."""
        return bool(self.turns or self.end or not self.header.origin)

    @property
    def opening(self) -> Opening:
        header = self.header
        base_seed = header.base_seed or 0
        return Opening(
            category=header.subject.category or "",
            limit=header.edition.limit,
            token=variation_token(base_seed, header.token_number or header.number),
            prompt=header.guesser.prompt or "",
            format_error=header.guesser.format_error or briefing.FORMAT_ERROR,
            base_seed=base_seed,
            number=header.number,
        )

    @property
    def unanswered(self) -> Action | None:
        """The question or guess of a reply that has no turn."""
        if len(self.replies) == len(self.turns):
            return None
        move = replies.read(self.replies[-1])
        return None if isinstance(move, str) else move

    def ruled(self) -> Iterator[tuple[int, Action, Ruling]]:
        for turn in self.turns:
            if turn.action and turn.ruling:
                yield turn.turn, turn.action, turn.ruling

    def add(self, line: Line) -> None:
        if self.pause and type(line) is Turn and line.ruling and line.ruling.reuse:
            self.abandoned += (self.pause,)
        self.pause = line if type(line) is Pause else None
        if type(line) is Reply:
            self.replies.append(line)
        elif type(line) is Turn:
            self.turns.append(line)
        elif type(line) is Panel:
            self.panels.append(line)
        elif type(line) is Lost:
            self.lost += (line,)
        elif type(line) is End:
            self.end = line

    def copy(self) -> "Round":
        return replace(self, panels=[*self.panels], replies=[*self.replies], turns=[*self.turns])

    def lines(self) -> Iterator[Line]:
        yield self.header
        yield from self.panels
        for index, reply in enumerate(self.replies):
            yield reply
            yield from self.turns[index : index + 1]
        yield from self.lost
        if last := self.end or self.pause:
            yield last
