"""`retest` as a test suite for an Oracle: goldens that no round asked, repeats and pytest."""

from itertools import cycle

import pytest

import harness
from harness import Ask
from harness.game.editions import EDITIONS
from tests.support.episodes import imported
from tests.support.provider import Raw
from tests.support.rounds import WIN, store

SINGER, SAILOR, KIND = "Was he a singer?", "Was he a sailor?", "Was he kind?"
SUITE = f"""\
schema_version: 1
name: facts
cases:
  - {{id: singer, target_id: T-0001, question: "{SINGER}", expected_answers: [NO]}}
  - {{id: sailor, target_id: T-0001, question: "{SAILOR}", expected_answers: [YES]}}
  - {{id: kind, target_id: T-0001, question: "{KIND}"}}
  - id: stranger
    subject: {{canonical_name: Kettle, entity_type: thing, description: A pot that boils.}}
    question: Is it alive?
    expected_answers: [NO]
"""
TEST = """
import pytest

@pytest.mark.goldens({})
def test_oracle(golden):
    golden.check()
"""


@pytest.fixture
def place(live, provider):
    live.edit("harness.toml", 'edition = "1.0"', 'edition = "1.1"\njobs = 1')
    live.write("goldens/facts.yml", SUITE)
    answering(provider, {SAILOR: ["RATHER_YES"]})
    return live


def answering(provider, answers):
    """The Oracle gives each question's answers in turn, or NO. The Reviewer agrees."""
    turns, last = {question: cycle(given) for question, given in answers.items()}, ["NO"]

    def answer(seen):
        if seen.role == "oracle":
            last[0] = next(turns.get(seen.brief["question"], iter(["NO"])))
        return "NO" if seen.role == "validator" else last[0]

    provider.answer = answer


def asked(provider):
    return [seen.brief["question"] for seen in provider.calls("oracle")]


def test_the_main_panel_is_asked_a_whole_suite_with_no_round_recorded(place, provider):
    result = place.json("retest")
    assert [(q["question"], q["answers"], q["passed"]) for q in result["questions"]] == [
        (SINGER, ["NO"], True),
        (SAILOR, ["RATHER_YES"], False),
        ("Is it alive?", ["NO"], True),
        (KIND, ["NO"], None),
    ]
    [card] = result["scorecards"]
    assert [card[key] for key in ("panel", "unasked", "passed", "failed")] == ["main", 4, 2, 1]
    assert provider.calls("oracle")[2].brief["subject"]["description"] == "A pot that boils."
    assert "facts.yml, line 5, case sailor" in place.text("retest")
    assert len(asked(provider)) == 4
    assert place.json("ask", "Einstein", SINGER, status=3)["answers"][0]["answer"] is None
    assert place.json("replay", "--http")["diverged"] == []
    assert place.json("audit")["problems"] == []


def test_the_number_and_price_of_new_questions_come_first(place, provider):
    store(place, [(Ask(SINGER), "NO"), WIN], edition=EDITIONS["1.1"].rules)
    told = []
    harness.retest(place.root, announce=lambda due: told.append((str(due), len(provider.seen))))
    said = "4 rulings to ask for, 3 of them on questions that no round has asked."
    price = "Likely cost: about $2.00, going by what the recorded rulings cost."
    assert told == [(f"main, edition 1.1: {said} {price}", 0)]
    assert sorted(asked(provider)) == sorted([SINGER, SAILOR, KIND, "Is it alive?"])


def test_a_sheets_golden_is_asked_unless_a_round_asked_it_in_any_wording(place, provider):
    (place.root / "goldens/facts.yml").unlink()
    rows = [f"Einstein,{SINGER},NO", f"Einstein,{SAILOR},YES", "Einstein,Guess: Bohr | A Dane,NO"]
    place.write("goldens/g.csv", "\n".join(["subject,question,answer", *rows]))
    store(place, [(Ask("Was this person a singer?"), "NO"), WIN], edition=EDITIONS["1.1"].rules)
    assert len(place.json("retest", "--run", "a")["questions"]) == 1
    assert place.json("retest", "--max-failed", 0)["scorecards"][0]["passed"] == 3
    assert asked(provider) == ["Was this person a singer?", SAILOR]
    assert len(provider.calls("validator")) == 1


def test_what_cannot_be_asked_is_counted(place):
    place.edit("goldens/facts.yml", "[YES]", "[RATHER_YES]")
    assert place.json("retest", "--edition", "1.0", "--dry-run")["skipped"] == {
        "whose expected answers edition 1.0 lacks": 1
    }
    assert "no evidence to review" in place.text("retest", "--from-evidence", status=2)
    place.write("harness.toml", "")
    assert "no main panel" in place.text("retest", status=2)


