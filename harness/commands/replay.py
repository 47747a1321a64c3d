"""`replay`: play recordings again under today's rules, and report where they part."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import progress
from harness.commands.arguments import public
from harness.errors import FileError, Problem
from harness.game.rules import Rules
from harness.results import Result
from harness.store.cassette import Cassette
from harness.store.playback import Diverged, Divergence, recompute
from harness.store.recording import Recording, Round
from harness.workspace.workspace import Workspace


@dataclass
class Replayed(Result):
    TABLE = "diverged"

    rounds: int = 0
    turns: int = 0
    diverged: list[Divergence] = field(default_factory=list)
    calls: int | None = None
    """Saved HTTP calls that were played through the SDK, if that was asked for."""
    earlier_calls: int = 0
    """Those of them that an earlier release worded otherwise. They are checked as recorded."""
    not_reparsed: int = 0
    """Replies whose text the source did not keep, so that its word had to be taken."""
    paused: list[str] = field(default_factory=list)
    """Unfinished rounds, replayed as far as they go."""
    cut_off: list[Problem] = field(default_factory=list)
    """Rounds that stop with neither an end nor a pause: killed, being written, or truncated."""
    hidden: list[str] = field(default_factory=list)
    """Runs that were left out. They are replayed only by name."""
    problems: list[Problem] = field(default_factory=list)


@public
def replay(workspace: Workspace, names: Sequence[str] = (), *, http: bool = False) -> Replayed:
    """Replay the named runs or rounds, or all. With `http`, their model calls are replayed too."""
    store, editions = workspace.store(), workspace.editions
    result = Replayed(calls=0 if http else None, problems=store.problems)
    result.hidden = [] if names else sorted(store.hidden())
    for path in progress.counted(workspace.select(names), "cassettes replayed"):
        try:
            cassette = store.open(path)
            # Today's rules of that name, so that a changed rule shows.
            recorded = cassette.recording.header.edition
            edition = editions[recorded.name].rules if recorded.name in editions else recorded
            found = _divergence(cassette, edition)
            if http and not found and _made_calls(cassette.recording):
                from harness.engine.http_replay import HttpReplay

                found = (calls := HttpReplay(cassette.recording, edition, workspace)).check()
                result.calls = (result.calls or 0) + calls.calls
                result.earlier_calls += calls.earlier
        except FileError as error:
            own = error.problem.file == str(path)
            store.leave_out(path, error.problem.message if own else str(error))
            continue
        if found:
            result.diverged.append(found)
        _tally(result, cassette, store.root)
    return result


def _divergence(cassette: Cassette, edition: Rules) -> Divergence | None:
    # An edit comes first, because whatever else differs may only be its effect.
    if edit := cassette.edit:
        got = f"a digest mismatch on line {edit.line}: it was edited, or a line before it removed"
        return Divergence(
            cassette.recording.name, edit.turn, "the cassette as it was recorded", got
        )
    try:
        if isinstance(cassette.recording, Round):
            recompute(cassette.recording, edition)
    except Diverged as error:
        return error.divergence
    return None


def _made_calls(held: Recording) -> bool:
    by_a_model = isinstance(held, Round) and held.header.guesser.model
    return not held.header.origin and bool(held.panels or by_a_model)


def _tally(result: Replayed, cassette: Cassette, root: Path) -> None:
    if not isinstance(played := cassette.recording, Round):
        return
    result.rounds += 1
    result.turns += len(played.turns)
    result.not_reparsed += sum(reply.text is None for reply in played.replies)
    if played.pause:
        result.paused.append(played.name)
    elif not played.end:
        message = (
            f"stops after turn {len(played.turns)} without an end. If the run was interrupted, "
            "repeat its command to resume; if not, restore the file."
        )
        result.cut_off.append(Problem(cassette.path.relative_to(root).as_posix(), message))
