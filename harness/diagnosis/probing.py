"""Probing draws positions from recorded rounds, and classes a Guesser's move at each."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Literal

from harness.analysis.parts import Knowledge
from harness.answers.pool import Found, Pool
from harness.errors import HarnessError
from harness.game import replies
from harness.game.records import Ask, Guess, Reply
from harness.game.view import View
from harness.scoring.statistics import Estimate, proportion
from harness.store.lines import GuesserSetup
from harness.store.recording import Round
from harness.store.rulings import rulings_in
from harness.store.store import Store
from harness.workspace.workspace import Workspace

Kind = Literal["named", "wrong_guess", "repeated_question", "question", "violation"]


@dataclass(frozen=True)
class Position:
    turn: int
    probed: Kind
    recorded: Kind


@dataclass(frozen=True)
class Measures:
    """Each measure is a mean over rounds, whose interval counts a round as one observation."""

    rounds_named: Estimate
    """The share of rounds in which the subject was named at any position."""
    named: Estimate
    wrong_guesses: Estimate
    repeated_questions: Estimate
    format_compliance: Estimate


@dataclass(frozen=True)
class Sampling:
    rounds: int = 30
    positions: int = 5
    seed: int = 0
    demand_guess: bool = False


def sample_rounds(
    workspace: Workspace,
    store: Store,
    runs: Sequence[str],
    subjects: Sequence[str],
    edition: str,
    sampling: Sampling,
) -> list[Round]:
    """Draw finished rounds. Evaluations come and go, so they count only if `runs` is given."""
    if sampling.rounds < 1 or sampling.positions < 1:
        raise HarnessError("--sample and --positions must be at least 1.")
    wanted = {workspace.subjects[subject].id for subject in subjects}
    paths = [path for path in workspace.select(runs) if not wanted or path.parent.name in wanted]
    random.Random(sampling.seed).shuffle(paths)
    finished = (p for p in store.rounds(paths) if p.is_game(evaluations=bool(runs)))
    rounds = list(
        islice((p for p in finished if p.header.edition.name == edition), sampling.rounds)
    )
    if not rounds:
        raise HarnessError(
            f"No finished round of edition {edition} fits. {workspace.editions_hint(edition)}"
        )
    for played in rounds:
        # Published episodes lack the aliases that a guess is matched against.
        if played.header.subject_id in workspace.subjects:
            aliases = {"aliases": workspace.subjects[played.header.subject_id].aliases}
            subject = played.header.subject.model_copy(update=aliases)
            played.header = played.header.model_copy(update={"subject": subject})
    return sorted(rounds, key=lambda played: played.name)


def chosen_turns(played: Round, count: int, seed: int) -> list[int]:
    """Return the last turn, where the recorded Guesser made its decision, and others at random."""
    last = len(played.replies)
    dice = random.Random(f"{seed}/{played.name}")
    return sorted([*dice.sample(range(1, last), min(count, last) - 1), last])


def view_at(played: Round, turn: int, setup: GuesserSetup, demand_guess: bool) -> View:
    view = played.view_at(turn)
    opening = replace(
        view.opening, prompt=setup.prompt or "", format_error=setup.format_error or ""
    )
    # Another Guesser's memory would mean nothing to this one.
    memory = view.saved_memory if setup.is_version_of(played.header.guesser) else None
    return View(opening, view.history, demand_guess, saved_memory=memory)


def position(played: Round, view: View, reply: Reply) -> Position:
    pool = Pool(played.header.subject, rulings_in(played))
    recorded = played.replies[view.turn - 1]
    return Position(view.turn, _kind(reply, view, pool), _kind(recorded, view, pool))


def _kind(reply: Reply, view: View, pool: Pool) -> Kind:
    move = replies.read(reply)
    if isinstance(move, Guess):
        found = pool.look_up(move)
        accepted = isinstance(found, Found) and found.answer == "YES"
        # The name alone counts for both Guessers, since only one had its description judged.
        return "named" if accepted or pool.subject.is_called(move.name) else "wrong_guess"
    if isinstance(move, Ask):
        known = Knowledge(pool.subject)
        for turn, step in enumerate(view.history, 1):
            known.add(turn, step.action, step.answer)
        return "repeated_question" if known.part_of(move, None)[0] == "known" else "question"
    return "question" if move == "ask" else "violation"


def measures(rounds: list[list[Kind]]) -> Measures:
    def share(*kinds: Kind) -> Estimate:
        shares = [fmean(kind in kinds for kind in moves) for moves in rounds]
        return proportion(sum(shares), len(shares))

    return Measures(
        rounds_named=proportion(sum("named" in moves for moves in rounds), len(rounds)),
        named=share("named"),
        wrong_guesses=share("wrong_guess"),
        repeated_questions=share("repeated_question"),
        format_compliance=share("named", "wrong_guess", "repeated_question", "question"),
    )


def turns_ahead(found: list[Position]) -> int | None:
    """Return how many turns sooner the probed Guesser first named the subject, if both did."""
    probed = next((p.turn for p in found if p.probed == "named"), None)
    recorded = next((p.turn for p in found if p.recorded == "named"), None)
    return recorded - probed if probed and recorded else None
