"""`ask`: answer questions from the recordings, and with `live`, have the panel rule on misses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from harness.answers.goldens import question_of
from harness.answers.order import recorded
from harness.answers.pools import Pools
from harness.answers.source import Miss, Query, Sourcing
from harness.arguments import public
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spending import Spent
from harness.errors import HarnessError, Paused
from harness.game.records import Answer, Evidence, Ruling, Source, action_from, spelled
from harness.game.rules import Rules
from harness.matching.wording import LONGEST_QUESTION
from harness.passages import evidence_lines, source_lines
from harness.results import Block, Verbatim
from harness.workspace.sheets import read_sheet
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class AskedAnswer:
    subject: str
    question: str
    answer: Answer | None
    match: str | None
    """The tier that found the answer, or `live` for a ruling made just now."""
    sources: Sequence[Source]
    panels: list[str]
    confidence: float | None = None
    note: str | None = None
    evidence: Sequence[Evidence] = ()
    nearest: Sequence[Source] = ()
    sources_in_all: int = 0
    """The number of sources, of which `sources` holds the first five."""

    def blocks(self) -> Iterator[Block]:
        sure = ""
        if self.confidence is not None:
            sure = f", an estimate with confidence {self.confidence:.1%}"
        match = f"  ({self.match}{sure})" if self.match else ""
        yield Verbatim(f"{self.subject}: {self.question}  {self.answer or 'MISS'}{match}", "strong")
        if self.note:
            yield Verbatim(self.note, indent=2)
        yield from source_lines(self.sources, self.sources_in_all, 2)
        yield from source_lines(self.nearest, None, 2, "nearest")
        yield from evidence_lines(self.evidence)
        yield ""


@dataclass(kw_only=True)
class Asked(Spent):
    TABLE = "answers"

    edition: str
    answers: list[AskedAnswer]

    def blocks(self) -> Iterator[Block]:
        for said in self.answers:
            yield from said.blocks()
        answered = sum(said.answer is not None for said in self.answers)
        panels = sorted({panel for said in self.answers for panel in said.panels})
        by = f", from rulings by {', '.join(panels)}" if panels else ""
        yield f"{answered} of {len(self.answers)} answered, under edition {self.edition}{by}."
        yield from self.spend_blocks()
        if answered < len(self.answers) and not self.notes:
            yield "For a miss, add --stand-in for an estimate, or --live for the panel's ruling."


@public
def read_questions(workspace: Workspace, file: str | PathLike[str]) -> list[tuple[str, str]]:
    """Read the `subject` and `question` columns of a CSV file."""
    rows = (question_of(row, workspace) for row in read_sheet(Path(file), ("subject", "question")))
    return [(subject, spelled(action)) for subject, action in rows]


@public
def ask(
    workspace: Workspace,
    questions: Sequence[tuple[str, str]],
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Asked:
    """Answer `(subject, question)` pairs in order. `Guess: NAME | DESCRIPTION` is a guess."""
    sourcing = sourcing or Sourcing()
    if any(not 0 < len(text.strip()) <= LONGEST_QUESTION for _, text in questions):
        raise HarnessError(f"A question has from 1 to {LONGEST_QUESTION:,} characters.")
    if odd := next((text for _, text in questions if re.search("[\ud800-\udfff]", text)), None):
        raise HarnessError(f"{odd!a} is not valid Unicode. Set the terminal to UTF-8.")
    asked = [Query(workspace.subjects[name].id, action_from(text)) for name, text in questions]
    edition, subjects = workspace.rules(sourcing.edition), dict.fromkeys(q.subject for q in asked)
    found: dict[Query, Ruling | Miss] = dict.fromkeys(asked, Miss())
    with Session(workspace, limits) as session:
        if sourcing.live and (known := _all_recorded(session, edition, sourcing, asked)):
            return Asked(**vars(session.spent()), edition=edition.name, answers=known)
        sources = session.sources(edition, sourcing)
        sources.load(subjects)
        session.notes += filter(None, map(sources.pools.elsewhere, subjects))
        source = session.logged(sources)

        async def answer(query: Query) -> None:
            try:
                found[query] = await source.answer(query)
            except Paused as pause:
                session.notes.append(pause.message)
                session.finished(pause, of=len(found))
            else:
                session.finished(of=len(found))

        session.each(list(found), answer, until_halted=False)
        answers = [_answer(query, found[query], sources.pools, source.paid) for query in asked]
        return Asked(**vars(session.spent()), edition=edition.name, answers=answers)


def _all_recorded(
    session: Session, edition: Rules, sourcing: Sourcing, asked: Sequence[Query]
) -> list[AskedAnswer] | None:
    """Return the answers if none is a miss, which is far quicker than setting up a panel."""
    pools = Pools(session.workspace, session.store, edition, sourcing)
    source, answers = recorded(pools, pays=True), []

    async def look_up() -> None:
        for query in asked:
            if isinstance(found := await source.answer(query), Miss):
                return
            answers.append(_answer(query, found, pools, {}))

    session.wait_for(look_up())
    if len(answers) < len(asked):
        return None
    session.notes += pools.notes
    return answers


def _answer(
    query: Query, found: Ruling | Miss, pools: Pools, paid: dict[tuple[str, object], Ruling]
) -> AskedAnswer:
    asked = query.subject, str(query.action)
    if isinstance(found, Miss):
        rulings = found.conflict or pools[query.subject].nearest(query.action)
        near = [ruling.source() for ruling in rulings]
        return AskedAnswer(*asked, None, None, (), [], note=found.reason, nearest=near)
    reuse = found.reuse
    assert reuse
    panels = sorted({source.panel for source in reuse.sources})
    answer = AskedAnswer(
        *asked, found.answer, reuse.match, reuse.sources, panels, reuse.confidence, reuse.note
    )
    answer = replace(answer, sources_in_all=reuse.of or len(reuse.sources))
    if (new := paid.get((query.subject, query.action))) and not new.reuse:
        return replace(answer, match="live", note=new.rationale, evidence=new.evidence)
    return answer
