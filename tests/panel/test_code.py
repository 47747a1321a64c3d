"""A user's function or program as the Oracle, the Validator or the stand-in."""

import os
import shlex
import subprocess
import sys

import pytest

import harness
from tests.support import thinker
from tests.support.manual import blocks
from tests.support.rounds import guesser_file
from tests.support.thinker import thoughts

RULE = """
from harness import Guess
def rule(case):
    open(__file__ + ".log", "a").write(f"{sorted(vars(case))} {case.subject.description}\\n")
    if isinstance(case.action, Guess):
        return {"answer": "yes", "cost": 0.001}
    return {
        "answer": "NO",
        "evidence": [{"url": "https://example.org/a", "excerpt": "It is light.", "title": "A"}],
        "rationale": "The page says so.",
        "votes": [
            {"role": "oracle", "answer": "YES"},
            {"role": "reviewer", "answer": "NO", "cost": 0.004},
            {"role": "judge", "answer": "NO"},
        ],
        "cost": 0.01,
    }
"""


@pytest.fixture
def place(live, provider):
    thinker.set_up(live, provider)
    text = (live.root / "harness.toml").read_text()
    before, after = text[: text.index("[oracle]")], text[text.index("[guessers.model]") :]
    live.write("harness.toml", f'{before}[oracle]\ncode = "panel.py:rule"\n{after}')
    live.write("panel.py", RULE)
    live.guesser = "--guesser", guesser_file(live, "Is it heavy?")
    return live


def asked(place):
    log = place.root / "panel.py.log"
    return log.read_text().splitlines() if log.exists() else []


def test_its_rulings_are_recorded_reused_audited_and_shown(place):
    (run,) = place.json("record", *place.guesser, "--run", "r")["runs"]
    assert (run["rank"], run["cost"]["questions"], run["cost"]["reviewer"]) == (1, 0.02, 0.008)
    assert run["cost"]["validator"] == 0.002
    assert asked(place)[0].startswith("['access', 'action', 'answers', 'subject']")
    shown = place.text("show", "r/item0/1#1")
    for text in ("Oracle YES, Reviewer NO, Judge NO", "It is light.", "The page says so."):
        assert text in shown
    place.write("goldens/g.csv", "subject,question,answer\nItem0,Is it heavy?,YES\n")
    assert len(place.json("audit")["findings"]) == 1
    place.edit("harness.toml", "attempts = 2", "attempts = 3")
    again = place.json("eval", *place.guesser, "--live")["runs"][0]
    assert (again["rank"], again["answers"], len(asked(place))) == (1, {"exact": 4}, 4)
    place.run("check", "--http")


def test_a_command_that_needs_no_ruling_never_runs_it(place):
    place.write("panel.py", f"import os\nos.environ['NEEDED']\n{RULE}")
    said = place.text("record", *place.guesser, status=2)
    assert "KeyError: 'NEEDED'" in said
    assert "Traceback" not in place.text("eval", *place.guesser, "--stand-in")


def test_an_edit_starts_a_new_pool_unless_the_user_vouches_for_it(place):
    (pool,) = place.json("record", *place.guesser, "--run", "a")["runs"][0]["pools"]
    place.write("helper.py", "")
    place.write("panel.py", f"import helper\n{RULE}")
    assert "oracle.code" in place.text("record", *place.guesser, "--run", "a", status=2)
    place.edit("harness.toml", 'rule"', f'rule"\nsame_panel_as = "{pool}"')
    place.run("record", "--guesser", guesser_file(place, "Is it red?"), "--run", "b")
    place.run("eval", "--guesser", guesser_file(place, "Is it red?"), "--run", "c")
    runs = place.json("score")["runs"]
    assert [(r["pools"], r["rank"], r["on_users_word"]) for r in runs] == [
        ([pool], 1, on_word) for on_word in (False, True, True)
    ]
    assert "same_panel_as" in place.text("score", "c")
    assert "same_panel_as" in place.text("compare", "b", "c")
    place.edit("harness.toml", f'same_panel_as = "{pool}"', "")
    done = place.run("record", *place.guesser, "--run", "d", "--json")
    assert f'same_panel_as = "{pool}"' in done.stderr
    assert pool not in done.stdout


def test_a_pool_that_does_not_exist_cannot_be_joined(place):
    place.edit("harness.toml", 'rule"', 'rule"\nsame_panel_as = "deep20bench-1.0"')
    assert "is no pool" in place.text("record", *place.guesser, status=2)