def test_repeats_find_what_wavers_and_are_paid_for_once(place, provider, monkeypatch):
    answering(provider, {SAILOR: ["YES"], SINGER: ["NO", "NO", "YES"], KIND: ["YES", "RATHER_YES"]})
    assert place.json("retest")["unstable"] == []
    result = place.json("retest", "--repeat", 3)
    assert [(q["question"], q["answers"], q["passed"]) for q in result["unstable"]] == [
        (SINGER, ["NO", "NO", "YES"], False),
        (KIND, ["YES", "RATHER_YES", "YES"], None),
    ]
    assert (result["scorecards"][0]["unstable_rate"], len(asked(provider))) == (0.5, 12)
    monkeypatch.delenv("TEST_KEY")
    assert place.json("retest", "--repeat", 3)["questions"] == result["questions"]
    assert "2 (50" in place.text("retest", "--repeat", 3)
    assert len(place.json("retest", "--repeat", 2)["unstable"]) == 1


def test_opinions_on_a_questions_rulings_are_among_its_repeats(place, provider):
    store(place, [(Ask(SINGER), "NO"), (Ask(SINGER), "NO"), WIN], edition=EDITIONS["1.1"].rules)
    assert place.json("retest", "--run", "a", "--repeat", 3)["panels"][0]["retested"] == 2
    assert asked(provider) == [SINGER] * 3


def test_a_half_made_opinion_is_resumed_as_one_repeat_only(place, provider):
    provider.script["reviewer"] = [Raw(400, {"error": {"message": "No"}})]
    place.run("retest", "--repeat", 3, "--max-failed", 9, status=3)
    place.run("retest", "--repeat", 3)
    assert asked(provider).count(SINGER) == 3


def test_the_gate_on_failed_questions(place):
    place.run("retest", "--dry-run", "--max-failed", 1, status=3)
    assert "main failed 1 question" in place.text("retest", "--max-failed", 0, status=1)
    place.run("retest", "--dry-run", "--max-failed", 1)
    assert "use --max-failed" in place.text("retest", "--max-broke", 0, status=1)


def test_a_panel_gets_an_imported_subject_as_its_source_described_it(live, provider):
    ours = (
        'name = "Grace Hopper"\ncategory = "person"\ndescription = "Ours."\naliases = ["Amazing"]'
    )
    live.write("subjects/grace-hopper.toml", ours)
    imported(live)
    rows = "Grace Hopper,Is she alive?,NO\nGrace Hopper,Was she an admiral?,YES\n"
    live.write("goldens/g.csv", f"subject,question,answer\n{rows}")
    live.run("retest")
    told = {
        "name": "Grace Hopper",
        "aliases": ["Amazing"],
        "description": "A pioneer of compilers.",
    }
    assert [seen.brief["subject"] for seen in provider.calls("oracle")] == [told] * 2


def test_pytest_has_a_test_for_each_golden_and_needs_no_key(place, provider, pytester, monkeypatch):
    path = place.write("test_oracle.py", TEST.format("repeat=2"))
    unsaved = pytester.runpytest(path)
    unsaved.assert_outcomes(failed=3)
    unsaved.stdout.fnmatch_lines(["*is not saved. Run `harness retest --repeat 2`*"])
    assert provider.seen == []
    pytester.runpytest(path, "--harness-live").assert_outcomes(passed=2, failed=1)
    monkeypatch.delenv("TEST_KEY")
    saved = pytester.runpytest(path)
    saved.assert_outcomes(passed=2, failed=1)
    saved.stdout.fnmatch_lines(
        ["*answered RATHER_YES, RATHER_YES, but*expects YES.", "FAILED*facts--sailor*"]
    )
    assert len(asked(provider)) == 8


@pytest.mark.parametrize(
    ("arguments", "said"),
    [('pannel="a"', "*takes subjects and options*"), ('"Moon"', "*No golden is there to test*")],
)
def test_a_marker_that_would_test_nothing_is_an_error(place, pytester, arguments, said):
    result = pytester.runpytest(place.write("test_oracle.py", TEST.format(arguments)))
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([said])


def test_sql_has_every_opinion_with_the_verdict_of_its_own_subjects_goldens(place):
    namesake = "{canonical_name: Albert Einstein, description: A parrot.}"
    case = f'  - {{id: parrot, subject: {namesake}, question: "{SINGER}", expected_answers: [YES]}}'
    place.write("goldens/facts.yml", f"{SUITE}{case}\n")
    store(place, [(Ask(SAILOR), "YES"), WIN], edition=EDITIONS["1.1"].rules)
    place.json("retest", "--repeat", 2)
    query = "SELECT question, recorded, verdict, count(*) FROM second_opinions GROUP BY ALL"
    assert set(place.sql(query)) == {
        (SINGER, None, "acceptable", 2),
        (SINGER, None, "wrong", 2),
        (SAILOR, "YES", "outside_set", 1),
        (SAILOR, None, "outside_set", 1),
        (KIND, None, None, 2),
        ("Is it alive?", None, "acceptable", 2),
    }
