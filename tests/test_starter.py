import os
import subprocess
import sys
from dataclasses import replace

import pytest

import harness
from harness import baseline
from harness.answers.goldens import Goldens
from harness.game.view import Step, View
from tests.support.rounds import WIN, made_up


def test_it_is_small_and_replays_through_the_sdk(starter):
    assert sum(map(len, starter.files().values())) < 3_000_000
    replayed = starter.json("replay", "--http")
    assert (replayed["rounds"], replayed["diverged"]) == (12, [])
    assert replayed["calls"] > replayed["turns"]
    assert starter.json("score")["runs"][0]["rank"] == 1


def test_every_move_of_the_baseline_has_an_answer_and_a_golden(starter):
    workspace, moves = starter.workspace, []
    for subject in workspace.edition().subjects:
        category = workspace.subjects[subject].category
        moves += [(subject, harness.Ask(text)) for text in baseline.QUESTIONS[category].values()]
        candidates = baseline.CANDIDATES[category].items()
        moves += [(subject, harness.Guess(name, about)) for name, (about, _) in candidates]
    said = harness.ask(workspace, [(subject, str(action)) for subject, action in moves]).answers
    assert {one.match for one in said} <= {"exact", "implied"}
    goldens = Goldens(workspace)
    assert all(goldens.expect(*move) for move in moves)


def test_at_most_one_round_ends_on_the_validators_unknown(starter):
    endings = [played.end.outcome.reason for played in starter.workspace.store().rounds()]
    assert len(endings) == 12
    assert endings.count("validator_unknown") <= 1


def test_its_retest_is_saved(starter):
    words = "--panel", "careful", "--from-evidence", "--subject", "Frida Kahlo"
    result = starter.json("retest", *words)
    assert (result["calls"], result["fixed"], result["broke"]) == (0, 1, 2)


def test_the_audit_has_something_true_to_find(starter):
    assert starter.json("audit")["total"]["wrong"] > 0


def test_the_shipped_goldens_date_the_published_rounds(starter, data):
    starter.run("import", data / "deep20bench/published")
    found = starter.sql(
        "SELECT count(*), count(*) FILTER (verdict = 'wrong') FROM verdicts "
        "WHERE run LIKE 'BX-%' AND golden_match = 'implied'"
    )
    assert found[0][0] > 150
    assert found[0][1] == 0


@pytest.mark.parametrize("lie_at", [None, 1, 2, 3])
@pytest.mark.parametrize("category", baseline.CANDIDATES)
def test_the_baseline_finds_every_candidate_despite_a_wrong_answer(category, lie_at):
    opening = replace(made_up([WIN]).opening, category=category)
    for name, (_, traits) in baseline.CANDIDATES[category].items():
        true = {baseline.QUESTIONS[category][trait] for trait in traits.split()}
        history = ()
        while getattr(move := baseline.guess(View(opening, history)), "name", None) != name:
            holds = (str(move) in true) != (
                isinstance(move, harness.Ask) and len(history) + 1 == lie_at
            )
            history += (Step(move, "YES" if holds else "NO"),)
            assert len(history) <= 15, name


def test_check_says_why_a_score_is_unranked(starter):
    starter.run("eval", "--guesser", "baseline", "--run", "mine", "--goldens")
    assert "unranked: an estimate, resting on goldens" in starter.text("check")


def test_check_does_not_pass_when_a_cassette_is_gone(starter):
    (starter.root / "cassettes/baseline/thor/2.jsonl").unlink()
    assert starter.json("check", status=3)["missing"] == ["baseline/thor/2"]


@pytest.mark.skipif(os.name != "posix", reason="makes a symbolic link")
def test_a_linked_run_is_replayed(starter):
    run = starter.root / "cassettes/baseline"
    run.symlink_to(run.rename(starter.root / "elsewhere"))
    assert starter.json("replay")["rounds"] == 12


@pytest.mark.parametrize("room", [0, 20_000])
def test_a_full_disk_leaves_the_last_report_whole(starter, room):
    resource = pytest.importorskip("resource")
    starter.run("report")
    before = starter.files("report")
    failed = subprocess.run(
        [sys.executable, "-B", "-m", "harness", "-C", starter.root, "report"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
    )
    assert (failed.returncode, b"Free some space" in failed.stderr) == (2, True)
    assert starter.files("report") == before
