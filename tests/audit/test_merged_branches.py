"""What two git branches each saved, once they are merged."""

import pytest

import harness
from tests.support.rounds import WIN, asks, small_edition, store
from tests.support.stand_in import add_stand_in


def on_two_branches(place, *works):
    place.git("init", "-b", "base")
    place.commit()
    for branch, work in zip("ab", works, strict=True):
        place.git("checkout", "-b", branch, "base")
        work()
        place.commit()
    place.git("merge", "a", "-m", "merge")


def test_ask_and_sql_give_the_same_answer_of_a_stand_in(empty, provider):
    small_edition(empty)
    said = iter(["YES", "NO"])
    add_stand_in(empty, provider, lambda question: (next(said), True))

    def ask(question="Is he tall?"):
        asked = harness.ask(empty.root, ("Einstein", question), harness.Sourcing(stand_in=True))
        return asked.answers[0].answer

    on_two_branches(empty, ask, lambda: ask("is he tall"))
    assert len(provider.seen) == 2
    assert empty.sql("SELECT answer FROM stand_in_answers") == [(ask(),)]


def accepting(place, run, question):
    def work():
        store(place, [*asks((question, "YES")), WIN], run=run)
        place.write(f"goldens/{run}.csv", f"subject,question,answer\nEinstein,{question},NO\n")
        place.run("audit", "--accept")

    return work


@pytest.mark.parametrize("earlier", [0, 1])
def test_two_branches_accept_without_a_conflict(empty, earlier):
    (empty.root / ".gitattributes").unlink()
    if earlier:
        accepting(empty, "base", "Shy?")()
    on_two_branches(empty, accepting(empty, "a", "Poet?"), accepting(empty, "b", "Tall?"))
    audited = empty.json("audit", "--max-wrong", 0)
    assert [one["accepted"] for one in audited["findings"]] == [True] * (2 + earlier)
    assert audited["no_longer_apply"] == []


def test_accepting_keeps_all_that_a_team_wrote(empty):
    accepting(empty, "a", "Poet?")()
    theirs = (
        "Known mistakes\nTicket;Verdict;Ruling;Question;Answer\n"
        '"BUG-12\nand 13";wrong;a/albert-einstein/1#1;Poet?;YES\n'
    )
    empty.write("accepted.csv", f'{theirs}"BUG-1\nold";wrong;gone/x/1#1;Old?;YES\n')
    accepting(empty, "b", "Tall?")()
    added = ";wrong;b/albert-einstein/1#1;Tall?;YES\n"
    assert (empty.root / "accepted.csv").read_text("utf-8-sig") == theirs + added


@pytest.mark.parametrize("name", ["accepted.csv", "goldens/a.csv"])
@pytest.mark.parametrize("marks", ["<<<<<<< HEAD\n{0}\n{1}\n", "{0}\n{1}\n"])
def test_conflict_markers_never_pass_the_gate(empty, name, marks):
    accepting(empty, "a", "Poet?")()
    text = (empty.root / name).read_text("utf-8-sig").strip()
    empty.write(name, marks.format(text, "=======") + ">>>>>>> other\n" * marks.startswith("<"))
    assert f"{name}: line " in (said := empty.text("check", "--max-wrong", 0, status=2))
    assert "git merge conflict" in said


@pytest.mark.parametrize("order", [1, -1])
def test_a_column_that_one_branch_adds_survives_the_others_accepting(empty, order):
    def add_a_column():
        header, *rows = (empty.root / "accepted.csv").read_text("utf-8-sig").splitlines()
        empty.write("accepted.csv", "".join([f"ticket,{header}\n", *(f"B-1,{r}\n" for r in rows)]))

    accepting(empty, "base", "Shy?")()
    on_two_branches(empty, *[add_a_column, accepting(empty, "b", "Tall?")][::order])
    assert empty.json("audit", "--max-wrong", 0)["no_longer_apply"] == []
    accepting(empty, "c", "Poet?")()
    assert empty.json("audit", "--max-wrong", 0)["no_longer_apply"] == []
    assert "B-1,base/albert-einstein/1#1" in (empty.root / "accepted.csv").read_text("utf-8")
