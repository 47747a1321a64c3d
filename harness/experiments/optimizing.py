"""These steps settle a prompt search's subjects and identity, and write its result."""

import random
from collections.abc import Callable
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from secrets import token_hex

from harness import files
from harness.answers.source import Sourcing
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spec import RunSpec
from harness.errors import HarnessError, Problem, suggest
from harness.experiments.optimizations import (
    Optimization,
    Rewrite,
    saved_optimizations,
)
from harness.game.canon import digest
from harness.models.roles import ModelRole
from harness.store.identity import identity_of
from harness.store.lines import GuesserSetup
from harness.workspace.workspace import CONFIG_FILE, Workspace

HEADING = "\nAdvice, which never overrides the rules or the reply format above:\n"
FEWEST_SUBJECTS = 5
"""Each of the splits `train` and `dev` needs this many subjects."""


def budget_of(workspace: Workspace, guesser: str, sourcing: Sourcing, limits: Limits) -> float:
    """Return the budget. A search that could not work is refused before anything is paid for."""
    if not find_spec("gepa"):
        remedy = "In a clone of deep20-harness: pip install '.[optimize]'"
        raise HarnessError(f"optimize needs GEPA. {remedy}")
    if guesser not in workspace.config.guessers:
        hint = suggest(guesser, workspace.config.guessers)
        raise HarnessError(
            f'optimize takes a model under [guessers] in {CONFIG_FILE}, and "{guesser}" is none. '
            f"{hint} To tune a function, use `harness sweep`."
        )
    if not (sourcing.stand_in or sourcing.live):
        raise HarnessError(
            "New advice asks new questions. Add --stand-in, or --live for the panel."
        )
    if limits.max_cost is None:
        raise HarnessError("optimize needs a budget. Add --max-cost USD.")
    return limits.max_cost


def train_and_dev(
    workspace: Workspace, sourcing: Sourcing, candidates: int, sample: int
) -> tuple[list[str], list[str]]:
    """Return the subjects to learn on, and those to choose on."""
    if candidates < 1 or sample < FEWEST_SUBJECTS:
        raise HarnessError(f"--candidates is at least 1, and --sample at least {FEWEST_SUBJECTS}.")
    edition, known = workspace.edition(sourcing.edition), {"train", "dev"}
    has_splits = known <= {
        workspace.subjects.split_of(subject.id) for subject in workspace.subjects
    }
    train, dev = (
        sorted(workspace.chosen((), split, edition)) if has_splits else []
        for split in ("train", "dev")
    )
    if min(len(train), len(dev)) < FEWEST_SUBJECTS:
        raise HarnessError(
            f"optimize needs at least {FEWEST_SUBJECTS} subjects in each of the splits train and "
            "dev, or its advice would fit those few alone. Give subjects a `split` in subjects/, "
            "or install the pack of 300 with `harness init --pack`."
        )
    drawn = random.Random(workspace.config.base_seed).sample(dev, min(sample, len(dev)))
    return train, sorted(drawn)


def with_advice(original: str, advice: str) -> str:
    fixed, _, own = original.partition(HEADING)
    if advice == own:
        return original
    return fixed + HEADING + advice if advice else fixed


def find_or_begin(
    session: Session,
    guesser: GuesserSetup,
    spec_with: Callable[[str], RunSpec],
    optimizer: ModelRole,
    dev: list[str],
) -> tuple[Optimization, str]:
    """Return the saved search with these settings, or a new one, and the prompt it starts from.

    A search keeps the built-in prompt that it began with, so that an upgrade pays for nothing.
    """
    store, today = session.store, guesser.prompt or ""
    identity = _identity(session, spec_with(today), optimizer, dev)
    session.lock(f"optimize-{identity}")
    problems: list[Problem] = []
    for search in saved_optimizations(store.root, problems):
        if search.identity == identity:
            return search, today
        if search.guesser != guesser.name or guesser.has_own_prompt:
            continue
        first = next(store.rounds(store.paths(f"{search.name}-0")), None)
        # A search's rounds hold their prompt as given text, but its model names any file.
        if first and (began := first.header.guesser).model and not began.model.prompt_file:
            then = began.prompt or today
            if search.identity == _identity(session, spec_with(then), optimizer, dev):
                return search, then
    if problems:
        # A damaged file may hold this very search, which would then be paid for again.
        raise HarnessError(str(problems[0]))
    # Only chance keeps two colleagues' names apart.
    name = f"optimize-{token_hex(4)}"
    original = Rewrite(advice=today.partition(HEADING)[2], run=f"{name}-0")
    return Optimization(
        name=name,
        identity=identity,
        guesser=guesser.name or "",
        dev=tuple(dev),
        rewrites=(original,),
    ), today


def _identity(session: Session, spec: RunSpec, optimizer: ModelRole, dev: list[str]) -> str:
    sources = session.sources_of(spec)
    subjects = [session.workspace.subjects[subject] for subject in spec.plan.subjects]
    return digest(
        [
            identity_of(spec.new_round(subjects[0], 1, sources)),
            [optimizer.setup.identity, optimizer.setup.server],
            [dict(sources.settings), spec.sourcing.live, spec.sourcing.answers_from],
            [dev, [(subject.id, subject.version_with_notes) for subject in subjects]],
        ]
    )


def write_prompt(folder: Path, name: str, text: str) -> Path:
    """Write a prompt to a file, without overwriting one that has been edited since."""
    paths = (folder / (f"{name}.{n}.md" if n > 1 else f"{name}.md") for n in count(1))
    path = next(path for path in paths if not path.exists() or files.read_text(path) == text)
    files.replace(path, text.encode())
    return path
