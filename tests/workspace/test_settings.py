import pytest

import harness
from tests.support.rounds import WIN, guesser_file, store

SERVER = '[oracle]\nmodel = "m"\nbase_url = "http://127.0.0.1:9/v1"\n'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('editon = "1.0"', 'unknown key "editon" (Did you mean "edition"?)'),
        (SERVER + "max_token = 5", 'oracle: unknown key "max_token" (Did you mean "max_tokens"?)'),
        ("[oracel]", 'Did you mean "oracle"?'),
        ('[oracle]\nmodel = "m"', "oracle.base_url is missing"),
        ("edition = “1.0”", "line 1"),
        ("a = " + "[" * 50_000, "nested too deeply"),
        ("a." * 50_000 + "a = 1", "nested too deeply"),
        ("#" * 2**21, "limit of 1 MB"),
        ('[editions."1.0"]\nlimit = 5\nsubjects = ["moon"]\nrounds = 1', "1.0 is fixed"),
        ('[editions.x]\nlimit = 5\nsubjects = ["mon"]\nrounds = 1', 'Did you mean "moon"?'),
        ('[editions.x]\nlimit = 0\nsubjects = ["moon"]\nrounds = 1', "limit"),
        ('[editions.x]\nlimit = 5\nsubjects = ["moon"]\nrounds = 1\nanswers = ["yes"]', "UNKNOWN"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_setting_is_named(empty, text, complaint):
    store(empty, [WIN])
    empty.write("harness.toml", text)
    output = empty.text("replay", status=2)
    assert "harness.toml" in output
    assert complaint in output


@pytest.mark.parametrize(
    "setting",
    [
        SERVER + 'api_key_env = "sk-or-Secret123"',
        SERVER + 'api_key_env = "gsk_Secret123"',
        SERVER + 'api_key = "sk-or-Secret123"',
        SERVER.replace("//", "//me:Secret123@"),
        SERVER.replace("/v1", "/v1?key=Secret123"),
    ],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(empty, setting):
    empty.write("harness.toml", setting)
    assert "Secret123" not in empty.text("score", status=2)


def test_files_as_editors_save_them(empty):
    empty.write("harness.toml", "Edition = 1.1\r\n".encode("utf-8-sig"))
    subject = 'Name = "Kǒngzǐ 孔子"\r\nAliases = "Confucius"\r\n'
    subject += 'Category = "Person"\r\ndescription = "A sage"'
    empty.write("subjects/sage.TOML", subject.encode("utf-16"))
    empty.write("subjects/._sage.toml", b"\x00\x05")
    workspace = empty.workspace
    assert workspace.edition().name == "1.1"
    found = {workspace.subjects[name] for name in ("confucius", "sage", "Kongzi 孔子")}
    assert [subject.category for subject in found] == ["person"]


def test_a_user_defined_edition_is_played_and_ranked(live):
    edition = '[editions.tiny]\nlimit = 1\nsubjects = ["Einstein", "T-0011"]\nrounds = 2\n'
    live.write("harness.toml", (live.root / "harness.toml").read_text() + edition)
    spec = guesser_file(live, "Alive?", "Male?")
    (run,) = live.json("record", "--guesser", spec, "--run", "r", "--edition", "tiny")["runs"]
    assert (run["rounds"], run["score"], run["rank"]) == (4, 2, 1)
    live.edit("harness.toml", "limit = 1", "limit = 2")
    assert len(live.json("replay", status=1)["diverged"]) == 4
    assert live.json("score")["runs"][0]["rank"] is None


def test_init_keeps_what_is_there(empty):
    mine = empty.edit("subjects/moon.toml", "rocky", "cheesy").read_bytes()
    assert "subjects/moon.toml" in harness.init(empty.root).kept
    assert (empty.root / "subjects/moon.toml").read_bytes() == mine
