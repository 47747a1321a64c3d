"""What `init`, `import`, `replay` and `check` did."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from harness.cli.names import named
from harness.cli.terminal import say
from harness.phrases import plural, points, span

if TYPE_CHECKING:
    from harness.commands.check import Checked
    from harness.commands.import_rounds import Imported
    from harness.commands.init import Initialised
    from harness.commands.replay import Replayed
    from harness.scoring.scores import RunScore
    from harness.store.playback import Divergence

_NAMED = 10
_LISTED = 5


def present_init(result: Initialised) -> None:
    kept = f", kept {len(result.kept)} that were there" if result.kept else ""
    say(f"Workspace {result.root}: wrote {plural(result.written, 'file')}{kept}.")
    if ".gitignore" in result.kept:
        say("Your .gitignore was kept. It should list /report/ and /misses/.")


def present_import(result: Imported) -> None:
    say(
        f"Imported {plural(result.imported, 'round')}; {result.merged} gained from a second "
        f"source; {result.unchanged} unchanged.",
        bold=True,
    )
    if result.subjects_added:
        say(f"Added to subjects/: {', '.join(result.subjects_added)}")
    _list("Infrastructure failures, kept unscored", result.unscored)
    reasons = defaultdict(list)
    for skipped in result.skipped_files:
        reasons[skipped.message].append(skipped.file)
    for reason, names in reasons.items():
        _list(f"Skipped as {reason}", names)
    if result.imported or result.merged or result.unchanged:
        say(f"Data: {result.credit}")


def _list(title: str, names: list[str]) -> None:
    if names:
        say(f"{title}: {len(names):,}")
        for name in names[:_NAMED]:
            say(f"  {named(name)}")
    if len(names) > _NAMED:
        say(f"  and {len(names) - _NAMED:,} more; --json names them all")


def present_replay(result: Replayed) -> None:
    for divergence in result.diverged:
        present_divergence(divergence)
    say(replay_line(result), colour="red" if result.diverged else "green", bold=True)
    if result.not_reparsed:
        replies = plural(result.not_reparsed, "reply", "replies")
        say(f"The source did not keep the text of {replies}, so its account of them was used.")
    if result.paused:
        say(f"{plural(len(result.paused), 'unfinished round')} replayed as far as recorded.")
    for problem in result.cut_off:
        say(problem, colour="yellow")


def replay_line(result: Replayed) -> str:
    played = f"{plural(result.rounds, 'round')}, {plural(result.turns, 'turn')}"
    played += f", {plural(result.calls, 'HTTP call')}" if result.calls is not None else ""
    line = f"Replayed {played}: {len(result.diverged) or 'none'} diverged."
    if result.earlier_calls:
        earlier = plural(result.earlier_calls, "call")
        line += f" Checked {earlier} of an earlier built-in version from what was recorded."
    if result.hidden:
        line += f" Left out {plural(len(result.hidden), 'hidden run')}."
    return line


def present_divergence(divergence: Divergence) -> None:
    role = f", {divergence.role}" if divergence.role else ""
    say(f"{named(divergence.round)}, turn {divergence.turn}{role}", colour="red")
    say(f"  expected: {divergence.expected}")
    say(f"  got:      {divergence.got}")
    for line in (divergence.diff or "").splitlines():
        say(f"  {line}", colour={"+": "green", "-": "red"}.get(line[:1]))


def present_check(result: Checked) -> None:
    say("Replay", bold=True)
    say(f"  {replay_line(result.replay)}")
    _some([str(problem) for problem in result.replay.cut_off], "replay")
    say("Scores (lower is better)", bold=True)
    names = [named(run.run) for run in result.runs]
    width = max(map(len, names[:_LISTED]), default=0)
    rows = zip(names, result.runs, strict=True)
    _some([f"{name:<{width}}  {_score(run)}" for name, run in rows], "score")
    say("Audit", bold=True)
    _some(list(result.audit.summary()), "audit")
    say(f"Report: {result.report}")
    if result.failures:
        say("Failed", colour="red", bold=True)
        _some([named(failure) for failure in result.failures], "check --json")
    elif result.problems or result.replay.cut_off:
        damaged = plural(len(result.problems) + len(result.replay.cut_off), "cassette")
        say(f"Not passed: {damaged} could not be replayed whole.", colour="red", bold=True)
    elif result.missing:
        lacking = plural(len(result.missing), "planned round")
        say(f"Not passed: no cassette for {lacking}. Restore, or resume.", colour="red", bold=True)
        _some(result.missing, "check --json")
    elif result.unfinished:
        count = plural(len(result.unfinished), "run is", "runs are")
        say(f"Not passed: {count} unfinished.", colour="red", bold=True)
        _some(result.unfinished, "runs")
        say("Repeat a run's command to finish it, or set it aside with `harness runs hide RUN`.")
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
