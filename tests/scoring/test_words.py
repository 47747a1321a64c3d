"""Results in a terminal give the answer first, and each doubt once."""

import harness

BOLD = "eval", "--guesser", "guesser.py:guess", "--param", "confidence=0.3"


def test_one_run_is_told_in_sentences_that_begin_with_its_score(starter):
    text = starter.text(*BOLD, "--run", "bold")
    assert text.startswith("bold scored 5.75 questions a round")
    assert "It solved 10 of 12 rounds." in text
    assert "─" not in text


def test_an_unfinished_run_gives_its_bounds_and_no_promise_that_repeating_helps(published):
    words = "eval", "--guesser", "baseline", "--edition", "1.0", "--run", "plain"
    text = published.text(*words, status=3)
    low, high = published.json("score", "plain")["runs"][0]["bounds"]
    assert text.startswith("plain has no score yet")
    assert f"will be {low:.2f} to {high:.2f}" in text
    assert "The same command resumes" not in text


def test_the_real_rounds_get_one_table_and_a_line_for_each_other_run(empty, data):
    empty.run("import", data / "deep20bench")
    lines, runs = empty.text("score").splitlines(), harness.score(empty.root).runs
    assert sum(line.startswith("─") for line in lines) == 1
    assert any(not run.rank for run in runs)
    for run in runs:
        [line] = (line for line in lines if run.run in line)
        if run.rank:
            assert line.split()[2:4] == [f"{run.score:.2f}", f"${run.cost.total:.2f}"]
        else:
            assert run.unranked in line or "no score yet" in line


def test_several_comparisons_name_their_runs_and_share_their_doubts(starter):
    for name in "bold", "twin":
        starter.run(*BOLD, "--run", name, "--against", "baseline")
    text = starter.text("compare", "baseline", "bold", "twin")
    assert text.startswith("Each run against baseline")
    assert text.count("names subjects that it played") == 1


def test_a_score_says_when_shared_seeds_widen_its_interval(starter):
    assert "shared their luck" in starter.text("score")
    assert "shared their luck" not in starter.text("eval", "--guesser", "baseline", "--run", "new")
