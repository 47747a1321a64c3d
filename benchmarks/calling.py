"""A model Guesser whose answers are recorded, so that only its own calls cost time."""

import asyncio
import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from benchmarks.playing import QUESTIONS, recorded
from benchmarks.timing import cleared, command, copied, once, python, race, show
from harness import Ask, Env, Guess, Workspace
from harness.game.replies import render
from tests.support.coached import said

TURNS = 16


def model_guesser(published: Workspace) -> None:
    """1,600 calls with no delay, 20 at once, beside a bare loop over the SDK, and Inspect AI"""
    with served(published, 10, delay=0) as (workspace, url):
        os.environ.update(LOCAL_BASE_URL=url, LOCAL_API_KEY="none")
        inspect = [str(Path(sys.executable).with_name("inspect")), "eval", "harness/deep20"]
        inspect += ["--model", "openai-api/local/m", "-T", f"workspace={workspace.root}"]
        inspect += ["--max-connections", "20", "--display", "none"]
        inspect += ["--log-dir", str(workspace.root / "logs")]
        bare = python(
            "-m", "benchmarks.sdk_loop", url, 100, TURNS, 20, json.dumps(Env(workspace).schema)
        )
        ours, floor, peer = race(3, partial(_playing, workspace, 20), bare, inspect)
    show("beside the SDK", ours.seconds, floor.seconds, 1.3)
    print(f"  Inspect takes {peer.seconds:.1f} s: {peer.seconds / ours.seconds:.1f}x as long")


def many_at_once(published: Workspace) -> None:
    """260 and 1,000 rounds at once, at 1 s a call, beside one round's calls in sequence"""
    for rounds in 26, 100:
        with served(published, rounds, delay=1) as (workspace, _):
            seconds = once(_playing(workspace, 10 * rounds)).seconds
        show(f"{10 * rounds} rounds", seconds, TURNS, 1.15)


def _playing(workspace: Workspace, jobs: int) -> list[str]:
    cleared(workspace.root / "cassettes" / "e")
    return command(workspace, "eval", "--guesser", "model", "--run", "e", "--jobs", jobs)


@contextmanager
def served(published: Workspace, rounds: int, delay: float) -> Iterator[tuple[Workspace, str]]:
    """The server is a coroutine, because 1,000 threads would be the slow part."""
    moves = [*map(Ask, QUESTIONS), Guess("It", "The subject")]
    bodies = [json.dumps(said(render(move))).encode() for move in moves]

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                asked = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                body = bodies[asked.count(b'"assistant"')]
                await asyncio.sleep(delay)
                head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
                writer.write(b"%bcontent-length: %d\r\n\r\n%b" % (head, len(body), body))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, backlog=2048))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    workspace = copied(recorded(published, 10, rounds), "called")
    with (workspace.root / "harness.toml").open("a") as config:
        config.write(f'[guessers.model]\nbase_url = "{url}"\nmodel = "m"\nattempts = 2\n')
    once(command(workspace, "ask", "S0", QUESTIONS[0]))
    yield workspace, url
    loop.call_soon_threadsafe(server.close)
