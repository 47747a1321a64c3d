"""A check's summary, kept to one screen however large the workspace."""

from harness.checking import Checked
from harness.cli.present.replays import replay_line
from harness.cli.terminal import say
from harness.phrases import plural, points, span
from harness.runs.scoring import RunScore

_LISTED = 5


def present_check(result: Checked) -> None:
    say("Replay", bold=True)
    say(f"  {replay_line(result.replay)}")
    _some([str(problem) for problem in result.replay.cut_off], "replay")
    say("Scores (lower is better)", bold=True)
    width = max((len(run.run) for run in result.runs[:_LISTED]), default=0)
    _some([f"{run.run:<{width}}  {_score(run)}" for run in result.runs], "score")
    say("Audit", bold=True)
    _some(list(result.audit.summary()), "audit")
    say(f"Report: {result.report}")
    if result.failures:
        say("Failed", colour="red", bold=True)
        _some(result.failures, "replay")
    elif result.problems or result.replay.cut_off:
        damaged = plural(len(result.problems) + len(result.replay.cut_off), "cassette")
        say(f"Not passed: {damaged} could not be replayed whole.", colour="red", bold=True)
    elif result.missing:
        lacking = plural(len(result.missing), "planned round")
        say(f"Not passed: no cassette for {lacking}. Restore, or resume.", colour="red", bold=True)
        _some(result.missing, "check --json")
    else:
        say("Passed", colour="green", bold=True)


def _score(run: RunScore) -> str:
    facts = [
        f"95% interval {span(run.ci)}" if run.score is not None else None,
        f"edition {run.edition}",
        run.reuse_note,
        run.unranked and f"unranked: {run.unranked}",
    ]
    return f"{points(run.score, run.bounds, run.estimate)}  ({'; '.join(filter(None, facts))})"


def _some(lines: list[str], command: str) -> None:
    for line in lines[:_LISTED]:
        say(f"  {line}")
    if lines[_LISTED:]:
        say(f"  and {len(lines) - _LISTED} more; see `harness {command}`")