def test_it_joins_an_imported_pool_and_is_told_that_sources_subject(published):
    published.write("panel.py", RULE)
    table = '[oracle]\ncode = "panel.py:rule"\nsame_panel_as = "deep20bench-1.0"\n'
    published.write("harness.toml", table)
    words = "--guesser", guesser_file(published, "Does it rhyme with orange?"), "--live"
    (run,) = published.json("eval", *words, "--subject", "Einstein", "--rounds", 1)["runs"]
    assert (run["panels"], run["estimate"]) == (["deep20bench-1.0"], False)
    theirs = published.workspace.round("opus/albert-einstein/1").header.subject.description
    assert asked(published)[0].endswith(theirs)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("1 / 0", 'panel.py", line 3'),
        ("__import__('time').sleep(3)", 'panel.py", line 3'),
        ("'RATHER_YES'", "the rules allow YES, NO, UNKNOWN"),
        ("True", "not bool"),
        ("{'answer': 'maybe'}", "answer: Input should be"),
        ("{'answer': 'YES', 'cost': -1}", "cost:"),
        ("{'answer': 'YES', 'evidense': []}", "evidense"),
        ("{'answer': 'YES', 'rationale': object()}", "no usable ruling"),
    ],
)
def test_a_fault_pauses_the_round_and_is_no_answer(place, body, said):
    place.write("panel.py", f"def rule(case):\n    pass\n    return {body}\n")
    place.edit("harness.toml", 'rule"', 'rule"\ntimeout = 1')
    words = "record", *place.guesser, "--run", "r", "--subject", "Item0"
    assert said in place.text(*words, status=3)
    assert place.sql("SELECT count(*) FROM rulings") == [(0,)]
    place.write("panel.py", RULE)
    assert place.json(*words)["runs"][0]["score"] == 1


def test_what_it_says_it_spent_is_held_to_the_cap_over_all_starts(place):
    for _ in range(3):
        place.run("record", *place.guesser, "--rounds", 9, "--max-cost", 0.05, status=3)
    assert 0.03 < place.json("runs")["runs"][0]["known_cost"] <= 0.05


def test_its_calls_are_saved_and_capped(place, provider):
    place.write(
        "panel.py",
        "def rule(case):\n    for n in 'ab':\n        case.client.chat.completions.create("
        "model='thinker', messages=[{'role': 'user', 'content': f'{case.action} {n}'}])\n"
        "    return 'YES'\n",
    )
    words = "record", *place.guesser, "--run", "r", "--max-cost"
    place.run(*words, 0.03, status=3)
    assert len(thoughts(provider)) == 3
    cost = place.json(*words, 1)["runs"][0]["cost"]
    assert (cost["oracle"], cost["validator"], len(thoughts(provider))) == (0.04, 0.04, 8)


def test_a_cost_that_it_does_not_state_is_unknown(place):
    place.write("panel.py", "def rule(case): return 'YES'")
    result = place.json("record", *place.guesser, "--max-cost", 1)
    assert result["runs"][0]["cost"]["questions"] is None
    assert "outside --max-cost" in result["notes"][0]


def test_a_program_rules_beside_a_models_validator(place, provider):
    place.write(
        "panel.py",
        "import json, sys\nfor line in sys.stdin:\n    case = json.loads(line)\n"
        "    said = [case['subject']['name'], case['action']['question'], *case['answers']]\n"
        "    print(json.dumps({'answer': 'NO', 'rationale': ' '.join(said)}))\n",
    )
    command = f"cmd:{shlex.quote(sys.executable)} panel.py"
    validator = f'[validator]\nbase_url = "{provider.url}"\nmodel = "v"'
    place.edit("harness.toml", '"panel.py:rule"', f'"{command}"\n{validator}')
    place.run("record", *place.guesser, "--run", "r")
    assert "Item0 Is it heavy? YES NO UNKNOWN" in place.text("show", "r/item0/1")
    assert [seen.role for seen in provider.seen] == ["validator"] * 2
    assert place.json("replay", "--http")["calls"] == 2


def test_it_is_retested_and_a_repeat_asks_nothing(place):
    place.write("goldens/g.csv", "subject,question,answer\nItem0,Is it heavy?,YES\n")
    place.write("better.py", "def rule(case): return 'YES'")
    place.edit("harness.toml", "[oracle]", '[panels.new.oracle]\ncode = "better.py:rule"\n[oracle]')
    place.run("record", *place.guesser)
    assert place.json("retest", "--panel", "new")["fixed"] == 1
    for _ in range(2):
        assert place.json("retest", "--repeat", 3)["unstable"] == []
        assert len(asked(place)) == 4 + 3
    assert "--from-evidence" in place.text("retest", "--from-evidence", status=2)


def test_it_can_be_the_stand_in(place):
    text = (place.root / "harness.toml").read_text()
    place.write(
        "harness.toml", text[: text.index("[stand_in]")] + '[stand_in]\ncode="panel.py:rule"'
    )
    for name, cost in (("a", 0.022), ("b", 0)):
        (run,) = place.json("eval", *place.guesser, "--stand-in", "--run", name)["runs"]
        assert (run["estimate"], run["cost"]["stand_in"], len(asked(place))) == (True, cost, 4)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('code = "panel.py"', 'oracle.code: must be "FILE.py:FUNCTION"'),
        ('code = "gone.py:rule"', "there is no gone.py"),
        ('code = "panel.py:rules"', 'Did you mean "rule"?'),
        ('code = "panel.py:rule"\nmodel = "m"', "set code or a model, not both"),
        ('code = "panel.py:rule"\nsame_as = "m"', 'unknown key "same_as"'),
    ],
)
def test_a_bad_table_is_refused_by_name(place, table, said):
    place.edit("harness.toml", 'code = "panel.py:rule"', table)
    assert said in place.text("record", *place.guesser, status=2)


