"""Which run a command finds, whose calls it takes over, and what stays on the boards."""

import json
import shlex
import shutil

import pytest

import harness
from tests.support import thinker
from tests.support.place import ROOT, Place
from tests.support.provider import Provider

MODEL = "eval", "--guesser", "model", "--stand-in"
SWEEP = "sweep", "--guesser", "model", "--stand-in", "--rounds", 1, "--param"
SCRIPTED = """
from pathlib import Path
from harness import Ask, Guess
def guess(view):
    n = int(Path(__file__).with_name("n.txt").read_text())
    return Ask(f"Over {view.turn} kg?") if view.turn <= n else Guess("Einstein", "A physicist")
"""


@pytest.fixture
def place(live, provider, monkeypatch):
    monkeypatch.chdir(live.root)
    return thinker.set_up(live, provider, subjects=3)


@pytest.fixture
def paid(place, provider):
    def guesser_calls(*words, status=0):
        before = len(provider.calls("guesser"))
        place.run(*words, status=status)
        return len(provider.calls("guesser")) - before

    return guesser_calls


def board(place):
    return [(run["board"], run["score"], run["rank"]) for run in place.json("score")["runs"]]


def test_who_takes_whose_calls(place, paid):
    assert paid(*MODEL) == 9
    assert paid(*MODEL[:3], "--live") == 0
    assert [paid(*MODEL, "--run", name) for name in "ab"] == [9, 9]
    assert paid(*MODEL, "--run", "c", "--calls-from", "a", "--rounds", 2) == 9
    assert paid(*MODEL, "--rounds", 2) == 9
    assert paid("record", "--guesser", "model") == 9
    assert "goes with --run" in place.text(*MODEL, "--calls-from", "a", status=2)


def test_no_call_answers_for_another_seed_server_or_token_cap(place, provider, paid):
    paid(*MODEL, "--run", "a")
    paid(*MODEL)
    assert paid(*MODEL, "--param", "max_tokens=500") == 9
    with Provider() as other:
        place.run(*MODEL, "--param", f"base_url={other.url}")
        assert len(other.calls("guesser")) == 9
    place.edit("harness.toml", "edition =", "base_seed = 1\nedition =")
    assert paid(*MODEL) == 9
    assert "base_seed" in place.text(*MODEL, "--run", "b", "--calls-from", "a", status=2)


def test_subjects_and_rounds_never_share_a_sample(place, provider):
    place.run("eval", "--guesser", "g.py:guess", "--stand-in", "--rounds", 2)
    said = place.sql("SELECT reply FROM guesser_calls")
    assert len(said) == len(set(said)) == 3 * 2 * 3


def test_a_taken_call_is_in_the_runs_cost_but_not_under_the_cap(place, paid):
    (first,) = place.json(*MODEL)["runs"]
    place.edit("subjects/all.csv", "called Item1", "named Item1")
    for _ in range(2):
        result = place.json(*MODEL, "--max-cost", 0.001)
        assert (result["calls_taken"], result["runs"][0]["cost"]["guesser"]) == (9, 0.09)
    assert "Took over 9 Guesser calls that other runs had paid for, the oldest from 20" in (
        place.text(*MODEL)
    )
    place.run("runs", "rm", first["run"], "--yes")
    assert place.json("replay", "--http")["calls"] == 9
    shutil.rmtree(place.root / ".locks")
    assert paid(*MODEL[:3], "--live") == 0


def test_a_recording_is_not_paid_for_again_over_a_corrected_description(place, paid):
    paid("record", "--guesser", "model")
    place.edit("subjects/all.csv", "called Item1", "named Item1")
    assert "same-subject item1" in place.text("record", "--guesser", "model", status=2)


def test_two_processes_pay_once_for_an_equal_call(place, provider):
    commands = [(*MODEL, "--rounds", 3), (*MODEL[:3], "--live", "--rounds", 3)]
    for process in [place.spawn(*command) for command in commands]:
        assert (process.communicate()[1], process.returncode) == (b"", 0)
    assert len(provider.calls("guesser")) == 27


