"""What particular servers need. A provider's own host is only ever read as a setting."""

import json

import pytest

from harness.workspace.model_config import OracleConfig
from tests.models.test_recording import ONE, ROUND
from tests.support.provider import Raw, chat


def refusal(status, message, code=None):
    return Raw(status, {"error": {"message": message, "code": code}})


@pytest.mark.parametrize(
    ("host", "research"),
    [
        ("api.openai.com", "openai"),
        ("EU.api.openai.com:443", "openai"),
        ("us.openrouter.ai", "openrouter"),
        ("myopenrouter.ai", "notes"),
        ("api.openai.com.example.org", "notes"),
    ],
)
def test_a_regional_host_is_its_provider(host, research):
    assert OracleConfig(base_url=f"https://{host}/v1", model="m").method == research


@pytest.mark.parametrize("setting", ['effort = "low"', 'extra.reasoning_effort = "low"'])
def test_an_effort_that_anthropic_would_ignore_is_refused(empty, setting):
    table = '[guessers.claude]\nbase_url = "https://api.anthropic.com/v1"\nmodel = "m"\n'
    empty.write("harness.toml", table)
    empty.run("runs")
    empty.write("harness.toml", table + setting)
    assert "guessers.claude: Anthropic's endpoint ignores effort" in empty.text("runs", status=2)


@pytest.mark.parametrize(
    "words",
    [
        "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens'.",
        'Invalid JSON payload received. Unknown name "max_tokens": Cannot find field.',
        "max_tokens: Extra inputs are not permitted",
    ],
)
def test_the_remedy_for_a_refused_name_of_the_cap_works(live, provider, words):
    def reply(seen):
        return refusal(400, words) if "max_tokens" in seen.body else provider.usual(seen)

    provider.script["guesser"] = [reply] * 9
    assert 'Set api = "openai"' in live.text(*ONE, status=3)
    live.write("harness.toml", provider.config(guesser='api = "openai"'))
    live.run(*ONE)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (429, "Request too large for gpt-4.1 on tokens per min (TPM): Limit 30000."),
        (400, "'max_tokens' or 'max_completion_tokens' is too large: 32768."),
    ],
)
def test_a_request_that_is_too_large_is_sent_once(live, provider, status, words):
    provider.script["guesser"] = [refusal(status, words, "rate_limit_exceeded")] * 9
    assert "Lower max_tokens" in live.text(*ONE, status=3)
    assert len(provider.calls("guesser")) == 1


def test_a_draft_between_thought_tags_is_no_verdict(live, provider):
    draft, final = (json.dumps({"rationale": "", "answer": word}) for word in ("NO", "YES"))
    provider.script["validator"] = [chat(f"<thought>Perhaps {draft}</thought>{final}")]
    live.run(*ONE)
    assert live.workspace.round(ROUND).turns[-1].answer == "YES"
    assert len(provider.calls("validator")) == 1


@pytest.mark.parametrize(
    ("headers", "words"),
    [
        ('{ x-team = "wrkspc_01AbCdEf23" }', "must name an environment variable"),
        ('{ "x team" = "TEAM" }', "must pair headers with variables"),
        ('{ Host = "TEAM" }', "cannot set Host"),
        ('{ x-team = "A", X-Team = "B" }', "twice"),
        ('{ Authorization = "TEAM" }', "not both"),
    ],
)
def test_a_header_that_cannot_be_meant_is_refused(live, provider, headers, words):
    live.write("harness.toml", provider.config(guesser=f"headers_env = {headers}"))
    said = live.text("runs", status=2)
    assert words in said
    assert "wrkspc" not in said


def test_a_header_goes_to_its_own_model_and_is_never_written(live, provider, monkeypatch):
    live.write("harness.toml", provider.config(guesser='headers_env = { X-Team = "TEAM" }'))
    assert "Set the variable TEAM" in live.text(*ONE, status=2)
    assert provider.seen == []

    monkeypatch.setenv("TEAM", "Team blue-otters")
    provider.script["guesser"] = [
        refusal(403, "There is no blue-otters"),
        lambda seen: provider.usual(seen) | {"echo": seen.headers["x-team"]},
    ]
    said = live.text(*ONE, status=3) + live.text(*ONE)
    sent = {(seen.role == "guesser", seen.headers.get("x-team")) for seen in provider.seen}
    assert sent == {(True, "Team blue-otters"), (False, None)}
    assert "otters" not in said + str(live.files())
    monkeypatch.delenv("TEAM")
    live.run("replay", "--http")


@pytest.mark.parametrize(
    ("header", "asked"), [("X-Title", "Twenty Questions?"), ("X-Api-Key", "[redacted]?")]
)
def test_plain_words_in_a_header_change_no_move_unless_they_are_a_credential(
    live, provider, monkeypatch, header, asked
):
    monkeypatch.setenv("WORDS", "Twenty Questions")
    live.write("harness.toml", provider.config(guesser=f'headers_env = {{ {header} = "WORDS" }}'))
    move = {"action": "ASK", "question": "Twenty Questions?", "name": None, "description": None}
    provider.script["guesser"] = [chat(json.dumps({"result": move}))]
    live.run(*ONE)
    assert live.workspace.round(ROUND).turns[0].action.question == asked
