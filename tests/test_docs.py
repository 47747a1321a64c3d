"""The manual, held against the product."""

import re
from itertools import pairwise

import pytest
from typer.main import get_command

import harness
from harness.audit.views import VIEWS
from harness.cli import app
from harness.game.records import Ruling
from harness.store.lines import LINE_TYPES
from harness.workspace import config, model_config
from tests.support.manual import blocks, follow, page, unprinted
from tests.support.place import ROOT


@pytest.mark.parametrize("name", ["../README.md", "tutorial.md", "audit.md"])
def test_a_page_that_makes_a_workspace_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    missing = [unprinted(*shown) for shown in follow(name, monkeypatch)]
    assert missing
    assert not any(missing)


@pytest.mark.parametrize("name", ["iterate.md", "answers.md"])
def test_a_page_about_the_starter_prints_what_it_shows(name, starter, monkeypatch):
    monkeypatch.chdir(starter.root)
    missing = [unprinted(*shown) for shown in follow(name, monkeypatch)]
    assert missing
    assert not any(missing)


def test_the_python_examples_print_what_they_show(starter, monkeypatch, capsys):
    monkeypatch.chdir(starter.root)
    examples = [pair for pair in pairwise(blocks("python.md")) if pair[1][0] == "text"]
    for (_, code), (_, shown) in examples:
        exec(code, {"__name__": "example"})
        assert capsys.readouterr().out == shown
    assert len(examples) == 2
    assert [name for name in harness.__all__ if name not in page("python.md")] == []


def test_the_sql_page_has_every_column_and_its_queries_run(starter):
    for view in set(VIEWS) - {"findings"}:
        row = re.search(rf"^\| `{view}` \|.*\|(.*)\|$", page("sql.md"), re.MULTILINE)[1]
        assert re.findall(r"`(\w+)`", row) == starter.json("sql", f"FROM {view}")["columns"]
    for _, query in blocks("sql.md", "sql"):
        assert starter.json("sql", query)["columns"]


def test_the_sample_files_are_valid(starter):
    edition, subject = (body for _, body in blocks("configuration.md", "toml"))
    starter.write("harness.toml", edition)
    starter.write("subjects/grace-hopper.toml", subject)
    starter.write("goldens/more.csv", blocks("audit.md", "csv")[0][1])
    assert starter.workspace.edition("quick").subjects == ("moon", "ada-lovelace")
    assert "model" in starter.json("audit")["labelled_by"]


@pytest.mark.parametrize("name", ["OpenRouter, with", "OpenAI, with", "A local server"])
def test_each_commented_panel_is_valid(empty, name):
    paragraphs = (empty.root / "harness.toml").read_text("utf-8").split("\n\n")
    (example,) = (text for text in paragraphs if text.startswith(f"# {name}"))
    empty.write("harness.toml", re.sub("(?m)^# ?", "", example[example.index("# [") :]))
    assert len(empty.workspace.config.panel()) == 4


def test_every_option_setting_and_stored_field_is_documented():
    top = get_command(app).commands
    commands = [*top.values(), *top["runs"].commands.values()]
    options = {o.opts[0] for c in commands for o in c.params if o.opts[0].startswith("--")}
    assert {option for option in options if option not in page("commands.md")} == set()
    assert {name for name in top if f"`{name}" not in page("commands.md")} == set()
    tables = (
        config.Config,
        model_config.OracleConfig,
        model_config.CodeConfig,
        config.GuesserConfig,
        config.EditionConfig,
    )
    keys = {key for table in tables for key in table.model_fields}
    assert {key for key in keys if key not in page("configuration.md")} == set()
    fields = {field for line in (*LINE_TYPES.values(), Ruling) for field in line.model_fields}
    assert {field for field in fields if f"`{field}`" not in page("cassettes.md")} == set()


def test_every_link_leads_somewhere():
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
        ):
            linked = path.parent / target if target else path
            assert linked.exists(), (path.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings
                ], (
                    path.name,
                    anchor,
                )
