import json
from itertools import product

import pytest

import harness
from harness import Ask, Guess
from harness.analysis.runs import parts_by_round
from harness.game.editions import EDITIONS
from harness.scoring.scores import cut_at
from harness.store.plans import Plan
from tests.support.manual import follow, unprinted
from tests.support.provider import chat
from tests.support.rounds import MALFORMED, WIN, asks, store
from tests.support.world import World, reasoner


def total(run):
    return pytest.approx(sum(run["parts"].values()))


def test_the_parts_add_up_to_every_official_score(published_once):
    runs = {run["run"]: run for run in published_once.json("explain")["runs"]}
    official = {run["run"]: run["score"] for run in published_once.json("score")["runs"]}
    assert len(runs) == 9
    assert {name: total(run) for name, run in runs.items()} == official
    llama = runs["BX-20260728-official-M0009-010"]
    assert [loss["kind"] for loss in llama["losses"][:2]] == ["wrong_guess", "repeated_guess"]
    example = llama["losses"][1]["examples"][0]["turn"]
    assert "[repeated guess (see turn" in published_once.text("show", example)
    query = f"SELECT count(*) / 35 FROM turns WHERE run = '{llama['run']}' AND part = 'wrong_guess'"
    assert published_once.sql(query) == [(15,)]
    assert llama["parts"]["wrong_guess"] == pytest.approx(15)


@pytest.mark.parametrize("cap", [None, 1, 12, 50, 51])
def test_each_round_adds_up_under_any_cap(published_once, cap):
    held = published_once.workspace.store()
    for name in held.runs():
        run = cut_at(held.summary(name), cap)
        sums = {key: sum(own.values()) for key, own in parts_by_round(held, name, cap).items()}
        assert sums == {key: run.points(key) for key in run.planned}


def test_capped_runs_and_forks_add_up(starter):
    starter.json("sweep", "--guesser", "baseline", "--against", "baseline", "--cap", 3)
    starter.json(
        *("fork", "baseline/pac-man/1", "--turn", 2, "--answer", "UNKNOWN", "--times", 1),
        *("--guesser", "baseline"),
    )
    names = starter.workspace.store().runs()
    runs = starter.json("explain", *names)["runs"]
    assert len(runs) == len(names) >= 4
    assert [run["score"] for run in runs] == [total(run) for run in runs]
    assert "≈" in starter.text("explain", *names)


def test_subjects_weigh_alike_and_editions_stay_apart(empty):
    mario = empty.workspace.subjects["mario"]
    for number in (1, 2, 3):
        store(empty, [*asks(("Is he tall?", "NO")), WIN], number=number)
    store(empty, [MALFORMED, MALFORMED, WIN], subject=mario)
    store(empty, [*asks(("Is he tall?", "RATHER_NO")), WIN], run="b", edition=EDITIONS["1.1"].rules)
    a, b = empty.json("explain")["runs"]
    assert (a["score"], a["parts"]["no"], a["parts"]["malformed"]) == (1.5, 0.5, 1)
    assert (b["score"], b["parts"]["no"], a["board"] != b["board"]) == (1, 1, True)
    assert "mario" in empty.text("explain", "a", "--by-subject")
    (only,) = empty.json("explain", "--subject", "mario")["runs"]
    assert (only["score"], total(only), list(only["subjects"])) == (2, 2, ["mario"])
    assert "b played none" in empty.text("explain", "b", "--subject", "mario", status=2)


def test_an_unfinished_run_says_what_it_covers(starter):
    source = (
        "from harness import Ask\ndef guess(view):\n    return Ask('x') if view.turn > 2 else 'no'"
    )
    guesser = f"{starter.write('g.py', source)}:guess"
    starter.json("eval", "--guesser", guesser, "--run", "open", status=3)
    (run,) = starter.json("explain", "open")["runs"]
    assert (run["score"], run["bounds"][0], run["parts"]["malformed"]) == (None, total(run), 2)
    assert "open is unfinished: 0 of 12 rounds ended" in starter.text("explain", "open")


def test_a_new_golden_marks_the_turns_after_it(empty):
    store(empty, [*asks(("Is he a poet?", "YES"), ("Is he Keats?", "NO"), ("Shy?", "NO")), WIN])
    assert empty.json("explain")["runs"][0]["patterns"]["misled"] == 0
    for answer, misled in (("NO", 2), ("YES", 0)):
        empty.write("goldens/g.csv", f"subject,question,answer\nEinstein,Is he a poet?,{answer}")
        assert empty.json("explain")["runs"][0]["patterns"]["misled"] == misled
        assert empty.text("show", "a").count("[after a wrong answer]") == misled


