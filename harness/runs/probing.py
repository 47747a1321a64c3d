"""`probe`: a Guesser's single moves at recorded positions. It needs no ruling at all."""

import random
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from harness.errors import HarnessError, Problem
from harness.game.canon import digest
from harness.game.loop import Paused
from harness.runs import cluster, positions, spending
from harness.runs.concurrency import run_all
from harness.runs.contestants import Contestant, GuesserSpec, contestant
from harness.runs.positions import Measures, Position
from harness.runs.seat import Seat, Venue
from harness.runs.sitting import Limits
from harness.scoring.statistics import Estimate, stratified_mean
from harness.store.recording import Round
from harness.workspace.shelf import Shelf
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Sampling:
    rounds: int = 30
    positions: int = 5
    seed: int = 0
    demand_guess: bool = False


@dataclass(frozen=True)
class Probed:
    guesser: str | None
    edition: str
    sampling: Sampling
    rounds: int
    positions: int
    probed: Measures | None
    """None while any round is unfinished."""
    recorded: Measures | None
    turns_earlier: Estimate | None
    """How much sooner it first named the subject, over the rounds in which both did."""
    both_named: int
    by_round: dict[str, list[Position]]
    spent: float | None
    calls: int
    lost_calls: int
    paused: dict[str, int]
    notes: list[str]
    tracebacks: list[str]
    problems: list[Problem]


def probe(
    workspace: Workspace,
    guesser: GuesserSpec,
    *,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    edition: str | None = None,
    prompt_from: str | None = None,
    sampling: Sampling | None = None,
    limits: Limits | None = None,
) -> Probed:
    """Probe a Guesser at seeded positions. A model's calls are saved, and never paid for twice."""
    sampling, limits, shelf = sampling or Sampling(), limits or Limits(), workspace.shelf()
    rules = workspace.edition(edition)
    rounds = _sample(workspace, shelf, runs, subjects, rules.name, sampling)
    player = contestant(workspace, guesser, rules, prompt_from)
    name = digest([player.setup.model_dump(), sampling.demand_guess])
    tapes = {
        played.name: spending.side_tape(workspace.root, name, played.name) for played in rounds
    }
    results: dict[str, list[Position] | Paused] = {}
    with workspace.lock(f"probe-{name}") if player.models else nullcontext():
        venue = spending.open_venue(player.models, limits.max_cost, tapes.values())

        def keep(played: Round, result: list[Position] | Paused) -> None:
            results[played.name] = result
            limits.progress(len(results), len(rounds), venue.budget.known_spend)

        async def probe_here(played: Round) -> None:
            keep(played, await _probe_round(player, sampling, played, venue, tapes[played.name]))

        if limits.cluster:
            work = partial(_probe_round, player, sampling)
            for played, result in cluster.spread(limits.cluster, player, work, rounds):
                keep(played, result)
        else:
            run_all(rounds, probe_here, limits.jobs or workspace.config.jobs, venue.budget)
    spending.refuse_if_unenforceable(venue.budget)
    outcomes = {p.name: results.get(p.name, Paused("interrupted", "not started")) for p in rounds}
    done = {name: found for name, found in outcomes.items() if not isinstance(found, Paused)}
    pauses = [found for found in outcomes.values() if isinstance(found, Paused)]
    leads = [lead for found in done.values() if (lead := positions.lead(found)) is not None]
    return Probed(
        guesser=player.setup.name,
        edition=rules.name,
        sampling=sampling,
        rounds=len(done),
        positions=sum(map(len, done.values())),
        probed=None
        if pauses
        else positions.measures([[p.probed for p in r] for r in done.values()]),
        recorded=None
        if pauses
        else positions.measures([[p.recorded for p in r] for r in done.values()]),
        turns_earlier=stratified_mean([leads]) if leads and not pauses else None,
        both_named=len(leads),
        by_round=done,
        spent=venue.budget.known_spend,
        calls=venue.budget.calls,
        lost_calls=venue.budget.lost.total(),
        paused=dict(Counter(pause.message for pause in pauses)),
        notes=list(player.notes),
        tracebacks=list(dict.fromkeys(p.traceback for p in pauses if p.traceback))[:3],
        problems=shelf.problems,
    )


def _sample(
    workspace: Workspace,
    shelf: Shelf,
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
    finished = (p for p in shelf.rounds(paths) if p.is_game(evaluations=bool(runs)))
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


async def _probe_round(
    player: Contestant,
    sampling: Sampling,
    played: Round,
    venue: Venue | None = None,
    tape: Path | None = None,
) -> list[Position] | Paused:
    seat = Seat(Round(played.header), lambda line: None, venue or Venue(), tape)
    found = []

    async def visit() -> None:
        for turn in positions.chosen_turns(played, sampling.positions, sampling.seed):
            view = positions.view_at(played, turn, player.setup, sampling.demand_guess)
            found.append(positions.position(played, view, await seat.reply(player.mind, view)))

    return await seat.attempt(visit) or found
