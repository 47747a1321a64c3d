"""What each kind of server is sent."""

import itertools
import json

import pytest

from harness.store.release import release
from harness.workspace.model_config import GuesserConfig, ModelConfig
from tests.models.test_recording import ONE
from tests.support.provider import Raw, chat

CLAUDE = 'api = "openrouter"\nbackend = "anthropic"'


@pytest.mark.parametrize("edition", ["1.0", "1.1"])
def test_schemas_are_inline_and_the_prompt_asks_for_them_too(live, provider, edition):
    live.write("harness.toml", provider.config(oracle='prompt = "mine.txt"'))
    live.write("mine.txt", "Be fair.")
    live.run(*ONE, "--edition", edition)
    for seen in provider.seen:
        schema = seen.body["response_format"]["json_schema"]["schema"]
        assert not any(word in json.dumps(schema) for word in ('"$ref"', '"$defs"', '"const"'))
        prompt = "".join(message["content"] for message in seen.messages)
        assert all(word in prompt for word in ("JSON", *map(json.dumps, schema["required"])))


@pytest.mark.parametrize(
    ("settings", "parameters"),
    [
        ("", {"engine": "parallel", "mode": "fast", "max_results": 5, "max_uses": 3}),
        (
            'search_engine = "Exa"\nmax_searches = 1\nmax_results = 2',
            {"engine": "exa", "max_results": 2, "max_uses": 1},
        ),
    ],
)
def test_a_search_is_bounded_and_requires_no_parameters(live, provider, settings, parameters):
    live.write("harness.toml", provider.config(oracle=settings))
    live.run(*ONE)
    oracle, reviewer = (seen.body for seen in provider.seen[1:3])
    assert oracle["tools"][0]["parameters"] == parameters
    assert (oracle["max_tool_calls"], "provider" in oracle) == (parameters["max_uses"], False)
    assert reviewer["provider"] == {"require_parameters": True}


def test_a_claude_guesser_is_cached_and_can_be_pinned(live, provider):
    live.write("harness.toml", provider.config(guesser=CLAUDE).replace("guesser-1", "anthropic/c"))
    live.run(*ONE)
    first, *_, last = (seen.body for seen in provider.calls("guesser"))
    assert first["cache_control"] == {"type": "ephemeral", "ttl": "5m"}
    assert first["session_id"] == last["session_id"] == last["prompt_cache_key"]
    assert {"only": ["anthropic"], "allow_fallbacks": False}.items() <= first["provider"].items()


def test_only_a_router_has_backends(live, provider):
    live.write("harness.toml", provider.config(guesser='backend = "anthropic"'))
    assert 'backend needs api = "openrouter"' in live.text(*ONE, status=2)


@pytest.mark.parametrize(("status", "words"), [(400, "Bad order"), (500, "Roles must alternate")])
def test_a_template_that_needs_alternating_roles_survives_a_format_error(
    live, provider, status, words
):
    def strict(seen):
        if any(a["role"] == b["role"] for a, b in itertools.pairwise(seen.messages)):
            return Raw(status, {"error": {"message": words}})
        return provider.usual(seen)

    provider.script["guesser"] = [None, None, chat("Oops"), strict, strict]
    assert live.json(*ONE)["runs"][0]["score"] == 3
    assert provider.calls("guesser")[-1].messages[-1]["content"].startswith('YES\n\n{"event"')
    assert live.json("replay", "--http")["calls"] == 9


def sent(place, provider, settings, model="guesser-1"):
    """The first request of a Guesser with these settings."""
    place.write("harness.toml", provider.config(guesser=settings).replace("guesser-1", model))
    place.run(*ONE)
    return provider.seen[0].body


def turned_off(body):
    return {one["id"] for one in body.get("plugins", ()) if one.get("enabled") is False}


def test_no_role_gets_an_accounts_default_plugins(live, provider):
    sent(live, provider, 'api = "openrouter"')
    assert {seen.role for seen in provider.seen} == {"guesser", "oracle", "reviewer", "validator"}
    for seen in provider.seen:
        assert turned_off(seen.body) == {"web", "response-healing", "context-compression"}


@pytest.mark.parametrize(
    ("settings", "model"), [('extra = { plugins = [{ id = "web" }] }', "m"), ("", "m:online")]
)
def test_a_plugin_that_the_user_asks_for_stays_on(live, provider, settings, model):
    body = sent(live, provider, f'api = "openrouter"\n{settings}', model)
    assert turned_off(body) == {"response-healing", "context-compression"}
    assert ({"id": "web"} in body["plugins"]) == bool(settings)


@pytest.mark.parametrize(
    ("extra", "field", "expected"),
    [
        ('provider.sort = "price"', "provider", {"require_parameters": True, "sort": "price"}),
        ("provider.require_parameters = false", "provider", {"require_parameters": False}),
        ("reasoning.exclude = true", "reasoning", {"effort": "low", "exclude": True}),
        ("reasoning.max_tokens = 2000", "reasoning", {"max_tokens": 2000}),
        ('response_format.type = "json_object"', "response_format", {"type": "json_object"}),
    ],
)
def test_a_table_in_extra_is_merged_with_ours(live, provider, extra, field, expected):
    body = sent(live, provider, f'api = "openrouter"\neffort = "low"\nextra.{extra}')
    assert body[field] == expected