def test_tokens_and_cost_for_a_turn(live):
    live.json("record", "--guesser", "model", "--subject", "Einstein", "--rounds", 1)
    (run,) = live.json("explain")["runs"]
    assert run["for_a_turn"] == {
        "input_tokens": 1000,
        "output_tokens": 100,
        "cost": 0.01,
        "calls": 1,
    }
    assert (run["first_guess_right"], run["guessed"]) == (1, 1)


def flawed(world, flaw):
    """The reasoner, with one flaw."""
    sound, table = reasoner(world.table.path, len(world.nouns), 0), world.table
    rows = table.truth[[table.row[noun] for noun in world.nouns]]
    narrow = [table.questions[n] for n in (rows > 0).sum(0).argsort(kind="stable")[20:27]]

    async def guess(view):
        last = view.history[-1].action if view.history else None
        move = {
            "known": last if view.turn in (2, 4) else None,
            "wrong_guess": Guess(world.nouns[view.turn], "x") if view.turn < 3 else None,
            "repeated_guess": Guess(world.nouns[0], "x") if view.turn < 5 else None,
            "malformed": "{not JSON" if view.turn in (1, 3) else None,
            "dead_end": Ask(narrow[view.turn - 1]) if view.turn <= len(narrow) else None,
        }[flaw]
        return move or await sound(view)

    return guess


@pytest.mark.parametrize(
    "flaw", ["known", "wrong_guess", "repeated_guess", "malformed", "dead_end"]
)
def test_it_leads_with_a_planted_flaw(empty, provider, data, flaw):
    world = World(empty, provider, data, subjects=24)
    harness.record(empty.root, flawed(world, flaw), "mine", split="dev")
    (run,) = empty.json("explain", "--split", "dev")["runs"]
    assert (run["losses"][0]["kind"], run["score"]) == (flaw, total(run))


def test_a_stand_in_names_the_ignored_answer_once_and_under_the_cap(empty, provider):
    def judge(seen):
        name = seen.messages[-1]["content"].rpartition("Guess: ")[2].partition(" |")[0]
        assert "Einstein" not in json.dumps(seen.body)
        turn, answer, sure = said[name]
        return chat(json.dumps({"turn": turn, "answer": answer, "sure": sure}), cost=0.01)

    said = {"Hera": (1, "NO", True), "Zeus": (1, "YES", True), "Loki": (1, "NO", False)}
    said["Odin"] = (0, "YES", True)
    guesses = [(Guess(name, "A deity"), "NO") for name in ("Hera", *said)]
    for run in "ab":
        early = (Guess("Isis", "A deity"), "NO")
        store(empty, [early, *asks(("Is it male?", "YES")), *guesses, WIN], run=run)
    assert "[stand_in]" in empty.text("explain", "--stand-in", status=2)
    provider.usual = judge
    empty.write("harness.toml", f'[stand_in]\nbase_url = "{provider.url}"\nmodel = "small"')
    capped = empty.text("explain", "a", "--stand-in", "--max-cost", 0.025, "--jobs", 1, status=3)
    assert "2 more were not judged" in capped
    for _ in range(2):
        a, b = empty.json("explain", "--stand-in")["contradictions"]["runs"]
        assert (len(provider.seen), a["judged"], len(b["found"])) == (4, 4, 1)
    assert a["found"] == [
        {"turn": "a/albert-einstein/1#3", "guess": "Hera", "ignored_turn": 2}
        | {"ignored": "Is it male? -> YES"}
    ]
    assert "a judgement by small" in empty.text("explain", "--stand-in")


@pytest.mark.parametrize(
    ("page", "place"), [("explain.md", "published_once"), ("sql.md", "starter")]
)
def test_the_manual_prints_what_it_shows(page, place, request, monkeypatch):
    monkeypatch.chdir(request.getfixturevalue(place).root)
    assert [unprinted(*shown) for shown in follow(page, monkeypatch)] == [[]]


def test_a_rehearsed_game_has_its_parts(starter):
    game = harness.Rehearsal(starter.root)("baseline", "baseline/sherlock-holmes/1")
    assert (game.parts["repeated_guess"], sum(game.parts.values())) == (7, game.score)


def test_even_odds_are_not_called_narrow_and_unplayed_rounds_dilute_no_loss(empty):
    plan = Plan(subjects=("albert-einstein",), numbers=tuple(range(1, 129)))
    for number, answers in enumerate(product(("YES", "NO"), repeat=6), 1):
        moves = [(Ask(f"Is it bit {'abcdef'[n]} here?"), one) for n, one in enumerate(answers)]
        store(empty, [*moves, MALFORMED, WIN], number=number, plan=plan)
    (run,) = empty.json("explain")["runs"]
    assert run["patterns"]["dead_end"] == 2 / 32
    assert [(loss["kind"], loss["turns"]) for loss in run["losses"]] == [("malformed", 1)]
