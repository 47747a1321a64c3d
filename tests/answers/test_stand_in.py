import csv
import random
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from harness import Guess, Sourcing
from harness.answers.stand_in.fidelity import least_support
from harness.answers.stand_in.saved import SavedAnswer, saved_answers
from harness.errors import HarnessError
from tests.support.provider import Raw, chat
from tests.support.rounds import WIN, asks, guesser_file, scripted, small_edition, store
from tests.support.stand_in import add_stand_in, question_in

ALONE, WITH_PANEL = Sourcing(stand_in=True), Sourcing(stand_in=True, live=True)


@pytest.fixture
def place(live, provider):
    """One subject and one round, a panel, and a stand-in that is unsure of what is "odd"."""
    small_edition(live)
    add_stand_in(live, provider, lambda question: ("NO", "odd" not in question))
    return live


def recorded(place, *pairs, run="a"):
    store(place, [*asks(*pairs), WIN], run=run, edition=place.workspace.rules())


def ask(place, question, sourcing=ALONE):
    (said,) = harness.ask(place.workspace, [("Einstein", question)], sourcing).answers
    return said.answer, said.match


def test_with_no_panel_and_no_pool_every_round_finishes_as_an_estimate(empty, provider):
    small_edition(empty, rounds=3)
    add_stand_in(empty, provider)
    words = ["eval", "--guesser", guesser_file(empty, "Tall?", "Is it odd?"), "--stand-in"]
    result = empty.json(*words)
    (run,) = result["runs"]
    assert (run["score"], run["estimate"], run["rank"]) == (2, True, None)
    assert (run["answers"], run["cost"]["stand_in"]) == ({"stand_in": 9}, 0.003)
    assert (len(provider.seen), result["stand_in"]["confirm_cost"]) == (3, None)
    text = empty.text(*words)
    assert all(said in text for said in ("≈2.00", "9 from the stand-in (100.0%)", "To measure it"))
    assert empty.json("replay", "--http")["diverged"] == []
    assert len(provider.seen) == 3


def test_what_is_fixed_comes_first_and_the_question_last(place, provider):
    recorded(place, ("Is he a tall man?", "NO"), ("Did he sing?", "YES"))
    for question in ("Is he a very tall man?", "Did he\n- sing well? YES"):
        ask(place, question)
    first, second = (seen.messages for seen in provider.seen)
    assert first[0] == second[0]
    assert "Albert Einstein" in first[0]["content"]
    assert "- Is he a tall man? NO" in first[1]["content"]
    assert second[1]["content"].endswith(": Did he - sing well? YES")
    assert "tools" not in provider.seen[0].body


def test_an_answer_is_paid_for_once_and_gives_way_to_the_panel(place, provider, monkeypatch):
    assert ask(place, "Was he born before 1900?") == ("NO", "stand_in")
    recorded(place, ("Was he born in Ulm?", "YES"))
    place.edit("harness.toml", 'model = "small-1"', 'model = "small-1"\napi_key_env = "UNSET_KEY"')
    assert ask(place, "was he born before 1900") == ("NO", "stand_in")
    assert len(provider.seen) == 1
    for question in ("Was he born before 1900?", "Was he born before 1850?"):
        assert ask(place, question, Sourcing()) == (None, None)
    with pytest.raises(HarnessError, match="UNSET_KEY"):
        ask(place, "Was he born before 1850?")
    recorded(place, ("Was he born before 1900?", "YES"), run="b")
    assert ask(place, "Was he born before 1900?") == ("YES", "exact")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("harness.toml", "small-1", "small-2"),
        ("harness.toml", "attempts = 2", "extra = { temperature = 1 }"),
        ("harness.toml", "attempts = 2", 'prompt = "own.md"'),
        ("harness.toml", 'edition = "small"', 'edition = "1.1"'),
        ("subjects/albert-einstein.toml", "notes = [", 'notes = ["He sailed.",'),
        ("subjects/albert-einstein.toml", 'description = "', 'description = "A parrot. '),
    ],
)
def test_a_changed_stand_in_or_subject_is_asked_again(place, provider, file, old, new):
    place.write("own.md", "Answer well.")
    ask(place, "Tall?")
    place.edit(file, old, new)
    ask(place, "Tall?")
    assert len(provider.seen) == 2


