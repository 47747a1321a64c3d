"""Puts recorded questions to the stand-in or the offline sources, hiding the run that asked."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import starmap

from harness import progress
from harness.answers.order import Sources, answer_order
from harness.answers.pools import Pools
from harness.answers.source import AnswerSource, Miss, Query
from harness.answers.stand_in.model import StandIn
from harness.answers.stand_in.saved import SavedAnswer
from harness.engine import scheduling
from harness.engine.session import Session
from harness.errors import Paused
from harness.game.records import Action, Ruling
from harness.matching.actions import same_as
from harness.models.budget import Budget
from harness.phrases import plural
from harness.store.rulings import RecordedRuling

Recorded = tuple[str, RecordedRuling]
"""A subject's id, and a ruling on it."""


def ask_blind(
    session: Session, sources: Sources, recorded: Sequence[Recorded]
) -> dict[str, SavedAnswer]:
    """Ask the stand-in in the given order, and return its answers by ruling id.

    Questions that get no answer are reported in the session's notes.
    """
    assert sources.stand_in
    stand_in, pauses = sources.stand_in.stand_in, Counter[str]()
    runs: dict[tuple[str, Action], str] = {}
    for subject, ruling in recorded:
        if same_as(ruling.action) not in stand_in.saved(subject):
            runs.setdefault((subject, ruling.action), ruling.run)
    source = session.logged(sources, _Blind(stand_in, sources.pools, runs))

    async def answer(query: Query) -> None:
        try:
            await source.answer(query)
        except Paused as pause:
            pauses[pause.message] += 1
        session.finished(of=len(runs))

    session.each(starmap(Query, runs), answer)
    session.notes += (f"{plural(n, 'question')} got no answer: {why}" for why, n in pauses.items())
    found = ((r.id, stand_in.saved(subject).get(same_as(r.action))) for subject, r in recorded)
    return {ruling: saved for ruling, saved in found if saved}


class _Blind(AnswerSource):
    def __init__(
        self, stand_in: StandIn, pools: Pools, runs: dict[tuple[str, Action], str]
    ) -> None:
        self._stand_in, self._runs, self.models = stand_in, runs, [stand_in.model]
        self._without = lru_cache(maxsize=32)(pools.without)

    async def answer(self, query: Query) -> Ruling | Miss:
        pools = self._without(self._runs[query.subject, query.action])
        saved = await self._stand_in.answer(query, pools)
        return saved.ruling() if saved else query.miss


def answer_from_other_runs(
    pools: Pools, by_run: Mapping[str, Sequence[Recorded]], budget: Budget
) -> dict[Recorded, Ruling | Miss]:
    """Answer each run's questions from the other runs' rulings.

    Runs may share a result, so rely on its answer and its match, but not on the sources that it
    cites.
    """
    hidden: dict[tuple[str, str, str], list[object]] = defaultdict(list)
    for subject in {subject for recorded in by_run.values() for subject, _ in recorded}:
        for made in pools.rulings(subject, pools.name(subject)):
            said = made if made.fills else (made.said, made.description, made.answer, made.is_guest)
            hidden[subject, made.run, made.key].append(said)
    tried: dict[Recorded, Ruling | Miss] = {}
    # Every run asks the commonest questions. Runs that got the same answers to one leave the same
    # rulings behind, and counting those again for each would take the square of their number.
    counted: dict[object, Ruling | Miss] = {}

    async def hide(run: str) -> None:
        rest = pools.without(run)
        source = answer_order(rest)
        for subject, ruling in by_run[run]:
            case = subject, ruling.said, ruling.description, *hidden[subject, run, ruling.key]
            if not (found := counted.get(case)):
                found = await source.answer(Query(subject, ruling.action))
                known = rest[subject]
                held = known.questions if ruling.description is None else known.guesses
                if ruling.key in held and not _may_be_predicted(found):
                    counted[case] = found
            tried[subject, ruling] = found

    scheduling.run(
        scheduling.each(progress.counted(by_run, "runs hidden"), hide, 1, budget, True), budget
    )
    return tried


def _may_be_predicted(found: Ruling | Miss) -> bool:
    """Say whether the result may depend on the predictor, which differs from run to run."""
    if isinstance(found, Miss):
        return found.why == "unseen"
    return bool(found.reuse and found.reuse.match == "predicted")
