"""`retest`: put questions to panels, and see what they fix, break, fail and waver on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harness.arguments import public
from harness.audit.filters import Filters
from harness.audit.retests.cases import as_defined, retestable
from harness.audit.retests.comparison import ChangedRuling, RetestComparison, compare
from harness.audit.retests.forecast import RetestForecast
from harness.audit.retests.gates import broke_too_many, failed_too_many
from harness.audit.retests.questions import Questions
from harness.audit.retests.retesting import (
    ask_missing,
    candidate_tests,
    choose_rulings,
    nothing_to_retest,
)
from harness.audit.retests.scorecards import (
    Scorecard,
    Tested,
    question_blocks,
    scorecard,
    scorecard_blocks,
)
from harness.audit.retests.words import change_blocks, comparison_blocks
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spending import Spent
from harness.errors import HarnessError
from harness.panel.candidates import MAIN, candidate_configs, main_configs
from harness.panel.described import SourceSubjects
from harness.phrases import new_spend, plural, tally
from harness.results import Block, Line
from harness.store.opinions import Opinions
from harness.workspace.workspace import Workspace

MAX_REPEAT = 100


@dataclass(kw_only=True)
class Retested(Spent):
    TABLE = "changes"

    fixed: int
    broke: int
    """`fixed` and `broke` are sums over all the panels."""
    panels: list[RetestComparison]
    changes: list[ChangedRuling]
    scorecards: list[Scorecard]
    """There is a scorecard for each panel and edition."""
    questions: list[Tested]
    """Each panel's answers to each distinct question."""
    unstable: list[Tested]
    """The questions whose answers differed between repeats."""
    skipped: dict[str, int]
    """Chosen rulings and goldens that cannot be retested, by the reason."""
    unsettled: list[str]
    """Goldens that could not be counted."""
    saved: int
    """The number of saved opinions that this result rests on."""
    forecasts: list[RetestForecast]
    failures: list[str]
    """Each failure says how `max_broke` or `max_failed` was exceeded."""

    @property
    def finished(self) -> bool:
        compared = all(panel.retested == panel.planned for panel in self.panels)
        return compared and all(question.finished for question in self.questions)

    def blocks(self, dry_run: bool = False) -> Iterator[Block]:
        if dry_run:
            due = sum(forecast.rulings for forecast in self.forecasts)
            spend = f"No call was made. Opinions saved: {self.saved:,}. Still to ask for: {due:,}."
        else:
            spend = new_spend(self.spent, self.calls, self.lost_calls, self.cached_share)
            yield from self._findings()
        if self.skipped:
            yield f"Left out: {tally(self.skipped)}."
        yield spend
        for why, count in self.paused.items():
            yield Line(f"{plural(count, 'ruling')} unfinished: {why}", "caution")
        if self.paused:
            yield "The counts cover only what is done. It is saved, and the same command resumes."
        yield from (Line(line, "caution") for line in self.unsettled if line not in self.failures)
        yield from (Line(f"Failed: {failure}", "bad") for failure in self.failures)

    def _findings(self) -> Iterator[Block]:
        """Yield the comparison, and scorecards if a question is new or was repeated."""
        cards = self.scorecards
        several_panels = len({card.panel for card in cards}) > 1
        by_question = any(card.unasked or card.repeat > 1 for card in cards)
        yield from comparison_blocks(self.panels, change_blocks(self.changes, several_panels))
        if by_question:
            yield from scorecard_blocks(cards)
            yield from question_blocks(self.questions, several_panels)


@public
def retest(
    workspace: Workspace,
    panels: Sequence[str] = (),
    *,
    from_evidence: bool = False,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    split: str | None = None,
    edition: str | None = None,
    suspects: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    repeat: int = 1,
    max_broke: int | None = None,
    max_failed: int | None = None,
    dry_run: bool = False,
    announce: Callable[[RetestForecast], None] = lambda forecast: None,
    limits: Limits | None = None,
) -> Retested:
    """Ask all that goldens cover, or else the top `suspects` and a random `sample`.

    The main panel is tested unless `panels` names others. Each distinct question is asked `repeat`
    times. `announce` is told each panel's likely cost before any call. A dry run stops there.
    """
    if any(n is not None and n < 1 for n in (suspects, sample)) or not 1 <= repeat <= MAX_REPEAT:
        raise HarnessError(f"--suspects and --sample start at 1. --repeat is 1 to {MAX_REPEAT}.")
    if min(max_broke or 0, max_failed or 0) < 0:
        raise HarnessError("--max-broke and --max-failed start at 0.")
    configs = {name: candidate_configs(workspace.config, name, from_evidence) for name in panels}
    configs = configs or {MAIN: main_configs(workspace.config, from_evidence)}
    filters = Filters.of(workspace, runs, subjects, split, edition)
    is_picked = bool(suspects or sample)
    with Session(workspace, limits) as session:
        chosen, goldens, uncounted = choose_rulings(session, filters, suspects, sample, seed)
        sources = SourceSubjects(session.store)
        cases, skipped = retestable(chosen, as_defined(workspace.subjects), sources, from_evidence)
        questions = Questions(cases)
        if not (is_picked or filters.runs):
            questions.add_goldens(workspace, sources, goldens, filters, from_evidence)
        skipped |= questions.skipped
        if not (tests := list(candidate_tests(session, configs, cases, list(questions), repeat))):
            raise HarnessError(nothing_to_retest(skipped, is_picked, filters))
        # A dry run writes nothing, so any number of test workers may read the opinions at once.
        if not dry_run:
            for test in tests:
                session.lock(test.candidate.id)
        opinions = Opinions(session.store)
        forecasts = [due for test in tests if (due := test.forecast(opinions, session.store))]
        for due in forecasts:
            announce(due)
        pauses = []
        if forecasts and not dry_run:
            pauses = ask_missing(session, tests, opinions)
            opinions = Opinions(workspace.store())
        compared = [compare(test.candidate, test.rulings, opinions) for test in tests]
        comparisons = [comparison for found, _ in compared for comparison in found]
        answers = [(test.candidate, test.answers(opinions)) for test in tests]
        answered = [question for _, own in answers for question in own]
        failures = [
            *broke_too_many(comparisons, cases, max_broke),
            *failed_too_many(answered, max_failed),
        ]
        if max_broke is not None or max_failed is not None:
            failures += uncounted
        return Retested(
            **vars(session.spent(pauses)),
            fixed=sum(comparison.fixed for comparison in comparisons),
            broke=sum(comparison.broke for comparison in comparisons),
            panels=comparisons,
            changes=[change for _, changes in compared for change in changes],
            scorecards=[scorecard(candidate, own, repeat) for candidate, own in answers],
            questions=answered,
            unstable=[question for question in answered if question.wavers],
            skipped=skipped,
            unsettled=uncounted,
            saved=sum(len(test.cases) - len(test.open_cases(opinions)) for test in tests),
            forecasts=forecasts,
            failures=failures,
        )
