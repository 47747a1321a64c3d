"""A cassette's content in memory: a round, or a log of rulings made outside any game."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace

from harness.game import briefing, replies
from harness.game.canon import digest
from harness.game.records import Action, Reply, Role, Ruling, Turn, total
from harness.game.view import Opening, Step, View, variation_token
from harness.store.lines import (
    Begun,
    Costs,
    End,
    Entry,
    Line,
    LogHeader,
    Lost,
    Paid,
    Panel,
    Pause,
    Quotes,
    RoundHeader,
    Sent,
    Taken,
    Tried,
)
from harness.store.plans import Plan


@dataclass(kw_only=True)
class _Calls:
    """What rounds and logs both keep about the calls that they paid for."""

    panels: list[Panel] = field(default_factory=list)
    pause: Pause | None = None
    """The pause, for as long as it is the last thing that happened."""
    tried: tuple[Tried, ...] = ()
    paid: dict[tuple[int, Role], float | None] = field(default_factory=dict, compare=False)
    """The cost of each role's calls on each turn, by the last line that stated it."""
    reported: Mapping[tuple[int, Role], float] = field(default_factory=dict, compare=False)
    """What a user's code says that it spent by itself, as each role on each turn."""
    sent: tuple[Sent, ...] = ()
    """The notes of calls that no later line shows to have ended."""
    taken: tuple[Taken, ...] = ()
    noted_keys: frozenset[tuple[int, str]] = field(default=frozenset(), compare=False)
    """The turn and key of each call that was sent with one."""
    _lost: tuple[Lost, ...] = ()

    @property
    def lost(self) -> tuple[Lost | Sent, ...]:
        """The calls that may have been billed, but whose cost is unknown."""
        return (*self._lost, *self.sent)

    def paid_at(self, turn: int) -> dict[Role, float | None]:
        return {role: cost for (number, role), cost in self.paid.items() if number == turn}

    @property
    def cites_notes(self) -> bool:
        oracles = (panel.roles.get("oracle") for panel in self.panels)
        return any(oracle and oracle.research == "notes" for oracle in oracles)

    def panel_at(self, turn: int) -> Panel:
        """Return the panel in force at a turn. A turn before any panel gets the latest one."""
        return ([panel for panel in self.panels if panel.turn <= turn] or self.panels)[-1]

    def _note(self, line: Line) -> None:
        self.pause = line if type(line) is Pause else None
        if type(line) is Sent or type(line) is Lost or type(line) is Taken:
            self._note_call(line)
            return
        self.sent = ()
        if type(line) is Reply:
            self.paid[line.turn, "guesser"] = line.cost
        elif type(line) is Turn or type(line) is Entry:
            for vote in line.ruling.votes if line.ruling else ():
                self.paid[line.turn, vote.role] = vote.cost
        elif type(line) is Paid:
            self.paid[place := (line.turn, line.role)] = line.cost
            if line.reported is not None:
                spent = self.reported.get(place, 0) + line.reported
                self.reported = {**self.reported, place: spent}
        elif type(line) is Panel:
            self.panels.append(line)
        elif type(line) is Tried:
            self.tried += (line,)

    def _note_call(self, line: Sent | Lost | Taken) -> None:
        """Calls with different keys may overlap, so a line about one says nothing of the others."""
        self.sent = tuple(other for other in self.sent if other.key != line.key)
        if isinstance(line, Taken):
            self.taken += (line,)
        elif isinstance(line, Lost):
            self._lost += (line,)
        else:
            self.sent += (line,)
            if line.key:
                self.noted_keys |= {(line.turn, line.key)}


