"""Work against a server with a fixed delay, beside the least time that its calls allow."""

from benchmarks.calls import live, saved_calls
from benchmarks.server import Cast, serving, settings
from benchmarks.timing import command, copied, once, show
from harness import Workspace
from harness.citations.fetching import PAUSE_SECONDS

DELAY = 0.2
JOBS = 10
ROUNDS = 5
RECORD = "record", "--guesser", "model", "--run", "r"


def recording(published: Workspace) -> None:
    """record, 30 rounds at once at 200 ms a call, beside the longest round's calls in sequence"""
    subjects = [f"--subject=T-000{number}" for number in range(1, 7)]
    with serving(published, DELAY) as cast:
        workspace = live(published, "record", cast.url)
        seconds = once(command(workspace, *RECORD, "--jobs", 30, *subjects)).seconds
    show("record", seconds, DELAY * max(map(len, saved_calls(workspace).values())), 1.2)


def sweeping(published: Workspace) -> None:
    """a sweep of three variants of a model with a stand-in, ten calls of 200 ms at a time"""
    for what, options in (("rounds of up to 10 turns", ("--cap", 10)), ("whole rounds", ())):
        _sweep(published, what, *options)


def _sweep(published: Workspace, what: str, *options: object) -> None:
    grid = (
        *options,
        "--guesser",
        "model",
        "--param",
        "extra.temperature=0.1,0.5,0.9",
        "--rounds",
        ROUNDS,
    )
    with serving(published, DELAY) as cast:
        workspace = _with_stand_in(published, cast)
        seconds = once(command(workspace, "sweep", *grid, "--stand-in", "--jobs", JOBS)).seconds
    calls = [len(own) for own in saved_calls(workspace).values()]
    show(what, seconds, DELAY * max(sum(calls) / JOBS, *calls), 1.15)


def standing_in(published: Workspace) -> None:
    """coverage --stand-in on 1,000 questions, ten calls of 200 ms at a time"""
    with serving(published, DELAY) as cast:
        workspace = _with_stand_in(published, cast)
        _beside_its_calls(cast, workspace, "coverage", "--stand-in", "--sample", 1000)


def retesting(published: Workspace) -> None:
    """retest of 500 rulings, ten calls of 200 ms at a time"""
    with serving(published, DELAY) as cast:
        workspace = copied(published, "retest")
        panel = f'[panels.new.oracle]\nbase_url = "{cast.url}"\nmodel = "n"\n'
        config = f'{settings(cast.url)}{panel}research = "openrouter"\n'
        (workspace.root / "harness.toml").write_text(config)
        _beside_its_calls(cast, workspace, "retest", "--panel", "new", "--sample", 500)


def verifying(published: Workspace) -> None:
    """verify of a recorded run that cites one site, beside the pauses that it owes that site"""
    with serving(published) as cast:
        workspace = live(published, "verify", cast.url)
        once(command(workspace, *RECORD, "--rounds", 2))
        seconds = once(command(workspace, "verify", "--allow-host", "127.0.0.1")).seconds
    quotes = sum(map(len, cast.pages.values()))
    show(f"{quotes} quotes, {len(cast.pages)} pages", seconds, PAUSE_SECONDS * len(cast.pages))


def _with_stand_in(published: Workspace, cast: Cast) -> Workspace:
    workspace = copied(published, "stand-in")
    stand_in = f'[stand_in]\nbase_url = "{cast.url}"\nmodel = "s"\n'
    (workspace.root / "harness.toml").write_text(settings(cast.url) + stand_in)
    return workspace


def _beside_its_calls(cast: Cast, workspace: Workspace, *words: object) -> None:
    timed = once(command(workspace, *words, "--jobs", JOBS))
    show(f"{cast.calls:,} calls", timed.seconds, DELAY * cast.calls / JOBS, 1.2)
    print(f"  {1000 * timed.cpu / cast.calls:.1f} ms of CPU a call")
