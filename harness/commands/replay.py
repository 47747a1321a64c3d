"""`replay`: play recordings again under today's rules, and report where they part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import progress
from harness.arguments import public
from harness.errors import FileError, Problem
from harness.game.rules import Rules
from harness.passages import diff_lines
from harness.phrases import plural
from harness.results import Block, Line, Result, Verbatim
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
    """The number of saved HTTP calls that were played again, if that was asked for."""
    earlier_calls: int = 0
    """How many of `calls` an earlier release worded otherwise. These are checked as recorded."""
    not_reparsed: int = 0
    """The number of replies whose text the source did not keep, so that its account was used."""
    paused: list[str] = field(default_factory=list)
    """Unfinished rounds, replayed as far as they go."""
    cut_off: list[Problem] = field(default_factory=list)
    """Rounds that stop with neither an end nor a pause: killed, being written, or truncated."""
    hidden: list[str] = field(default_factory=list)
    """Hidden runs, which are replayed only by name."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def summary(self) -> str:
        played = f"{plural(self.rounds, 'round')}, {plural(self.turns, 'turn')}"
        played += f", {plural(self.calls, 'HTTP call')}" if self.calls is not None else ""
        line = f"Replayed {played}: {len(self.diverged) or 'none'} diverged."
        if self.earlier_calls:
            earlier = plural(self.earlier_calls, "call")
            line += f" Checked {earlier} of an earlier built-in version from what was recorded."
        if self.hidden:
            line += f" Left out {plural(len(self.hidden), 'hidden run')}."
        return line

    def blocks(self) -> Iterator[Block]:
        for found in self.diverged:
            role = f", {found.role}" if found.role else ""
            yield Line(f"{found.round}, turn {found.turn}{role}", "bad")
            yield Verbatim(f"  expected: {found.expected}\n  got:      {found.got}")
            yield from diff_lines(found.diff or "", "  ")
        yield Line(self.summary, "bad" if self.diverged else "good")
        if self.not_reparsed:
            replies = plural(self.not_reparsed, "reply", "replies")
            yield f"The source did not keep the text of {replies}, so its account of them was used."
        if self.paused:
            yield f"{plural(len(self.paused), 'unfinished round')} replayed as far as recorded."
        yield from (Line(str(problem), "caution") for problem in self.cut_off)


@public
def replay(
    workspace: Workspace, names: Sequence[str] = (), *, split: str | None = None, http: bool = False
) -> Replayed:
    """Replay the named runs or rounds, or all. `http` replays their model calls too."""
    store, editions = workspace.store(), workspace.editions
    result = Replayed(calls=0 if http else None, problems=store.problems)
    result.hidden = [] if names else sorted(store.hidden())
    for path in progress.counted(workspace.select(names, split), "cassettes replayed"):
        try:
            cassette = store.open(path)
            # Today's rules of that name are used, so that a changed rule shows.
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
    # An experiment may have no more use for a round that a kill cut off.
    if played.pause or (played.header.experiment and not played.end):
        result.paused.append(played.name)
    elif not played.end:
        message = (
            f"stops after turn {len(played.turns)} without an end. If the run was interrupted, "
            "repeat its command to resume; if not, restore the file."
        )
        result.cut_off.append(Problem(cassette.path.relative_to(root).as_posix(), message))