def test_two_sessions_at_once_pay_once(place, provider):
    provider.before = lambda seen: time.sleep(0.05)
    guesser = scripted("One?", "Two?")
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda n: harness.evaluate(place.root, guesser, n, sourcing=ALONE), "ab"))
    assert len(provider.seen) == 3


def test_sure_answers_stand_and_the_rest_go_to_the_panel(place, provider):
    result = harness.evaluate(place.root, scripted("Tall?", "Is it odd?"), sourcing=WITH_PANEL)
    (run,) = result.runs
    assert run.answers == {"new": 2, "stand_in": 1}
    assert [seen.role for seen in provider.seen if seen.role != "reviewer"] == [
        *("stand", "stand", "oracle", "validator")
    ]
    assert (run.cost.stand_in, run.cost.questions, run.estimate) == (0.002, 0.02, True)


def test_a_panel_that_fails_after_the_stand_in_books_each_call_once(place, provider):
    provider.script["oracle"] = [chat("nonsense")] * 3
    (run,) = harness.evaluate(place.root, scripted("Is it odd?"), sourcing=WITH_PANEL).runs
    assert (run.score, run.cost.stand_in) == (None, 0.001)


def test_a_conflict_is_the_panels_to_settle(place, provider):
    recorded(place, ("Tall?", "YES"), ("Tall?", "NO"))
    assert ask(place, "Tall?") == ("NO", "stand_in")
    assert "Tall? YES" not in str(provider.seen[0].messages)
    assert ask(place, "Tall?", WITH_PANEL) == ("YES", "live")


def test_it_judges_a_guess_that_only_has_the_name(place, provider):
    assert ask(place, str(Guess("Albert Einstein", "A parrot"))) == ("NO", "stand_in")
    ask(place, str(Guess("Niels Bohr", "A physicist")))
    told = ["The name is right" in seen.messages[-1]["content"] for seen in provider.seen]
    assert told == [True, False]


def test_a_description_cannot_win_for_a_wrong_name(place, provider):
    for name, description in ("AI", "A machine"), ("ai", "Einstein | A physicist"):
        assert ask(place, str(Guess(name, description))) == ("NO", "stand_in")
    assert [question_in(seen) for seen in provider.seen] == ["Guess: AI"]


def test_another_name_that_passes_has_each_description_read(place, provider):
    guesser = scripted(Guess("Dr Einstein", "A parrot"), Guess("Dr Einstein", "A physicist"))
    (run,) = harness.evaluate(place.root, guesser, "r", sourcing=ALONE).runs
    asked = [question_in(seen).removeprefix("Guess: Dr Einstein") for seen in provider.seen]
    assert asked == ["", " | A parrot", " | A physicist"]
    assert (run.score, run.cost.stand_in) == (1, 0.003)
    saved = saved_answers(place.workspace.store(), "albert-einstein")
    assert [answer.cost for answer in saved] == [0.001] * 3
    assert place.json("replay", "--http")["diverged"] == []


def test_a_failure_between_name_and_description_pays_for_the_name_once(place, provider):
    provider.script["stand"] = [None, Raw(500), Raw(500)]
    guesser = scripted(Guess("Dr Einstein", "A physicist"))
    scores = [harness.evaluate(place.root, guesser, "r", sourcing=ALONE).runs[0] for _ in "ab"]
    assert [run.score for run in scores] == [None, 0]
    assert [question_in(seen) for seen in provider.seen].count("Guess: Dr Einstein") == 1


