"""Rulings as pools hold them: each once, and without its evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from harness.game.names import fold
from harness.game.records import Action, Answer, Ask, Guess, Role, Ruling, Source
from harness.game.rules import Rules
from harness.matching import wording
from harness.store.recording import Log, Recording, Round


class Scope(NamedTuple):
    """Who made a ruling, and so where it may be used."""

    panel: str
    edition: str = ""
    rules: str = ""
    """The key of the edition's rules."""
    policy: str = ""
    pool: str = ""
    versions: tuple[str, ...] = ()
    """The versions of the subject that the ruling holds for."""
    in_game: bool = False
    """Whether the ruling was made in a whole game, and not to fill a miss."""
    kept: bool = False
    """Whether the ruling's round was removed."""
    vouched: bool = False

    def holds_under(self, rules: Rules) -> bool:
        return self.policy == rules.policy


class RecordedRuling(NamedTuple):
    round: str
    scope: Scope
    turn: int
    key: str
    """A key that is equal for one question in any wording, and for all guesses of one name."""
    said: str
    description: str | None
    """A guess's description. A question has None."""
    answer: Answer
    cost: float | None = None
    fills: str | None = None
    under: str | None = None
    copy: tuple[str, int] | None = None
    """The imported round and turn that reused this ruling, if it is known only from there."""

    @classmethod
    def of(
        cls,
        name: str,
        turn: int,
        action: Action,
        ruling: Ruling,
        scope: Scope | None = None,
        keyed: bool = True,
    ) -> "RecordedRuling":
        key = key_of(action) if keyed else ""
        said, about = (
            (action.question, None)
            if isinstance(action, Ask)
            else (action.name, action.description)
        )
        made = ruling.answer, ruling.cost, ruling.fills, ruling.under
        return cls(
            name,
            scope or Scope(ruling.panel or "", vouched=ruling.vouched),
            turn,
            key,
            said,
            about,
            *made,
        )

    @property
    def action(self) -> Action:
        return Ask(self.said) if self.description is None else Guess(self.said, self.description)

    @property
    def id(self) -> str:
        return f"{self.round}#{self.turn}"

    @property
    def run(self) -> str:
        return self.round.partition("/")[0]

    @property
    def text(self) -> str:
        return str(self.action)

    @property
    def is_guest(self) -> bool:
        return self.scope.pool not in ("", self.scope.panel)

    def source(self) -> Source:
        return Source(
            round=self.round,
            turn=self.turn,
            question=self.text,
            answer=self.answer,
            panel=self.scope.panel,
            vouched=self.scope.vouched,
        )


def key_of(action: Action) -> str:
    return wording.key(action.question) if isinstance(action, Ask) else fold(action.name)


def rulings_in(held: Recording, keyed: bool = True) -> Iterator[RecordedRuling]:
    """Yield a recording's new rulings, and any that an imported round took from another.

    Keys are slow to work out and a score needs none, so they can be left for `with_keys`.
    """
    header, name, rules = held.header, held.cited_as, held.header.edition
    if isinstance(held, Log) and held.header.kind not in ("ask", "kept"):
        return
    in_game = isinstance(held, Round) and held.is_game()
    kept = header.kind == "kept"
    of_guesses, of_questions = header.versions(), header.versions(notes=held.cites_notes)
    for turn, action, ruling in held.ever_ruled():
        versions = of_questions if isinstance(action, Ask) else of_guesses
        pool = ruling.pool or header.pool or ""
        place = rules.name, rules.key, rules.policy, pool, versions, in_game, kept
        if not ruling.reuse and ruling.panel:
            scope = Scope(ruling.panel, *place, ruling.vouched)
            yield RecordedRuling.of(name, turn, action, ruling, scope, keyed)
        elif ruling.reuse and header.origin:
            first = ruling.reuse.sources[0]
            copy = RecordedRuling.of(
                first.round, first.turn, action, ruling, Scope(first.panel, *place), keyed
            )
            yield copy._replace(copy=(name, turn))


class Citation(NamedTuple):
    """A ruling that a reused answer rests on."""

    round: str
    turn: int
    question: str
    by: str


