"""The questions that a person is asked to label, and the sheet or suite that holds them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.answers.goldens import COLUMNS, DRAWN, target_of
from harness.audit.facts import Facts
from harness.audit.sampling import draw_label, labelled_question
from harness.errors import HarnessError
from harness.game.canon import digest
from harness.game.records import Answer, Ask, Evidence, Turn, action_from
from harness.game.subjects import Subject
from harness.matching.actions import same_as
from harness.passages import evidence_lines, turn_line
from harness.results import Block, Line, Verbatim
from harness.workspace.sheets import write_sheet


@dataclass(frozen=True)
class Item:
    """A question to label. In a blind sample, all that could betray the ruling is left out."""

    subject: str
    question: str
    sample: str
    draw: str = ""
    round: str | None = None
    turn: int | None = None
    recorded: Answer | None = None
    reasons: Sequence[str] = ()
    evidence: Sequence[Evidence] = ()
    following: Sequence[Turn] = ()

    def grounds(self) -> Iterator[Block]:
        """Yield what a labeller is shown of a suspect."""
        yield Line(f"Answered {self.recorded} in {self.round}, turn {self.turn}", indent=2)
        yield from (Verbatim(f"- {reason}", "caution", 2) for reason in self.reasons)
        yield from evidence_lines(self.evidence)
        if self.following:
            yield Line("Then:", indent=2)
        yield from map(turn_line, self.following)


def question_key(item: Item) -> tuple[str, str]:
    return item.subject, same_as(action_from(item.question))


def sample_items(facts: Facts, count: int, seed: int) -> list[Item]:
    """Draw from all distinct questions, since skipping those with targeted goldens is a bias."""
    population = facts.population(facts.filters)
    done = {labelled_question(golden) for golden in facts.goldens.all if golden.random}
    drawn = population.draw(seed, count)
    return [
        Item(
            subject=question[0],
            question=population.wordings[question],
            sample="random",
            draw=draw_label(seed, position, len(drawn), facts.filters),
        )
        for position, question in enumerate(drawn, 1)
        if question not in done
    ]


def write_queue_sheet(path: Path, items: Sequence[Item], subjects: Mapping[str, Subject]) -> None:
    blind = any(item.draw for item in items)
    context = ("draw",) if blind else ("recorded", "round", "turn", "reasons", "evidence")
    rows: list[Sequence[object]] = [(*COLUMNS, *context)]
    for item in items:
        cited = "\n".join(f"{e.excerpt} ({e.url or e.host or 'notes'})" for e in item.evidence)
        seen = item.recorded, item.round, item.turn, "; ".join(item.reasons), cited
        known = subjects.get(item.subject)
        subject = known.readable if known else item.subject
        cells = subject, item.question, "", item.sample, "", ""
        rows.append((*cells, item.draw) if blind else (*cells, *seen))
    write_sheet(path, rows)


def write_queue_suite(path: Path, items: Sequence[Item], subjects: Mapping[str, Subject]) -> int:
    """Write the questions, since a suite holds no guesses, and return their number."""
    from harness.importers.suites import SuiteCase, SuiteSubject, write_suite

    cases = []
    for item in items:
        if not isinstance(action := action_from(item.question), Ask):
            continue
        if not (subject := subjects.get(item.subject)):
            raise HarnessError(f"A suite needs the subject {item.subject}. Add it to subjects/.")
        target = target_of(subject)
        seen = f"Answered {item.recorded} in {item.round}#{item.turn}"
        case = SuiteCase(
            id=f"{item.subject}-{digest([item.subject, action.question], 8)}",
            target_id=target,
            subject=None if target else SuiteSubject.of(subject),
            question=action.question,
            notes=DRAWN + item.draw if item.draw else "; ".join([seen, *item.reasons]),
        )
        cases.append(case)
    write_suite(path, cases)
    return len(cases)
