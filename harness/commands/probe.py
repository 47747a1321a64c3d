"""`probe`: test a Guesser's single moves at recorded positions, which needs no new ruling."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.arguments import public
from harness.diagnosis.probing import (
    Measures,
    Position,
    Sampling,
    chosen_turns,
    measures,
    position,
    sample_rounds,
    turns_ahead,
    view_at,
)
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spending import Spent
from harness.errors import Paused
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.phrases import percent, plural, span
from harness.results import Block, Table
from harness.scoring.statistics import Estimate, stratified_mean
from harness.store.recording import Round
from harness.workspace.workspace import Workspace

_MEASURES = {
    "rounds_named": "Rounds where it names the subject",
    "named": "Positions where it names the subject",
    "wrong_guesses": "Positions with another guess",
    "repeated_questions": "Positions with a repeated question",
    "format_compliance": "Format compliance",
}


@dataclass(kw_only=True)
class Probed(Spent):
    guesser: str | None
    edition: str
    sampling: Sampling
    rounds: int
    positions: int
    probed: Measures | None
    """`probed` and `recorded` are None while any round is unfinished."""
    recorded: Measures | None
    turns_earlier: Estimate | None
    """How much sooner the probed Guesser named the subject, over the rounds in which both did.

    This is None if a guess was demanded, since the recorded Guesser had no such free tries.
    """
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
        rounds = sample_rounds(workspace, session.store, runs, subjects, rules.name, sampling)
        loaded = load_guesser(workspace, guesser, rules, prompt_from, params)
        repliers = {
            played.name: session.probing(loaded, played, sampling.demand_guess) for played in rounds
        }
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
    leads = [turns for turns in map(turns_ahead, done.values()) if turns is not None]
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
