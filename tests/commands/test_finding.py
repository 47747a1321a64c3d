import re
import shlex

import pytest

import harness
from harness import Guess
from tests.support.episodes import imported
from tests.support.rounds import MALFORMED, WIN, asks, guesser_file, store

MODELS = {
    "BX-0728-M0006": "Claude Opus 5 (high)",
    "BX-0728-M0005": "Claude Sonnet 5 (high)",
    "BX-0805-M0014": "openai/gpt-5.6",
    "BX-0805-M0015": "openai/gpt-5.6-mini",
}


@pytest.fixture
def place(empty):
    for run, model in MODELS.items():
        imported(empty, run, model)
    return empty


@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("Claude Opus 5 (high)", "BX-0728-M0006"),
        ("claude opus 5", "BX-0728-M0006"),
        ("sonnet", "BX-0728-M0005"),
        ("m0014", "BX-0805-M0014"),
        ("openai/gpt-5.6", "BX-0805-M0014"),
        ("GPT 5.6 mini", "BX-0805-M0015"),
        ("cassettes/BX-0728-M0005", "BX-0728-M0005"),
        ("BX-0728-M0005 [Claude Sonnet 5 (high)]", "BX-0728-M0005"),
    ],
)
def test_a_run_is_found_by_its_model_or_by_a_part(place, name, run):
    assert [one.run for one in harness.score(place.root, name).runs] == [run]
    assert harness.replay(place.root, name).rounds == 1
    assert harness.show(place.root, f"{name}/Grace Hopper/1#1").round == f"{run}/grace-hopper/1"


@pytest.mark.parametrize(
    "command",
    [
        "score {}",
        "replay {}",
        "show {}/grace-hopper/1",
        "compare M0014 {}",
        "runs hide {}",
        "ask 'Grace Hopper' 'Is she alive?' --answers-from {}",
        "eval --guesser G --run r --against {}",
        "eval --guesser G --run r --against opus --prompt-from {}",
        "probe --guesser G --from {}",
        "fork {}/grace-hopper/1 --turn 1 --answer YES --guesser G --times 1",
    ],
)
def test_every_command_takes_a_part_and_lists_the_matches_of_an_ambiguous_one(place, command):
    source = "from harness import Guess\ndef guess(view): return Guess('Hopper', 'An admiral')"
    command = command.replace(" G ", f" {place.write('g.py', source)}:guess ")
    output = place.text(*shlex.split(command.format("claude")), status=2)
    assert re.findall(r"BX-\S+  Claude (\w+)", output) == ["Sonnet", "Opus"]
    place.run(*shlex.split(command.format("opus")))


@pytest.mark.parametrize(
    "command",
    [
        "runs",
        "check",
        "compare opus sonnet",
        "compare opus sonnet M0014",
        "ask 'Grace Hopper' 'Is she alive?'",
        "search alive --sources",
        "show opus --brief",
        "runs hide opus",
    ],
)
def test_no_imported_id_stands_without_its_model(place, command):
    lines = place.text(*shlex.split(command)).splitlines()
    # A heading has its model beneath it, and a command stays as it is typed.
    lines = [
        line + below if "Difference" in line else line
        for line, below in zip(lines, [*lines[1:], ""], strict=True)
        if not line.startswith(("To undo", "For one pair"))
    ]
    shown = [(run, line) for line in lines for run in MODELS if run in line]
    assert shown
    assert [line for run, line in shown if MODELS[run] not in line] == []


def test_a_guessers_forks_do_not_make_its_name_ambiguous(starter):
    (starter.root / "copy.py").write_bytes((starter.root / "guesser.py").read_bytes())
    harness.evaluate(starter.root, guesser := f"{starter.root}/copy.py:guess", "mine")
    harness.fork(starter.root, "mine/thor/1", 1, "UNKNOWN", guesser, times=1)
    assert [run.run for run in harness.score(starter.root, "copy.py").runs] == ["mine"]