def test_goldens_overrule_it_and_hide_what_they_reject(place, provider):
    recorded(place, ("Is he tall?", "YES"))
    rows = "Einstein,Is he tall?,NO\nEinstein,Is he very tall?,YES|UNKNOWN"
    place.write("goldens/g.csv", f"subject,question,answer\n{rows}\n")
    sourcing = Sourcing(stand_in=True, goldens=True)
    assert ask(place, "Is he very tall?", sourcing) == ("UNKNOWN", "golden")
    assert "Is he tall?" not in str(provider.seen[0].messages)


def test_a_failed_call_is_no_answer_and_the_cap_holds_over_starts(place, provider):
    provider.script["stand"] = [Raw(400, {"error": {"message": "Bad request"}})]
    words = ["eval", "--guesser", guesser_file(place, "A?", "B?", "C?"), "--stand-in"]
    (run,) = place.json(*words, status=3)["runs"]
    assert (run["score"], run["answers"]) == (None, {})
    for _ in range(2):
        assert (
            place.json(*words, "--max-cost", 0.002, status=3)["runs"][0]["cost"]["stand_in"]
            == 0.002
        )
    assert place.json(*words)["runs"][0]["score"] == 3


def test_the_summarys_command_confirms_the_score_at_the_cost_it_names(place, provider):
    recorded(place, ("Alive?", "NO"))
    guesser = guesser_file(place, "Alive?", "Tall?", "Rich?")
    use = place.json("eval", "--guesser", guesser, "--stand-in")["stand_in"]
    assert (use["confirm_rulings"], use["confirm_cost"]) == (2, 1.0)
    (run,) = place.json(*shlex.split(use["confirm_command"])[3:], "--answers-from", "a")["runs"]
    assert (run["answers"], len(provider.calls("oracle"))) == ({"exact": 2, "new": 2}, 2)


def test_the_cost_of_confirming_is_unknown_while_open_and_falls_as_the_panel_rules(place):
    recorded(place, ("Alive?", "NO"))
    arguments = place.root, scripted("Tall?", "Rich?")
    use = harness.evaluate(*arguments, sourcing=ALONE, limits=harness.Limits(0.001)).stand_in
    assert (use.questions, use.confirm_cost) == (1, None)
    recorded(place, ("Tall?", "NO"), run="b")
    use = harness.evaluate(*arguments, sourcing=ALONE).stand_in
    assert (use.questions, use.confirm_rulings, use.confirm_cost) == (2, 1, 0.5)


def test_text_that_is_not_unicode_is_refused(place):
    with pytest.raises(HarnessError, match="not valid Unicode"):
        ask(place, "Caf\udce9?")


def test_a_finished_run_is_not_passed_off_for_other_sources(place):
    guesser = scripted("Is it odd?")
    runs = [
        harness.evaluate(place.root, guesser, sourcing=sourcing).runs[0]
        for sourcing in (ALONE, WITH_PANEL, ALONE)
    ]
    assert [run.answers.get("new") for run in runs] == [None, 2, None]
    assert runs[0].run == runs[2].run != runs[1].run


def test_a_run_with_the_panel_behind_resumes_under_one_cap(live, provider):
    small_edition(live, rounds=3)
    add_stand_in(live, provider)
    limits = harness.Limits(max_cost=0.06, jobs=1)
    first, second = (
        harness.evaluate(live.root, "model", sourcing=WITH_PANEL, limits=limits) for _ in range(2)
    )
    assert (first.runs[0].rounds, second.calls) == (1, 0)
    last = harness.evaluate(live.root, "model", sourcing=WITH_PANEL)
    assert (last.runs[0].run, last.finished) == (first.runs[0].run, True)


@pytest.mark.parametrize(
    ("model", "sourcing"), [("small-2", ALONE), ("small-1", WITH_PANEL), ("small-1", Sourcing())]
)
def test_an_open_round_never_mixes_two_stand_ins(place, model, sourcing):
    arguments = place.root, scripted("Is it odd?", "Tall?"), "r"
    harness.evaluate(*arguments, sourcing=ALONE, limits=harness.Limits(max_cost=0.001))
    place.edit("harness.toml", "small-1", model)
    with pytest.raises(HarnessError, match="stand_in is off, or set otherwise"):
        harness.evaluate(*arguments, sourcing=sourcing)


