"""Many subjects, and `--split` in the commands that examine rulings."""

import pytest

import harness
from tests.support.rounds import WIN, asks, store


@pytest.fixture
def many(empty):
    rows = [f"Thing {n},thing,Number {n},{'dev' if n < 2 else 'train'}" for n in range(60)]
    empty.write("subjects/many.csv", "\n".join(["name,category,description,split", *rows]))
    for n in range(30):
        store(empty, [*asks(("Red?", "YES")), WIN], subject=empty.workspace.subjects[f"Thing {n}"])
    return empty


def test_a_split_chooses_its_subjects(many):
    dev = {"thing-0", "thing-1"}
    assert {one["name"] for one in many.json("audit", "--split", "Dev")["by_subject"]} == dev
    assert {one.subject for one in harness.search(many.root, split="dev").questions} == dev
    assert harness.replay(many.root, split="dev").rounds == 2
    queue = harness.label_queue(many.root, sample=9, split="Dev")
    assert {one.subject for one in queue.items} == dev
    assert queue.items[0].draw.endswith(" with --split dev")
    assert "Known: dev, train" in many.text("verify", "--split", "test", status=2)


def test_an_audit_of_many_subjects_stays_short(many):
    rows = (f"Thing {n},{'NO' if n == 29 else 'YES'}" for n in range(60))
    many.write("goldens/grid.csv", "\n".join(["subject,Red?", *rows]))
    said = many.text("audit", "--suspects", 0)
    assert "thing-29 " in said
    assert "thing-39 and 20 more" in said
    assert said.count("thing-") < 45
