import csv
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.answers.pool import Found, Pool
from harness.game.records import Ruling, action_from
from harness.matching import years
from harness.matching.alternatives import Alternatives, bearing_on
from harness.matching.wording import exact, is_junk, key
from harness.store.rulings import RecordedRuling
from tests.support.rounds import EINSTEIN


def look_up(recorded, asked, category="person"):
    rulings = [
        RecordedRuling.of("a/x/1", turn, action_from(text), Ruling(answer=answer, panel="p"))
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
Is this person a male? YES : Is he male? : YES reworded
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
Has he ever won a prize? YES : Did he win a prize? : YES reworded
Is it an animal, such as a bat? NO : Is it a bat? : -
Is he known for science, such as physics? NO : Is he known for physics? : NO implied
Did he serve continuously in the 1940s? YES : Did he serve continuously in the 20th century? : -
Is its name spelled "X-ray"? YES : Is its name spelled "X ray"? : -
Is he still alive? NO : Is the subject alive today? : NO implied
Is this person still living? NO : Is he alive? : NO reworded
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
Guess: Newton | Gravity NO : Guess: newton | Optics : NO name_only
Guess: Newton | Gravity NO : Guess: EINSTEIN | A cook : YES name_only
Guess: Einstein | A cook NO : Guess: Einstein | A cook : NO exact
Guess: Newton | Gravity NO : Guess: Hans Albert Einstein | An engineer : -
Guess: Newton | Gravity NO : Guess: Albert | A physicist : -
"""),
)
def test_what_recordings_say(recorded, asked, expected):
    assert (look_up(recorded, asked) or "-") == expected


def look_alikes(**kinds):
    """Rows of a category, a question, and another that neither of its answers settles."""
    return [
        pytest.param(*row, id=f"{kind}: {row[1]}")
        for kind, table in kinds.items()
        for row in (line.split(" : ") for line in table.strip().splitlines())
    ]


@pytest.mark.parametrize(
    ("category", "one", "other"),
    look_alikes(
        tense="""
thing : Was it mainly known as a medicine? : Is it mainly known as a medicine?
thing : Was it best known for shipbuilding? : Is it best known for shipbuilding?
thing : Was it from Spain? : Is it from Spain?
thing : Was it born in water? : Is it born in water?
thing : Does it originate in a glacier? : Did it originate in a glacier?
thing : Does it first appear in spring? : Did it first appear in spring?
person : Was this person a man? : Is this person a man?
person : Was she known for poetry? : Is she known for poetry?
person : Was he best known as a monk in his day? : Is he best known as a monk in his day?
person : Was he mainly associated with Milan? : Is he mainly associated with Milan?
person : Did he win the election? : Has he ever won the election?
character : Is he alive? : Is he alive today?
character : Is the character dead? : Is the character now deceased?
""",
        senses="""
thing : Does it form a film? : Does it form a movie?
thing : Is it hunted for sport? : Is it hunted for sports?
thing : Is it used in a field of rice? : Is it used in rice?
thing : Is it living? : Is it alive?
thing : Is it male? : Is it a male?
thing : Are they human? : Are they a human?
thing : Is it second-hand? : Is it second hand?
thing : Is it marked C.E.? : Is it marked A.D.?
thing : Does it come from a hen? : Is it from a hen?
thing : Was it first introduced in Fiji? : Did it first appear in Fiji?
thing : Is it known for being a horse? : Is it known as a horse?
person : Did she win a Grammy Award? : Did she receive a Grammy Award?
person : Was he awarded a medal? : Did he win a medal?
person : Is he known for his kidnapping? : Is he known for kidnapping?
person : Is she known for her work in slums? : Is she known for slums?
person : Did she marry his cousin? : Did she marry her cousin?
person : Is he most famous in Peru? : Is he mainly known in Peru?
person : Was he born in Asia? : Was he born in Europe?
""",
        lists="""
thing : Does it have teeth or claws? : Does it have teeth?
thing : Is it a crane or heron? : Is it a crane?
thing : Is it light or sound? : Is it light?
thing : Is it known for rings or bracelets? : Is it known for rings?
thing : Is it associated with suits, such as clubs? : Is it associated with clubs?
thing : Is it mostly a liquid? : Is it a liquid?
person : Is he a minister or priest? : Is he a minister?
person : Is he a painter or decorator? : Is he a painter?
person : Is she from Georgia or Florida? : Is she from Georgia?
person : Did he write Sink or Swim? : Did he write Swim?
person : Is he male or female? : Is he male?
character : Is he a rook or a bishop? : Is he a rook?
""",
        titles="""
character : Did she first appear in 2046? : Did she first appear after 2020?
character : Did he debut in 2000 AD? : Did he debut before 1990?
character : Did he first appear in 2000 AD? : Did he first appear in the year 2000?
character : Did he die in 300? : Did he die before 200 AD?
character : Did he die in 1917? : Did he die before 1950?
character : Did he die before 900? : Did he die before 1500?
character : Did he die before 1995? : Did he die after 2005?
person : Did he die in “1917”? : Did he die before 1950?
person : Did she debut in 1941? : Did she debut before 1950?
person : Did he die before 100? : Did he die before 1500?
person : Did he write 1,001? : Did he write 1001?
person : Did she write a memoir of Paris in 1920? : Did she write a memoir of Paris before 1930?
person : Did he serve since 1990? : Did he serve after 1980?
person : Did he live in 1890? : Did he live before 1900?
thing : Is it the sign !? : Is it the sign ??
""",
    ),
)
def test_questions_that_only_look_alike_are_misses(category, one, other):
    for answer in ("YES", "NO"):
        assert look_up([(one, answer)], other, category) is None
        assert look_up([(other, answer)], one, category) is None


@pytest.mark.parametrize(
    ("recorded", "asked", "expected"),
    cases("""
Is it man-made? YES : Is the object manmade? : YES reworded
Is it mainly grey in colour? NO : Is it mostly grey in color? : NO reworded
Is it over 1,000 kg? NO : Is it over 1000 kg? : NO reworded
Is it a tool (e.g., a saw)? NO : Is it a tool (such as a saw)? : NO reworded
Did the character debut in a movie? NO : Did he first appear in a film? : NO reworded
Did it first appear in the year 1981? YES : Did it first appear after 1990? : NO implied
Was it created before 1900? YES : Was it created before 1950? : YES implied
"""),
)
def test_what_holds_of_any_subject(recorded, asked, expected):
    assert look_up(recorded, asked, "thing") == expected


@pytest.mark.parametrize(
    ("said", "holds", "asked"),
    [("male", True, "a woman"), ("male", True, "female"), ("male", False, "a man")],
)
def test_only_a_person_is_taken_to_have_one_sex(said, holds, asked):
    facts = [(f"is @ {said}", holds, "source")]
    assert Alternatives(facts, person=True).support(f"is @ {asked}") == {False: ["source"]}
    assert Alternatives(facts).support(f"is @ {asked}") == {}


@pytest.mark.parametrize("mark", [*"？。！؟;।॥۔።፧։။។…‽｡\u037e", " ?", "?!", "\u3000？"])  # noqa: RUF001
def test_end_marks_of_all_scripts_are_alike(mark):
    assert look_up([("它会飞吗?", "NO")], f"它会飞吗{mark}") == "NO exact"
    assert key(f"Can it fly{mark}") == key("Can it fly")


def test_opening_marks_are_ignored_and_other_signs_are_not():
    assert exact("¿Vuela?") == exact("¡Vuela!") == exact("Vuela?")
    assert len({key(f"Is it C{sign}?") for sign in ["", "#", "++", "%", "*", "§"]}) == 6


def made_up_keys(seed, count, *parts):
    pick = random.Random(seed).choice
    return list(dict.fromkeys(key("".join(map(pick, parts))) for _ in range(count)))


@pytest.mark.parametrize("seed", range(3))
def test_the_keys_that_bear_on_a_question_give_the_same_support(seed):
    items = ["art", "law", "music", "poet", "a singer", "political", "military leader", "bats"]
    keys = made_up_keys(
        seed,
        1500,
        ["Is he ", "Was it ", "Is he primarily "],
        ["known for ", "known as ", "known as a ", "a ", "associated with "],
        ["", "", "", "science, such as ", "law, ", "political or "],
        items,
        ["", "", *(f" or {item}" for item in items)],
    )
    keys += ["is @ male", "is @ female", "is @ a man", "is @ a woman", "does @ fly"]
    toss = random.Random(seed)
    facts = {one: (one, toss.random() < 0.3, one) for one in keys}
    everything = Alternatives(facts.values(), person=True)
    for asked in keys:
        some = bearing_on(asked, facts)
        assert some == sorted(some, key=keys.index)
        assert len(some) < len(keys) / 2
        support = Alternatives(map(facts.get, some), person=True).support(asked)
        assert support == everything.support(asked)
    assert sum(len(everything.support(asked)) == 2 for asked in keys) > 20


def test_every_dated_key_passes_the_cheap_filter():
    periods = ["1850", "the year 900", "44 BC", "AD 79", "800 CE", "the 1960s", "1800 and 1850"]
    keys = made_up_keys(
        0,
        4000,
        ["Was he born ", "Did it die ", "Did she live ", "Did he win a prize "],
        ["in ", "before ", "between ", "since ", "in or after "],
        [*periods, "the ninth century", "the 19th century", "the 2nd century BC"],
        ["", "", " or later", " or after", " or earlier", " or before", " (1800s)"],
    )
    states = ["alive", "still living", "alive today", "living now", "dead", "now deceased"]
    keys += ["has @ died", *(f"is @ {state}" for state in states)]
    dated = list(filter(years.when, keys))
    assert len(dated) > 200
    assert all(map(years.may_be_dated, dated))
    assert not years.may_be_dated(key("Is he a poet?"))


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
    # With both years on record, every question has an answer.
    recorded += [truthfully("Was he born", "in {}", 0), truthfully("Did he die", "in {}", age)]
    assert (look_up(recorded, asked) or "a miss").startswith(truth)


@given(st.text())
def test_any_text_answers_itself_and_ignores_case(text):
    assert key(text) == key(f" {text.casefold()} ")
    assert look_up([(text, "NO")], text) == "NO exact"


def test_junk_is_told_from_terse_and_foreign_questions():
    assert all(map(is_junk, ["x", "placeholder", ",", "}}</br>{"]))
    assert not any(map(is_junk, ["Alive?", "他是科学家吗", "Is he"]))
