"""Removing a run without losing what its rulings cost. They move to logs, and keep their ids."""

import shutil
from pathlib import Path
from typing import Any

from harness import files
from harness.errors import FileError
from harness.game.canon import digest
from harness.store.cassette import Cassette
from harness.store.folder import CassetteFolder
from harness.store.http_cassette import HttpCassette
from harness.store.lines import FORMAT, LOGS, Begun, Entry, Header, LogHeader
from harness.store.recording import Log, Round


def rounds_to_remove(cassettes: CassetteFolder, run: str) -> list[Round]:
    """Return all of a run's rounds. An unreadable one may hold rulings, so it stops the removal."""
    try:
        return [cassettes.round(name) for name in cassettes.names(run)]
    except FileError as error:
        message = f"{error.problem.message} Until then, {run} is not removed."
        raise FileError(error.problem.file, message) from None


def kept_log(played: Round) -> Log | None:
    """Return a log of what must outlive a round: its new rulings, and any that was begun."""
    header = played.header
    # Of two rulings on one turn, the one that stood comes last.
    ruled = [*played.ever_ruled()][::-1]
    entries = [
        Entry(turn=turn, action=action, ruling=ruling)
        for turn, action, ruling in sorted(ruled, key=lambda r: r[0])
        # An imported round's copy may be all that is known of a ruling.
        if not ruling.reuse or header.origin
    ]
    waiting = header.kind in ("eval", "fork") and played.panels and played.unanswered
    if not entries and not waiting:
        return None
    # The log is named for its content, so that two branches which remove the same run merge.
    content = digest([entry.model_dump(mode="json") for entry in entries], 8)
    shared: dict[str, Any] = {name: getattr(header, name) for name in Header.model_fields}
    shared.update(format=FORMAT, run=LOGS)
    kept = LogHeader(
        **shared,
        kind="kept",
        kept_from=played.name,
        writer=f"kept-{header.run}-{header.number}-{content}",
    )
    begun = Begun(turn=played.next_turn, action=waiting) if waiting else None
    return Log(kept, entries, begun=begun, panels=played.panels)


def remove(cassettes: CassetteFolder, run: str, logs: list[Log]) -> None:
    """Save the logs and then delete the run, so that a crash at any point loses no ruling."""
    for log in logs:
        _keep_the_panels_calls(cassettes, log)
        Cassette.create(cassettes.path(log.name), log, sync=True)
    # Probes at the run's positions are of no use without it, and may hold its prompt.
    probes = (folder / run for folder in cassettes.root.glob("probes/*/"))
    for folder in (*filter(Path.exists, probes), cassettes.folder / run):
        with files.writing(folder):
            if folder.is_symlink():
                folder.unlink()
            else:
                shutil.rmtree(folder)


def _keep_the_panels_calls(cassettes: CassetteFolder, log: Log) -> None:
    """Copy a round's calls to its log, except the Guesser's, whose prompt goes with the run."""
    kept = HttpCassette(cassettes.http_path(log.name))
    for place, calls in HttpCassette(cassettes.http_path(log.cited_as)).calls.items():
        if place[1] != "guesser":
            for call in calls[len(kept.calls[place]) :]:
                kept.save(place, call)


def kept_copies(cassettes: CassetteFolder, played: Round) -> list[Path]:
    """Return the logs that an imported round left when it was removed."""
    header = played.header
    folder = cassettes.folder / LOGS / header.subject_id
    logs = cassettes.recordings(sorted(folder.glob(f"kept-{header.run}-{header.number}-*.jsonl")))
    found = (log for log in logs if log.cited_as == played.name and log.header.origin)
    return [cassettes.path(log.name) for log in found]
