"""The steps of a retest: choose the rulings, pair them with panels, and ask what is not saved."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from harness.answers.goldens import Goldens
from harness.audit.audited import unsettled
from harness.audit.facts import gather
from harness.audit.filters import Filters
from harness.audit.retests.asking import LiveCandidate
from harness.audit.retests.cases import Retestable
from harness.audit.retests.forecast import RetestForecast, forecast
from harness.audit.retests.questions import Posed
from harness.audit.retests.scorecards import (
    Tested,
    tested,
)
from harness.audit.selection import Selected, load, own_rulings
from harness.engine.session import Session
from harness.errors import HarnessError, Paused
from harness.game.rules import Rules
from harness.models.roles import ModelRole
from harness.panel.panel import Configs, ConfiguredPanel
from harness.phrases import tally
from harness.store.opinions import CandidatePanel, OpinionRequest, Opinions
from harness.store.store import Store
from harness.workspace.model_config import ModelConfig


@dataclass(frozen=True)
class CandidateTest:
    """One candidate panel in one edition, with the rulings and questions that it is asked."""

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


def choose_rulings(
    session: Session, filters: Filters, suspects: int | None, sample: int | None, seed: int
) -> tuple[list[Selected], Goldens, list[str]]:
    """Return the rulings to retest, the goldens, and notes on goldens that cannot be counted."""
    with gather(session.workspace, filters) as facts:
        rulings = own_rulings(facts, goldens=True)
        ids = {suspect.ruling for suspect in facts.suspects(suspects or 0)}
        if sample:
            # The draw is of distinct questions, so each is asked once: where it was first ruled on.
            first = {(ruling.subject, ruling.exact): ruling.id for ruling in reversed(rulings)}
            ids |= {first[q] for q in facts.population(filters).draw(seed, sample) if q in first}
        chosen = (r for r in rulings if (r.id in ids if suspects or sample else r.expected))
        selected = list(load(facts.store, chosen))
    problems = session.store.problems
    problems += (problem for problem in facts.store.problems if problem not in problems)
    return selected, facts.goldens, unsettled(facts.goldens.unread, facts.disputed)


def nothing_to_retest(skipped: dict[str, int], picked: bool, filters: Filters) -> str:
    if skipped:
        return f"Nothing that was chosen can be retested. Left out: {tally(skipped)}."
    within = f" under {filters}" if str(filters) else ""
    if picked:
        return f"There is no ruling to pick{within}. Import or record some rounds first."
    return (
        f"No golden covers anything{within}. Put a sheet or a suite in goldens/, make some "
        "with `harness label`, or pass --suspects N or --sample N."
    )


def candidate_tests(
    session: Session,
    configs: dict[str, Configs],
    cases: list[Retestable],
    questions: list[Posed],
    repeat: int,
) -> Iterator[CandidateTest]:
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
        yield CandidateTest(candidate, edition, roles, rulings, own, repeat)


def ask_missing(session: Session, tests: list[CandidateTest], opinions: Opinions) -> list[str]:
    """Pay for the missing opinions, and return the reason for each that is still missing."""
    queue: list[tuple[int, LiveCandidate, OpinionRequest, list[tuple[str, int]]]] = []
    for test in tests:
        candidate = test.candidate
        priced = [
            ModelRole(role, candidate.roles[role], "", config)
            for role, config in test.configs.items()
            if isinstance(config, ModelConfig)
        ]
        for log in opinions.logs[candidate.id]:
            session.count_earlier(log, priced)
        if todo := {case.about for case in test.open_cases(opinions)}:
            live = LiveCandidate(session, candidate, test.edition, test.configs)
            queue += (
                (place, live, case, opinions.begun(candidate, case.about))
                for place, case in enumerate(test.cases)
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
