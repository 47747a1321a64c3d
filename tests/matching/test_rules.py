import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.answers.pool import Found, Pool
from harness.game.records import action_from
from harness.matching.wording import is_junk, key
from harness.store.rulings import RecordedRuling
from tests.support.rounds import EINSTEIN


def look_up(recorded, asked, category="person"):
    rulings = [
        RecordedRuling("a/x/1", turn, action_from(text), answer, "p")
        for turn, (text, answer) in enumerate(recorded, 1)
    ]
    subject = EINSTEIN.model_copy(update={"category": category})
    found = Pool(subject, rulings).look_up(action_from(asked))
    return f"{found.answer} {found.match}" if isinstance(found, Found) else None


def cases(table):
    rows = ([cell.strip() for cell in line.split(" : ")] for line in table.strip().splitlines())
    return [
        pytest.param([tuple(fact.rsplit(" ", 1)) for fact in facts], asked, expected, id=asked)
        for *facts, asked, expected in rows
    ]


@pytest.mark.parametrize(
    ("recorded", "asked", "expected"),
    cases("""
Is she a painter? NO : is she  a PAINTER? : NO exact
Is she a painter? NO : Is the person a painter : NO reworded
Is this person a male? YES : Was he male? : YES reworded
Is this person male? NO : Was he a man? : NO implied
Is she a woman? NO : Is she female? : -
Is the character human? NO : Is he a human being? : NO reworded
Is it a human being? NO : Is it human? : -
Was he a human? YES : Is he a human? : -
Has he died? YES : Is he alive? : NO implied
Is it sand? NO : Is it mostly sand? : -
Is it mostly sand? YES : Is it sand? : -
Is he associated with Labour? NO : Was he associated with Labour? : -
Is he known as Clay? NO : Was he known as Clay? : -
Is he known for a play? YES : Is he known for his role in a play? : -
Has he awarded a prize? YES : Did he win a prize? : -
Has he been awarded a prize? YES : Did he win a prize? : YES reworded
Is it an animal, such as a bat? NO : Is it a bat? : -
Is he known for science, such as physics? NO : Is he known for physics? : NO implied
Did he serve continuously in the 1940s? YES : Did he serve continuously in the 20th century? : -
Is its name spelled "X-ray"? YES : Is its name spelled "X ray"? : -
Is he still alive? NO : Is the subject alive today? : NO reworded
Was he best known for work in film? NO : Is he mainly known for film? : NO reworded
Did she live in the U.S.? YES : Did they live in the United States? : YES reworded
Did he die before the year 1700 AD? NO : Did he die before 1700? : NO reworded
Ist er Physiker? YES : ist er physiker : YES reworded
Did he die before 1700? YES : Did he die before 1750? : YES implied
Did he die before 1700? YES : Did he die after 1700? : NO implied
Did he die before 1700? YES : Was he born in the 18th century? : NO implied
Did he die before 1700? YES : Is he alive? : NO implied
Is he alive? YES : Did he die in the 1990s? : NO implied
Was he born before 1920? NO : Was he born after 1900? : YES implied
Was he born after 1810? YES : Was he born before 1890? YES : Was he born in the 1800s? : -
Did he die after 1810? YES : Did he die by 1890? YES : Did he die in the 19th century? : YES implied
Was he born before 300 BC? YES : Was he born before 100 BCE? : YES implied
Was he born in 1879? YES : Did he die in 1955? YES : Was he alive in 1950? : YES implied
Did he win an Oscar before 1980? NO : Did he win an Oscar in 1975? : NO implied
Is he a poet? YES : Is he a poet or painter? : YES implied
Is he a poet, painter or singer? NO : Is he a painter? : NO implied
Is he a poet? NO : Is he a painter? NO : Is he a painter or poet? : NO implied
Is he primarily known as a poet? YES : Is he known as a poet? : YES implied
Is he a political or military leader? NO : Is he a political leader? : NO implied
Is he male? YES : Is he a woman? : NO implied
Did he die before 1700? YES : Did he die before 1600? : -
Did he die before 1700? NO : Did he die after 1650? : -
Did he die in or before 1700? YES : Did he die before 1700? : -
Was he born in 1900? YES : Was he born in the 20th century? : -
Was he born in 1900? YES : Was he born between 1900 and 1910? : -
Was he born before 100 BC? NO : Was he born before 100? : -
Did he die before 1990? NO : Did he die before 40? : -
Did he win an Oscar before 1980? NO : Did he win an Oscar after 1979? : -
Did he live in the 19th century? YES : Did he live primarily in the 19th century? : -
Was he alive in 1920? YES : Is he alive? : -
Is he alive? NO : Was he alive? : -
Is he married? NO : Was he married? : -
Did he teach Plato? YES : Was he taught by Plato? : -
Is he a painter? YES : Is his father a painter? : -
Does he wear a hat? YES : Does he always wear a hat? : -
Is he known as a poet? YES : Is he best known as a poet? : -
Is he a poet? NO : Is he a poet or painter? : -
Is he a poet or painter? YES : Is he a poet? : -
Is he a poet? YES : Is he a poet and painter? : -
Is he a poet? YES : Is he not a poet? : -
Is he a professional singer or actor? NO : Is he an actor? : -
Is he a child or adult actor? NO : Is he a child? : -
Was he born in France? YES : Was he born in Nice, France? : -
Is he an artist (such as a painter)? NO : Is he an artist? : -
Is he an artist (painter or sculptor)? NO : Is he an artist (including poets)? : -
Is he human? NO : Is the author human? : -
Was he born in Germany? YES : Was he born in Berlin, Germany, or Paris, France? : -
Is he known for physics? YES : Is he known for teaching (e.g., physics or chemistry)? : -
Is he a musician (professional or amateur)? NO : Is he a professional? : -
Was he born outside Europe? YES : Was he born outside Europe or Asia? : -
Is he unrelated to art? YES : Is he unrelated to art or music? : -
Is he a singer? YES : Is he a singer/songwriter? : -
Is it a board or video game? NO : Is it a board? : -
Does his name end in "an"? YES : Does his name end in "a"? : -
Did he receive a letter? YES : Did he win a letter? : -
Is it primarily metal? NO : Is it primarily plastic? NO : Is it primarily metal or plastic? : -
Did he publish nothing in 1995? YES : Did he publish nothing after 1990? : -
Was he born in 400 BC? YES : Was he born in the 5th century BC? : -
Was he born in 450 BC? YES : Was he born in the fifth century BC? : YES implied
Guess: Albert | A prince NO : Guess: Albert | The physicist : -
Guess: Einstein | A cook, in Ulm NO : Guess: Einstein | A cook in Ulm. : NO reworded
Is it > 2 m? YES : Is it < 2 m? : -
Is it 1.5 m long? YES : Is it 15 m long? : -
Is he a poet? RATHER_YES : Is he a poet or painter? : -
Is he a poet? YES : Is she a poet? NO : Is he a poet? : -
Is he a poet? UNKNOWN : Is he a poet? YES : Is he a poet? : YES exact
Was he born before 1800? YES : Was he born after 1900? YES : Was he born before 1850? : -
Guess: Newton | Gravity NO : Guess: Newton | Gravity : NO exact
Guess: Newton | Gravity NO : Guess: newton | Optics : NO reworded
Guess: Newton | Gravity NO : Guess: EINSTEIN | A cook : YES name_only
Guess: Einstein | A cook NO : Guess: Einstein | A cook : NO exact
Guess: Newton | Gravity NO : Guess: Hans Albert Einstein | An engineer : -
Guess: Newton | Gravity NO : Guess: Albert | A physicist : -
"""),
)
def test_what_recordings_say(recorded, asked, expected):
    assert (look_up(recorded, asked) or "-") == expected


