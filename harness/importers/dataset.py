"""Reads Deep20Bench's single-file download, which holds every run with its episodes."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from pydantic import Field

from harness import files
from harness.errors import FileError
from harness.importers import draft, published
from harness.importers.documents import parse_json
from harness.importers.draft import Document, Name, Skipped
from harness.store.recording import Round
from harness.validation import validate

MAX_BYTES = 256 * 2**20
MAX_VALUES = 10_000_000
HEAD_BYTES = 2**16
_KEYS = re.compile(rb'"(active_cohort|official_runs|lab_runs)"\s*:')


class _ListedTrial(Document):
    trial_id: draft.TrialId
    episode: Any = None


class _ListedSubject(Document):
    target_id: Name
    trials: draft.Items[_ListedTrial]


class _ListedRun(Document):
    execution_id: Name
    subjects: draft.Items[_ListedSubject]


class _Dataset(Document):
    edition_id: str = draft.at("active_cohort.edition_id", "1.0")
    official_runs: list[Any] = Field(default_factory=list, max_length=10_000)
    lab_runs: list[Any] = Field(default_factory=list, max_length=10_000)


def starts_like_one(head: bytes) -> bool:
    """Say whether a file starts like the single-file download, which gets higher size limits.

    The file's name is no guide, since browsers change names.
    """
    head = head[:HEAD_BYTES].replace(b"\0", b"")
    return bool(_KEYS.search(head)) and b'"document_type"' not in head


def episodes(data: bytes, file: str) -> Iterator[tuple[str, Callable[[], Round]]]:
    """Yield each trial's place in the file, with a function that reads the trial."""
    document = parse_json(files.decode(data, file), file, MAX_VALUES)
    whole = validate(_Dataset, document, file, draft.UPGRADE)
    if not (whole.official_runs or whole.lab_runs):
        yield file, partial(fail, Skipped("an aggregate"))
        return
    published.check_version(document, "dataset", file)
    for kind, runs in (("official", whole.official_runs), ("lab", whole.lab_runs)):
        for number, run in enumerate(runs):
            try:
                yield from _trials(run, kind, whole.edition_id, file, number)
            except FileError as error:
                yield file, partial(fail, error)


def _trials(
    document: Any, kind: str, edition: str, file: str, number: int
) -> Iterator[tuple[str, Callable[[], Round]]]:
    """Yield one run's trials, to be read as its own run file and episode files would be."""
    place = f"{file}, {kind}_runs[{number}]"
    run = validate(_ListedRun, document, place, draft.UPGRADE)
    listed = {"edition_id": edition, "run": {**document, "classification": kind}}
    facts = published.read_run(listed, place)
    for subject in run.subjects:
        for trial in subject.trials:
            place = f"{file}, {run.execution_id} {subject.target_id} {trial.trial_id}"
            ids = {"execution_id": run.execution_id, "target_id": subject.target_id}
            episode = {"edition_id": edition, **ids, **vars(trial)}
            if trial.episode is None:
                yield place, partial(fail, Skipped("a trial that has no episode"))
            else:
                yield place, partial(published.read_episode, episode, facts, place)


def fail(error: Exception) -> Round:
    """Raise `error`.

    This takes a reader's place, so that what follows a fault is still imported.
    """
    raise error
