"""`eval`: play a run from recorded rulings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.answers.answerer import Answerer, Sourcing
from harness.answers.own import OwnAnswers
from harness.errors import HarnessError
from harness.game.editions import Edition
from harness.runs import planning
from harness.runs.contestants import GuesserSpec, contestant
from harness.runs.desk import RecordedDesk
from harness.runs.live import LivePanel
from harness.runs.results import RunResult, Slot, read_runs
from harness.runs.reuse import ReuseCounter, Reused
from harness.runs.sitting import Limits, Played, Sitting
from harness.store.lines import AnswerSettings, Plan
from harness.store.recording import Round
from harness.workspace.workspace import Workspace


@dataclass
class Evaluated(Played):
    reuse: Reused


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
    run, sourcing, limits = planning.run_id(run), sourcing or Sourcing(), limits or Limits()
    own: dict[Slot, OwnAnswers] = {}
    rival = _read_rival(workspace, against, own) if against else None
    if rival:
        sourcing = _like(rival, sourcing)
    edition = workspace.edition(sourcing.edition)
    plan = _plan(workspace, edition, subjects, rounds, rival)
    player = contestant(workspace, guesser, edition, prompt_from)
    panel = LivePanel(workspace, edition) if sourcing.live else None
    sitting = Sitting(workspace, player, panel, limits)
    with workspace.lock(f"run-{run}"):
        answerer = Answerer(workspace, edition, plan.subjects, sourcing)
        if not panel and len(answerer.elsewhere) == len(plan.subjects) and not sourcing.goldens:
            raise HarnessError(answerer.elsewhere[0])
        settings = answer_settings(sourcing, rival.header.run if rival else None)
        seed = (rival.header.base_seed or 0) if rival else workspace.config.base_seed
        shared = {"edition": edition, "plan": plan, "answers": settings, "base_seed": seed}
        fresh = [
            planning.new_round(
                "eval", run, workspace.subjects[s], n, player, pool=answerer.pools[s], **shared
            )
            for s, n in plan.rounds
        ]
        sitting.play(fresh, RecordedDesk(answerer, own, panel))
        return summarise(sitting, answerer, [run])


def _like(rival: RunResult, sourcing: Sourcing) -> Sourcing:
    """A run to be matched settles the edition, and the pool unless one is named."""
    name, edition = rival.header.run, rival.header.edition.name
    if sourcing.edition not in (None, edition):
        raise HarnessError(f"{name} was played under edition {edition}. Drop --edition.")
    pool = sourcing.answers_from or (name if rival.pools else None)
    return replace(sourcing, edition=edition, answers_from=pool)


def answer_settings(sourcing: Sourcing, against: str | None) -> AnswerSettings:
    predict = sourcing.target if sourcing.predict else None
    return AnswerSettings(against=against, goldens=sourcing.goldens, predict=predict)


def summarise(sitting: Sitting, answerer: Answerer, runs: Sequence[str]) -> Evaluated:
    workspace = sitting.workspace
    shelf, counter = workspace.shelf(), ReuseCounter(answerer)
    shelf.problems += answerer.problems
    results = list(read_runs(shelf, runs, counter))
    played = sitting.summary(results, shelf.problems)
    played.notes += answerer.elsewhere + answerer.notes
    return Evaluated(**vars(played), reuse=counter.finish(workspace.root, runs[0]))


def _read_rival(workspace: Workspace, name: str, own: dict[Slot, OwnAnswers]) -> RunResult:
    def keep(played: Round) -> None:
        own[played.header.subject_id, played.header.number] = OwnAnswers(played)

    shelf = workspace.shelf()
    rival = next(read_runs(shelf, [workspace.run(name)], keep), None)
    if shelf.problems:
        raise HarnessError(str(shelf.problems[0]))
    if not rival or rival.header.kind == "fork":
        raise HarnessError(f"{name} is not a run of whole games. Name another for --against.")
    return rival


def _plan(
    workspace: Workspace,
    edition: Edition,
    subjects: Sequence[str],
    rounds: int | None,
    rival: RunResult | None,
) -> Plan:
    if not rival:
        return planning.plan(workspace, edition, subjects, rounds)
    subjects = subjects or [subject for subject, _ in rival.planned]
    plan = planning.plan(workspace, edition, subjects, rounds)
    numbers = tuple(sorted({number for _, number in rival.planned}))
    if rounds:
        return plan
    theirs, plan = set(rival.planned), Plan(subjects=plan.subjects, numbers=numbers)
    played = {subject for subject, _ in theirs}
    extra = tuple(slot for slot in plan.rounds if slot[0] in played and slot not in theirs)
    return plan.model_copy(update={"left_out": extra})
