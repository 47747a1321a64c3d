"""`eval`: play a run from recorded rulings."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.answers.source import Sourcing
from harness.arguments import public
from harness.engine.limits import Limits
from harness.engine.planning import Evaluation, lending_run
from harness.engine.session import Session
from harness.engine.spec import run_name
from harness.experiments.comparing import paired
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.outcomes.evaluated import Evaluated, evaluated
from harness.outcomes.next_commands import guesser_words, options
from harness.store.marks import checked_note
from harness.workspace.workspace import Workspace


@public
def evaluate(
    workspace: Workspace,
    guesser: GuesserSpec,
    run: str | None = None,
    *,
    subjects: Sequence[str] = (),
    split: str | None = None,
    rounds: int | None = None,
    against: str | None = None,
    prompt: str | None = None,
    prompt_from: str | None = None,
    params: Mapping[str, Any] | None = None,
    note: str | None = None,
    resume: bool = False,
    calls_from: str | None = None,
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Evaluated:
    """Play and save a run. A miss pauses its round, unless a stand-in or the panel may answer it.

    `against` names a run whose rounds to play, each with its own recorded answers first.
    If `run` is not given, an unchanged Guesser resumes, and a changed one gets a new run that takes
    over the model calls of earlier ones. A named run takes only those of `calls_from`. A function
    or a program is asked for its recorded moves again, unless `resume` vouches for it.
    """
    note = checked_note(note, workspace.config.key_variables)
    planned = Evaluation.of(workspace, subjects, split, rounds, against, sourcing)
    rules = planned.edition.rules
    loaded = load_guesser(workspace, guesser, rules, prompt_from, params, text=prompt)
    lender = lending_run(workspace, calls_from, run, planned.base_seed)
    name = run_name(run, loaded.setup)
    spec = planned.spec(name, loaded, resume=resume, note=note, calls_from=lender)
    with Session(workspace, limits) as session:
        planned.check_edition(session)
        session.play([opened := session.open(spec)])
        asked = options(subject=subjects, split=split, rounds=rounds, against=spec.against)
        own = guesser_words(loaded.setup, guesser)
        named = options(run=f"{opened.name}-panel", calls_from=opened.name) if run else []
        words = own and ["eval", *own, *asked, *named]
        result = evaluated(session, [opened], words)
    if spec.against and result.runs and not result.problems:
        result.comparison = paired(session.store, spec.against, opened.name, spec.plan.rounds)
    return result