def test_the_manuals_example_works_in_both_directions(starter, monkeypatch, capsys):
    (_, panel), (_, table), (_, runner), (_, shown) = blocks("own-oracle.md")
    starter.write("panel.py", panel)
    starter.write("harness.toml", (starter.root / "harness.toml").read_text("utf-8") + table)
    monkeypatch.chdir(starter.root)
    exec(runner, {})
    assert capsys.readouterr().out == shown
    assert harness.record(".", "baseline", subjects=["Thor"], rounds=1).finished


@pytest.mark.parametrize("words", [("retest",), ("ask", "Item0", "Is it heavy?", "--live")])
def test_its_traceback_is_shown_outside_a_round_too(place, words):
    place.write("goldens/g.csv", "subject,question,answer\nItem0,Is it heavy?,YES\n")
    place.write("panel.py", "def rule(case):\n    return 1 / 0\n")
    assert 'panel.py", line 2' in place.text(*words, status=3)


@pytest.mark.parametrize("bill", ["'cost': 0.5", "'votes': [{'role': 'critic', 'cost': 0.5}]"])
def test_what_an_unusable_ruling_cost_is_held_to_the_cap(place, bill):
    place.write("goldens/g.csv", "subject,question,answer\nItem0,Is it heavy?,YES\n")
    place.write("panel.py", f"def rule(case): return {{'answer': 'PROBABLY', {bill}}}")
    words = "retest", "--repeat", 9, "--max-cost", 0.6
    assert [place.json(*words, status=3)["spent"] for _ in range(2)] == [0.5, 0]


def test_evidence_in_the_benchmarks_own_form_keeps_its_source(place):
    cited = {"source_url": "https://example.org/a", "excerpt": "Light.", "kind": "source_summary"}
    place.write("panel.py", f"def rule(case): return {{'answer': 'YES', 'evidence': [{cited}]}}")
    place.run("record", *place.guesser)
    found = place.sql("SELECT DISTINCT url, kind FROM evidence")
    assert found == [("https://example.org/a", "source_summary")]


def test_a_candidate_reviewer_is_not_passed_off_as_the_main_oracles_code(place, provider):
    place.write("goldens/g.csv", "subject,question,answer\nItem0,Is it heavy?,YES\n")
    table = f'[panels.strict.reviewer]\nbase_url = "{provider.url}"\nmodel = "m"\n'
    place.edit("harness.toml", "[oracle]", f"{table}[oracle]")
    assert "calls neither" in place.text("retest", "--panel", "strict", status=2)


def test_after_several_edits_no_earlier_pool_is_picked_for_the_user(place):
    pools = []
    for name in "ab":
        place.write("panel.py", f"# {name}\n{RULE}")
        pools += place.json("record", *place.guesser, "--run", name)["runs"][0]["pools"]
    place.write("panel.py", RULE)
    said = place.run("record", *place.guesser, "--run", "c").stderr
    assert f"POOL is one of {', '.join(sorted(pools))}." in said


def test_calls_of_ask_import_it_again_only_after_an_edit(place):
    def answer(question):
        live = harness.Sourcing(live=True)
        return harness.ask(place.root, [("Item0", question)], live).answers[0].answer

    imported = "open(__file__ + '.log', 'a').write('imported\\n')\n"
    place.write("panel.py", f"{imported}def rule(case):\n    import late\n    return late.ANSWER")
    place.write("late.py", "ANSWER = 'YES'")
    assert [answer("Is it red?"), answer("Is it big?"), len(asked(place))] == ["YES", "YES", 1]
    place.write("late.py", "ANSWER = 'NO'")
    assert [answer("Is it old?"), len(asked(place))] == ["NO", 2]


def test_running_it_does_not_make_it_another_panel(place, monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", list(sys.path))
    place.write("src/own_research.py", RULE)
    added = f"import sys\nsys.path.append({str(place.root / 'src')!r})\n"
    place.write("panel.py", f"{added}import own_research\nrule = own_research.rule")
    live = harness.Sourcing(live=True)
    results = [harness.ask(place.root, [("Item0", f"Is it {n}?")], live) for n in ("red", "big")]
    assert results[0].answers[0].panels == results[1].answers[0].panels
    assert "own_research.py by a computed name or a changed sys.path" in capsys.readouterr().err


def test_an_edit_in_a_source_folder_on_the_path_makes_a_new_panel(place):
    place.write("panel.py", "from research import rule")
    place.write("src/research.py", "def rule(case): return 'YES'")
    runner = """
import harness, pathlib
for question in ("Is it red?", "Is it big?"):
    (said,) = harness.ask(".", [("Item0", question)], harness.Sourcing(live=True)).answers
    print(said.answer, *said.panels)
    pathlib.Path("src/research.py").write_text("def rule(case): return 'NO'")
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(["src", *sys.path])}
    words = sys.executable, "-c", runner
    printed = subprocess.check_output(words, cwd=place.root, env=environment, text=True)
    before, old_panel, after, new_panel = printed.split()
    assert (before, after) == ("YES", "NO")
    assert old_panel != new_panel
