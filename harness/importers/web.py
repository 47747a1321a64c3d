"""Fetches a published run, one episode or the single-file download from its address."""

from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from harness import files
from harness.errors import FileError
from harness.importers import dataset, published
from harness.importers.documents import parse_json
from harness.importers.draft import RunFacts, Skipped
from harness.store.recording import Round

TIMEOUT_SECONDS = 30


class _NotFound(FileError):
    pass


def episodes(address: str) -> Iterator[tuple[str, Callable[[], Round]]]:
    """Yield each episode's address, with a function that fetches the episode."""
    if dataset.starts_like_one(data := _download(address)):
        yield from dataset.episodes(data, address)
        return
    match document := parse_json(files.decode(data, address), address):
        case {"document_type": "episode"}:
            yield address, partial(published.read_episode, document, None, address)
        case {"document_type": "run"}:
            facts = published.read_run(document, address)
            run = urlsplit(address)._replace(query="", fragment="").geturl().removesuffix(".json")
            for target, number in facts.plan.rounds:
                subject = f"{run}/subjects/{target}"
                episode = f"{subject}/episodes/trial-{number:03}.json"
                yield episode, partial(_episode, episode, subject, number, facts)
        case _:
            raise FileError(address, "is not a run's JSON. Give .../data/runs/EXECUTION.json.")


def _episode(address: str, subject: str, number: int, facts: RunFacts) -> Round:
    try:
        return published.read_episode(_fetch(address), facts, address)
    except _NotFound:
        match _fetch(f"{subject}.json"):
            case {"trials": list(trials)} if any(
                _number_if_failed(trial) == number for trial in trials
            ):
                raise Skipped("an infrastructure failure, which has no episode") from None
        raise


def _number_if_failed(trial: object) -> int | None:
    match trial:
        case {"status": "infrastructure_failure", "trial_number": int(number)}:
            return number
    return None


def _fetch(address: str) -> Any:
    return parse_json(files.decode(_download(address), address), address)


def _download(address: str) -> bytes:
    try:
        _ = urlsplit(address).port  # Raises for a port out of range, which would wrap around.
        request = Request(address, headers={"User-Agent": "deep20-harness"})
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            data = bytes(response.read(dataset.HEAD_BYTES))
            limit = dataset.MAX_BYTES if dataset.starts_like_one(data) else files.MAX_FILE_BYTES
            data += bytes(response.read(limit + 1 - len(data)))
    except (OSError, ValueError, HTTPException) as error:
        kind = _NotFound if isinstance(error, HTTPError) and error.code == 404 else FileError
        raise kind(address, f"cannot be fetched ({error}). Check the address.") from None
    if len(data) > limit:
        raise files.too_large(address, limit)
    return data
