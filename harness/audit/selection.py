"""Recorded rulings, chosen for a second look."""

from dataclasses import dataclass

from harness.answers.goldens import Expected
from harness.audit.facts import Facts
from harness.audit.filters import Filters
from harness.audit.suspects import Suspects
from harness.errors import Problem
from harness.game.records import Action, Ruling
from harness.matching import wording
from harness.store.lines import Header
from harness.store.rulings import rulings_in
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Selected:
    id: str
    """`ROUND#TURN`, as logs and SQL know the ruling."""
    round: str
    """The recording that holds it."""
    turn: int
    header: Header
    action: Action
    ruling: Ruling
    expected: Expected | None = None
    random: bool = False
    """Its golden was drawn at random, not picked because the ruling looked wrong."""


@dataclass(frozen=True)
class Selection:
    rulings: list[Selected]
    problems: list[Problem]


def select(
    workspace: Workspace,
    filters: Filters,
    *,
    covered: bool = False,
    suspects: int | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> Selection:
    """The rulings that goldens cover, the top suspects and those on a sample of questions.

    Each is chosen once. With none of the three asked for, all rulings are.
    """
    ranking = Suspects(workspace.subjects)
    facts = Facts(workspace, ranking, sampling=True)
    top = {(s.round, s.turn) for s in ranking.ranked(suspects or 0, facts.expected)}
    drawn, found = set(facts.population.draw(seed, sample or 0)), []
    for held in facts.store.recordings():
        header, ruled = held.header, {turn: ruling for turn, _, ruling in held.ever_ruled()}
        if (
            header.run not in (filters.runs or [header.run])
            or header.subject_id not in (filters.subjects or [header.subject_id])
            or filters.edition not in (None, header.edition.name)
        ):
            continue
        for one in (one for one in rulings_in(held) if not one.copy):
            expected = facts.expected.get((header.subject_id, one.action))
            if (
                not (covered or suspects or sample)
                or (covered and expected)
                or (one.round, one.turn) in top
                or (header.subject_id, wording.exact(one.text)) in drawn
            ):
                random = bool(expected and expected.match == "exact" and expected.goldens[0].random)
                place = one.id, held.name, one.turn, header
                found.append(Selected(*place, one.action, ruled[one.turn], expected, random))
    return Selection(found, facts.store.problems)