@dataclass
class Log(_Calls):
    header: LogHeader
    entries: list[Entry] = field(default_factory=list)
    quotes: list[Quotes] = field(default_factory=list)
    begun: Begun | None = None

    @property
    def unanswered(self) -> Action | None:
        return self.begun.action if self.begun else None

    @property
    def unanswered_about(self) -> str | None:
        return self.begun.about if self.begun else None

    @property
    def cited_as(self) -> str:
        return self.header.kept_from or self.name

    @property
    def name(self) -> str:
        return self.header.name

    @property
    def next_turn(self) -> int:
        # A removed round's rulings keep their turns, so there may be gaps.
        if self.begun:
            return self.begun.turn
        return self.entries[-1].turn + 1 if self.entries else 1

    def ruled(self) -> Iterator[tuple[int, Action, Ruling]]:
        return ((entry.turn, entry.action, entry.ruling) for entry in self.entries)

    ever_ruled = ruled

    def takes(self, kind: type[Line]) -> bool:
        return kind in (Panel, Begun, Entry, Quotes, Tried, Sent, Taken, Paid, Lost, Pause)

    def add(self, line: Line) -> None:
        self._note(line)
        if type(line) is Begun:
            self.begun = line
        elif type(line) is Entry:
            self.entries.append(line)
            self.begun = None
        elif type(line) is Quotes:
            self.quotes.append(line)

    def lines(self) -> Iterator[Line]:
        yield self.header
        yield from self.panels
        yield from self.entries
        yield from self.quotes
        if self.begun:
            yield self.begun


