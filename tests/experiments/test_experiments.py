import json

import numpy as np
import pytest
from scipy import stats

import harness
from harness import Ask, Guess
from harness.game.editions import EDITIONS
from harness.store.plans import Plan
from tests.support.rounds import MALFORMED, WIN, asks, scripted, store

LUNA, OPUS = "BX-20260728-official-M0001-010", "BX-20260728-official-M0006-010"


def test_compare_agrees_with_a_calculation_from_the_official_files(published_once, data):
    def scores(run):
        files = sorted((data / "deep20bench/published/runs" / run).glob("subjects/*.json"))
        trials = (json.loads(file.read_bytes())["trials"] for file in files)
        return np.array([[float(trial["penalized_questions"]) for trial in row] for row in trials])

    gaps = scores(OPUS) - scores(LUNA)
    parts = gaps.var(axis=1, ddof=1) / (5 * 7**2)
    freedom = parts.sum() ** 2 / (parts**2 / 4).sum()
    expected = stats.t.interval(0.95, freedom, gaps.mean(), parts.sum() ** 0.5)
    result = published_once.json("compare", LUNA, OPUS)
    assert result["difference"] == pytest.approx(gaps.mean())
    assert result["ci_official"] == pytest.approx(expected)
    # The subjects of a round number shared its token, so there are five observations.
    by_number = stats.ttest_1samp(gaps.mean(axis=0), 0).confidence_interval()
    assert result["ci"] == pytest.approx(tuple(by_number))
    assert (result["within_noise"], len(result["subjects"])) == (False, 7)
    itself = published_once.json("compare", LUNA, LUNA)
    assert (itself["difference"], itself["ci"]) == (0, [0, 0])
    assert {pair["parts_at"] for pair in itself["pairs"]} == {None}


def test_compare_says_which_claim_each_interval_supports_and_splits_the_gap(published_once):
    runs = "Claude Fable 5 (high)", "Mistral Medium 3.5 (high)"
    text = published_once.text("compare", *runs)
    verdict, gap, *_ = text.splitlines()
    assert verdict.endswith(f"[{runs[0]}] is better on these subjects, by more than noise.")
    assert gap.endswith(f"[{runs[0]}] is +8.00 questions a round (95% interval +3.95 to +12.05).")
    assert "For new subjects like these, the gap is -5.56 to +18.77" in text
    assert "First turn that differs" not in text
    parts = {part["part"]: part for part in published_once.json("compare", *runs)["parts"]}
    assert sum(part["difference"] for part in parts.values()) == pytest.approx(8)
    assert parts["wrong_guess"]["difference"] == pytest.approx(3.57, abs=0.05)
    assert parts["junk"]["ci"][0] < 0 < parts["junk"]["ci"][1]


def test_runs_that_played_alike_are_called_identical(empty):
    for run, number in (("a", 1), ("a", 2), ("b", 1), ("b", 2)):
        store(empty, [*asks(("Alive?", "NO")), WIN], run=run, number=number)
    text = empty.text("compare", "a", "b")
    assert ("played identically" in text, "interval" in text) == (True, False)


def test_compare_finds_where_pairs_part_and_names_what_else_differs(empty):
    shared = asks(("Alive?", "NO"))
    for number, rest in enumerate([asks(("Tall?", "NO"), ("Old?", "NO")), []], 1):
        store(empty, [*shared, *asks(("Tall?", "YES")), WIN], number=number)
        store(empty, [*shared, *rest, WIN], number=number, run="b", pool="panel-b")
    result = empty.json("compare", "a", "b")
    assert [(p["parts_at"], p["parts_on"]) for p in result["pairs"]] == [(2, "answer"), (2, "move")]
    output = empty.text("compare", "a", "b")
    assert "within noise" in output
    assert "panel-a against panel-b" in output


def test_compare_gives_bounds_while_unfinished_and_refuses_other_editions(empty):
    plan = Plan(subjects=("albert-einstein",), numbers=(1, 2))
    for number in (1, 2):
        store(empty, [MALFORMED, WIN], number=number)
    store(empty, [WIN], run="b", plan=plan)
    store(empty, [WIN], run="c", edition=EDITIONS["1.1"].rules)
    result = empty.json("compare", "a", "b")
    assert (result["difference"], result["bounds"]) == (None, [-1, 24.5])
    assert "one edition" in empty.text("compare", "a", "c", status=2)


