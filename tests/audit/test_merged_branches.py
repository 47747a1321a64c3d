"""What two git branches each saved, once they are merged."""

import harness
from tests.support.rounds import small_edition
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
