"""Whether other answer settings could have changed a stored round.

Those that only fill misses may be added to a run at any time, to get its paused rounds further.
"""

from collections.abc import Collection, Iterator

from harness.answers.pool import Found
from harness.answers.pools import Pools
from harness.game.records import Action, Ask, Ruling
from harness.matching.actions import same_as
from harness.store.lines import AnswerSettings, RoundHeader
from harness.store.recording import Round


def settings_changes(
    stored: Round,
    wanted: RoundHeader,
    pools: Pools,
    under_test: Action | None,
    same_round: Round | None = None,
) -> Iterator[str]:
    """`same_round` is the recorded round whose own answers come first."""
    was, now = (header.answers or AnswerSettings() for header in (stored.header, wanted))
    if stored.header.cap != wanted.cap and not _ended_within(stored, wanted.cap):
        yield f"--cap ({stored.header.cap} -> {wanted.cap})"
    # A fork's first answers are the original's, whatever the settings.
    own = [ruled for ruled in stored.ruled() if stored.replies[ruled[0] - 1].ms is not None]
    own = [ruled for ruled in own if not under_test or same_as(ruled[1]) != same_as(under_test)]
    reuses = [r.reuse for _, a, r in own if r.reuse and not _is_taken(a, r, same_round, pools)]
    if any(one.match == "stand_in" and one.by != now.stand_in for one in reuses):
        yield f"the stand-in (its settings or --live, since it answered in {stored.name})"
    if not stored.end:
        return
    used = {one.match for one in reuses}
    yield from _predict_changed(used, was, now, stored.name)
    if not now.goldens:
        if was.goldens or "golden" in used:
            yield f"--goldens ({stored.name} was played with them)"
        return
    # Goldens that were added to get this round past a miss apply from that turn on.
    filled = [turn for turn, _, ruling in own if _match(ruling) == "golden"]
    start = filled[0] if filled and not was.goldens else 0
    for turn, action, ruling in own:
        if turn >= start and _goldens_differ(pools, stored.header.subject_id, action, ruling):
            yield f"the goldens (they would answer {stored.name}#{turn} otherwise)"
            return


def _is_taken(action: Action, ruling: Ruling, same_round: Round | None, pools: Pools) -> bool:
    """An estimate that the same round holds needs no option, unless a model could replace it."""
    if not same_round or (pools.sourcing.pays and _match(ruling) != "golden"):
        return False
    return any(
        theirs.reuse == ruling.reuse and same_as(asked) == same_as(action)
        for _, asked, theirs in same_round.ruled()
    )


def _predict_changed(
    used: Collection[str], was: AnswerSettings, now: AnswerSettings, name: str
) -> Iterator[str]:
    if "predicted" in used and (not now.predict or was.predict not in (None, now.predict)):
        yield f"--predict (it answered in {name})"
    if "stand_in" in used and now.predict and not was.predict and "predicted" not in used:
        yield f"--predict (it would answer before the stand-in in {name})"


def _ended_within(stored: Round, cap: int | None) -> bool:
    """A round that was played under a cap stays an estimate, so only one without can stand."""
    return bool(stored.end and cap and not stored.header.cap and len(stored.turns) <= cap)


def _match(ruling: Ruling) -> str | None:
    return ruling.reuse.match if ruling.reuse else None


def _goldens_differ(pools: Pools, subject: str, action: Action, ruling: Ruling) -> bool:
    if not (expected := pools.expected(subject, action)):
        premises = ruling.reuse.sources if ruling.reuse and _match(ruling) == "implied" else ()
        rejected = (pools.rejects(subject, Ask(one.question), one.answer) for one in premises)
        return _match(ruling) == "golden" or any(rejected)
    if len(expected.answers) == 1 and expected.answers[0] in pools.edition.answers_to(action):
        return ruling.answer != expected.answers[0]
    # The panel has the last word where a golden only rules answers out.
    settled = pools[subject].made_under(action, pools.allowed(subject, action) or "")
    is_settled = isinstance(settled, Found) and settled.answer == ruling.answer
    return pools.rejects(subject, action, ruling.answer) and not is_settled
