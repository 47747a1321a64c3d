"""`retest`: put questions to panels, and see what they fix, break, fail and waver on."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from harness.answers.goldens import Goldens
from harness.arguments import public
from harness.audit.audited import unsettled
from harness.audit.facts import gather
from harness.audit.filters import Filters
from harness.audit.retests.asking import LiveCandidate
from harness.audit.retests.cases import Retestable, as_defined, retestable
from harness.audit.retests.comparison import ChangedRuling, RetestComparison, compare
from harness.audit.retests.forecast import RetestForecast, forecast
from harness.audit.retests.questions import Posed, Questions
from harness.audit.retests.scorecards import (
    Scorecard,
    Tested,
    question_blocks,
    scorecard,
    scorecard_blocks,
    tested,
)
from harness.audit.retests.words import change_blocks, comparison_blocks
from harness.audit.selection import Selected, load, own_rulings
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spending import Spent
from harness.errors import HarnessError, Paused
from harness.game.rules import Rules
from harness.models.roles import ModelRole
from harness.panel.candidates import MAIN, candidate_configs, main_configs
from harness.panel.described import SourceSubjects
from harness.panel.panel import Configs, ConfiguredPanel
from harness.phrases import new_spend, plural, tally
from harness.results import Block, Line
from harness.store.opinions import CandidatePanel, OpinionRequest, Opinions
from harness.store.store import Store
from harness.workspace.model_config import ModelConfig
from harness.workspace.workspace import Workspace

MAX_REPEAT = 100


@dataclass(kw_only=True)
class Retested(Spent):
    TABLE = "changes"

    fixed: int
    broke: int
    """Both add up all the panels."""
    panels: list[RetestComparison]
    changes: list[ChangedRuling]
    scorecards: list[Scorecard]
    """One for each panel and edition."""
    questions: list[Tested]
    """Each panel's answers to each distinct question."""
    unstable: list[Tested]
    """The questions whose answers differed between repeats."""
    skipped: dict[str, int]
    """Chosen rulings and goldens that cannot be retested, by the reason."""
    unsettled: list[str]
    """Goldens that could not be counted."""
    saved: int
    """The opinions that this result rests on."""
    forecasts: list[RetestForecast]
    failures: list[str]
    """How `max_broke` or `max_failed` was passed."""

    @property
    def finished(self) -> bool:
        compared = all(panel.retested == panel.planned for panel in self.panels)
        return compared and all(question.finished for question in self.questions)

    def blocks(self, dry_run: bool = False) -> Iterator[Block]:
        if dry_run:
            due = sum(one.rulings for one in self.forecasts)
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
        """Where every question is a ruling's and was asked once, the comparison says it all."""
        cards = self.scorecards
        several_panels = len({card.panel for card in cards}) > 1
        by_question = any(card.unasked or card.repeat > 1 for card in cards)
        yield from comparison_blocks(self.panels, change_blocks(self.changes, several_panels))
        if by_question:
            yield from scorecard_blocks(cards)
            yield from question_blocks(self.questions, several_panels)