@pytest.mark.parametrize(
    ("research", "model", "is_off"),
    [
        ("openrouter", "openai/gpt-5.6-luna", True),
        ("openai", "gpt-6", True),
        ("openai", "gpt-5.10-2027-01-01", True),
        ("openai", "gpt-5-2025-08-07", False),
        ("openai", "gpt-4o", False),
        ("openrouter", "openai/gpt-oss-120b", False),
        ("notes", "gpt-5.6-luna", False),
    ],
)
def test_only_a_chat_that_goes_on_pays_for_a_cache_write(live, provider, research, model, is_off):
    config = provider.config(research, guesser='api = "openai"')
    live.write("harness.toml", config.replace("oracle-1", model).replace("guesser-1", model))
    live.run(*ONE)
    for seen in provider.seen:
        expected = {"mode": "explicit"} if is_off and seen.role != "guesser" else None
        assert seen.body.get("prompt_cache_options") == expected


def test_the_oracles_temperature_serves_the_roles_without_a_table(live, provider):
    live.write("harness.toml", provider.config("notes", oracle="temperature = 0"))
    live.run(*ONE)
    temperatures = {seen.role: seen.body.get("temperature") for seen in provider.seen}
    assert temperatures == {"guesser": None, "oracle": 0, "reviewer": 0, "validator": 0}
    live.edit("harness.toml", "temperature = 0", "temperature = 0.0")
    live.run(*ONE, "--run", "again")
    assert len(live.sql("SELECT DISTINCT panel FROM rulings")) == 1


@pytest.mark.parametrize("flex", ['service_tier = "flex"', 'extra.service_tier = "flex"'])
def test_the_flex_tier_can_be_taken_up_in_the_middle_of_a_ruling(live, provider, flex):
    provider.script["reviewer"] = [Raw(402, {"error": {"message": "No credit"}})]
    live.run(*ONE, status=3)
    live.write("harness.toml", provider.config(oracle=flex, guesser=flex))
    live.run(*ONE)
    tiers = [seen.body.get("service_tier") for seen in provider.calls("guesser", "oracle")]
    assert tiers == [None, None, "flex", "flex", "flex"]
    assert len(live.sql("SELECT DISTINCT panel FROM rulings")) == 1
    assert live.json("replay", "--http")["calls"] == 8


def test_the_flex_tier_waits_longer_unless_told_otherwise():
    server = {"base_url": "http://127.0.0.1/v1", "model": "m"}
    usual, flex = (ModelConfig(**server, service_tier=tier) for tier in (None, "flex"))
    assert (usual.timeout, usual.attempts, flex.timeout, flex.attempts) == (180, 20, 900, 90)
    assert GuesserConfig(**server, extra={"service_tier": "flex"}).timeout == 900
    assert ModelConfig(**server, service_tier="flex", timeout=5).timeout == 5


@pytest.mark.parametrize(
    ("model", "settings", "panels"),
    [
        ("anthropic/claude-haiku-4.5", 'effort = "high"', 2),
        ("anthropic/claude-3.7-sonnet", "extra.reasoning.enabled = true", 2),
        ("anthropic/claude-haiku-4.5", "extra.reasoning.max_tokens = 1024", 1),
        ("anthropic/claude-haiku-4.5", "", 1),
        ("anthropic/claude-opus-5", 'effort = "high"', 1),
        ("anthropic/claude-4.6-sonnet", 'effort = "high"', 1),
        ("openai/gpt-5", 'effort = "high"', 1),
    ],
)
def test_a_token_cap_makes_another_panel_only_where_it_sets_the_thinking(
    live, provider, model, settings, panels
):
    for run, cap in (("a", 4096), ("b", 9000)):
        config = provider.config(oracle=f"max_tokens = {cap}\n{settings}")
        live.write("harness.toml", config.replace("oracle-1", model))
        live.run(*ONE, "--run", run)
    assert len(live.sql("SELECT DISTINCT panel FROM rulings")) == panels


def test_calls_of_a_release_that_named_no_plugins_still_serve(live, provider, monkeypatch):
    live.write("harness.toml", provider.config(guesser='api = "openrouter"'))
    probe = "probe", "--guesser", "model", "--sample", 3
    with monkeypatch.context() as earlier:
        earlier.setattr("harness.models.wire._PLUGINS", ())
        earlier.setattr("harness.store.release._SOURCES", ())
        release.cache_clear()
        live.run(*ONE)
        live.run(*probe)
    release.cache_clear()
    assert len(provider.seen) == 11
    assert live.json("replay", "--http")["diverged"] == []
    live.run(*probe)
    assert len(provider.seen) == 11


def test_half_a_ruling_of_a_release_that_named_no_plugins_is_not_paid_for_again(
    live, provider, monkeypatch
):
    provider.script["reviewer"] = [Raw(402)]
    ask = "ask", "Einstein", "Did he sail?", "--live"
    with monkeypatch.context() as earlier:
        earlier.setattr("harness.models.wire._PLUGINS", ())
        live.run(*ask, status=3)
    live.run(*ask)
    assert [seen.role for seen in provider.seen] == ["oracle", "reviewer", "reviewer"]