def test_several_runs_are_each_compared_with_the_first(empty):
    for run, questions in (("a", 2), ("b", 3), ("c", 0)):
        store(empty, [*asks(*[("Alive?", "NO")] * questions), WIN], run=run)
    found = empty.json("compare", "a", "b", "c")["comparisons"]
    assert found == [empty.json("compare", "a", other) for other in "bc"]
    text = " ".join(empty.text("compare", "a", "b", "c").split())
    assert "b behind, perhaps by chance +1.00" in text
    assert "c ahead, perhaps by chance -2.00" in text


def test_show_takes_every_id_that_sql_prints(starter):
    query = "SELECT DISTINCT ruling, answer FROM rulings WHERE subject = 'thor' ORDER BY ALL"
    for ruling, answer in (rows := starter.sql(query)):
        assert [turn.answer for turn in harness.show(starter.root, ruling).turns] == [answer]
    assert {ruling.partition("/")[0] for ruling, _ in rows} == {"asked", "baseline"}
    assert "has no turn 99" in starter.text("show", "baseline/thor/1#99", status=2)


def test_show_finds_a_ruling_that_only_a_copy_holds(empty, data):
    empty.run("import", data / "deep20bench/edition-1.1")
    (source,) = empty.json("ask", "Einstein", "Is the person male?")["answers"][0]["sources"]
    assert "Is the person male?" in empty.text("show", f"{source['round']}#{source['turn']}")
    empty.run("eval", "--guesser", guesser_file(empty, "Is the person male?"), "--run", "r",
              "--subject", "Einstein", "--rounds", 1)  # fmt: skip
    assert empty.json("check")["missing_sources"] == []


def test_the_brief_form_has_one_line_a_turn(empty):
    store(empty, [*asks(("Is he\ntall? " + "Very. " * 30, "NO")), MALFORMED, WIN])
    assert empty.text("show", "a", "--brief").splitlines()[1:] == [
        "  1  NO   Is he tall?" + " Very." * 30,
        "  2  -    Malformed reply (invalid_json)",
        "  3  YES  Guess: Albert Einstein | A physicist",
    ]
    assert "raw: nonsense" in empty.text("show", "a#2")


def test_ask_says_that_it_shows_only_some_sources_and_search_has_them_all(empty):
    for number in range(1, 8):
        store(empty, [*asks(("Is he alive?", "NO")), WIN], number=number)
    assert "5 of 7 sources" in empty.text("ask", "Einstein", "Is he alive?")
    (found,) = empty.json("search", "alive")["questions"]
    assert [one["ruling"] for one in found["rulings"]] == [
        f"a/albert-einstein/{number}#1" for number in range(1, 8)
    ]


def test_search_gives_every_answer_and_keeps_panels_apart(empty):
    wrong = (Guess("Niels Bohr", "Born in Denmark"), "NO")
    store(empty, [*asks(("Was he born in Zürich?", "NO"), ("Tall?", "NO")), wrong, WIN])
    store(empty, [*asks(("was he born in Zürich", "YES")), WIN], number=2)
    store(empty, [*asks(("Was he born in Zürich?", "UNKNOWN")), WIN], run="b", pool="panel-b")

    def answers(*words):
        return [(q["panel"], q["answers"]) for q in empty.json("search", *words)["questions"]]

    assert answers("ZURICH", "born") == [
        ("panel-a", {"NO": 1, "YES": 1}),
        ("panel-b", {"UNKNOWN": 1}),
    ]
    assert answers("denmark", "--subject", "Einstein") == [("panel-a", {"NO": 1})]
    assert answers("born", "--subject", "moon") == answers("born", "--edition", "1.1") == []
    assert answers("%") == []
    assert "1 of 3 questions" in empty.text("search", "born", "--limit", 1)
    empty.edit("subjects/albert-einstein.toml", 'category = "person"', 'category = "thing"')
    assert "the subject has changed" in empty.text("search", "tall")