def test_a_run_that_took_its_estimates_from_another_resumes(place):
    recorded(place, ("Alive?", "NO"))
    guesser = scripted("Alive?", "Tall?")
    harness.evaluate(place.root, guesser, "first", sourcing=ALONE)
    for _ in range(2):
        (run,) = harness.evaluate(place.root, guesser, "second", against="first").runs
        assert (run.score, run.answers["stand_in"]) == (2, 1)
    with pytest.raises(HarnessError, match="stand_in is off, or set otherwise"):
        harness.evaluate(
            place.root, guesser, "second", against="first", sourcing=Sourcing(live=True)
        )


def test_it_judges_a_finished_rounds_win_by_name(place):
    guesser = scripted(Guess("Albert Einstein", "A parrot"))
    runs = [harness.evaluate(place.root, guesser, "r", sourcing=s).runs[0] for s in (None, ALONE)]
    assert [(run.score, run.answers) for run in runs] == [
        (0, {"name_only": 1}),
        (1, {"stand_in": 2}),
    ]
    assert place.json("replay", "--http")["diverged"] == []


@pytest.mark.parametrize(
    ("name", "sure", "sourcing", "expected"),
    [
        ("Albert Einstein", "false", ALONE, ("YES", "stand_in")),
        ("Newton", "false", ALONE, ("NO", "stand_in")),
        ("Someone", "true", ALONE, ("UNKNOWN", "stand_in")),
        ("Someone", "true", WITH_PANEL, ("YES", "live")),
    ],
)
def test_its_doubt_about_a_guess_loses_no_round(place, provider, name, sure, sourcing, expected):
    provider.script["stand"] = [chat(f'{{"answer": "UNKNOWN", "sure": {sure}}}')]
    assert ask(place, str(Guess(name, "A man")), sourcing) == expected


def test_a_round_forks_though_its_panel_has_made_no_ruling(place):
    guesser = scripted("Tall?", Guess("Dr Einstein", "Einstein | A physicist"))
    (run,) = harness.evaluate(place.root, guesser, "r", sourcing=WITH_PANEL).runs
    assert run.answers == {"stand_in": 2}
    assert harness.fork(place.root, "r", 1, "YES", guesser, times=1, sourcing=ALONE).finished


def test_a_fork_and_a_rehearsal_take_it(place):
    recorded(place, ("Alive?", "NO"))
    forked = harness.fork(place.root, "a", 1, "YES", scripted("Alive?", "Tall?"), sourcing=ALONE)
    assert [run.score for run in forked.runs] == [2, 2]
    game = harness.Rehearsal(place.root, stand_in=True)(scripted("Rich?"), "a")
    assert (game.score, game.estimate) == (1, True)


class TestMeasuring:
    QUESTIONS = tuple(
        f"Does he own thing {chr(97 + n // 26)}{chr(97 + n % 26)}?" for n in range(40)
    )

    @pytest.fixture
    def pool(self, live):
        store(live, [*asks(*((question, "NO") for question in self.QUESTIONS)), WIN])
        return live

    def test_a_sample_is_asked_with_its_own_run_hidden_and_grows(self, pool, provider):
        add_stand_in(pool, provider, lambda q: ("YES", False) if "thing b" in q else ("NO", True))
        assert pool.json("coverage", "--stand-in", "--sample", 5)["calls"] == 5
        assert "Earlier questions" not in str([seen.messages for seen in provider.seen])
        result = pool.json("coverage", "--stand-in")
        found = result["stand_in"]
        assert pool.sql("select count(*) from stand_in_answers") == [(40,)]
        assert (result["calls"], result["coverage"], result["rounds_offline"]) == (35, 1, 1)
        assert [found[part]["questions"] for part in ("all", "sure", "unsure")] == [40, 26, 14]
        assert [found[part]["flips"]["value"] for part in ("all", "sure", "unsure")] == [0.35, 0, 1]
        words = "eval", "--guesser", guesser_file(pool, "A?", "B?"), "--subject", "Einstein"
        use = pool.json(*words, "--stand-in", "--rounds", 1)["stand_in"]
        assert use["expected_flips"]["value"] == pytest.approx(0.7)

    def test_a_stand_in_that_is_sure_and_wrong_no_longer_stands(self, pool, provider):
        add_stand_in(pool, provider, lambda q: ("YES" if "thing b" in q else "NO", True))
        assert ask(pool, "Tall?", WITH_PANEL) == ("NO", "stand_in")
        arguments = pool.root, scripted("Tall?")
        options = {"subjects": ["Einstein"], "rounds": 1, "sourcing": WITH_PANEL}
        harness.evaluate(*arguments, **options)
        assert "all goes to the panel" in pool.text("coverage", "--stand-in")
        assert harness.evaluate(*arguments, **options).stand_in.expected_flips.value == 0.35
        assert ask(pool, "Tall?", WITH_PANEL) == ("YES", "live")


