import shutil
from dataclasses import replace

import pytest

import harness
from harness import HarnessError
from harness.experiments.comparing import paired
from tests.support.episodes import imported
from tests.support.rounds import WIN, asks, guesser_file, small_edition, store

ROUND = "a/albert-einstein/1"


@pytest.fixture
def place(empty):
    """Run `a` paid for three rulings, and `b` reused two of them."""
    edition = small_edition(empty)
    store(empty, [*asks(("Alive?", "NO"), ("Male?", "YES")), WIN], edition=edition)
    empty.run("eval", "--guesser", guesser_file(empty, "Male?"), "--run", "b")
    return empty


def listed(place, command="runs", **options):
    return {run["run"]: run for run in place.json(command, **options)["runs"]}


def pause(place, run="c"):
    guesser = guesser_file(place, "Never asked?", name=f"{run}.py")
    place.run("eval", "--guesser", guesser, "--run", run, status=3)


def source_of(place, question):
    (said,) = place.json("ask", "Einstein", question)["answers"]
    return said["answer"], [f"{one['round']}#{one['turn']}" for one in said["sources"]]


def test_runs_are_listed_with_state_score_cost_and_note(place):
    pause(place)
    place.run("runs", "note", "b", " Asks\nless \x1b[2J")
    runs = listed(place)
    assert [(r["state"], r["score"]) for r in runs.values()] == [
        ("finished", 2),
        ("finished", 1),
        ("paused", None),
    ]
    assert (runs["b"]["cost"], runs["c"]["paused_by"]) == (None, ["miss"])
    (line,) = (line for line in place.text("runs").splitlines() if line.startswith("b "))
    assert line.split()[1:3] == ["guesser.py:guess", runs["b"]["at"][:10]]
    assert line.rstrip().endswith("Asks less \\x1b[2J")
    assert place.json("runs", "note", "b", "")["note"] is None
    for note in ("Again", ""):
        place.run("eval", "--guesser", guesser_file(place, "Male?"), "--run", "b", "--note", note)
        assert listed(place)["b"]["note"] == (note or None)


def test_a_hidden_run_leaves_the_board_and_still_answers(place):
    before = place.files()
    place.run("runs", "hide", "a")
    assert list(listed(place, "score")) == list(listed(place, "check")) == ["b"]
    assert listed(place)["a"]["hidden"]
    assert (place.json("replay")["rounds"], place.json("replay", "a")["rounds"]) == (1, 1)
    assert source_of(place, "Alive?") == ("NO", [f"{ROUND}#1"])
    assert place.json("score", "a")["runs"][0]["rank"] is None
    written = place.root.glob("report/index_files/data/runs/*")
    assert [path.name.partition(".")[0] for path in written] == ["b"]
    place.run("runs", "unhide", "a")
    assert listed(place, "score")["a"]["rank"] == 1
    assert place.files("cassettes").items() <= before.items()


@pytest.mark.parametrize("how", ["paused", "crashed", "killed", "lacking a round"])
def test_check_is_unfinished_until_the_run_is_hidden(place, how):
    if how == "crashed":
        crash = place.write("crash.py", "def guess(view):\n    return 1 / 0\n")
        place.run("eval", "--guesser", f"{crash}:guess", "--run", "c", status=3)
    elif how == "lacking a round":
        place.edit("harness.toml", "rounds = 1", "rounds = 2")
        place.run("eval", "--guesser", guesser_file(place), "--run", "c")
        (place.root / "cassettes/c/albert-einstein/2.jsonl").unlink()
    else:
        pause(place)
    if how == "killed":
        path = place.root / "cassettes/c/albert-einstein/1.jsonl"
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    assert place.json("check", status=3)["unfinished"] == ["c"]
    assert "Not passed" in place.text("check", status=3)
    assert not harness.check(place.root).passed
    place.run("runs", "hide", "c")
    assert harness.check(place.root).passed


def test_a_partial_import_does_not_hold_up_check(empty):
    imported(empty, "BX-1", "Model One", rounds=2)
    assert listed(empty)["BX-1"]["state"] == "unfinished"
    empty.run("check")


@pytest.mark.parametrize("replaced", [False, True])
def test_check_names_a_source_that_was_deleted(place, replaced):
    shutil.rmtree(place.root / "cassettes/a")
    if replaced:
        store(
            place, [*asks(("Tall?", "NO"), ("Old?", "YES")), WIN], edition=place.workspace.rules()
        )
    (gone,) = place.json("check", status=1)["missing_sources"]
    turns = [2] if replaced else [2, 3]
    assert gone == {"round": ROUND, "turns": turns, "cited_by": ["b/albert-einstein/1"]}
    assert f"Missing source: {ROUND}#2, cited by b." in place.text("check", status=1)


@pytest.mark.parametrize(("typed", "status"), [("n\n", 0), ("\n", 0), ("", 2)])
def test_nothing_is_removed_without_a_yes(place, typed, status):
    before = place.files()
    assert "3 paid rulings will be kept" in place.text(
        "runs", "rm", "a", typed=typed, status=status
    )
    assert place.files() == before


