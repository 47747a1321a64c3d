import gzip
import json
import time

import pytest

from harness.models import budget, transport
from tests.models.test_recording import ONE, ROUND, saved_calls
from tests.support.provider import Raw, chat


def trickle(seen):
    def chunks():
        for _ in range(100):
            time.sleep(0.05)
            yield b" "

    return Raw(body=chunks())


def error(code, **more):
    return {"error": {"code": code, "message": "Trouble", **more}}


def verdict(**fields):
    return chat(json.dumps({"evidence": [], "rationale": "", "answer": "NO"} | fields))


FAULTS = {
    "429": Raw(429, error(429), [("retry-after", "0")]),
    "500": Raw(500, b"<html>Down</html>"),
    "error in a 200": error(503),
    "error in a choice": {"choices": [error(502) | {"finish_reason": "error", "message": {}}]},
    "blank 200": Raw(200, b"\n \n"),
    "bad gzip": Raw(200, b"plain", [("content-encoding", "gzip")]),
    "nested": Raw(200, b"[" * 100_000),
    "trickle": trickle,
    "refusal": chat(None, refusal="I cannot."),
    "cut off": chat('{"answer": "NO"', "length"),
    "wrong token": verdict(answer="RATHER_NO"),
    "no evidence": verdict(),
}
PAID = {"refusal", "cut off", "wrong token", "no evidence"}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_retried_within_bounds_and_never_becomes_an_answer(live, provider, name):
    if name == "trickle":
        live.write("harness.toml", provider.config(oracle="timeout = 1.5"))
    provider.script["oracle"] = [FAULTS[name]] * 4
    (run,) = live.json(*ONE, status=3)["runs"]
    assert (run["score"], len(provider.calls("oracle"))) == (None, 3)
    assert live.workspace.round(ROUND).turns == []
    assert run["cost"]["total"] == pytest.approx(0.04 if name in PAID else 0.01)

    (run,) = live.json(*ONE)["runs"]
    assert [turn.answer for turn in live.workspace.round(ROUND).turns] == ["YES"] * 3
    assert run["cost"]["total"] == pytest.approx(0.12 if name in PAID else 0.08)
    assert len(saved_calls(live)) == (12 if name in PAID else 8)
    live.run("replay", "--http")


def test_retry_after_is_honoured_unless_it_is_too_long(live, provider, monkeypatch):
    waits = []

    async def sleep(self, seconds):
        waits.append(seconds)

    monkeypatch.setattr(budget.Budget, "sleep", sleep)
    provider.script["oracle"] = [Raw(429, error(429), [("retry-after", s)]) for s in ("7", "9999")]
    live.run(*ONE, status=3)
    assert waits == [7]


def test_a_gzip_body_is_read_and_saved_as_text(live, provider):
    def zipped(seen):
        body = gzip.compress(json.dumps(provider.usual(seen)).encode())
        return Raw(200, body, [("content-encoding", "gzip")])

    provider.script["oracle"] = [zipped]
    live.run(*ONE)
    assert "thinks so" in saved_calls(live)[1]["response"]["body"]["string"]


def test_an_oversized_reply_is_refused_at_once(live, provider):
    provider.script["guesser"] = [chat("x" * transport.MAX_REPLY_BYTES)]
    assert "over the limit of 4 MB" in live.text(*ONE, status=3)
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (Raw(401, error(401)), "refused the key"),
        (Raw(402, error(402)), "no credit"),
        (error(402), "no credit"),
        (Raw(429, error("credit_balance_exhausted", type="insufficient_quota")), "no credit"),
    ],
)
def test_no_credit_or_a_bad_key_stops_the_whole_run(live, provider, reply, complaint):
    provider.script["guesser"] = [reply]
    assert complaint in live.text(*ONE, "--rounds", 5, "--jobs", 1, status=3)
    assert len(provider.seen) == 1


def test_a_missing_key_is_reported_before_any_call(live, provider, monkeypatch):
    monkeypatch.delenv("TEST_KEY")
    assert "Set the variable TEST_KEY" in live.text(*ONE, "--guesser", "baseline", status=2)
    assert (provider.connections, live.files("cassettes")) == (0, {})


def test_secrets_reach_no_file_and_no_output(live, provider, monkeypatch):
    cookie, account, user = "cookie-4711-4711", "org-Abc123Def456", "user_2xYz987654321"
    monkeypatch.setenv("OPENAI_ORG_ID", "org-FromTheEnvironment1")
    provider.headers = [("set-cookie", f"id={cookie}; Secure"), ("openai-organization", account)]
    echo = f"{provider.key} {cookie} {account}"
    provider.script["guesser"] = [chat(echo) | {"user_id": user, provider.key: 1}]
    provider.script["oracle"] = [Raw(400, {"error": {"message": f"{echo} sk-te***cdef {user}"}})]
    output = live.text(*ONE, status=3) + live.text(*ONE) + live.text("show", ROUND, "--raw")
    live.run("report")
    written = b"".join(live.files().values()).decode()
    assert "[redacted]" in output
    for secret in (provider.key, cookie, account, user, "***cdef"):
        assert secret not in output + written
    assert provider.seen[0].headers["authorization"] == f"Bearer {provider.key}"
    assert "FromTheEnvironment" not in str(provider.seen[0].headers)
