"""Coverage is how often, and how well, other runs answer the questions of a hidden run."""

from collections import defaultdict
from dataclasses import dataclass

from harness.answers.order import Sources
from harness.answers.source import Miss
from harness.audit.own_run_hidden import Recorded, ask_blind
from harness.engine.session import Session
from harness.game.canon import digest
from harness.game.records import RECORDED, Ruling, is_flip
from harness.matching.actions import same_as
from harness.phrases import percent
from harness.store.rulings import RecordedRuling

Lookup = tuple[RecordedRuling, Ruling | Miss]
"""A recorded ruling, and what was found for its question while its run was hidden."""


@dataclass
class Shares:
    asked: int
    answered: int
    coverage: float | None
    """`coverage` is a share of those asked. `agreement` and `flips` are of those answered."""
    agreement: float | None
    flips: float | None

    def cells(self, name: str) -> list[str]:
        shares = self.coverage, self.agreement, self.flips
        return [name, f"{self.answered:,}", *map(percent, shares)]


def measure_stand_in(
    session: Session, sources: Sources, tried: dict[Recorded, Ruling | Miss], sample: int | None
) -> int:
    """Fill in the misses in `tried` with the stand-in's answers, and return how many are left."""
    assert sources.stand_in
    missed: dict[str, list[Recorded]] = defaultdict(list)
    for subject, ruling in tried:
        if isinstance(tried[subject, ruling], Miss) and (not sample or ruling.description is None):
            missed[digest([subject, same_as(ruling.action)])].append((subject, ruling))
    # A digest orders them at random, and so that a larger sample holds the smaller ones.
    drawn = [missed[key] for key in sorted(missed)[:sample]]
    # They are asked subject by subject, so that the server can keep the start of the prompt.
    firsts = sorted((same[0] for same in drawn), key=lambda pair: (pair[0], pair[1].run))
    answers = ask_blind(session, sources, firsts)
    for same in drawn:
        subject, first = same[0]
        if saved := answers.get(first.id):
            tried |= dict.fromkeys(same, saved.ruling())
            if first.description is None:
                sources.stand_in.stand_in.mark_measured(subject, first)
    return len(drawn) - len(answers)


def _match(found: Ruling | Miss) -> str | None:
    return found.reuse.match if isinstance(found, Ruling) and found.reuse else None


def shares_by_tier(lookups: list[Lookup]) -> dict[str, Shares]:
    used = sorted(filter(None, {_match(found) for _, found in lookups}))
    return {match: shares_of(lookups, match) for match in (*RECORDED, *used) if match in used}


def shares_of(lookups: list[Lookup], match: str | None = None) -> Shares:
    pairs = [
        (ruling.answer, found.answer)
        for ruling, found in lookups
        if isinstance(found, Ruling) and match in (None, _match(found))
    ]
    agreed = sum(recorded == given for recorded, given in pairs)
    flipped = sum(is_flip(recorded, given) for recorded, given in pairs)
    answered = len(pairs)
    shares = (
        fraction(answered, len(lookups)),
        fraction(agreed, answered),
        fraction(flipped, answered),
    )
    return Shares(len(lookups), answered, *shares)


def fraction(part: int, whole: int) -> float | None:
    return part / whole if whole else None