def test_a_removed_run_keeps_its_rulings_and_their_ids(place):
    query = "SELECT DISTINCT ruling, answer FROM rulings ORDER BY ALL"
    rulings = place.sql(query)
    assert "Kept 3 rulings" in place.text("runs", "rm", "a", typed="y\n")
    assert list(listed(place)) == ["b"]
    assert source_of(place, "Alive?") == ("NO", [f"{ROUND}#1"])
    assert f"from {ROUND} [removed], turn 2" in place.text("show", "b")
    assert place.sql(query) == rulings
    (turn,) = place.json("show", f"{ROUND}#2")["turns"]
    assert (turn["action"], len(turn["ruling"]["evidence"])) == ({"question": "Male?"}, 1)
    assert listed(place, "check")["b"]["rank"] == 1
    assert "a was removed" in place.text("score", "a", status=2)
    place.write("cassettes/a/note.txt", "A merge brought this back.")
    again = "eval", "--guesser", guesser_file(place), "--run", "a"
    assert "Choose another" in place.text(*again, status=2)


def test_a_run_that_paid_for_nothing_leaves_nothing(place):
    place.run("runs", "rm", "b", "--yes")
    assert list(place.files("cassettes")) == [f"cassettes/{ROUND}.jsonl"]
    place.run("eval", "--guesser", guesser_file(place), "--run", "b")


def test_live_rulings_are_not_paid_for_again_and_their_calls_replay(live, provider):
    store(live, [*asks(("Alive?", "NO")), WIN])
    command = "eval", "--guesser", guesser_file(live, "Alive?", "Tall?"), "--against", "a", "--live"
    live.run(*command, "--run", "one")
    assert "≥$0.0200" in live.text("runs")
    live.run("runs", "rm", "one", "--yes")
    live.run(*command, "--run", "two")
    assert len(provider.calls("oracle")) == 1
    assert live.json("check", "--http")["replay"]["calls"] == 2


def test_a_removal_that_was_cut_short_counts_no_ruling_twice(place, tmp_path):
    shutil.copytree(place.root / "cassettes/a", tmp_path / "a")
    place.run("runs", "rm", "a", "--yes")
    shutil.copytree(tmp_path / "a", place.root / "cassettes/a")
    assert source_of(place, "Alive?") == ("NO", [f"{ROUND}#1"])
    place.run("runs", "rm", "a", "--yes")
    assert len(place.files("cassettes/asked")) == 1


def test_a_removed_import_can_be_imported_again(empty):
    imported(empty, "BX-1", "Model One")
    before = empty.files("cassettes")
    empty.run("runs", "rm", "model one", typed="y\n")
    assert empty.json("ask", "Grace Hopper", "Is she alive?")["answers"][0]["answer"] == "NO"
    imported(empty, "BX-1", "Model One")
    assert empty.files("cassettes") == before


def test_a_removal_is_refused_for_a_damaged_run_or_a_part_of_a_name(place):
    place.edit(f"cassettes/{ROUND}.jsonl", '"answer":"NO"', '"answer":"YES"')
    before = place.files()
    assert "a is not removed" in place.text("runs", "rm", "a", "--yes", status=2)
    with pytest.raises(HarnessError, match="To remove b unasked"):
        harness.remove_run(place.root, "guesser.py:guess")
    assert place.files() == before


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_two_colleagues_tidy_the_same_runs_and_merge(place):
    place.git("init", "-b", "trunk")
    place.commit()
    for branch, mark in (("one", ["hide", "b"]), ("two", ["note", "b", "Good"])):
        place.git("switch", "-c", branch, "trunk")
        place.run("runs", *mark)
        place.run("runs", "rm", "a", "--yes")
        place.commit()
    place.git("merge", "one", "-m", "both")
    assert [(run["hidden"], run["note"]) for run in listed(place).values()] == [(True, "Good")]
    assert source_of(place, "Alive?") == ("NO", [f"{ROUND}#1"])


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_takes_nothing_that_is_derived(place):
    place.run("check")
    place.git("init")
    place.commit()
    added = {name.partition("/")[0] for name in place.git("ls-files").split()}
    assert added == {
        ".gitattributes",
        ".gitignore",
        "cassettes",
        "guesser.py",
        "harness.toml",
        "subjects",
    }


@pytest.mark.parametrize(
    ("versions", "changed"),
    [(("1", "1+n"), False), (("1+n", "1"), False), (("1+n", "1+m"), True), (("1", "2+n"), True)],
)
def test_a_run_that_cites_no_notes_is_of_the_same_subject(place, monkeypatch, versions, changed):
    summaries = [place.workspace.store().summary(run) for run in "ab"]
    for summary, version in zip(summaries, versions, strict=True):
        summary.rounds.update(
            {key: replace(one, versions=(version,)) for key, one in summary.rounds.items()}
        )
    store = place.workspace.store()
    monkeypatch.setattr(store, "summary", dict(zip("ab", summaries, strict=True)).get)
    assert ("changed between" in str(paired(store, "a", "b").caveats)) == changed
