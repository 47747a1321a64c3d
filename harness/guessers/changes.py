"""Whether a program is the one that played a stored run.

Digests decide first. They cannot see everything, so a program that is free to call is also put
to the run's recorded positions.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath

from harness.errors import Paused
from harness.game import replies
from harness.game.records import Reply
from harness.game.view import View
from harness.guessers.contents import WRITTEN, is_dotenv
from harness.guessers.program import Program, differing
from harness.store.lines import GuesserSetup
from harness.store.recording import Round

SLOW_MS = 300
"""A move that took longer may have waited for a model, and is not asked for again."""
CHECK_SECONDS = 3
"""Spent on positions where the digests agree."""
MOVE_SECONDS = 10
REPEATS = 100


@dataclass
class Version:
    """What a run holds of one version of its Guesser."""

    setups: list[GuesserSetup] = field(default_factory=list)
    moves: list[tuple[Round, Reply]] = field(default_factory=list)


def versions_in(stored: Sequence[Round]) -> dict[str | None, Version]:
    """By `code`: those that made a move, or else those that set out to."""
    found: dict[str | None, Version] = defaultdict(Version)
    for played in stored:
        found[played.header.guesser.code].setups.append(played.header.guesser)
        # A fork's first replies are another Guesser's, and took no time.
        for reply in (reply for reply in played.replies if reply.ms is not None):
            found[reply.code].moves.append((played, reply))
    return {code: one for code, one in found.items() if one.moves} or dict(found)


async def changes(program: Program, stored: Sequence[Round], *, mend: bool) -> list[str]:
    """What has changed. If nothing has, the program's replies in this run get their `code`.

    With `mend`, a changed program goes on under a new `code`, which the score then points out.
    """
    versions, found = versions_in(stored), []
    run, own = stored[0].header.run, program.code
    for code in sorted(versions, key=lambda code: (code or "").startswith(own)):
        if not (found := await _from(program, code, versions[code])):
            program.stamps[run] = code
            return []
    if not mend and any(version.moves for version in versions.values()):
        return found
    codes = (f"{own}+{number}" if number else own for number in count())
    program.stamps[run] = next(code for code in codes if code not in versions)
    return []


async def _from(program: Program, code: str | None, version: Version) -> list[str]:
    setup = next((one for one in version.setups if one.sources or one.values), None)
    is_same_code = program.built_in or (code or "").partition("+")[0] == program.code
    values: Sequence[str] = []
    if setup and not is_same_code:
        if edited := _edited(setup.sources, program.sources):
            return [f"the Guesser's code ({_listed(edited)})"]
        values = list(differing(setup.values, program.values))
    elif not is_same_code and code != program.format_1_code:
        return ["the Guesser's code"]
    if read := list(_read_files(program, version)):
        return [f"what the Guesser reads ({_listed(read)})"]
    moved = await _moves(program, version, whole=bool(values))
    if values and moved is not True:
        return [f"what the Guesser holds ({_listed(values)})"]
    return [moved] if isinstance(moved, str) else []


def _edited(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """A file that only moved to another folder is the same."""
    was, now = ({(PurePosixPath(n).name, one) for n, one in d.items()} for d in (old, new))
    return sorted({name for name, _ in was ^ now})


def _read_files(program: Program, version: Version) -> Iterator[str]:
    held = [one for setup in version.setups for one in setup.reads.items()]
    read = [one for _, reply in version.moves for one in reply.reads.items()]
    written = {name for name, was in (*held, *read) if was == WRITTEN}
    for name, was in dict([*held, *read]).items():
        if name in written:
            continue
        if (now := program.digest_now(name)) != was and (now or not is_dotenv(name)):
            yield name.removeprefix("./")


async def _moves(program: Program, version: Version, *, whole: bool) -> str | bool:
    """Where it now moves differently. Otherwise, whether every move is known to be the same."""
    has_effects = program.has_effects or any(reply.external for _, reply in version.moves)
    if has_effects or program.is_random or (program.has_state and not whole):
        return False
    quick = [(played, reply) for played, reply in version.moves if (reply.ms or 0) <= SLOW_MS]
    deadline = time.monotonic() + CHECK_SECONDS
    try:
        for played, reply in quick:
            if not whole and time.monotonic() > deadline:
                return False
            view = played.view_at(reply.turn)
            if (now := await _move(program, view)) != (was := replies.read(reply)):
                if not await _is_steady(program, view, now):
                    return False
                place = f"{played.name}#{reply.turn}"
                return f'the Guesser\'s moves ({place} was "{was}", and is now "{now}")'
    except (Paused, TimeoutError):
        return False
    return len(quick) == len(version.moves)


async def _is_steady(program: Program, view: View, move: replies.Move) -> bool:
    """A Guesser that depends on chance, or on its earlier calls, proves nothing by a new move."""
    deadline = time.monotonic() + CHECK_SECONDS
    for _ in range(REPEATS):
        if await _move(program, view) != move or program.keeps_state():
            return False
        if time.monotonic() > deadline:
            break
    return True


async def _move(program: Program, view: View) -> replies.Move:
    return replies.read(await asyncio.wait_for(program.move(view, free=True), MOVE_SECONDS))


def _listed(names: Sequence[str]) -> str:
    return ", ".join([*names[:4], "..."] if names[4:] else names)
