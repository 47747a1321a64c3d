"""Positions from recorded rounds, and what a Guesser's moves at them amount to."""

import random
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from harness.answers.pool import Found, Pool, same_as
from harness.answers.precedents import precedents
from harness.game import replies
from harness.game.records import Ask, Guess, Reply
from harness.game.view import Step, View
from harness.scoring.statistics import Estimate, proportion
from harness.store.lines import GuesserSetup
from harness.store.recording import Round

Kind = Literal["named", "wrong_guess", "repeated_question", "question", "violation"]


@dataclass(frozen=True)
class Position:
    turn: int
    probed: Kind
    recorded: Kind


def chosen_turns(played: Round, count: int, seed: int) -> list[int]:
    """The last turn, where the recorded Guesser made its decision, and others at random."""
    last = len(played.replies)
    dice = random.Random(f"{seed}/{played.name}")
    return sorted([*dice.sample(range(1, last), min(count, last) - 1), last])


def view_at(played: Round, turn: int, setup: GuesserSetup, demand_guess: bool) -> View:
    opening = replace(
        played.opening, prompt=setup.prompt or "", format_error=setup.format_error or ""
    )
    history = tuple(Step(earlier.action, earlier.answer) for earlier in played.turns[: turn - 1])
    return View(opening, history, demand_guess)


def position(played: Round, view: View, reply: Reply) -> Position:
    book = Pool(played.header.subject, (ruling for _, ruling in precedents(played)))
    recorded = played.replies[view.turn - 1]
    return Position(view.turn, _kind(reply, view, book), _kind(recorded, view, book))


def _kind(reply: Reply, view: View, book: Pool) -> Kind:
    move = replies.read(reply)
    if isinstance(move, Guess):
        found = book.look_up(move)
        accepted = isinstance(found, Found) and found.answer == "YES"
        # The name alone counts for both Guessers, since only one had its description judged.
        return "named" if accepted or book.subject.is_called(move.name) else "wrong_guess"
    if isinstance(move, Ask):
        asked = {same_as(step.action) for step in view.history if step.action}
        return "repeated_question" if same_as(move) in asked else "question"
    return "question" if move == "ask" else "violation"


@dataclass(frozen=True)
class Measures:
    """Means over rounds. Intervals count a round as one observation, however many positions."""

    rounds_named: Estimate
    """Rounds in which the subject was named at any position."""
    named: Estimate
    wrong_guesses: Estimate
    repeated_questions: Estimate
    format_compliance: Estimate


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


def lead(found: list[Position]) -> int | None:
    """How many turns sooner the probed Guesser first named the subject, if both did."""
    probed = next((p.turn for p in found if p.probed == "named"), None)
    recorded = next((p.turn for p in found if p.recorded == "named"), None)
    return recorded - probed if probed and recorded else None