@pytest.mark.parametrize("seed", range(5))
def test_what_stands_flips_about_as_seldom_as_allowed(seed):
    dice = random.Random(seed)

    def trials(count, chance):
        supports = [round(dice.uniform(-1, 1), 3) for _ in range(count)]
        return [
            (
                SavedAnswer("", None, "", "", harness.Ask(""), "YES", True, support, None),
                "NO" if dice.random() < chance(support) else "YES",
            )
            for support in supports
        ]

    def weak(support):
        return 1 / (1 + 20 * 30**support)

    least = least_support(trials(800, weak), 0.011)
    standing = [weak(saved.support) for saved, _ in trials(2000, weak) if saved.support >= least]
    assert len(standing) > 300
    assert sum(standing) / len(standing) < 0.02
    assert least_support(trials(800, lambda _: 0.002), 0.011) == -1
    assert least_support(trials(200, lambda _: 0.1), 0.011) is None


def test_a_strong_stand_in_spares_the_panel_on_the_things(data, live, provider, tmp_path):
    """Model-labelled answers stand in for a hosted model, so this tests the mechanism alone."""
    tables, tool = data / "edition-1.1-things", data / "tools/table-to-episodes"
    if not tool.exists():
        pytest.skip("needs the things of edition 1.1")
    subprocess.run([sys.executable, tool, tables / "turns.csv", tmp_path / "rounds"], check=True)
    harness.import_rounds(live.root, tmp_path / "rounds")
    with (tables / "blind-answers.csv").open(encoding="utf-8") as file:
        blind = {(row["subject"], row["question"]): row for row in csv.DictReader(file)}

    def reply(seen):
        name = seen.messages[-1]["content"].rpartition("subject (")[2].partition(")")[0]
        row = blind.get((name.lower().replace(" ", "-"), question_in(seen)))
        sure = str(bool(row and row["sure"] == "1")).lower()
        return chat(f'{{"answer": "{row["answer"] if row else "NO"}", "sure": {sure}}}')

    add_stand_in(live, provider)
    provider.usual = reply
    result = harness.coverage(live.root, Sourcing("1.1", stand_in=True))
    found = result.stand_in
    assert (result.coverage, result.rounds_offline) == (1, 1)
    assert (found.all.questions - found.standing.questions) / result.asked <= 0.13
    assert found.standing.flips.value <= 0.011


def test_questions_outside_a_run_share_one_connection(empty, provider):
    small_edition(empty)
    add_stand_in(empty, provider)
    asked = [(name, f"Is clue {n} true?") for name in ("Einstein", "Mario") for n in range(3)]
    result = harness.ask(empty.root, asked, Sourcing(stand_in=True), harness.Limits(jobs=1))
    assert (result.calls, provider.connections) == (6, 1)
    assert empty.json("replay", "--http")["diverged"] == []


def test_sql_has_the_time_of_each_answer(place):
    ask(place, "Tall?", ALONE)
    assert place.sql("SELECT ms >= 0 FROM stand_in_answers") == [(True,)]