def misled_by_music(view):
    if view.history[1].answer == "YES" and len(view.history) < 5:
        return Ask(f"Is it instrument {len(view.history)}?")
    return WIN[0]


def test_a_fork_measures_a_mistake_and_stays_out_of_scores_and_pools(empty):
    detour = asks(*((f"Is it instrument {n}?", "NO") for n in (2, 3, 4)))
    store(empty, [*asks(("Alive?", "NO"), ("Musician?", "YES")), *detour, WIN], number=2)
    result = harness.fork(empty.workspace, "a/Einstein/2", 2, "no", misled_by_music, times=3)
    assert sorted(run.score for run in result.runs) == [2, 5]
    assert (result.comparison.difference, len(result.comparison.pairs)) == (-3, 3)
    assert [run["run"] for run in empty.json("score")["runs"]] == ["a"]
    assert empty.json("ask", "Einstein", "Musician?")["answers"][0]["answer"] == "YES"
    assert empty.sql("SELECT count(*) FROM rulings") == [(6,)]
    assert empty.json("replay")["rounds"] == 7
    assert {p.opening.token for p in empty.workspace.store().rounds()} == {"BKXG3AZI"}


def test_a_fork_infers_nothing_from_the_answer_under_test(empty):
    store(empty, [*asks(("Was he born before 1900?", "NO")), WIN])
    guesser = scripted("Was he born before 1900?", "Was he born in or after 1900?")
    result = harness.fork(empty.workspace, "a/Einstein/1", 1, "yes", guesser, times=1)
    assert [len(miss.rounds) for miss in result.reuse.misses] == [2]
    assert result.reuse.misses_command is None


def test_probe_counts_a_name_alike_for_both_guessers(empty):
    store(empty, [(Guess("Einstein", "Someone"), "UNKNOWN")])
    result = harness.probe(empty.workspace, scripted())
    assert (result.probed.named.value, result.recorded.named.value) == (1, 1)


def test_a_fork_with_a_model_records_its_calls(live, provider):
    store(live, [*asks(("Alive?", "NO")), WIN])
    command = ["fork", "a/Einstein/1", "--turn", 1, "--guesser", "model", "--times", 2, "--live"]
    assert "Give --answer YES or UNKNOWN" in live.text(*command, "--answer", "NO", status=2)
    assert "within noise" in live.text(*command, "--answer", "YES")
    assert {seen.messages[3]["content"] for seen in provider.calls("guesser")} == {"YES", "NO"}
    assert live.json("replay", "--http")["calls"] == len(provider.seen) == 10


def test_probe_measures_moves_beside_the_recorded_ones(empty):
    for number in (1, 2):
        store(empty, [*asks(*((f"Clue {n}?", "NO") for n in range(4))), WIN], number=number)
    moves = [
        lambda: "junk",
        lambda: Ask("clue 0"),
        lambda: Guess("Newton", "x"),
        *[lambda: WIN[0]] * 2,
    ]
    result = harness.probe(empty.workspace, lambda view: moves[len(view.history)]())
    probed = {name: estimate.value for name, estimate in vars(result.probed).items()}
    assert probed == pytest.approx(
        {
            "rounds_named": 1,
            "named": 0.4,
            "wrong_guesses": 0.2,
            "repeated_questions": 0.2,
            "format_compliance": 0.8,
        }
    )
    assert (result.recorded.named.value, result.turns_earlier.value) == (0.2, 1)


def test_probe_is_seeded_demands_guesses_and_pays_once(live, provider):
    for number in (1, 2, 3):
        store(live, [*asks(*((f"Clue {n}?", "NO") for n in range(20))), WIN], number=number)
    command = ["probe", "--guesser", "model", "--sample", 2, "--positions", 3, "--demand-guess"]
    first = live.json(*command)
    assert live.json(*command)["by_round"] == first["by_round"]
    assert (first["positions"], len(provider.seen), len(provider.calls("guesser"))) == (6, 6, 6)
    assert all("must be a GUESS" in seen.messages[-1]["content"] for seen in provider.seen)
    assert live.json(*command, "--seed", 1)["by_round"] != first["by_round"]


def test_a_paused_fork_of_an_imported_round_resumes(published):
    words = "fork", "mistral/genghis-khan/1", "--turn", 9, "--answer", "NO", "--guesser", "baseline"
    first, again = ([run["run"] for run in published.json(*words, status=3)["runs"]] for _ in "12")
    assert first == again
