"""Model calls, replayed, beside stock vcrpy and cassetter."""

import json
from pathlib import Path
from typing import Any

import harness
from benchmarks.server import serving, settings
from benchmarks.timing import cleared, command, once, python, race
from harness import Workspace

PEERS = ("vcrpy", "cassetter")


def replay_beside_peers(published: Workspace) -> None:
    """replay, beside the same rulings as one SDK call each, which is a lower layer"""
    folder = cleared(published.root.with_name("peers"))
    cassettes = {
        str(folder / str(index)): [
            _request(played.header.subject.name, str(action)) for _, action, _ in played.ruled()
        ]
        for index, played in enumerate(published.store().rounds())
    }
    with serving(published) as cast:
        listing = _list_calls(folder, cast.url, cassettes)
        for peer in PEERS:
            once(_peer(peer, "all", listing))
    ours, *theirs = _against_peers(command(published, "replay"), listing)
    for peer, seconds in zip(PEERS, theirs, strict=True):
        print(f"  {ours:.2f} s against {seconds:.2f} s for {peer}: {seconds / ours:.1f}x faster")


def http_beside_peers(published: Workspace) -> None:
    """replay --http for each call, beside stock vcrpy on the same files, and cassetter"""
    with serving(published) as cast:
        workspace = live(published, "http", cast.url)
        once(command(workspace, "record", "--guesser", "model", "--run", "r", "--rounds", 2))
        cassettes = saved_calls(workspace)
        listing = _list_calls(workspace.root, cast.url, cassettes)
        once(_peer("cassetter", "all", listing))
    count = sum(map(len, cassettes.values()))
    timings = _against_peers(command(workspace, "replay", "--http"), listing)
    ours, *theirs = (1000 * seconds / count for seconds in timings)
    for peer, ms in zip(PEERS, theirs, strict=True):
        print(f"  {count} calls: {ours:.2f} ms, {peer} {ms:.2f} ms: {ms / ours:.2f}x faster")


def _against_peers(ours: list[str], listing: Path) -> tuple[float, float, float]:
    """In CPU seconds. vcrpy is slow enough to time once."""
    mine, cassetter = race(3, ours, _peer("cassetter", "none", listing))
    return mine.cpu, once(_peer("vcrpy", "none", listing)).cpu, cassetter.cpu


def _request(subject: str, question: str) -> dict[str, Any]:
    content = json.dumps({"subject": subject, "question": question})
    return {"model": "oracle", "messages": [{"role": "user", "content": content}]}


def live(published: Workspace, name: str, url: str) -> Workspace:
    root = Path(harness.init(cleared(published.root.with_name(name)), empty=True).root)
    (root / "harness.toml").write_text(settings(url))
    return Workspace(root)


def saved_calls(workspace: Workspace) -> dict[str, list[Any]]:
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
