"""Whether the rulings that reused answers cite are still there."""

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
    """A source is known by its question too, since a deleted run's name may be used again."""
    by_subject = defaultdict(list)
    for run in runs:
        for citation in store.citations(run):
            by_subject[citation.round.partition("/")[2].partition("/")[0]].append(citation)
    gone = defaultdict(list)
    for subject, citations in by_subject.items():
        pooled = {(one.round, one.turn, one.text) for one in store.rulings(subject).all}
        # Few sources are in no pool, so the cassettes themselves are seldom read.
        if doubtful := [one for one in citations if one[:3] not in pooled]:
            paths = (p for folder in store.folders(subject=subject) for p in store.paths(folder))
            held = {key for recording in store.recordings(paths) for key in _held(recording)}
            for one in doubtful:
                if (one.round, one.turn, _letters(one.question)) not in held:
                    gone[one.round].append(one)
    return [
        MissingSource(name, sorted({c.turn for c in cited}), sorted({c.by for c in cited}))
        for name, cited in sorted(gone.items())
    ]


def _held(recording: Recording) -> Iterator[tuple[str, int, str]]:
    """Each ruling, under every id that it has had."""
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
    """A saved page breaks its lines where other sources of the same round do not."""
    return fold(text).replace(" ", "")
