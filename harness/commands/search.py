"""`search`: find the recorded questions and guesses that hold some words, with every answer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harness.arguments import public
from harness.audit.filters import Filters
from harness.errors import Problem
from harness.game.names import fold
from harness.game.records import Answer
from harness.matching.search import search_for
from harness.phrases import one_line, plural
from harness.results import Block, Line, Result, Verbatim
from harness.store.rulings import RecordedRuling
from harness.store.store import Store
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Answered:
    ruling: str
    """The ruling's id, `ROUND#TURN`, which `show` takes."""
    question: str
    answer: Answer


@dataclass(frozen=True)
class FoundQuestion:
    """One question in all its wordings, as one panel ruled on it under one edition."""

    subject: str
    question: str
    answers: dict[Answer, int]
    edition: str
    panel: str
    outdated: bool
    """This is True if the subject has changed since, so that these rulings no longer answer."""
    rulings: list[Answered]

    @property
    def place(self) -> str:
        return f"edition {self.edition}, rulings by {self.panel}"

    def answer_lines(self, sources: bool) -> Iterator[Block]:
        for answer, count in self.answers.items():
            rulings = [given for given in self.rulings if given.answer == answer]
            counted = f"{count:>3} {answer:<7}"
            if not sources:
                more = ", ..." if count > 1 else ""
                yield f"{counted}  {rulings[0].ruling}{more}"
                continue
            yield counted
            for given in rulings:
                wording = f": {one_line(given.question)}" if given.question != self.question else ""
                yield Line(f"{given.ruling}{wording}", "quiet", 6)


@dataclass(frozen=True)
class Searched(Result):
    TABLE = "questions"

    questions: list[FoundQuestion]
    problems: list[Problem]

    def blocks(self, limit: int = 20, sources: bool = False) -> Iterator[Block]:
        """Yield the first `limit` questions. `sources` lists every ruling's id."""
        if not self.questions:
            yield "No recorded question holds all of those words. Try fewer, or shorter ones."
            return
        place, *others = sorted({found.place for found in self.questions})
        for found in self.questions[:limit]:
            yield Verbatim(f"{found.subject}: {one_line(found.question)}", "strong")
            remarks = [found.place] if others else []
            if found.outdated:
                remarks.append("the subject has changed")
            if remarks:
                yield Line("; ".join(remarks), "quiet", 2)
            yield from found.answer_lines(sources)
        total = plural(len(self.questions), "question")
        shown = f"{limit:,} of {total} (--limit shows more)" if self.questions[limit:] else total
        yield f"\n{shown}." if others else f"\n{shown}; {place}."


@public
def search(
    workspace: Workspace,
    text: str = "",
    *,
    subjects: Sequence[str] = (),
    split: str | None = None,
    edition: str | None = None,
) -> Searched:
    """Find questions that hold every word of `text`, in any case and order, most asked first.

    A word also finds longer words that begin with it. A `"phrase in quotes"` finds whole words.
    """
    store, matches = workspace.store(), search_for(text)
    only = Filters.of(workspace, (), subjects, split, edition)
    found = [
        question
        for subject in filter(only.has, store.subjects())
        for question in _questions(workspace, store, subject, matches)
        if only.edition in (None, question.edition)
    ]
    found.sort(key=lambda question: (-len(question.rulings), question.subject, question.question))
    return Searched(found, store.problems)


def _questions(
    workspace: Workspace, store: Store, subject: str, matches: Callable[[str], bool]
) -> Iterator[FoundQuestion]:
    rulings = store.rulings(subject)
    fitting = set(filter(matches, {ruling.text for ruling in rulings.all}))
    outdated = {s: not workspace.subjects.holds(subject, s.versions) for s in rulings.scopes}
    groups: dict[tuple[str, str, bool, object], list[RecordedRuling]] = defaultdict(list)
    for ruling in rulings.all:
        # A guess is judged with its description.
        same = ruling.key if ruling.description is None else (ruling.key, fold(ruling.description))
        scope = ruling.scope
        groups[scope.edition, scope.panel, outdated[scope], same].append(ruling)
    for (edition, panel, is_outdated, _), group in groups.items():
        if wordings := Counter(ruling.text for ruling in group if ruling.text in fitting):
            yield FoundQuestion(
                subject,
                question=wordings.most_common(1)[0][0],
                answers=dict(Counter(ruling.answer for ruling in group).most_common()),
                edition=edition,
                panel=panel,
                outdated=is_outdated,
                rulings=[Answered(ruling.id, ruling.text, ruling.answer) for ruling in group],
            )
