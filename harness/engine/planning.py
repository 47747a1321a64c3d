"""Turning what a user asks of `eval` or `sweep` into the rounds, seed and sources of runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from harness.answers.source import Sourcing
from harness.engine.session import Session
from harness.engine.spec import ANY, RunSpec, plan_of
from harness.errors import HarnessError
from harness.game.editions import Edition
from harness.guessers.guesser import Guesser
from harness.store.plans import Plan, RoundKey
from harness.store.recording import Round
from harness.store.summaries import RunSummary
from harness.workspace.subjects import CHANGED
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Evaluation:
    """The edition, seed, rounds and sources of an evaluation. `spec` adds a Guesser to them."""

    edition: Edition
    base_seed: int
    plan: Plan
    sourcing: Sourcing
    against: RunSummary | None
    same_rounds: dict[RoundKey, Round]

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        subjects: Sequence[str],
        split: str | None,
        rounds: int | None,
        against: str | None,
        sourcing: Sourcing | None,
    ) -> "Evaluation":
        sourcing = sourcing or Sourcing()
        if not against:
            edition = workspace.edition(sourcing.edition)
            plan = plan_of(workspace, edition, workspace.chosen(subjects, split, edition), rounds)
            return cls(edition, workspace.config.base_seed, plan, sourcing, None, {})
        earlier, store = _earlier_run(workspace, against), workspace.store()
        sourcing = _sourcing_like(earlier, sourcing)
        edition = workspace.edition(sourcing.edition)
        if edition.rules.key != earlier.header.edition.key:
            raise HarnessError(
                f"Edition {edition.name} has been redefined since {earlier.header.run} was played. "
                "Undo the change, or name another run for --against."
            )
        subjects = workspace.chosen(subjects, split, edition)
        plan = plan_of(workspace, edition, subjects or [s for s, _ in earlier.planned], rounds)
        wanted = set(plan.subjects)
        for (subject, _), summary in earlier.rounds.items():
            if subject in wanted:
                require_same_subject(workspace, subject, summary.versions)
        same = {
            played.header.key: played for played in store.rounds(store.paths(earlier.header.run))
        }
        plan = plan if rounds else _same_rounds(earlier, plan)
        return cls(edition, earlier.header.base_seed or 0, plan, sourcing, earlier, same)

    def spec(self, name: str, guesser: Guesser, **options: Any) -> RunSpec:
        return RunSpec(
            name=name,
            is_unnamed=ANY in name,
            shares_calls=ANY in name,
            kind="eval",
            guesser=guesser,
            rules=self.edition.rules,
            base_seed=self.base_seed,
            against=self.against.header.run if self.against else None,
            plan=self.plan,
            sourcing=self.sourcing,
            same_rounds=self.same_rounds,
            **options,
        )

    def check_edition(self, session: Session) -> None:
        """Refuse an edition whose rulings are all in another, unless something else can answer."""
        sources = session.sources(self.edition.rules, self.sourcing)
        hints = list(filter(None, map(sources.pools.elsewhere, self.plan.subjects)))
        if len(hints) == len(self.plan.subjects) and not (sources.models or self.sourcing.goldens):
            raise HarnessError(hints[0])
        if not sources.models:
            session.notes += hints[:3]


def require_same_subject(workspace: Workspace, subject: str, versions: Sequence[str]) -> None:
    """Refuse an edited subject, since a round's own answers are about it as it was then."""
    if not workspace.subjects.holds(subject, versions):
        raise HarnessError(CHANGED.format(subject))


def lending_run(workspace: Workspace, name: str | None, run: str | None, seed: int) -> str | None:
    """Return the run that `--calls-from` names, after checking that it has this run's seeds."""
    if name is None:
        return None
    if run is None:
        raise HarnessError(
            "--calls-from goes with --run. A run without a name takes calls unasked."
        )
    lender = workspace.store().summary(workspace.run(name))
    if not lender or lender.header.origin:
        raise HarnessError(f"{name} has no saved calls. Name another run for --calls-from.")
    if lender.header.base_seed != seed:
        raise HarnessError(
            f"{name} was played with base_seed {lender.header.base_seed}, and this run has {seed}, "
            "so none of its calls would fit. Drop --calls-from."
        )
    return lender.header.run


def _earlier_run(workspace: Workspace, name: str) -> RunSummary:
    store = workspace.store()
    earlier = store.summary(workspace.run(name))
    if store.problems:
        raise HarnessError(str(store.problems[0]))
    if not earlier or earlier.header.kind == "fork":
        raise HarnessError(f"{name} is not a run of whole games. Name another for --against.")
    return earlier


def _sourcing_like(earlier: RunSummary, sourcing: Sourcing) -> Sourcing:
    """Return the sourcing with the earlier run's edition, and its pool unless one is named."""
    name, edition = earlier.header.run, earlier.header.edition.name
    if sourcing.edition not in (None, edition):
        raise HarnessError(f"{name} was played under edition {edition}. Drop --edition.")
    pool = sourcing.answers_from or (name if earlier.pools else None)
    return replace(sourcing, edition=edition, answers_from=pool)


def _same_rounds(earlier: RunSummary, plan: Plan) -> Plan:
    theirs = set(earlier.planned)
    numbers = tuple(sorted({number for _, number in theirs}))
    plan = Plan(
        subjects=plan.subjects, numbers=numbers, whole=plan.whole and numbers == plan.numbers
    )
    played = {subject for subject, _ in theirs}
    extra = tuple(key for key in plan.rounds if key[0] in played and key not in theirs)
    return plan.model_copy(update={"left_out": extra, "whole": plan.whole and not extra})
