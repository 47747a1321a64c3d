"""Whatever happens to a workspace, it answers as a copy with no index would."""

import json
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import pytest
from pydantic_core import to_jsonable_python

import harness
from harness import HarnessError, Sourcing
from harness.store import cassette, index
from harness.store.store import Store
from tests.support.episodes import imported
from tests.support.rounds import WIN, asks, scripted, small_edition, store

QUESTIONS = ["Is he alive?", "Was he born before 1900?", "Was he born before 1950?"]
ASKED = [("Einstein", question) for question in QUESTIONS]
SETTLED_SECONDS = 0.02
QUICK = {
    "score": harness.score,
    "runs": harness.runs,
    "search": harness.search,
    "ask": lambda place: harness.ask(place, ASKED),
    "ask --goldens": lambda place: harness.ask(place, ASKED, Sourcing(goldens=True)),
    "coverage": harness.coverage,
    "compare": lambda place: harness.compare(place, "r0", "r1"),
    "show": lambda place: harness.show(place, "r0/Einstein/1#1"),
}
SLOW = {
    "sql": lambda place: harness.sql(place, "FROM rulings ORDER BY ALL"),
    "sql of runs": lambda place: harness.sql(place, "FROM runs ORDER BY ALL"),
    "check": harness.check,
}
_fresh = count()


def answers(workspace, commands):
    found = {}
    for name, command in commands.items():
        try:
            found[name] = to_jsonable_python(command(workspace), fallback=str)
        except HarnessError as error:
            found[name] = str(error)
    return json.loads(json.dumps(found).replace(str(workspace.root), ""))


def fresh_answers(place, commands):
    """From a copy, under stamps that nothing on disk or in this process has."""
    number, derived = next(_fresh), shutil.ignore_patterns(".harness", "report")
    copy = shutil.copytree(place.root, place.root.with_name(f"fresh{number}"), ignore=derived)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "_release", lambda: number)
        return answers(harness.Workspace(copy), commands)