def test_a_character_need_not_have_been_born():
    recorded = [("Was he born before 1920?", "NO")]
    assert look_up(recorded, "Was he born after 1900?", "fictional_character") is None


def test_a_character_who_has_died_need_not_be_dead():
    assert look_up([("Has he died?", "YES")], "Is he dead?", "fictional_character") is None


def test_the_labelled_pairs(data):
    with (data / "goldens/question-pairs.csv").open(encoding="utf-8") as file:
        pairs = list(csv.DictReader(file))
    assert len(pairs) > 10
    for pair in pairs:
        found = look_up([(pair["recorded"], pair["answer"])], pair["asked"]) or "none"
        assert found.split()[0] in (pair["expected"] or "none").split(" or "), pair


def written(year):
    return f"{year} AD" if year > 0 else f"{1 - year} BC"


TRUTHS = {
    "before {}": lambda year, named: year < named,
    "after {}": lambda year, named: year > named,
    "in {}": lambda year, named: year == named,
    "in or before {}": lambda year, named: year <= named,
    "in {} or later": lambda year, named: year >= named,
}
comparisons = st.tuples(
    st.sampled_from(["Was he born", "Did he die"]),
    st.sampled_from(list(TRUTHS)),
    st.integers(-8, 12),
)


@given(
    st.sampled_from([-3, 1895]), st.integers(0, 6), st.lists(comparisons, min_size=2, max_size=9)
)
def test_implied_answers_never_contradict_the_years(born, age, questions):
    def truthfully(verb, relation, offset):
        year = born if "born" in verb else born + age
        holds = TRUTHS[relation](year, born + offset)
        return f"{verb} {relation.format(written(born + offset))}?", "YES" if holds else "NO"

    (asked, truth), *recorded = (truthfully(*question) for question in questions)
    assert (look_up(recorded, asked) or truth).startswith(truth)


@given(st.text())
def test_any_text_answers_itself_and_ignores_case(text):
    assert key(text) == key(f" {text.casefold()} ")
    assert look_up([(text, "NO")], text) == "NO exact"


def test_junk_is_told_from_terse_and_foreign_questions():
    assert all(map(is_junk, ["x", "placeholder", ",", "}}</br>{"]))
    assert not any(map(is_junk, ["Alive?", "他是科学家吗", "Is he"]))
