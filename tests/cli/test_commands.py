import re
import shlex

import pytest
from typer.main import get_command

import harness
from harness.cli import app
from tests.support.place import Place
from tests.support.rounds import WIN, asks, store


def test_help_gives_six_commands_first_and_lists_the_others_below(empty):
    first, _, others = empty.text("--help").partition("Set up:")
    six = re.findall(r"\$ harness ([\w-]+)", first)
    assert six == ["init", "record", "audit", "eval", "compare", "report"]
    listed = re.findall(r"(?m)^  ([a-z][\w-]+)  ", others.partition("Options:")[0])
    assert sorted(six + listed) == sorted(get_command(app).commands)
    assert others.index("Audit the Oracle:") < others.index("  label ") < others.index("Publish:")


def test_a_commands_help_has_every_option_once_and_the_everyday_ones_first(empty):
    for name, command in get_command(app).commands.items():
        output = empty.text(name, "--help")
        listed = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", output)
        declared = [param.opts[0] for param in command.params if param.opts[0].startswith("--")]
        assert sorted(listed) == sorted([*declared, "--help"]), name
        assert f"Example: harness {name}" in output
    everyday, _, rest = empty.text("eval", "--help").partition("What is played or read:")
    assert all(f"  {name} " in everyday for name in ("--guesser", "--stand-in", "--max-cost"))
    assert rest.index("Speed:") < rest.index("--cluster")


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("score basline", 'Did you mean "baseline"?'),
        ("show baseline/thorr/1", 'Did you mean "thor"?'),
        ("show baseline/thor/9", "It has: 1, 2."),
        ("show baseline", "such as baseline/ada-lovelace/1"),
        ("ask lovelase 'Alive?'", 'Did you mean "ada-lovelace"?'),
        ("eval --guesser baselin --run r", 'Did you mean "baseline"?'),
        ("eval --guesser guesser.py:gues --run r", 'Did you mean "guess"?'),
        ("eval --guesser baseline --run baseline", "command (record -> eval)"),
        ("coverage --edition startr", 'Did you mean "starter"?'),
        ("scroe", "score"),
    ],
)
def test_a_slip_gets_a_suggestion(starter, command, hint):
    assert hint in starter.text(*shlex.split(command), status=2)


def test_outside_a_workspace_it_says_what_to_do(tmp_path):
    assert "harness init" in Place(tmp_path).text("score", status=2)


def test_model_text_prints_as_text(empty):
    nasty = "[bold red]Hi[/] :smile: \x1b]0;title\x07\x9b2J \u202eok?"
    store(empty, [*asks((nasty, "YES")), (nasty, None), WIN])
    for command in (["show", "a", "--raw"], ["ask", "Einstein", nasty], ["sql", "FROM turns"]):
        output = empty.text(*command)
        assert "[bold red]Hi[/] :smile: \\x1b]0;title\\x07\\x9b2J \\u202eok?" in output
        assert not re.search("[\x1b\x07\x9b\u202e]", output)


def test_show_has_evidence_votes_and_the_ending(starter, snapshot):
    lines = starter.text("show", "baseline/ada-lovelace/2").splitlines()
    assert "\n".join(line.rstrip() for line in lines) == snapshot


def test_every_export_resolves():
    assert [getattr(harness, name).__name__ for name in harness.__all__] == harness.__all__


def test_check_passes_on_the_starter_within_a_screen(starter):
    output = starter.text("check", "--http")
    assert output.splitlines()[0] == "Passed"
    assert len(output.splitlines()) <= 24
    assert (starter.root / "report/index.html").exists()


def test_check_fails_on_a_threshold_a_divergence_or_nothing(starter, empty):
    assert "the limit is 0" in starter.text("check", "--max-wrong", 0, status=1)
    starter.edit("cassettes/baseline/thor/1.jsonl", '"count":1', '"count":9')
    assert "baseline/thor/1 diverges at turn 1" in starter.text("check", status=1)
    assert "no rounds" in empty.text("check", status=1)