@dataclass(frozen=True)
class _CandidateTest:
    """One candidate in one edition, and what is put to it."""

    candidate: CandidatePanel
    edition: Rules
    configs: Configs
    rulings: list[Retestable]
    questions: list[Posed]
    repeat: int

    @cached_property
    def cases(self) -> list[OpinionRequest]:
        repeats = (case for posed in self.questions for case in posed.cases(self.repeat))
        listed = (*(ruling.case for ruling in self.rulings), *repeats)
        return list({case.about: case for case in listed}.values())

    def open_cases(self, opinions: Opinions) -> list[OpinionRequest]:
        return [case for case in self.cases if not opinions.find(self.candidate, case)]

    def forecast(self, opinions: Opinions, store: Store) -> RetestForecast | None:
        if not (due := self.open_cases(opinions)):
            return None
        new = {posed.case.question for posed in self.questions if not posed.recorded}
        unasked = sum(case.question in new for case in due)
        recorded = [ruling.recorded.ruling for ruling in self.rulings]
        return forecast(self.candidate, self.configs, due, unasked, recorded, opinions, store)

    def answers(self, opinions: Opinions) -> list[Tested]:
        return [tested(self.candidate, posed, self.repeat, opinions) for posed in self.questions]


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

    With no `panels`, the main one is tested. Each distinct question is asked `repeat` times.
    `announce` is told each panel's likely cost before any call. A dry run stops there.
    """
    if any(n is not None and n < 1 for n in (suspects, sample)) or not 1 <= repeat <= MAX_REPEAT:
        raise HarnessError(f"--suspects and --sample start at 1. --repeat is 1 to {MAX_REPEAT}.")
    if min(max_broke or 0, max_failed or 0) < 0:
        raise HarnessError("--max-broke and --max-failed start at 0.")
    configs = {name: candidate_configs(workspace.config, name, from_evidence) for name in panels}
    configs = configs or {MAIN: main_configs(workspace.config, from_evidence)}
    filters, is_picked = (
        Filters.of(workspace, runs, subjects, split, edition),
        bool(suspects or sample),
    )
    with Session(workspace, limits) as session:
        chosen, goldens, uncounted = _chosen(session, filters, suspects, sample, seed)
        sources = SourceSubjects(session.store)
        cases, skipped = retestable(chosen, as_defined(workspace.subjects), sources, from_evidence)
        questions = Questions(cases)
        if not (is_picked or filters.runs):
            questions.add_goldens(workspace, sources, goldens, filters, from_evidence)
        skipped |= questions.skipped
        if not (trials := list(_trials(session, configs, cases, list(questions), repeat))):
            raise HarnessError(_nothing_to_retest(skipped, is_picked, filters))
        # A dry run writes nothing, so any number of test workers may read the opinions at once.
        for trial in () if dry_run else trials:
            session.lock(trial.candidate.id)
        opinions = Opinions(session.store)
        forecasts = [due for trial in trials if (due := trial.forecast(opinions, session.store))]
        for due in forecasts:
            announce(due)
        pauses = []
        if forecasts and not dry_run:
            pauses = _ask(session, trials, opinions)
            opinions = Opinions(workspace.store())
        compared = [compare(trial.candidate, trial.rulings, opinions) for trial in trials]
        comparisons = [comparison for found, _ in compared for comparison in found]
        answers = [(trial.candidate, trial.answers(opinions)) for trial in trials]
        answered = [question for _, own in answers for question in own]
        failures = [*_broken(comparisons, cases, max_broke), *_failed(answered, max_failed)]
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
            saved=sum(len(trial.cases) - len(trial.open_cases(opinions)) for trial in trials),
            forecasts=forecasts,
            failures=failures,
        )


def _chosen(
    session: Session, filters: Filters, suspects: int | None, sample: int | None, seed: int
) -> tuple[list[Selected], Goldens, list[str]]:
    """The recorded rulings to retest, the goldens, and those that could not be counted."""
    with gather(session.workspace, filters) as facts:
        rulings = own_rulings(facts, goldens=True)
        ids = {suspect.ruling for suspect in facts.suspects(suspects or 0)}
        if sample:
            # The draw is of distinct questions, so each is asked once: where it was first ruled on.
            first = {(one.subject, one.exact): one.id for one in reversed(rulings)}
            ids |= {first[q] for q in facts.population(filters).draw(seed, sample) if q in first}
        chosen = (r for r in rulings if (r.id in ids if suspects or sample else r.expected))
        selected = list(load(facts.store, chosen))
    problems = session.store.problems
    problems += (problem for problem in facts.store.problems if problem not in problems)
    return selected, facts.goldens, unsettled(facts.goldens.unread, facts.disputed)


def _nothing_to_retest(skipped: dict[str, int], picked: bool, filters: Filters) -> str:
    if skipped:
        return f"Nothing that was chosen can be retested. Left out: {tally(skipped)}."
    within = f" under {filters}" if str(filters) else ""
    if picked:
        return f"There is no ruling to pick{within}. Import or record some rounds first."
    return (
        f"No golden covers anything{within}. Put a sheet or a suite in goldens/, make some "
        "with `harness label`, or pass --suspects N or --sample N."
    )


def _trials(
    session: Session,
    configs: dict[str, Configs],
    cases: list[Retestable],
    questions: list[Posed],
    repeat: int,
) -> Iterator[_CandidateTest]:
    editions = {posed.edition.name: posed.edition for posed in questions}
    names: dict[str, str] = {}
    for (name, roles), edition in product(configs.items(), editions.values()):
        panel = ConfiguredPanel(session.workspace, session.store, edition, roles)
        candidate = CandidatePanel.of(session.store, name, edition.name, panel.roles)
        if (twin := names.setdefault(candidate.id, name)) != name:
            raise HarnessError(
                f"Panels {twin} and {name} have the same models, prompts and settings in the roles "
                "that this retest calls, so they would share their results. Name only one."
            )
        rulings = [ruling for ruling in cases if ruling.edition == edition.name]
        own = [posed for posed in questions if posed.edition.name == edition.name]
        yield _CandidateTest(candidate, edition, roles, rulings, own, repeat)


def _ask(session: Session, trials: list[_CandidateTest], opinions: Opinions) -> list[str]:
    """Pay for the missing opinions. Gives the reason for each one that is still missing."""
    queue: list[tuple[int, LiveCandidate, OpinionRequest, list[tuple[str, int]]]] = []
    for trial in trials:
        candidate = trial.candidate
        priced = [
            ModelRole(r, candidate.roles[r], "", c)
            for r, c in trial.configs.items()
            if isinstance(c, ModelConfig)
        ]
        for log in opinions.logs[candidate.id]:
            session.count_earlier(log, priced)
        if todo := {case.about for case in trial.open_cases(opinions)}:
            live = LiveCandidate(session, candidate, trial.edition, trial.configs)
            queue += (
                (place, live, case, opinions.begun(candidate, case.about))
                for place, case in enumerate(trial.cases)
                if case.about in todo
            )
    # Panels keep abreast, and a ruling that fails at every start cannot hold up the others.
    queue.sort(key=lambda item: (max(len(item[3]), 1), item[0]))
    reasons = dict.fromkeys(range(len(queue)), "")

    async def ask(number: int) -> None:
        _, live, case, begun = queue[number]
        try:
            await live.ask(case, begun)
        except Paused as pause:
            reasons[number] = pause.message
            session.finished(pause, of=len(queue))
        else:
            del reasons[number]
            session.finished(of=len(queue))

    session.each(range(len(queue)), ask)
    halt = session.budget.halt
    return [why or (halt.message if halt else "interrupted") for why in reasons.values()]


def _broken(
    comparisons: list[RetestComparison], cases: list[Retestable], max_broke: int | None
) -> Iterator[str]:
    """A gate with nothing to measure fails, because it could never fail otherwise."""
    if max_broke is None:
        return
    recorded = [one.recorded for one in cases]
    verdicts = {one.expected.verdict(one.ruling.answer) for one in recorded if one.expected}
    if not verdicts:
        yield (
            "--max-broke is set, but no golden covers a recorded ruling here, so none could break. "
            "For questions that no round has asked, use --max-failed."
        )
    elif "acceptable" not in verdicts:
        yield (
            "--max-broke is set, but none of these rulings is known to be right, so none could "
            "break. Label some more: `harness label --sample N`"
        )
    broken: Counter[str] = Counter()
    for one in comparisons:
        broken[one.panel] += one.broke
    for name, count in broken.items():
        if count > max_broke:
            yield f"{name} broke {plural(count, 'ruling')}; the limit is {max_broke}."


def _failed(questions: list[Tested], max_failed: int | None) -> Iterator[str]:
    if max_failed is None:
        return
    if not any(question.expected for question in questions):
        yield "--max-failed is set, but no golden says what any of these answers should be."
    failed = [question for question in questions if question.passed is False]
    for name, count in Counter(question.panel for question in failed).items():
        if count > max_failed:
            first = next(question for question in failed if question.panel == name)
            said = f"{name} failed {plural(count, 'question')}; the limit is {max_failed}."
            yield f"{said} The first is {first}"
