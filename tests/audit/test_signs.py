import harness
from harness import Ask, Guess
from harness.game.editions import EDITIONS
from harness.game.names import slug
from harness.game.records import Ruling
from harness.store.lines import FORMAT, LOGS, Entry, LogHeader, Panel, Quote, Quotes
from harness.store.model_setup import ModelSetup
from harness.store.recording import Log
from harness.workspace.subjects import bundled_subjects
from tests.support.provider import Provider, chat
from tests.support.rounds import EINSTEIN, EVIDENCE, WIN, asks, store
from tests.support.stand_in import question_in
from tests.support.world import World


def suspects(place, *options):
    found = place.json("audit", "--suspects", 99, *options)["suspects"]
    return {suspect["question"]: " ".join(suspect["reasons"]) for suspect in found}


def test_a_wrong_no_in_a_won_round_without_evidence(empty):
    def bare(*pairs):
        return asks(*((q, Ruling(answer=answer, panel="panel-a")) for q, answer in pairs))

    pump, win = bundled_subjects()["bike-pump"], (Guess("Bike pump", "x"), "YES")
    for run in "abc":
        asked = bare((f"Does it move air, {run}?", "YES"), ("Is it edible?", "NO"))
        store(empty, [*asked, win], run=run, subject=pump)
    asked = ["Is it for wheels, such as tyres or rims?", "Can it move air?", "Is it a vegetable?"]
    store(empty, [*bare(*((question, "NO") for question in asked)), win], run="d", subject=pump)
    found = suspects(empty)
    assert list(found) == asked[:2]
    assert 'it lists "tyres"' in found[asked[0]]
    assert "got YES in 3 of 3 other rounds" in found[asked[1]]
    assert empty.sql("SELECT question FROM suspects") == [(question,) for question in found]


def test_a_long_round_casts_doubt_on_the_answers_before_its_first_wrong_guess(empty):
    for number in range(1, 5):
        store(empty, [*asks(("Poet?", "NO"), ("Tall?", "NO")), WIN], number=number)
    moves = [
        *asks(("Shy?", "NO")),
        (Guess("Bohr", "x"), "NO"),
        *asks(("Bald?", "NO"), ("Rich?", "NO")),
    ]
    store(empty, [*moves, WIN], number=5)
    assert suspects(empty) == {"Shy?": "the round scored 4, where this Guesser's usual is 2"}


def log(place, kind, *lines, **fields):
    header = LogHeader(
        format=FORMAT, run=LOGS, subject_id=EINSTEIN.id, subject=EINSTEIN,
        edition=EDITIONS["1.0"].rules, kind=kind, writer=f"{kind}-1", **fields,
    )  # fmt: skip
    cassette = place.workspace.store().create(Log(header))
    for line in lines:
        cassette.append(line)


def test_the_quote_check_that_stands_is_a_sign_and_in_sql(empty):
    def checked(day, status, retry=False):
        quote = Quote(url=EVIDENCE.url, excerpt=EVIDENCE.excerpt, status=status, retry=retry)
        return Quotes(about="a/albert-einstein/1#1", at=f"2026-01-0{day}T00:00Z", quotes=(quote,))

    store(empty, [*asks(("Poet?", "NO")), WIN])
    assert suspects(empty) == {}
    log(empty, "verify", checked(1, "found"), checked(2, "absent"), checked(3, "unreadable", True))
    assert suspects(empty)["Poet?"] == "1 quote not found on the cited page"
    assert empty.sql("SELECT ruling, status, checked_at FROM quotes WHERE turn = 1") == [
        ("a/albert-einstein/1#1", "absent", "2026-01-02T00:00:00")
    ]


def test_a_second_opinion_is_no_ruling_but_leads_the_label_queue(empty):
    def opinion(turn, question, answer):
        ruling, about = Ruling(answer=answer, panel="new"), f"a/albert-einstein/1#{turn}"
        return Entry(turn=turn, action=Ask(question), ruling=ruling, about=about)

    store(empty, [*asks(("Poet?", "NO"), ("Tall?", "NO")), (Guess("Einstein", "x"), "NO"), WIN])
    panel = Panel(turn=1, id="new", roles={"oracle": ModelSetup(model="new")})
    log(
        empty,
        "retest",
        panel,
        opinion(1, "Poet?", "UNKNOWN"),
        opinion(2, "Tall?", "YES"),
        candidate="b",
    )
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Tall?,NO")
    assert empty.sql("SELECT candidate, recorded, answer, verdict FROM second_opinions") == [
        ("b", "NO", "UNKNOWN", None),
        ("b", "NO", "YES", "wrong"),
    ]
    assert empty.json("audit", "--max-wrong", 0)["total"]["rulings"] == 4
    assert suspects(empty)["Poet?"] == "on a retest, b said UNKNOWN"
    assert [item["turn"] for item in empty.json("label")["items"]] == [1, 3]


def test_the_stand_in_is_asked_blind_once_and_judged_apart(empty):
    store(empty, [*asks(("Poet?", "NO"), ("Tall?", "NO"), ("Shy?", "YES")), WIN])
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Tall?,NO")
    assert "[stand_in]" in empty.text("audit", "--stand-in", status=2)
    with Provider() as server:
        server.usual = lambda seen: chat('{"answer": "YES", "sure": true}')
        empty.write("harness.toml", f'[stand_in]\nbase_url = "{server.url}"\nmodel = "small"')
        assert empty.json("audit", "--stand-in", "--sample", 1)["asked"]["calls"] == 1
        result = empty.json("audit", "--stand-in", "--max-wrong", 0)
    assert (result["asked"]["calls"], result["asked"]["answered"]) == (3, 4)
    assert (result["total"]["wrong"], result["findings"]) == (0, [])
    (tally,) = result["by_stand_in"]
    assert (tally["rulings"], tally["labelled"], tally["wrong"]) == (4, 1, 1)
    assert suspects(empty) == {"Poet?": "a stand-in that had not seen the answer said YES"}
    assert "New spend: $0.00, on 0 model calls" in empty.text("audit", "--stand-in")
    assert empty.sql("SELECT question FROM stand_in_answers WHERE verdict = 'wrong'") == [
        ("Tall?",)
    ]


def test_on_new_subjects_a_good_stand_in_brings_mistakes_to_the_top(empty, provider, data):
    world = World(empty, provider, data, subjects=40, seed=12)
    table, nouns = world.table, {slug(noun): noun for noun in world.nouns}
    world.panel = table.flawed("panel 12", 0.03)
    for copy in "ab":
        guesser = f"{empty.root}/g.py:guess"
        harness.record(empty.root, guesser, copy, subjects=world.nouns, params={"copy": copy})
    rulings = empty.sql("SELECT ruling, subject, question, answer, kind FROM rulings")
    planted = {
        ruling
        for ruling, subject, question, answer, kind in rulings
        if kind == "question" and answer != table.answer(table.truth, nouns[subject], question)
    }

    def top(*options):
        found = empty.json("audit", "--suspects", len(rulings) // 20, *options)["suspects"]
        return {one["ruling"]: one for one in found}

    likeliest = dict.fromkeys((one["subject"], one["question"]) for one in top().values())
    empty.json("audit", "--stand-in", "--sample", 3, "--jobs", 1)
    asked = [question_in(seen) for seen in provider.calls("stand")]
    assert asked == [question for _, question in likeliest][:3]
    assert len(planted & set(top("--stand-in"))) >= 0.85 * len(planted) > 4