class Changes:
    """Each public method is one thing that can happen to a workspace."""

    def __init__(self, place, seed):
        self._place, self._random = place, random.Random(seed)
        self._numbers, self._branch = count(), place.root.with_name("branch")
        for run in ("r0", "r1", "r2"):
            self._record(run)
        shutil.copytree(place.root / "cassettes", self._branch)

    def _record(self, run, number=1):
        pick = self._random
        # Each round has the same size, whichever question gets the YES.
        said = zip(QUESTIONS, pick.sample(["YES", "NO", "UNKNOWN"], 3), strict=True)
        return store(self._place, [*asks(*said), WIN], run=run, number=number)

    def _cassette(self):
        return self._random.choice(self._place.workspace.store().paths() or [self._record("r0")])

    def _run(self):
        return self._cassette().parents[1].name.replace("asked", "r0")

    def record(self):
        self._record(f"r{self._random.randrange(4)}", self._random.randrange(1, 3))

    def rewrite_with_the_same_size_and_time(self):
        path = self._record("r0")
        harness.score(self._place.root)
        was, old = path.stat(), path.read_bytes()
        while (new := self._record("r0").read_bytes()) == old:
            pass
        assert len(new) == len(old)
        os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))

    def edit(self):
        path = self._cassette()
        was = path.stat()
        path.write_bytes(path.read_bytes().replace(b'"count":1', b'"count":7', 1))
        os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))

    def cut_off(self):
        path = self._cassette()
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-2]))

    def delete(self):
        self._cassette().unlink()

    def import_a_run(self):
        question = self._random.choice(QUESTIONS)
        imported(self._place, f"BX-{next(self._numbers)}", question=question)

    def evaluate(self):
        guesser, run = scripted(self._random.choice(QUESTIONS)), f"e{next(self._numbers)}"
        options = {"subjects": "Einstein", "rounds": 1}
        harness.evaluate(self._place.root, guesser, run, **options)

    def switch_branch(self):
        here, aside = self._place.root / "cassettes", self._place.root.with_name("aside")
        here.rename(aside)
        self._branch.rename(here)
        aside.rename(self._branch)

    def hide(self):
        self._random.choice([harness.hide_run, harness.unhide_run])(self._place.root, self._run())

    def remove(self):
        harness.remove_run(self._place.root, self._run())

    def change_goldens(self):
        rows = (
            f"Einstein,{q},{self._random.choice(['YES', 'NO', 'NO|UNKNOWN'])}" for q in QUESTIONS
        )
        self._place.write("goldens/g.csv", "\n".join(["subject,question,answer", *rows]))

    def change_the_subject(self):
        path = self._place.root / "subjects/albert-einstein.toml"
        words = ["The physicist", "One physicist"]
        text = path.read_text("utf-8")
        path.write_text(text.replace(*(words if words[0] in text else words[::-1])), "utf-8")

    def damage_the_index(self):
        for path in sorted(self._place.root.glob(".harness/**/*")):
            if path.is_file():
                data, pick = bytearray(path.read_bytes()), self._random
                for _ in range(len(data) // 200):
                    data[pick.randrange(len(data))] = pick.randrange(256)
                path.write_bytes(pick.choice([data, data, data[: len(data) // 2], b"junk", b""]))

    def delete_the_index(self):
        shutil.rmtree(self._place.root / ".harness", ignore_errors=True)


CHANGES = [name for name in vars(Changes) if name[0] != "_"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("HARNESS_TEST_SEEDS", "2"))))
def test_after_any_change_the_answers_are_those_of_a_fresh_index(empty, monkeypatch, seed):
    # So that files get old enough to be known by their times alone.
    monkeypatch.setattr(index, "_SETTLED_NANOSECONDS", int(SETTLED_SECONDS * 1e9))
    empty.write("harness.toml", 'edition = "1.0"')
    pick, changes, workspace, seen = random.Random(seed), Changes(empty, seed), empty.workspace, []
    refused = [one for one in answers(workspace, QUICK | SLOW).values() if isinstance(one, str)]
    assert not refused, "two equal errors would show nothing"
    for name in pick.sample(CHANGES, len(CHANGES)):
        with suppress(HarnessError):
            getattr(changes, name)()
        time.sleep(pick.choice([0, SETTLED_SECONDS]))
        commands = QUICK | dict([pick.choice(list(SLOW.items()))])
        seen.append(answers(workspace, commands))
        assert seen[-1] == fresh_answers(empty, commands), name
    assert len({str(found["search"]) for found in seen}) > 3


def test_a_rewrite_within_one_tick_of_a_coarse_clock_is_seen(empty, monkeypatch):
    class Coarse:
        def __init__(self, entry):
            self.name, self.is_dir, self.__path = entry.name, entry.is_dir, entry.path

        def __fspath__(self):
            return self.__path

        def stat(self):
            return SimpleNamespace(st_size=1, st_mtime_ns=tick, st_ctime_ns=tick, st_ino=1)

    tick, entries = time.time_ns(), Store.entries
    monkeypatch.setattr(index, "time", SimpleNamespace(time_ns=lambda: tick + 10**9))
    monkeypatch.setattr(Store, "entries", lambda *given: list(map(Coarse, entries(*given))))
    for answer in ("YES", "NO"):
        store(empty, [*asks((QUESTIONS[0], answer)), WIN])
        assert harness.ask(empty.root, ASKED[0]).answers[0].answer == answer


def test_a_warm_index_reads_no_cassette_until_the_release_changes(starter, monkeypatch):
    def refuse(path):
        raise AssertionError(f"read {path}")

    before = harness.score(starter.root)
    monkeypatch.setattr("harness.store.cassette.read", refuse)
    assert harness.score(starter.root) == before
    with pytest.raises(AssertionError, match="read"):
        harness.replay(starter.root)
    monkeypatch.setattr(index, "_release", lambda: "an upgrade")
    with pytest.raises(AssertionError, match="read"):
        harness.score(starter.root)


@pytest.mark.parametrize("refusal", ["no folder", "read-only file"])
def test_a_workspace_that_cannot_be_written_still_answers(empty, monkeypatch, refusal):
    """Permissions do not bind a test that runs as root, so the refusals are made otherwise."""
    changes, commands = Changes(empty, 0), QUICK | {"sql": SLOW["sql"]}
    if refusal == "no folder":
        empty.write(".harness", "a file")
    else:
        harness.score(empty.root)
        index.index_of(empty.root, os.getpid())._db.execute("PRAGMA query_only = ON")
    for _ in range(2):
        assert answers(empty.workspace, commands) == fresh_answers(empty, commands)
        changes.record()


def test_processes_that_share_the_index_agree_while_it_is_damaged(empty):
    changes = Changes(empty, 0)
    expected = fresh_answers(empty, {"search": harness.search})["search"]
    processes = [empty.spawn("search", "--json") for _ in range(3)]
    with ThreadPoolExecutor() as threads:
        outputs = threads.map(lambda process: process.communicate(), processes)
        while any(process.poll() is None for process in processes):
            assert answers(empty.workspace, {"search": harness.search})["search"] == expected
            changes.damage_the_index()
            time.sleep(0.05)
    assert [(json.loads(out), errors) for out, errors in outputs] == [(expected, b"")] * 3


def test_a_score_that_was_kept_follows_its_edition(empty):
    rules = small_edition(empty)
    store(empty, [WIN], edition=rules)

    def standing():
        (run,) = harness.score(empty.root).runs
        return run.rank, run.unranked

    assert standing() == (1, None)
    empty.edit("harness.toml", "limit = 6", "limit = 7")
    assert standing() == (None, "its edition has since been redefined")
    empty.edit("harness.toml", "limit = 7", "limit = 6")
    empty.edit("harness.toml", '["Einstein"]', '["Einstein", "Mario"]')
    assert standing() == (None, "not the edition's full set of rounds")


def first_answer(cassettes: Store, run: str) -> str:
    return cassettes.round(f"{run}/albert-einstein/1").turns[0].answer


readers = pytest.mark.parametrize(
    "read",
    [
        lambda cassettes: cassettes.derived(first_answer, "a"),
        lambda cassettes: cassettes.remembered(first_answer, "a"),
        lambda cassettes: cassettes.rulings("albert-einstein").all[0].answer,
    ],
    ids=["derived", "remembered", "a folder's part"],
)


@readers
def test_what_was_read_just_before_a_write_is_not_kept_for_the_new_content(
    empty, monkeypatch, read
):
    store(empty, [*asks((QUESTIONS[0], "YES")), WIN])
    plain = cassette.read

    def then_written(path):
        found = plain(path)
        store(empty, [*asks((QUESTIONS[0], "NO")), WIN])
        return found

    with monkeypatch.context() as patch:
        patch.setattr(cassette, "read", then_written)
        read(empty.workspace.store())
    assert read(empty.workspace.store()) == "NO"


@readers
def test_what_was_read_during_a_write_is_not_kept_for_the_content_before(empty, monkeypatch, read):
    """Another process writes between the stamp and the reading, and git then undoes that."""
    path = store(empty, [*asks((QUESTIONS[0], "YES")), WIN])
    before, plain = path.read_bytes(), cassette.read

    def written_meanwhile(path):
        store(empty, [*asks((QUESTIONS[0], "NO")), WIN])
        return plain(path)

    with monkeypatch.context() as patch:
        patch.setattr(cassette, "read", written_meanwhile)
        assert read(empty.workspace.store()) == "NO"
    path.write_bytes(before)
    assert read(empty.workspace.store()) == "YES"
