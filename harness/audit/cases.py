"""A case is a ruling with what `signs` needs to know of its evidence and its round."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import orjson

from harness.analysis.parts import Mark
from harness.game.records import DIRECTION, Action, Ask, Ruling
from harness.matching import wording, years
from harness.store.recording import Recording
from harness.store.rulings import RecordedRuling, Scope

Sign = tuple[float, str | None]
"""A weight, and its reason if it is strong enough to mention."""

WINDOW = 10
NO_EVIDENCE = "no evidence was cited"
UNCONFIRMED = "none of the evidence could be confirmed"
_ANY_PANEL = Scope("")
_DATES = {
    years.BORN: re.compile(r"\b[Bb]orn\b[^.;()]{0,40}?\b(1\d{3}|20\d\d)\b"),
    years.DIED: re.compile(r"\b[Dd]ied\b[^.;()]{0,40}?\b(1\d{3}|20\d\d)\b"),
}


@dataclass(frozen=True, slots=True)
class AuditCase:
    ruling: RecordedRuling
    dry: int
    """The number of turns between the ruling and the next YES to a new question."""
    barren: int
    """How many of the next `WINDOW` turns had no YES."""
    steered: bool
    """Whether the ruling is a YES or a NO that came before the round's first wrong guess."""
    cited: tuple[str, ...]
    """The topics of the ruling's evidence."""
    hosts: tuple[str, ...]
    own_signs: tuple[Sign, ...]

    @classmethod
    def unpack(cls, name: str, packed: str) -> "AuditCase":
        made, dry, barren, steered, cited, hosts, signs = orjson.loads(packed)
        ruling = RecordedRuling(sys.intern(name), _ANY_PANEL, *made)
        shared = tuple(map(sys.intern, cited.split())), tuple(map(sys.intern, hosts))
        return cls(ruling, dry, barren, steered, *shared, tuple(map(tuple, signs)))


def standing(held: Recording) -> Iterable[tuple[int, Action, Ruling]]:
    """Return the last ruling of each turn. A removed round's log may also hold an overruled one."""
    return {ruled[0]: ruled for ruled in held.ruled()}.values()


def cases_in(held: Recording, marks: Sequence[Mark]) -> Iterator[str]:
    """Yield the case of each ruling that was made in `held`, packed for `AuditCase.unpack`."""
    parts = [mark.part for mark in marks]
    # Only the last turn can lack a part, so the others keep their places.
    is_yes = [part == "yes" for part in parts if part]
    steering = [*parts, "wrong_guess"].index("wrong_guess")
    for turn, action, ruling in standing(held):
        if ruling.reuse or not ruling.panel or wording.is_junk(str(action)):
            continue
        after = is_yes[turn:]
        case = (
            RecordedRuling.of(held.name, turn, action, ruling)[2:-1],
            [*after, True].index(True),
            after[:WINDOW].count(False),
            turn <= steering and parts[turn - 1] in ("yes", "no"),
            " ".join(sorted(wording.topics(" ".join(item.excerpt for item in ruling.evidence)))),
            sorted({host for item in ruling.evidence if (host := item.site)}),
            list(_own_signs(action, ruling)) if isinstance(action, Ask) else [],
        )
        yield orjson.dumps(case).decode()


def _own_signs(ask: Ask, ruling: Ruling) -> Iterator[Sign]:
    if len({vote.answer for vote in ruling.votes}) > 1:
        votes = ", ".join(f"{vote.role.title()} {vote.answer}" for vote in ruling.votes)
        opposed = {1, -1} <= {DIRECTION[vote.answer] for vote in ruling.votes}
        yield 0.5 + 0.5 * opposed + 0.5 * (ruling.answer == "YES"), f"roles disagreed: {votes}"
    if ruling.answer != "UNKNOWN" and not ruling.evidence and not ruling.evidence_omitted:
        yield 1.5, NO_EVIDENCE
    # Imported evidence was never checked, so there it would mark every ruling alike.
    checked = ruling.at is not None and ruling.evidence
    if checked and all(item.confirmed == "model_reported" for item in ruling.evidence):
        yield 1, UNCONFIRMED
    if year := _contrary_year(ask, ruling):
        yield 10, f"its own evidence gives the year {year}"


def _contrary_year(ask: Ask, ruling: Ruling) -> int | None:
    asked = years.when(wording.key(ask.question))
    if not asked or asked.event not in _DATES or ruling.answer == "UNKNOWN":
        return None
    found = {int(y) for item in ruling.evidence for y in _DATES[asked.event].findall(item.excerpt)}
    # Several years may be of several people, so only a single one counts.
    if len(found) != 1:
        return None
    year = years.between(min(found), min(found))
    contrary = not year & asked.maybe if DIRECTION[ruling.answer] > 0 else year & asked.surely
    return min(found) if contrary else None
