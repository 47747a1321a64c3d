"""`check`: replay, audit and report in one step, as the gate for a user's CI."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from os import PathLike

from harness.arguments import public
from harness.audit.audited import Audited
from harness.commands.replay import Replayed, replay
from harness.commands.report import audit_and_report
from harness.errors import Problem
from harness.passages import first_lines
from harness.phrases import plural, points, some, span
from harness.results import Block, Line, Result, Verbatim
from harness.scoring.scores import RunScore
from harness.store import recent
from harness.store.provenance import MissingSource, missing_sources
from harness.workspace.workspace import Workspace

_LISTED = 5
"""The most lines shown of each list, so that the whole result fits on one screen."""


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
    may_hold_secrets: list[str]
    """The files in which an earlier release copied a Guesser's environment and data."""

    @property
    def finished(self) -> bool:
        return not (self.unfinished or self.replay.cut_off)

    @property
    def passed(self) -> bool:
        return self.finished and not (self.failures or self.problems)

    def blocks(self) -> Iterator[Block]:
        yield from self._verdict()
        replayed = [self.replay.summary, *map(str, self.replay.cut_off)]
        yield from _listed(Line("Replay", "strong"), replayed, "replay")
        scores = list(map(_score, self.runs))
        yield from _listed(Line("Scores (lower is better)", "strong"), scores, "score")
        yield from _listed(Line("Audit", "strong"), list(self.audit.summary()), "audit")
        if self.may_hold_secrets:
            count = plural(len(self.may_hold_secrets), "file")
            warning = (
                f"An earlier release may have stored passwords in {count}. Deleting them loses no "
                "round or ruling. Change any secret that was pushed."
            )
            yield from _listed(Line(warning, "caution"), self.may_hold_secrets, "check --json")
        yield Verbatim(f"Report: {self.report}")

    def _verdict(self) -> Iterator[Block]:
        if self.failures:
            yield from _listed(Line("Failed", "bad"), self.failures, "check --json")
        elif damaged := len(self.problems) + len(self.replay.cut_off):
            count = plural(damaged, "cassette")
            yield Line(f"Not passed: {count} could not be replayed whole.", "bad")
        elif self.missing:
            count = plural(len(self.missing), "planned round")
            verdict = Line(f"Not passed: no cassette for {count}. Restore, or resume.", "bad")
            yield from _listed(verdict, self.missing, "check --json")
        elif runs := self.unfinished:
            count = plural(len(runs), "run is", "runs are")
            yield from _listed(Line(f"Not passed: {count} unfinished.", "bad"), runs, "runs")
            yield "`harness runs` gives the command that finishes each."
            yield "Or set it aside: `harness runs hide RUN`"
        else:
            yield Line("Passed", "good")
            if self.audit.total.faulty:
                yield "Faulty rulings fail a check only past a limit, such as --max-wrong."


def _listed(heading: Line, lines: list[str], command: str) -> list[Line]:
    return [heading, *first_lines(lines, _LISTED, f"see `harness {command}`")]


def _score(run: RunScore) -> str:
    facts = [
        f"95% interval {span(run.ci)}" if run.ci and not run.on_stand_in else None,
        f"edition {run.edition}",
        run.reuse_note,
        run.unranked and f"unranked: {run.unranked}",
    ]
    score = points(run.score, run.bounds, run.estimate)
    return f"{run.run}  {score}  ({'; '.join(filter(None, facts))})"


@public
def check(
    workspace: Workspace,
    *,
    http: bool = False,
    max_wrong: int | None = None,
    max_error_rate: float | None = None,
    out: str | PathLike[str] | None = None,
) -> Checked:
    """Replay, audit and report.

    The check fails on a divergence, a missing source, an exceeded audit limit, or nothing to
    replay.
    """
    limits = workspace.config.audit.unless(max_wrong=max_wrong, max_error_rate=max_error_rate)
    with recent.remembering():
        replayed = replay(workspace, http=http)
        audited, reported, facts = audit_and_report(workspace, out, limits)
    failures = [f"{found.round} diverges at turn {found.turn}." for found in replayed.diverged]
    if not replayed.rounds and not replayed.problems:
        failures.append("There are no rounds to check. Import or record some.")
    # An experiment's runs hold up no gate.
    store, scores = facts.store, [run for run in facts.scores if not run.experiment]
    gone = missing_sources(store, (run.run for run in scores))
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
        may_hold_secrets=sorted(
            path.relative_to(workspace.root).as_posix()
            for path in store.folder.glob("*/guesser-*.toml")
        ),
    )


def _describe(gone: list[MissingSource]) -> Iterator[str]:
    """Yield one line for each run that is missing, however many of its rounds are cited."""
    for _, group in groupby(gone, lambda source: source.round.partition("/")[0]):
        first, *others = sources = list(group)
        citing = sorted({name.partition("/")[0] for lost in sources for name in lost.cited_by})
        more = f" (and {plural(len(others), 'more round')})" if others else ""
        yield (
            f"Missing source: {first.round}#{first.turns[0]}{more}, cited by {some(citing)}. "
            "Restore it from version control, or hide what cites it (`harness runs hide`)."
        )
