"""What a replay found."""

from harness.cli.terminal import say
from harness.phrases import plural
from harness.runs.playback import Divergence
from harness.runs.replaying import Replayed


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
    return f"Replayed {played}: {len(result.diverged) or 'none'} diverged."


def present_divergence(divergence: Divergence) -> None:
    role = f", {divergence.role}" if divergence.role else ""
    say(f"{divergence.round}, turn {divergence.turn}{role}", colour="red")
    say(f"  expected: {divergence.expected}")
    say(f"  got:      {divergence.got}")
    for line in (divergence.diff or "").splitlines():
        say(f"  {line}", colour={"+": "green", "-": "red"}.get(line[:1]))
