"""What a stand-in's share in a score means, and what confirming the score would take."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import orjson

from harness.answers.pool import Found, Pool
from harness.answers.pools import Pools
from harness.answers.stand_in.fidelity import Agreement, Fidelity
from harness.answers.stand_in.source import FromStandIn
from harness.engine.spec import RunSpec
from harness.game.records import RECORDED, Action, Ask, total
from harness.guessers.guesser import GuesserSpec
from harness.matching.actions import same_as
from harness.scoring.statistics import Estimate
from harness.store.recording import Round


@dataclass(frozen=True)
class StandInUse:
    model: str
    questions: int
    """Those that it answered in these rounds."""
    guesses: int
    fidelity: Fidelity | None
    """None until `coverage --stand-in` has measured it on this pool."""
    expected_flips: Estimate | None
    """Among those questions."""
    confirm_command: str | None
    """None for a Guesser that was given as a function."""
    confirm_rulings: int
    """The different questions and guesses that the panel would be asked, on the same moves."""
    confirm_cost: float | None
    """Of those rulings, at the pool's average, and of a model Guesser's moves.
    None while any round is open, or was capped."""


def stand_in_use(
    source: FromStandIn,
    pools: Pools,
    rounds: Sequence[Round],
    words: Sequence[str] | None,
    planned: int,
) -> StandInUse:
    """`words` are those of the command that played the rounds, without its sources."""
    answered, open_, moves, supports = {True: 0, False: 0}, set(), [], []
    for played in rounds:
        subject = played.header.subject_id
        moves += [played.costs().guesser] if played.header.guesser.model else []
        for _, action, ruling in played.ruled():
            if (by := ruling.estimated_by()) == "stand_in" and ruling.reuse:
                answered[isinstance(action, Ask)] += 1
                supports.append(ruling.reuse.support or 0)
            if by in ("stand_in", "predicted", "name_only") and not _ruled(pools[subject], action):
                open_.add((subject, isinstance(action, Ask), same_as(action)))
    whole = sum(bool(played.end and not played.header.cap) for played in rounds) >= planned
    subjects = {subject for subject, _, _ in open_}
    price = {asks: _mean_cost(pools, subjects, asks) for asks in (True, False)}
    cost = total([*moves, *(price[asks] for _, asks, _ in open_)])
    fidelity = source.fidelity
    rate = fidelity and _like(fidelity, supports, pools.sourcing.live).flips
    return StandInUse(
        model=source.stand_in.model.setup.model,
        questions=answered[True],
        guesses=answered[False],
        fidelity=fidelity,
        expected_flips=_times(rate, answered[True]) if rate else None,
        confirm_command=live_command(pools, *words) if words else None,
        confirm_rulings=len(open_),
        confirm_cost=cost if whole else None,
    )


def _ruled(pool: Pool, action: Action) -> bool:
    found = pool.look_up(action)
    return isinstance(found, Found) and found.match in RECORDED


def _like(fidelity: Fidelity, supports: Sequence[float], live: bool) -> Agreement:
    """The measured answers that are like those given, which may be older than the bar."""
    if not live:
        return fidelity.all
    least = fidelity.least_support
    met = least is not None and all(support >= least for support in supports)
    return fidelity.standing if met else fidelity.sure


def _times(rate: Estimate, count: int) -> Estimate:
    return Estimate(rate.value * count, rate.ci and (rate.ci[0] * count, rate.ci[1] * count))


def _mean_cost(pools: Pools, subjects: Iterable[str], asks: bool) -> float | None:
    rulings = (one for subject in subjects for one in pools.rulings(subject, pools.name(subject)))
    costs = [r.cost for r in rulings if r.cost is not None and (r.description is None) == asks]
    return fmean(costs) if costs else None


def live_command(pools: Pools, command: str, *words: str) -> str:
    """The command, with its misses sent to the panel."""
    live = ["harness", "-C", str(pools.workspace.root), command, "--live"]
    live += [] if command == "fork" else ["--edition", pools.edition.name]
    live += ["--goldens"] * pools.sourcing.goldens
    if pool := pools.sourcing.answers_from:
        live += ["--answers-from", pool]
    return shlex.join([*live, *words])


def eval_words(
    spec: RunSpec, guesser: GuesserSpec, subjects: Sequence[str], rounds: int | None
) -> list[str] | None:
    if not (own := guesser_words(spec, guesser)):
        return None
    words = ["eval", *own, *(word for one in subjects for word in ("--subject", one))]
    words += ["--rounds", str(rounds)] if rounds else []
    words += ["--against", spec.against] if spec.against else []
    return [*words, "--run", f"{spec.name}-confirmed"]


def guesser_words(spec: RunSpec, guesser: GuesserSpec) -> list[str] | None:
    if not isinstance(guesser, str):
        return None
    setup, words = spec.guesser.setup, ["--guesser", guesser]
    for name, value in setup.params.items():
        words += ["--param", f"{name}={orjson.dumps(value).decode()}"]
    return words + (["--prompt-from", setup.prompt_from] if setup.prompt_from else [])