@dataclass
class Round(_Calls):
    header: RoundHeader
    replies: list[Reply] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    end: End | None = None
    overruled: tuple[Reply | Turn, ...] = ()
    """The lines undone when a guess that was taken on its name was later judged otherwise."""
    plan: Plan | None = field(default=None, compare=False)
    """The run's plan, where that came with the round: from an import, or an earlier format."""
    codes: frozenset[str] = frozenset()
    """The versions of the Guesser that made its moves, where an earlier format let several."""

    @property
    def cited_as(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.header.name

    @property
    def next_turn(self) -> int:
        return len(self.turns) + 1

    def is_game(self, *, evaluations: bool = False) -> bool:
        """Tell whether this is a finished game with its own rulings, or an evaluation if asked."""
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
        """Whether the turns are known. A source keeps none of a trial that failed technically."""
        return bool(self.turns or self.end or not self.header.origin)

    @property
    def opening(self) -> Opening:
        header = self.header
        base_seed, number = header.base_seed or 0, header.token_number or header.number
        stream = digest([base_seed, header.subject_id])
        return Opening(
            category=header.subject.category or "",
            limit=header.edition.limit,
            token=variation_token(base_seed, number, stream if header.own_token else ""),
            prompt=header.guesser.prompt or "",
            format_error=header.guesser.format_error or briefing.FORMAT_ERROR,
            base_seed=base_seed,
            number=header.number,
            stream=stream if header.own_seeds else "",
        )

    def view_at(self, turn: int) -> View:
        history = tuple(Step(t.action, t.answer) for t in self.turns[: turn - 1])
        kept = (reply.memory for reply in reversed(self.replies[: turn - 1]))
        memory = next((memory for memory in kept if memory is not None), None)
        return View(self.opening, history, saved_memory=memory)

    def positions(self) -> Iterator[tuple[View, Reply]]:
        """Yield each reply, with what the Guesser saw before it."""
        whole, memory = self.view_at(self.next_turn), None
        for earlier, reply in enumerate(self.replies):
            yield View(whole.opening, whole.history[:earlier], saved_memory=memory), reply
            if reply.memory is not None:
                memory = reply.memory

    def call_keys(self) -> set[tuple[int, str]]:
        """Return the turn and key of each call that the round's HTTP cassette may hold."""
        made = {(reply.turn, key) for reply in self.replies for key in reply.calls}
        return made | self.noted_keys | {(call.turn, call.key) for call in self.taken}

    @property
    def has_recorded_calls(self) -> bool:
        """Whether the round's Guesser made any model call through the harness."""
        return any(reply.calls for reply in self.replies)

    @property
    def unanswered(self) -> Action | None:
        """The question or guess of a reply that has no turn."""
        if len(self.replies) == len(self.turns):
            return None
        move = replies.read(self.replies[-1])
        return None if isinstance(move, str) else move

    @property
    def is_half_ruled(self) -> bool:
        """Whether part of a ruling on the round's open question has been paid for."""
        is_paid = self.paid_at(self.next_turn).keys() - {"guesser"}
        return bool(is_paid or (self.sent and self.unanswered))

    def ruled(self) -> Iterator[tuple[int, Action, Ruling]]:
        for turn in self.turns:
            if turn.action and turn.ruling:
                yield turn.turn, turn.action, turn.ruling

    def ever_ruled(self) -> Iterator[tuple[int, Action, Ruling]]:
        yield from self.ruled()
        for turn in self.overruled:
            if isinstance(turn, Turn) and turn.action and turn.ruling:
                yield turn.turn, turn.action, turn.ruling

    def costs(self) -> Costs:
        """Return the round's costs by role. An unknown part makes every sum over it unknown."""
        if self.header.origin:
            last = self.end or self.pause
            return (last and last.costs) or Costs()
        paid: dict[Role, list[float | None]] = defaultdict(list)
        for (_, role), cost in self.paid.items():
            paid[role].append(cost)
        if self.has_recorded_calls:
            # A Guesser that calls through the harness has paid nothing for a move without calls.
            free = {reply.turn for reply in self.replies if not reply.calls}
            own = ((turn, cost) for (turn, role), cost in self.paid.items() if role == "guesser")
            paid["guesser"] = [cost for turn, cost in own if cost is not None or turn not in free]
        return Costs(
            **{role: total(paid[role]) for role in ("guesser", "oracle", "reviewer", "judge")},
            questions=total(paid["oracle"] + paid["reviewer"] + paid["judge"]),
            validator=total(paid["validator"]),
            stand_in=total(paid["stand_in"]),
            total=total(cost for costs in paid.values() for cost in costs),
        )

    def takes(self, kind: type[Line]) -> bool:
        if kind in (Reply, End):
            return not self.end
        return kind in (Turn, Panel, Tried, Sent, Taken, Paid, Lost, Pause)

    def add(self, line: Line) -> None:
        if type(line) is Reply:
            self.replies.append(line)
        elif type(line) is Turn and 0 < line.turn <= len(self.turns):
            self._judge_again(line)
        elif type(line) is Turn:
            self.turns.append(line)
        elif type(line) is End:
            self.end = line
        self._note(line)
        if self.end:
            self.pause = None

    def _judge_again(self, turn: Turn) -> None:
        """A second line for a turn replaces the first. Another answer undoes all that followed."""
        if turn.answer != self.turns[turn.turn - 1].answer:
            self.overruled += (*self.replies[turn.turn :], *self.turns[turn.turn :])
            del self.replies[turn.turn :], self.turns[turn.turn :]
            self.end = None
        self.turns[turn.turn - 1] = turn

    def copy(self) -> "Round":
        return replace(
            self,
            **{name: copy(getattr(self, name)) for name in ("panels", "paid", "replies", "turns")},
        )

    def lines(self) -> Iterator[Line]:
        yield self.header
        yield from self.panels
        for index, reply in enumerate(self.replies):
            yield reply
            yield from self.turns[index : index + 1]
        yield from self._lost
        yield from self.taken
        yield from self.tried
        stated = {(turn, vote.role) for turn, _, ruling in self.ruled() for vote in ruling.votes}
        stated |= {(reply.turn, "guesser") for reply in self.replies}
        for (turn, role), cost in self.paid.items():
            if (turn, role) not in stated:
                yield Paid(
                    turn=turn, role=role, cost=cost, reported=self.reported.get((turn, role))
                )
        if last := self.end or self.pause:
            yield last


Recording = Round | Log


def add_costs(parts: Iterable[Costs]) -> Costs:
    rows = list(parts)
    return Costs(**{role: total(getattr(row, role) for row in rows) for role in Costs.model_fields})
