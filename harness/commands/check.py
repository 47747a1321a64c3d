"""`check`: replay, audit and report in one step, as the gate for a user's CI."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from os import PathLike

from harness.audit.audited import Audited
from harness.commands.arguments import public
from harness.commands.replay import Replayed, replay
from harness.commands.report import audit_and_report
from harness.errors import Problem
from harness.phrases import plural
from harness.results import Result
from harness.scoring.scores import RunScore
from harness.store.provenance import MissingSource, missing_sources
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Checked(Result):
    TABLE = "runs"

    failures: list[str]
    replay: Replayed
    missing: list[str]
    """Planned rounds with no cassette. An import may be partial, so its rounds are not listed."""
    unfinished: list[str]
    """The user's own runs that crashed, are paused, or lack rounds."""
    missing_sources: list[MissingSource]
    runs: list[RunScore]
    audit: Audited
    report: str
    problems: list[Problem]

    @property
    def finished(self) -> bool:
        return not (self.unfinished or self.replay.cut_off)

    @property
    def passed(self) -> bool:
        return self.finished and not (self.failures or self.problems)


@public
def check(
    workspace: Workspace,
    *,
    http: bool = False,
    max_wrong: int | None = None,
    max_error_rate: float | None = None,
    out: str | PathLike[str] | None = None,
) -> Checked:
    """Fails on a divergence, a missing source, an audit limit, or nothing to replay."""
    replayed = replay(workspace, http=http)
    limits = workspace.config.audit.unless(max_wrong=max_wrong, max_error_rate=max_error_rate)
    audited, reported, facts = audit_and_report(workspace, out, limits)
    failures = [f"{found.round} diverges at turn {found.turn}." for found in replayed.diverged]
    if not replayed.rounds and not replayed.problems:
        failures.append("There are no rounds to check. Import or record some.")
    store, scores = facts.store, facts.scores
    hidden = store.hidden()
    gone = missing_sources(store, (run for run in store.runs() if run not in hidden))
    unfinished = [run.run for run in scores if run.kind != "import" and run.score is None]
    planned = (
        f"{run.header.run}/{subject}/{number}"
        for run in filter(None, map(store.summary, unfinished))
        for subject, number in run.planned
    )
    return Checked(
        failures=[*failures, *_describe(gone), *(audited.failures or audited.unsettled())],
        replay=replayed,
        missing=[name for name in planned if not store.path(name).exists()],
        unfinished=unfinished,
        missing_sources=gone,
        runs=[run for run in scores if run.kind != "fork"],
        audit=audited,
        report=reported.path,
        problems=replayed.problems,
    )


def _describe(gone: list[MissingSource]) -> Iterator[str]:
    """One line for each run that is missed, however many of its rounds are."""
    for _, group in groupby(gone, lambda source: source.round.partition("/")[0]):
        first, *others = sources = list(group)
        citing = sorted({name.partition("/")[0] for one in sources for name in one.cited_by})
        more = f" (and {plural(len(others), 'more round')})" if others else ""
        yield (
            f"Missing source: {first.round}#{first.turns[0]}{more}, cited by {', '.join(citing)}. "
            "Restore it from version control, or hide what cites it (`harness runs hide`)."
        )
