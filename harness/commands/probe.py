"""`probe`: a Guesser's single moves at recorded positions. It needs no ruling at all."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Any, Literal

from harness.analysis.parts import Knowledge
from harness.answers.pool import Found, Pool
from harness.arguments import public
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spending import Spent
from harness.errors import HarnessError, Paused
from harness.game import replies
from harness.game.records import Ask, Guess, Reply
from harness.game.view import View
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.phrases import percent, plural, span
from harness.results import Block, Table
from harness.scoring.statistics import Estimate, proportion, stratified_mean
from harness.store.lines import GuesserSetup
from harness.store.recording import Round
from harness.store.rulings import rulings_in
from harness.store.store import Store
from harness.workspace.workspace import Workspace

Kind = Literal["named", "wrong_guess", "repeated_question", "question", "violation"]
_MEASURES = {
    "rounds_named": "Rounds where it names the subject",
    "named": "Positions where it names the subject",
    "wrong_guesses": "Positions with another guess",
    "repeated_questions": "Positions with a repeated question",
    "format_compliance": "Format compliance",
}


@dataclass(frozen=True)
class Position:
    turn: int
    probed: Kind
    recorded: Kind


@dataclass(frozen=True)
class Measures:
    """Means over rounds. Intervals count a round as one observation, however many positions."""

    rounds_named: Estimate
    """Rounds in which the subject was named at any position."""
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


@dataclass(kw_only=True)
class Probed(Spent):
    guesser: str | None
    edition: str
    sampling: Sampling
    rounds: int
    positions: int
    probed: Measures | None
    """None while any round is unfinished."""
    recorded: Measures | None
    turns_earlier: Estimate | None
    """How much sooner it first named the subject, over the rounds in which both did.
    None if a guess was demanded: the recorded Guesser had no such free tries."""
    both_named: int
    by_round: dict[str, list[Position]]

    def blocks(self) -> Iterator[Block]:
        if self.probed and self.recorded:
            title = f"{plural(self.positions, 'position')} in {plural(self.rounds, 'round')}"
            both = {
                name: (getattr(self.probed, name), getattr(self.recorded, name))
                for name in _MEASURES
            }
            rows = [(_MEASURES[name], *map(_share, found)) for name, found in both.items()]
            yield Table(
                f"{title}, with 95% intervals by round", ["", f">{self.guesser}", ">Recorded"], rows
            )
        if lead := self.turns_earlier:
            yield (
                f"Where both name it ({plural(self.both_named, 'round')}), it does so "
                f"{lead.value:.1f} turns earlier (95% interval {span(lead.ci, '.1f')}). "
                "No position lies past the recorded round's end, so this leans in its favour: "
                "a slower Guesser shows as naming the subject less often."
            )
        if self.sampling.demand_guess:
            yield (
                "Only the probed Guesser was told to guess, so the two columns are no contest. "
                "To compare Guessers, probe each with the same --seed."
            )
        yield from self.spend_blocks()


def _share(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} ({span(estimate.ci, '.0%')})"


@public
def probe(
    workspace: Workspace,
    guesser: GuesserSpec,
    *,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    split: str | None = None,
    edition: str | None = None,
    prompt_from: str | None = None,
    params: Mapping[str, Any] | None = None,
    sampling: Sampling | None = None,
    limits: Limits | None = None,
) -> Probed:
    """Probe a Guesser at seeded positions. A model's calls are saved, and never paid for twice."""
    sampling, rules = sampling or Sampling(), workspace.rules(edition)
    with Session(workspace, limits) as session:
        subjects = workspace.chosen(subjects, split)
        rounds = _sample(workspace, session.store, runs, subjects, rules.name, sampling)
        loaded = load_guesser(workspace, guesser, rules, prompt_from, params)
        repliers = {one.name: session.probing(loaded, one, sampling.demand_guess) for one in rounds}
        results: dict[str, list[Position] | Paused] = {
            played.name: Paused("interrupted", "not started") for played in rounds
        }

        async def visit(played: Round) -> None:
            turns, pause = chosen_turns(played, sampling.positions, sampling.seed), None
            views = (view_at(played, turn, loaded.setup, sampling.demand_guess) for turn in turns)
            try:
                reply = repliers[played.name]
                results[played.name] = [position(played, view, await reply(view)) for view in views]
            except Paused as why:
                results[played.name] = pause = why
            session.finished(pause, of=len(rounds))

        session.each(rounds, visit)
    done = {name: found for name, found in results.items() if not isinstance(found, Paused)}
    pauses = [found.message for found in results.values() if isinstance(found, Paused)]
    leads = [turns for turns in map(lead, done.values()) if turns is not None]
    probed = [[position.probed for position in found] for found in done.values()]
    recorded = [[position.recorded for position in found] for found in done.values()]
    is_fair = not (pauses or sampling.demand_guess)
    return Probed(
        **vars(session.spent(pauses)),
        guesser=loaded.setup.name,
        edition=rules.name,
        sampling=sampling,
        rounds=len(done),
        positions=sum(map(len, done.values())),
        probed=None if pauses else measures(probed),
        recorded=None if pauses else measures(recorded),
        turns_earlier=stratified_mean([leads]) if leads and is_fair else None,
        both_named=len(leads),
        by_round=done,
    )


def _sample(
    workspace: Workspace,
    store: Store,
    runs: Sequence[str],
    subjects: Sequence[str],
    edition: str,
    sampling: Sampling,
) -> list[Round]:
    """Unless runs are named, only rounds with rulings of their own: evaluations come and go."""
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
    """The last turn, where the recorded Guesser made its decision, and others at random."""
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


def lead(found: list[Position]) -> int | None:
    """How many turns sooner the probed Guesser first named the subject, if both did."""
    probed = next((p.turn for p in found if p.probed == "named"), None)
    recorded = next((p.turn for p in found if p.recorded == "named"), None)
    return recorded - probed if probed and recorded else None
