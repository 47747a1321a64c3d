"""Deep20Bench's question suites as goldens."""

import json

import pytest
import yaml

from harness import Ask
from harness.answers.goldens import Goldens
from harness.game.editions import EDITIONS
from harness.game.records import Ruling
from tests.support.rounds import WIN, store

SUITE = """\
schema_version: 1
name: facts
cases:
  - id: 010
    target_id: T-0001
    question: Was he a physicist?
    expected_answers: [YES]
  - id: singer
    target_id: T-0001
    question: Was he a singer?
    expected_answers:
      - NO
      - RATHER_NO
    notes: null
  - id: open
    target_id: T-0001
    question: Was he kind?
  - id: namesake
    subject:
      target_id: T-9001
      canonical_name: Albert Einstein
      entity_type: person
      description: The comedian who became Albert Brooks.
    question: Was he a physicist?
    expected_answers: [NO]
"""


def read(place):
    goldens = Goldens(place.workspace)
    assert not goldens.disputes
    return [(g.case, str(g.action), g.answers) for g in (*goldens.all, *goldens.unscored)]


def ruled(place, **answers):
    moves = [(Ask(f"Was he a {job}?"), Ruling(answer=a, panel="p")) for job, a in answers.items()]
    store(place, [*moves, WIN], edition=EDITIONS["1.1"].rules)


def test_a_suite_is_read_as_it_is_in_yaml_and_in_json(empty):
    path = empty.write("goldens/facts.yml", SUITE)
    cases = [
        ("010", "Was he a physicist?", ("YES",)),
        ("singer", "Was he a singer?", ("NO", "RATHER_NO")),
        ("namesake", "Was he a physicist?", ("NO",)),
        ("open", "Was he kind?", ()),
    ]
    assert read(empty) == cases
    assert [golden.line for golden in Goldens(empty.workspace).all] == [4, 8, 18]
    path.unlink()
    # PyYAML turns the unquoted tokens into booleans.
    saved_again = yaml.safe_load(SUITE.replace("010", '"010"'))
    empty.write("goldens/facts.json", json.dumps(saved_again, indent="\t"))
    assert read(empty) == cases


def test_a_suites_tokens_are_exact_and_a_sheets_are_not(empty):
    ruled(empty, physicist="RATHER_YES", singer="RATHER_NO", violinist="RATHER_YES")
    empty.write("goldens/facts.yml", SUITE)
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Was he a violinist?,YES\n")
    found = empty.json("audit")["findings"]
    assert [(finding["turn"], finding["verdict"]) for finding in found] == [(1, "outside_set")]


def test_a_whole_subject_with_our_target_id_judges_our_rulings(empty):
    ruled(empty, physicist="YES")
    head, _, namesake = SUITE.partition("  - id: namesake")
    suite = f"{head.partition('  - id')[0]}  - id: a{namesake}"
    empty.write("goldens/facts.yml", suite)
    assert empty.json("audit")["findings"] == []
    empty.write("goldens/facts.yml", suite.replace("T-9001", "T-0001"))
    assert [finding["verdict"] for finding in empty.json("audit")["findings"]] == ["wrong"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("[YES]", "[MAYBE]", 'line 4: expected_answers: "MAYBE" is not one of'),
        ("expected_answers: [YES]", "expected: [YES]", 'should be "expected_answers"'),
        ("T-0001", "T-0777", 'line 4: Unknown subject "T-0777"'),
        ("    target_id: T-0001\n", "", "line 4: a case needs either a target_id or a subject"),
        ("  - id: singer", "    id: singer", 'line 8 repeats the key "id"'),
        ("schema_version: 1", "schema_version: 2", "Upgrade deep20-harness"),
        ("[YES]", "[YES", "is not valid YAML"),
    ],
)
def test_a_faulty_suite_names_the_place(empty, old, new, said):
    empty.write("goldens/facts.yml", SUITE.replace(old, new, 1))
    text = " ".join(empty.text("audit", status=2).split())
    assert "facts.yml" in text
    assert said in text


def test_other_yaml_is_reported_as_unread(empty):
    ruled(empty, physicist="YES")
    empty.write("goldens/other.yml", "colours: [red]\n")
    assert empty.json("audit")["unread"] == ["goldens/other.yml"]


def test_label_writes_a_suite_that_counts_as_its_sample_once_filled_in(starter):
    for path in (starter.root / "goldens").iterdir():
        path.unlink()
    out = starter.root / "goldens/sample.yml"
    assert "Wrote 6 cases" in starter.text("label", "--sample", 6, "--out", out)
    cases = yaml.safe_load(out.read_text("utf-8"))["cases"]
    keys = {"id", "subject", "question", "expected_answers", "notes"}
    assert [set(case) for case in cases] == [keys] * 6
    assert starter.json("audit")["unlabelled"] == 6
    starter.write(out, out.read_text("utf-8").replace("answers: []", "answers: [YES]"))
    assert [rate["sampled"] for rate in starter.json("audit")["error_rates"]] == [6]


def test_label_says_to_move_a_file_only_if_it_is_outside_goldens(starter):
    for name, must_move in (("goldens/x.yml", False), ("x.yml", True)):
        said = starter.text("label", "--sample", 6, "--out", starter.root / name)
        assert ("move it to goldens/" in said) == must_move


def test_label_names_deep20benchs_subjects_by_target(empty):
    ruled(empty, physicist="YES")
    empty.run("label", "--sample", 1, "--out", out := empty.root / "s.yaml")
    [case] = yaml.safe_load(out.read_text("utf-8"))["cases"]
    assert (case["target_id"], "subject" in case) == ("T-0001", False)