def test_a_run_that_stopped_at_a_miss_goes_on_when_a_source_is_added(place):
    (paused,) = place.json(*MODEL[:3], status=3)["runs"]
    (row,) = place.json("runs")["runs"]
    assert row["command"] == f"harness eval --guesser model --run {paused['run']} --stand-in"
    assert [place.json(*MODEL)["runs"][0]["run"] for _ in range(2)] == [paused["run"]] * 2
    assert place.json("check")["unfinished"] == []


def test_the_commands_that_are_offered_after_a_cap_have_a_higher_one(place):
    result = place.json(*MODEL, "--max-cost=0.05", status=3)
    assert result["higher_cap_command"].endswith("--stand-in --json --max-cost 0.1")
    command = place.json("runs")["runs"][0]["command"]
    assert command in place.text("runs")
    place.run(*shlex.split(command)[1:])
    assert [row["state"] for row in place.json("runs")["runs"]] == ["finished"]


def test_a_copy_in_another_folder_is_another_guesser(place):
    for folder, n in (("short", 0), ("long", 3)):
        place.write(f"{folder}/g.py", SCRIPTED)
        place.write(f"{folder}/n.txt", str(n))
        words = "eval", "--guesser", f"{folder}/g.py:guess", "--stand-in", "--resume"
        assert place.json(*words)["runs"][0]["score"] == n


def test_other_moves_beside_an_unfinished_run_stop_the_command(place, provider):
    place.write("s.py", SCRIPTED)
    place.write("n.txt", "0")
    words = "eval", "--guesser", "s.py:guess", "--live", "--max-cost", 0.02, "--jobs", 1
    place.run(*words, status=3)
    place.write("n.txt", "3")
    said = place.text(*words, status=2)
    assert "--resume" in said
    assert "--run NEW-NAME" in said
    assert len(provider.seen) == 2


class TestImportedFiles:
    WORDS = "eval", "--guesser", "s.py:guess", "--stand-in", "--run"

    @pytest.fixture(autouse=True)
    def helper(self, place):
        late = "    from lib import knobs\n    n = knobs.N\n    return"
        place.write("s.py", SCRIPTED.replace("    return", late))
        place.write("n.txt", "0")
        place.write("lib/knobs.py", "N = 1\n")
        place.git("init")
        place.commit()
        place.run(*self.WORDS, "old")

    def test_resume_is_refused_after_an_edit_to_one(self, place):
        place.write("lib/knobs.py", "N = 2\n")
        assert "another version" in place.text(*self.WORDS, "old", "--resume", status=2)

    def test_they_are_kept_by_blob_id_and_diffed_through_git(self, place):
        blob = place.git("rev-parse", "HEAD:lib/knobs.py").strip()
        assert harness.guesser_source(place.root, "old").blobs["lib/knobs.py"] == blob
        assert "It was played at git commit" in place.text("runs", "source", "old")
        place.write("lib/knobs.py", "N = 2  # Private\n")
        place.run(*self.WORDS, "new")
        assert "Private" not in str(place.files("cassettes"))
        assert "lib/knobs.py had changes" in place.text("runs", "source", "new")
        assert "+N = 2" in harness.diff_guessers(place.root, "old", "new").diff
        place.write("lib/knobs.py", "N = 3\n")
        assert "lib/knobs.py differs" in place.text("runs", "diff", "old", "new")

    def test_they_are_searched_for_subjects_names(self, place):
        place.write("lib/knobs.py", "N = 1\nKNOWN = ['Item0', 'Item1', 'Item2']\n")
        named = place.json(*self.WORDS, "new")["runs"][0]["names_subjects"]
        assert named == ["Item0", "Item1", "Item2"]


