"""Model calls, replayed and recorded, beside stock vcrpy and cassetter."""

import json
from pathlib import Path
from typing import Any

import harness
from benchmarks.server import serving
from benchmarks.timing import command, once, python, race
from harness import Workspace

PEERS = ("vcrpy", "cassetter")
DELAY = 0.2


def replay_beside_peers(published: Workspace) -> None:
    """replay, beside the same rulings as one SDK call each, which is a lower layer"""
    folder = published.root.with_name("peers")
    cassettes = {
        str(folder / str(index)): [
            _request(played.header.subject.name, str(action)) for _, action, _ in played.ruled()
        ]
        for index, played in enumerate(published.store().rounds())
    }
    with serving(published) as url:
        listing = _list_calls(folder, url, cassettes)
        for peer in PEERS:
            once(_peer(peer, "all", listing))
    ours, *theirs = _against_peers(command(published, "replay"), listing)
    for peer, seconds in zip(PEERS, theirs, strict=True):
        print(f"  {ours:.2f} s against {seconds:.2f} s for {peer}: {seconds / ours:.1f}x faster")


def http_beside_peers(published: Workspace) -> None:
    """replay --http for each call, beside stock vcrpy on the same files, and cassetter"""
    with serving(published) as url:
        workspace = _live(published, "http", url)
        once(command(workspace, "record", "--guesser", "model", "--run", "r", "--rounds", 2))
        cassettes = _saved_calls(workspace)
        listing = _list_calls(workspace.root, url, cassettes)
        once(_peer("cassetter", "all", listing))
    count = sum(map(len, cassettes.values()))
    timings = _against_peers(command(workspace, "replay", "--http"), listing)
    ours, *theirs = (1000 * seconds / count for seconds in timings)
    for peer, ms in zip(PEERS, theirs, strict=True):
        print(f"  {count} calls: {ours:.2f} ms, {peer} {ms:.2f} ms: {ms / ours:.2f}x faster")


def concurrent_recording(published: Workspace) -> None:
    """record, 30 rounds at once at 200 ms a call, beside the longest round's calls in sequence"""
    subjects = [f"--subject=T-000{number}" for number in range(1, 7)]
    with serving(published, DELAY) as url:
        workspace = _live(published, "record", url)
        options = "--guesser", "model", "--run", "r", "--jobs", 30
        seconds = once(command(workspace, "record", *options, *subjects)).seconds
    floor = DELAY * max(map(len, _saved_calls(workspace).values()))
    print(f"  {seconds:.1f} s against {floor:.1f} s: {seconds / floor:.2f}x its time")


def _against_peers(ours: list[str], listing: Path) -> tuple[float, float, float]:
    """vcrpy is slow enough to time once."""
    mine, cassetter = race(3, ours, _peer("cassetter", "none", listing))
    return mine, once(_peer("vcrpy", "none", listing)).seconds, cassetter


def _request(subject: str, question: str) -> dict[str, Any]:
    content = json.dumps({"subject": subject, "question": question})
    return {"model": "oracle", "messages": [{"role": "user", "content": content}]}


def _live(published: Workspace, name: str, url: str) -> Workspace:
    root = Path(harness.init(published.root.with_name(name), empty=True).root)
    server = f'base_url = "{url}"\nmodel = "m"\n'
    config = (
        f'edition = "1.0"\n[oracle]\n{server}research = "openrouter"\n[guessers.model]\n{server}'
    )
    (root / "harness.toml").write_text(config)
    return Workspace(root)


def _saved_calls(workspace: Workspace) -> dict[str, list[Any]]:
    return {
        str(saved.with_suffix("")): [
            json.loads(call["request"]["body"])
            for call in json.loads(saved.read_bytes())["interactions"]
        ]
        for saved in sorted(workspace.root.rglob("*.http.json"))
    }


def _list_calls(folder: Path, url: str, cassettes: dict[str, list[Any]]) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "calls.json").write_text(json.dumps({"url": url, "cassettes": cassettes}))
    return folder / "calls.json"


def _peer(library: str, mode: str, listing: Path) -> list[str]:
    return python("-m", "benchmarks.peer", library, mode, listing)
