import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import harness
from tests.support.place import ROOT, Place
from tests.support.provider import Provider

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("quick")
# Idle threads of numpy's spin, and would slow the other workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_finish():
    """As the command does. The collector would keep rescanning the libraries that tests load."""
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)


@pytest.fixture(scope="session")
def data():
    """A folder with real rounds in `deep20bench/` and their labels in `goldens/`."""
    beside = (path.parents[1] for path in sorted(ROOT.parent.glob("*/deep20bench/published")))
    folder = os.environ.get("HARNESS_TEST_DATA") or next(beside, None)
    if not folder or not Path(folder, "deep20bench").is_dir():
        pytest.skip("needs Deep20Bench's rounds: set HARNESS_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def published_once(data, tmp_path_factory):
    """The 315 published rounds. Shared, so tests must not change it."""
    place = Place(harness.init(tmp_path_factory.mktemp("published"), empty=True).root)
    place.json("import", data / "deep20bench/published")
    return place


@pytest.fixture
def published(published_once, tmp_path):
    return Place(shutil.copytree(published_once.root, tmp_path / "published"))


@pytest.fixture
def empty(tmp_path):
    return Place(harness.init(tmp_path / "workspace", empty=True).root)


@pytest.fixture
def starter(tmp_path):
    return Place(harness.init(tmp_path / "demo").root)


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture
def live(empty, provider, monkeypatch):
    """An empty workspace whose panel, and whose Guesser `model`, are on a loopback server."""
    monkeypatch.setenv("TEST_KEY", provider.key)
    monkeypatch.setattr("harness.models.caller.FIRST_WAIT_SECONDS", 0.001)
    # No trial calls, so that tests count and script only the calls of the game.
    monkeypatch.setattr("harness.panel.panel.FAN_OUT", float("inf"))
    empty.write("harness.toml", provider.config())
    return empty
