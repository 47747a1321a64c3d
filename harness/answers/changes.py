"""Whether today's sources could have given a stored round its answers.

A source that only fills misses may be added to a run at any time, to get paused rounds further.
"""

from collections.abc import Iterator

from harness.answers.order import Sources
from harness.answers.pool import Found
from harness.answers.pools import Pools
from harness.answers.recorded import GOLDEN
from harness.answers.stand_in import saved as stand_in
from harness.game.records import Action, Ask, Ruling
from harness.matching.actions import same_as
from harness.store.lines import AnswerSettings
from harness.store.recording import Round

Ruled = tuple[int, Action, Ruling]


def source_changes(stored: Round, sources: Sources, same_round: Round | None) -> Iterator[str]:
    """Yield each change of source. `same_round` is the round whose own answers come first."""
    tested = sources.pools.under_test
    own = [
        (turn, action, ruling)
        for turn, action, ruling in stored.ruled()
        if not stored.replies[turn - 1].inherited and (not tested or same_as(action) != tested)
    ]
    for turn, action, ruling in own:
        if not (reuse := ruling.reuse) or reuse.ranked or sources.gives(reuse):
            continue
        if not _is_taken(action, ruling, same_round, pays=bool(sources.models)):
            why = f"{reuse.match} is off, or set otherwise, as by adding --live"
            yield f"the source of {stored.name}#{turn} ({why})"
            return
    if stored.end:
        yield from _predict_added(stored, {_match(ruling) for *_, ruling in own}, sources.pools)
        yield from _goldens_changes(stored, own, sources.pools)


def _is_taken(action: Action, ruling: Ruling, same_round: Round | None, pays: bool) -> bool:
    """An estimate that the same round holds needs no source, unless a model could replace it."""
    if not same_round or (pays and _match(ruling) != GOLDEN):
        return False
    return any(
        theirs.reuse == ruling.reuse and same_as(asked) == same_as(action)
        for _, asked, theirs in same_round.ruled()
    )


def _predict_added(stored: Round, used: set[str | None], pools: Pools) -> Iterator[str]:
    had_it = "predicted" in used or (stored.header.answers or AnswerSettings()).predict
    if pools.sourcing.predict and not had_it and stand_in.MATCH in used:
        yield f"--predict (it would answer before the stand-in in {stored.name})"


def _goldens_changes(stored: Round, own: list[Ruled], pools: Pools) -> Iterator[str]:
    """Yield a change if the goldens would answer any turn otherwise, not only a miss."""
    had_them = (stored.header.answers or AnswerSettings()).goldens
    if not pools.goldens:
        if had_them:
            yield f"--goldens ({stored.name} was played with them)"
        return
    # Goldens that were added to get this round past a miss apply from that turn on.
    filled = [turn for turn, _, ruling in own if _match(ruling) == GOLDEN]
    start = filled[0] if filled and not had_them else 0
    for turn, action, ruling in own:
        if turn >= start and _goldens_differ(pools, stored.header.subject_id, action, ruling):
            yield f"the goldens (they would answer {stored.name}#{turn} otherwise)"
            return


def _match(ruling: Ruling) -> str | None:
    return ruling.reuse.match if ruling.reuse else None


def _goldens_differ(pools: Pools, subject: str, action: Action, ruling: Ruling) -> bool:
    if not (expected := pools.expected(subject, action)):
        premises = ruling.reuse.sources if ruling.reuse and _match(ruling) == "implied" else ()
        rejected = (
            pools.rejects(subject, Ask(premise.question), premise.answer) for premise in premises
        )
        return _match(ruling) == GOLDEN or any(rejected)
    if len(expected.answers) == 1 and expected.answers[0] in pools.edition.answers_to(action):
        return ruling.answer != expected.answers[0]
    # The panel has the last word where a golden only rules answers out.
    settled = pools[subject].made_under(action, pools.allowed(subject, action) or "")
    is_settled = isinstance(settled, Found) and settled.answer == ruling.answer
    return pools.rejects(subject, action, ruling.answer) and not is_settled
