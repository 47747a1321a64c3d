"""Whether a stored run is the one being asked for, and which of its rounds are left to play."""

from collections.abc import Iterator, Sequence
from typing import Any

from harness.errors import HarnessError
from harness.game.subjects import Subject
from harness.models.roles import panel_identity
from harness.runs.live import LivePanel
from harness.runs.spending import tape_path
from harness.store.lines import Header
from harness.store.recording import Round
from harness.workspace.shelf import Shelf


def unfinished(
    shelf: Shelf, fresh: Sequence[Round], panel: LivePanel | None
) -> tuple[list[Round], list[str]]:
    """The planned rounds still to play, and the subjects that were edited since the run began.

    A run never mixes two set-ups: it keeps its subjects as they were, and refuses other changes.
    """
    wanted = {played.name: played for played in fresh}
    samples = {played.header.run: played for played in fresh}
    of_subject = {(played.header.run, played.header.subject_id): played for played in fresh}
    begun: list[Round] = []
    codes: set[str | None] = set()
    crashed = False
    kept: dict[str, Subject] = {}
    for path in (path for run in samples for path in shelf.paths(run)):
        stored = shelf.load(path).round
        header = stored.header
        sample = of_subject.get((header.run, header.subject_id), samples[header.run])
        _refuse(header, list(_changes(stored, sample.header, panel)))
        if (
            sample.header.subject_id == header.subject_id
            and sample.header.subject != header.subject
        ):
            kept[header.subject_id] = header.subject
        codes.update({header.guesser.code}, (reply.code for reply in stored.replies if reply.code))
        crashed |= bool(stored.pause and stored.pause.reason == "guesser_error")
        if wanted.pop(stored.name, None) and not stored.end:
            begun.append(stored)
    # Mending a crash has to change the code. The score then says that it did.
    if codes and fresh[0].header.guesser.code not in codes and not crashed:
        _refuse(fresh[0].header, ["the Guesser's code"])
    # A half-made ruling goes first, so that a rewording in another round waits for it.
    begun.sort(key=lambda played: not _is_mid_ruling(played, shelf))
    for played in wanted.values():
        if subject := kept.get(played.header.subject_id):
            played.header = played.header.model_copy(update={"subject": subject})
    return [*begun, *wanted.values()], list(kept)


def _refuse(header: Header, changed: list[str]) -> None:
    if changed:
        raise HarnessError(
            f"Run {header.run} cannot be resumed, because this changed: {'; '.join(changed)}. "
            "Undo the change, or choose another --run."
        )


def _is_mid_ruling(played: Round, shelf: Shelf) -> bool:
    if not (played.panels and played.unanswered):
        return False
    from harness.models.http_cassette import HttpCassette

    calls = HttpCassette(tape_path(shelf.path(played.name))).calls
    return any(turn == len(played.replies) and role != "guesser" for turn, role in calls)


def _changes(stored: Round, wanted: Header, panel: LivePanel | None) -> Iterator[str]:
    """What differs between a stored round and the call that would resume its run."""
    old = stored.header
    if old.kind != wanted.kind:
        yield f"the command (it was made by `{old.kind}`)"
        return
    yield from _differences(_identity(old), _identity(wanted))
    if panel and stored.panels:
        yield from _differences(
            panel_identity(stored.panels[-1].roles), panel_identity(panel.roles)
        )
    elif panel and old.kind == "record" and old.pool != panel.id:
        yield f"the panel ({old.pool} -> {panel.id})"
    if old.subject_id != wanted.subject_id:
        return
    if old.kind != "record" and old.pool and wanted.pool and old.pool != wanted.pool:
        yield f"the pool of answers ({old.pool} -> {wanted.pool})"


def _identity(header: Header) -> dict[str, Any]:
    """--goldens and --predict are left out: they may be added to get a paused run past a miss."""
    guesser = header.guesser.model_dump(exclude={"begin", "code"})
    if model := guesser["model"]:
        del model["prompt_file"], model["prompt_version"]
    return {
        "edition": header.edition.model_dump(),
        "base_seed": header.base_seed,
        "guesser": guesser,
        "--against": header.answers and header.answers.against,
    }


def _differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys([*old, *new]):
            yield from _differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif old != new:
        brief = len(f"{old}{new}") < 100
        yield f"{place} ({old} -> {new})" if brief else place
