"""`eval`: play a run from recorded rulings."""

from collections.abc import Sequence
from dataclasses import replace

from harness.answers.source import Sourcing
from harness.commands.arguments import public
from harness.engine.reuse import Evaluated, summarise
from harness.engine.session import Limits, Session
from harness.engine.spec import RunSpec, plan_of, run_id
from harness.errors import HarnessError
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.store.lines import Plan
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace


@public
def evaluate(
    workspace: Workspace,
    guesser: GuesserSpec,
    run: str,
    *,
    subjects: Sequence[str] = (),
    rounds: int | None = None,
    against: str | None = None,
    prompt_from: str | None = None,
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Evaluated:
    """Play and save a run. A miss pauses its round, unless `sourcing.live` sends it to the panel.

    With `against`, the run plays that run's rounds, and each gets its own answers first.
    """
    name, sourcing, store = run_id(run), sourcing or Sourcing(), workspace.store()
    earlier = _earlier_run(workspace, against) if against else None
    sourcing = _like(earlier, sourcing) if earlier else sourcing
    edition = workspace.edition(sourcing.edition)
    if earlier:
        subjects = subjects or [subject for subject, _ in earlier.planned]
    plan = plan_of(workspace, edition, subjects, rounds)
    same = store.rounds(store.paths(earlier.header.run)) if earlier else ()
    spec = RunSpec(
        name,
        "eval",
        load_guesser(workspace, guesser, edition, prompt_from),
        edition,
        base_seed=(earlier.header.base_seed or 0) if earlier else workspace.config.base_seed,
        against=earlier.header.run if earlier else None,
        plan=_same_rounds(earlier, plan) if earlier and not rounds else plan,
        sourcing=sourcing,
        same_rounds={played.header.key: played for played in same},
    )
    with Session(workspace, limits) as session:
        sources = session.sources_of(spec)
        hints = list(filter(None, map(sources.pools.elsewhere, plan.subjects)))
        if len(hints) == len(plan.subjects) and not (sources.models or sourcing.goldens):
            raise HarnessError(hints[0])
        session.notes += hints
        session.play([spec])
        return summarise(session, [spec])


def _earlier_run(workspace: Workspace, name: str) -> RunSummary:
    store = workspace.store()
    earlier = store.summary(workspace.run(name))
    if store.problems:
        raise HarnessError(str(store.problems[0]))
    if not earlier or earlier.header.kind == "fork":
        raise HarnessError(f"{name} is not a run of whole games. Name another for --against.")
    return earlier


def _like(earlier: RunSummary, sourcing: Sourcing) -> Sourcing:
    """A run to be matched settles the edition, and the pool unless one is named."""
    name, edition = earlier.header.run, earlier.header.edition.name
    if sourcing.edition not in (None, edition):
        raise HarnessError(f"{name} was played under edition {edition}. Drop --edition.")
    pool = sourcing.answers_from or (name if earlier.pools else None)
    return replace(sourcing, edition=edition, answers_from=pool)


def _same_rounds(earlier: RunSummary, plan: Plan) -> Plan:
    theirs = set(earlier.planned)
    plan = Plan(subjects=plan.subjects, numbers=tuple(sorted({number for _, number in theirs})))
    played = {subject for subject, _ in theirs}
    extra = tuple(key for key in plan.rounds if key[0] in played and key not in theirs)
    return plan.model_copy(update={"left_out": extra})
