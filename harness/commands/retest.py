"""`retest`: put recorded questions to candidate panels, and see what they fix and break."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from harness.audit.audited import unsettled
from harness.audit.facts import gather
from harness.audit.filters import Filters
from harness.audit.retests.cases import Retestable, as_defined, retestable
from harness.audit.retests.comparison import Change, Comparison, compare
from harness.audit.retests.forecast import Forecast, forecast
from harness.audit.retests.words import change_blocks, comparison_blocks
from harness.audit.selection import Selected, load, own_rulings
from harness.commands.arguments import public
from harness.engine.limits import Limits
from harness.engine.second_opinions import LiveCandidate
from harness.engine.session import Session
from harness.engine.spent import Spent
from harness.errors import HarnessError, Paused
from harness.game.rules import Rules
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole
from harness.panel.candidates import candidate_configs
from harness.panel.panel import Configs, ConfiguredPanel
from harness.phrases import new_spend, plural, tally
from harness.results import Block, Line
from harness.store.journal import Journal
from harness.store.opinions import Candidate, Case, Opinions
from harness.workspace.workspace import Workspace


@dataclass(kw_only=True)
class Retested(Spent):
    TABLE = "changes"

    fixed: int
    broke: int
    """Both add up all the panels."""
    panels: list[Comparison]
    changes: list[Change]
    skipped: dict[str, int]
    """Chosen rulings that cannot be retested, by the reason."""
    unsettled: list[str]
    """Goldens that could not be counted."""
    forecasts: list[Forecast]
    failures: list[str]
    """How `max_broke` was passed."""

    @property
    def finished(self) -> bool:
        return all(one.retested == one.planned for one in self.panels)

    def blocks(self, dry_run: bool = False) -> Iterator[Block]:
        if dry_run:
            saved = sum(one.retested for one in self.panels)
            due = sum(one.rulings for one in self.forecasts)
            spend = f"No call was made. Opinions saved: {saved:,}. Still to ask for: {due:,}."
        else:
            spend = new_spend(self.spent, self.calls, self.lost_calls, self.cached_share)
            yield from change_blocks(self.changes, len({one.panel for one in self.panels}) > 1)
            yield from comparison_blocks(self.panels)
        if self.skipped:
            yield f"Left out: {tally(self.skipped)}."
        yield spend
        for why, count in self.paused.items():
            yield Line(f"{plural(count, 'ruling')} unfinished: {why}", "caution")
        if self.paused:
            yield "The counts cover only what is done. It is saved, and the same command resumes."
        yield from (Line(line, "caution") for line in self.unsettled if line not in self.failures)
        yield from (Line(f"Failed: {failure}", "bad") for failure in self.failures)


@dataclass(frozen=True)
class _Trial:
    """One candidate in one edition, and the rulings to put to it."""

    candidate: Candidate
    edition: Rules
    configs: Configs
    cases: list[Retestable]

    def open_cases(self, opinions: Opinions) -> list[Retestable]:
        return [one for one in self.cases if not opinions.find(self.candidate, one.case)]


@public
def retest(
    workspace: Workspace,
    panels: Sequence[str],
    *,
    from_evidence: bool = False,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    split: str | None = None,
    edition: str | None = None,
    suspects: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    max_broke: int | None = None,
    dry_run: bool = False,
    announce: Callable[[Forecast], None] = lambda forecast: None,
    limits: Limits | None = None,
) -> Retested:
    """Retest the rulings that goldens cover, or else the top `suspects` and a random `sample`.

    `announce` is told each panel's likely cost before any call. A dry run stops there.
    """
    if not panels:
        raise HarnessError("Name a candidate panel with --panel NAME.")
    if any(n is not None and n < 1 for n in (suspects, sample)) or (max_broke or 0) < 0:
        raise HarnessError("--suspects and --sample start at 1, and --max-broke at 0.")
    configs = {name: candidate_configs(workspace.config, name, from_evidence) for name in panels}
    filters = Filters.of(workspace, runs, subjects, split, edition)
    with Session(workspace, limits) as session:
        chosen, uncounted = _chosen(session, filters, suspects, sample, seed)
        cases, skipped = retestable(chosen, as_defined(workspace.subjects), from_evidence)
        if not cases:
            raise HarnessError(_nothing_to_retest(skipped, bool(suspects or sample), filters))
        trials = list(_trials(session, configs, cases))
        for trial in trials:
            session.lock(trial.candidate.id)
        opinions = Opinions(session.store)
        due = [(trial, todo) for trial in trials if (todo := trial.open_cases(opinions))]
        forecasts = [forecast(t.candidate, t.configs, todo, opinions) for t, todo in due]
        for one in forecasts:
            announce(one)
        pauses = []
        if due and not dry_run:
            pauses = _ask(session, trials, opinions)
            opinions = Opinions(workspace.store())
        compared = [compare(trial.candidate, trial.cases, opinions) for trial in trials]
        comparisons = [one for found, _ in compared for one in found]
        return Retested(
            **vars(session.spent(pauses)),
            fixed=sum(one.fixed for one in comparisons),
            broke=sum(one.broke for one in comparisons),
            panels=comparisons,
            changes=[change for _, changes in compared for change in changes],
            skipped=skipped,
            unsettled=uncounted,
            forecasts=forecasts,
            failures=list(_failures(comparisons, cases, uncounted, max_broke)),
        )


def _chosen(
    session: Session, filters: Filters, suspects: int | None, sample: int | None, seed: int
) -> tuple[list[Selected], list[str]]:
    """With the goldens that could not be counted."""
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
    return selected, unsettled(facts.goldens.unread, facts.disputed)


def _nothing_to_retest(skipped: dict[str, int], picked: bool, filters: Filters) -> str:
    if skipped:
        return f"None of the chosen rulings can be retested. Left out: {tally(skipped)}."
    within = f" under {filters}" if str(filters) else ""
    if picked:
        return f"There is no ruling to pick{within}. Import or record some rounds first."
    return (
        f"No golden covers any ruling{within}. Make some with `harness label`, "
        "or pass --suspects N or --sample N."
    )


def _trials(
    session: Session, configs: dict[str, Configs], cases: list[Retestable]
) -> Iterator[_Trial]:
    editions = {one.edition: one.recorded.header.edition for one in cases}
    names: dict[str, str] = {}
    for (name, roles), edition in product(configs.items(), editions.values()):
        panel = ConfiguredPanel(session.workspace, session.store, edition, roles)
        candidate = Candidate.of(session.store, name, edition.name, panel.roles)
        if (twin := names.setdefault(candidate.id, name)) != name:
            raise HarnessError(
                f"Panels {twin} and {name} have the same models, prompts and settings in the roles "
                "that this retest calls, so they would share their results. Name only one."
            )
        own = [one for one in cases if one.edition == edition.name]
        yield _Trial(candidate, edition, roles, own)


def _ask(session: Session, trials: list[_Trial], opinions: Opinions) -> list[str]:
    """Pay for the missing opinions. Gives the reason for each one that is still missing."""
    queue: list[tuple[int, LiveCandidate, Case, list[tuple[str, int]]]] = []
    for trial in trials:
        candidate = trial.candidate
        priced = [ModelRole(r, candidate.roles[r], "", c) for r, c in trial.configs.items()]
        for log in opinions.logs[candidate.id]:
            Recorder(Journal(log, session.store.path(log.name)), session.budget, priced).recall()
        if todo := {one.case.about for one in trial.open_cases(opinions)}:
            live = LiveCandidate(session, candidate, trial.edition, trial.configs)
            queue += (
                (place, live, one.case, opinions.begun(candidate, one.case.about))
                for place, one in enumerate(trial.cases)
                if one.case.about in todo
            )
    # Panels keep abreast, and a ruling that fails at every start cannot hold up the others.
    queue.sort(key=lambda item: (max(len(item[3]), 1), item[0]))
    reasons = dict.fromkeys(range(len(queue)), "")

    async def ask(number: int) -> None:
        _, live, case, begun = queue[number]
        try:
            await live.ask(case, begun)
            del reasons[number]
        except Paused as pause:
            reasons[number] = pause.message
        session.finished(of=len(queue))

    session.each(range(len(queue)), ask)
    halt = session.budget.halt
    return [why or (halt.message if halt else "interrupted") for why in reasons.values()]


def _failures(
    comparisons: list[Comparison],
    cases: list[Retestable],
    uncounted: list[str],
    max_broke: int | None,
) -> Iterator[str]:
    """A gate with nothing to measure fails, because it could never fail otherwise."""
    if max_broke is None:
        return
    recorded = [one.recorded for one in cases]
    verdicts = {one.expected.verdict(one.ruling.answer) for one in recorded if one.expected}
    if not verdicts:
        yield "--max-broke is set, but no golden covers any of these rulings."
    elif "acceptable" not in verdicts:
        yield (
            "--max-broke is set, but none of these rulings is known to be right, so none could "
            "break. Label some more: `harness label --sample N`"
        )
    yield from uncounted
    broken: Counter[str] = Counter()
    for one in comparisons:
        broken[one.panel] += one.broke
    for name, count in broken.items():
        if count > max_broke:
            yield f"{name} broke {plural(count, 'ruling')}; the limit is {max_broke}."
