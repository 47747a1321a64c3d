"""`eval`: play a run from recorded rulings."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.answers.source import Sourcing
from harness.commands.arguments import public
from harness.commands.compare import compare
from harness.engine.estimate import eval_words
from harness.engine.planning import Evaluation
from harness.engine.reuse import Evaluated, summarise
from harness.engine.session import Limits, Session
from harness.engine.spec import named
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.store.marks import checked_note
from harness.workspace.workspace import Workspace


@public
def evaluate(
    workspace: Workspace,
    guesser: GuesserSpec,
    run: str | None = None,
    *,
    subjects: Sequence[str] = (),
    rounds: int | None = None,
    against: str | None = None,
    prompt_from: str | None = None,
    params: Mapping[str, Any] | None = None,
    note: str | None = None,
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Evaluated:
    """Play and save a run. A miss pauses its round, unless a stand-in or the panel may answer it.

    With `against`, the run plays that run's rounds, and each gets its own answers first.
    Without `run`, an unchanged Guesser resumes and a changed one gets a new name.
    """
    note = checked_note(note, workspace.config.key_variables)
    planned = Evaluation.of(workspace, subjects, rounds, against, sourcing)
    loaded = load_guesser(workspace, guesser, planned.edition.rules, prompt_from, params)
    with Session(workspace, limits) as session:
        planned.check_edition(session)
        (spec,) = session.play([named(planned.spec("", loaded), run)])
        session.note(spec, note)
        result = summarise(session, [spec], eval_words(spec, guesser, subjects, rounds))
    if spec.against and result.runs and not result.problems:
        result.comparison = compare(workspace, spec.against, spec.name)
    return result