class TestBoards:
    LIVE = "eval", "--guesser", "model", "--live", "--run", "r"

    def test_extras_take_nothing_from_a_finished_run(self, place):
        place.run(*self.LIVE)
        before = board(place)
        closer = place.json(*self.LIVE, "--subject", "Item0", "--rounds", 3)["runs"][0]
        assert (closer["rounds"], closer["rank"]) == (3, None)
        place.run(*self.LIVE, "--rounds", 9, "--max-cost", 0.01, status=3)
        assert board(place) == before == [(before[0][0], 2, 1)]
        assert place.json("check")["unfinished"] == []
        assert "To finish the extra rounds of r" in place.text("runs")
        assert sum(place.json("explain")["runs"][0]["parts"].values()) == 2

    def test_a_renamed_subject_counts_once(self, place):
        place.run(*self.LIVE)
        place.edit("subjects/all.csv", "Item0,", "Item9,")
        place.run(*self.LIVE)
        (run,) = place.json("score")["runs"]
        assert (sorted(run["subjects"]), run["rank"]) == (["item1", "item2", "item9"], 1)

    def test_a_run_stays_on_the_board_of_each_split_that_it_finished(self, place):
        thinker.write_subjects(place, {"Item0": "train", "Item1": "dev", "Item2": "test"})
        seen = []
        for more in (("--split", "dev"), ("--split", "train"), ()):
            place.run(*self.LIVE, *more)
            assert set(seen) < set(seen := board(place))
        assert [rank for *_, rank in seen] == [1, 1, 1]


class TestExperiments:
    def test_a_sweep_is_one_entry_on_no_board_and_holds_up_no_gate(self, place):
        place.run(*MODEL, "--run", "mine")
        place.run(*SWEEP, "effort=low,high", "--max-cost", 0.05, status=3)
        assert [run["run"] for run in place.json("score")["runs"]] == ["mine"]
        assert place.json("check")["unfinished"] == []
        rows = {row["kind"]: row for row in place.json("runs")["runs"]}
        assert (len(rows["sweep"]["runs"]), rows["sweep"]["state"]) == (2, "paused")
        owned = *MODEL, "--param", "effort=low", "--run", rows["sweep"]["runs"][0]
        assert "belongs to sweep-" in place.text(*owned, status=2)
        place.run(*shlex.split(rows["sweep"]["command"])[1:], "--max-cost", 1)
        assert f"{rows['sweep']['run']}: No winner" in place.text("runs")
        place.run("runs", "rm", rows["sweep"]["run"], "--yes")
        assert [row["run"] for row in place.json("runs")["runs"]] == ["mine"]

    def test_its_order_does_not_matter_and_another_sweep_writes_to_none_of_its_runs(
        self, place, paid
    ):
        assert paid(*SWEEP, "effort=low,high") == 18
        before = place.files()
        assert (paid(*SWEEP, "effort=high,low"), place.files()) == (0, before)
        assert paid(*SWEEP, "effort=low,medium") == 9
        assert before.items() < place.files().items()

    def test_an_added_subject_moves_no_other(self, place):
        def order():
            place.run(
                "sweep", "--guesser", "baseline", *SWEEP[3:], "confidence=0.1,0.2", "--cap", 1
            )
            plans = [json.loads(text)["subjects"] for text in place.files("sweeps").values()]
            return max(plans, key=len)

        thinker.write_subjects(place, {f"Item{n}": "" for n in range(8)})
        before = order()
        thinker.write_subjects(place, {f"Item{n}": "" for n in range(9)})
        assert [subject for subject in order() if subject != "item8"] == before


def test_the_last_release_has_the_same_scores_and_no_start(tmp_path):
    place = Place(shutil.copytree(ROOT / "tests/cassette/format-3", tmp_path / "old"))
    store = place.workspace.store()
    assert store.runs()
    assert [store.start(run) for run in store.runs()] == [None] * len(store.runs())
    assert {run["extras"] for run in place.json("score")["runs"]} == {0}
