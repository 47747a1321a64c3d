"""A role that is pinned to a backend."""

import pytest

from harness.models.backends import is_same_backend


@pytest.mark.parametrize(
    ("pinned", "served", "same"),
    [
        ("openai", "OpenAI", True),
        ("google-ai-studio", "Google AI Studio", True),
        ("google-vertex/global", "Google", True),
        ("deepinfra/turbo", "DeepInfra", True),
        ("z-ai", "Z.AI", True),
        ("nebius", "Nebius AI Studio", True),
        ("google-ai-studio", "Google", False),
        ("google-vertex", "Google AI Studio", False),
        ("anthropic", "Amazon Bedrock", False),
        ("openai", "?", False),
    ],
)
def test_a_slug_is_matched_with_a_backends_name(pinned, served, same):
    assert is_same_backend(pinned, served) == same


def test_a_reply_from_another_backend_is_paid_for_but_never_scored(live, provider):
    def served(backend):
        return lambda seen: provider.usual(seen) | {"provider": backend}

    live.write("harness.toml", provider.config(guesser='api = "openrouter"\nbackend = "openai"'))
    command = "record", "--guesser", "model", "--subject", "Einstein", "--rounds", 1, "--run", "a"
    provider.script["guesser"] = [served("Azure")] * 3
    paused = live.json(*command, status=3)
    assert '"Azure" served the reply' in next(iter(paused["paused"]))
    assert live.workspace.round("a/Einstein/1").replies == []
    provider.script["guesser"] = [served("OpenAI")]
    live.run(*command)
    first = live.workspace.round("a/Einstein/1").replies[0]
    assert (first.usage.backend, first.cost) == ("OpenAI", 0.04)
    assert live.json("replay", "--http")["diverged"] == []
