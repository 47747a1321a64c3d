"""What each kind of server is sent."""

import itertools
import json

import pytest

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