def citations_in(held: Recording) -> set[Citation]:
    """Return the rulings that a recording reuses, unless it is an import, which may lack them."""
    reused = () if held.header.origin else (ruling.reuse for _, _, ruling in held.ruled())
    sources = (source for reuse in reused if reuse for source in reuse.sources)
    return {Citation(source.round, source.turn, source.question, held.name) for source in sources}


class PanelUse(NamedTuple):
    id: str
    edition: str
    policy: str
    roles: dict[Role, str]
    """Each role's identity."""
    servers: dict[Role, str | None]
    ruled: list[Role]
    """The roles that gave a usable reply."""
    tried: list[Role]
    """The roles that passed a trial call."""


def panels_in(held: Recording) -> Iterator[PanelUse]:
    if held.header.origin or held.header.kind == "retest":
        return
    for panel in held.panels:
        # Code that the user has vouched for must not change what its pool's own panel is.
        if any(setup.same_panel_as for setup in panel.roles.values()):
            continue
        own = (ruling for turn, _, ruling in held.ever_ruled() if held.panel_at(turn) is panel)
        ruled = {vote.role for ruling in own for vote in ruling.votes}
        if held.pause and panel is held.panels[-1]:
            ruled |= held.paid_at(held.pause.turn).keys() - {held.pause.role}
        roles = {role: setup.identity for role, setup in panel.roles.items()}
        tried = sorted(
            {trial.role for trial in held.tried if trial.worked == roles.get(trial.role)}
        )
        servers = {role: setup.server for role, setup in panel.roles.items()}
        place = panel.id, held.header.edition.name, held.header.edition.policy
        yield PanelUse(*place, roles, servers, sorted(ruled & roles.keys()), tried)


@dataclass(eq=False)
class SubjectRulings:
    """All that the cassettes hold on one subject, by any panel and in any edition."""

    all: list[RecordedRuling] = field(default_factory=list)
    scopes: set[Scope] = field(default_factory=set)
    begun: list[tuple[str, str, int]] = field(default_factory=list)
    """Questions that a panel began to rule on, with the recording and turn of its calls."""


def pack(rulings: Iterable[RecordedRuling]) -> list[Any]:
    """Return rulings in a form for JSON, with what a round's rulings share written once."""
    groups: list[Any] = []
    for ruling in rulings:
        if not groups or groups[-1][:2] != [ruling.round, tuple(ruling.scope)]:
            groups.append([ruling.round, tuple(ruling.scope), []])
        groups[-1][2].append(ruling[2:])
    return groups


def with_keys(part: bytes) -> bytes:
    groups, begun = orjson.loads(part)
    for *_, rows in groups:
        for row in rows:
            _, _, said, description, *_ = row
            row[1] = key_of(Ask(said) if description is None else Guess(said, description))
    return orjson.dumps([groups, begun])


def unpack(parts: Iterable[Any]) -> SubjectRulings:
    """Join the parts, each of which holds one folder's packed rulings and those begun there."""
    into, new = SubjectRulings(), tuple.__new__
    shared: dict[Scope, Scope] = {}
    for groups, begun in parts:
        into.begun += map(tuple, begun)
        for name, (panel, edition, rules, policy, pool, versions, *flags), rows in groups:
            scope = Scope(panel, edition, rules, policy, pool, tuple(versions), *flags)
            scope = shared.setdefault(scope, scope)
            into.all += [new(RecordedRuling, (name, scope, *row)) for row in rows]
    into.scopes.update(shared)
    if any(scope.kept for scope in shared):
        # A crash or a merge can leave a ruling both in its round and in a log. It counts once.
        once = {(r.round, r.turn, r.said, r.description, r.answer): r for r in into.all}
        into.all = list(once.values())
    if any(ruling.copy for ruling in into.all):
        # A copy stands in only for an original that was not imported.
        found = {(ruling.round, ruling.turn): ruling for ruling in reversed(into.all)}
        found |= {(ruling.round, ruling.turn): ruling for ruling in into.all if not ruling.copy}
        into.all = [ruling for ruling in into.all if found[ruling.round, ruling.turn] is ruling]
    return into
