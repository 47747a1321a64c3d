"""Checking that the rulings which reused answers cite are still there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.game.names import fold
from harness.store.recording import Recording
from harness.store.store import Store


@dataclass(frozen=True)
class MissingSource:
    round: str
    """The round or log that is gone, or that now holds another game."""
    turns: list[int]
    cited_by: list[str]


def missing_sources(store: Store, runs: Iterable[str]) -> list[MissingSource]:
    """Return the recordings that these runs cite, and that no longer hold the cited rulings.

    A source is known by its question too, since a deleted run's name may be used again.
    """
    by_subject = defaultdict(list)
    for run in runs:
        for citation in store.citations(run):
            by_subject[citation.round.partition("/")[2].partition("/")[0]].append(citation)
    gone = defaultdict(list)
    for subject, citations in by_subject.items():
        pooled = {(ruling.round, ruling.turn, ruling.text) for ruling in store.rulings(subject).all}
        # Few sources are in no pool, so the cassettes themselves are seldom read.
        if doubtful := [citation for citation in citations if citation[:3] not in pooled]:
            paths = (p for folder in store.folders(subject=subject) for p in store.paths(folder))
            held = {key for recording in store.recordings(paths) for key in _citable(recording)}
            for citation in doubtful:
                if (citation.round, citation.turn, _letters(citation.question)) not in held:
                    gone[citation.round].append(citation)
    return [
        MissingSource(name, sorted({c.turn for c in cited}), sorted({c.by for c in cited}))
        for name, cited in sorted(gone.items())
    ]


def _citable(recording: Recording) -> Iterator[tuple[str, int, str]]:
    """Yield each ruling's round, turn and question, under every name that the round has had."""
    origin = recording.header.origin
    names = [recording.cited_as]
    if origin and origin.page:
        names.append(f"{origin.page}/{recording.cited_as.partition('/')[2]}")
    for turn, action, ruling in recording.ever_ruled():
        yield from ((name, turn, _letters(str(action))) for name in names)
        # An import's copy stands for an original that was not imported.
        for source in ruling.reuse.sources if origin and ruling.reuse else ():
            for text in (source.question, str(action)):
                yield source.round, source.turn, _letters(text)


def _letters(text: str) -> str:
    """Drop the spaces, since a saved page breaks lines where other sources of a round do not."""
    return fold(text).replace(" ", "")
