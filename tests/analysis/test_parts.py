import pytest

from harness import Ask, Guess
from harness.analysis.parts import account_of, bracketed
from harness.game.editions import EDITIONS
from harness.workspace.subjects import bundled_subjects
from tests.support.rounds import MALFORMED, WIN, asks, made_up

CURIE = (Guess("Marie Curie", "A chemist"), "NO")


def parts(moves, **fields):
    return [mark.part for mark in account_of(made_up([*moves, WIN], **fields)).marks[:-1]]


def test_each_counted_turn_has_one_part():
    moves = [
        *asks(("Is he a poet?", "NO"), ("Is he tall?", "RATHER_YES"), ("Is he shy?", "UNKNOWN")),
        *asks(("is the person  shy", "NO"), ("x", "UNKNOWN"), ("x", "UNKNOWN")),
        *(MALFORMED, CURIE, (Guess("marie curie.", "A physicist"), "NO"), WIN),
    ]
    played = made_up(moves, edition=EDITIONS["1.1"].rules)
    account = account_of(played)
    assert [mark.part for mark in account.marks] == [
        *("no", "yes", "unknown", "known", "junk", "junk", "malformed"),
        *("wrong_guess", "repeated_guess", None),
    ]
    assert sum(account.parts().values()) == account.score == 9
    assert sum(account.parts(cap=4).values()) == 4
    notes = bracketed(account.marks)
    assert (notes[1], notes[9]) == ("", "  [repeated guess (see turn 8)]")


@pytest.mark.parametrize(
    ("first", "second", "part"),
    [
        (("Was he born before 1900?", "YES"), ("Was he born before 1950?", "YES"), "known"),
        (("Was he born before 1900?", "YES"), ("Was he born before 1850?", "NO"), "no"),
        (("Was he born before 1900?", "YES"), ("Was he born before 1950?", "NO"), "no"),
        (("Was he born before 1900?", "RATHER_YES"), ("Was he born before 1950?", "YES"), "yes"),
        (("Is he a poet or a painter?", "NO"), ("Is he a painter?", "NO"), "known"),
        (("Is he a poet or a painter?", "YES"), ("Is he a painter?", "NO"), "no"),
        (("Is the person male?", "YES"), ("Is the person a woman?", "NO"), "known"),
    ],
)
def test_an_answer_is_known_only_if_it_followed(first, second, part):
    assert parts(asks(first, second), edition=EDITIONS["1.1"].rules)[1] == part


def test_only_a_person_has_one_sex():
    moves = asks(("Is it male?", "YES"), ("Is it female?", "NO"))
    assert parts(moves, subject=bundled_subjects()["bike-pump"]) == ["yes", "no"]


@pytest.mark.parametrize(
    ("moves", "penalty"),
    [([MALFORMED] * 5, 46), ([(CURIE[0], "UNKNOWN")], 50), ([CURIE] * 51, 1)],
)
def test_a_lost_round_pays_the_rest_as_a_penalty(moves, penalty):
    found = account_of(made_up(moves)).parts()
    assert (found["penalty"], sum(found.values())) == (penalty, 51)


def test_patterns():
    noes = [(Ask(f"Is he number {n}?"), "NO") for n in range(7)]
    moves = [*noes[:6], (Ask("Is he tall?"), "YES"), noes[6], CURIE, CURIE, CURIE, WIN]
    marks = account_of(made_up(moves), wrong=[9]).marks
    assert {mark.turn: mark.patterns for mark in marks if mark.patterns} == {
        5: ("dead_end",),
        6: ("dead_end",),
        10: ("misled",),
        11: ("listing", "misled"),
    }
