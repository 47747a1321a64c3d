import errno
import gzip
import json
import os
import time

import pytest

from harness.models import budget, caller, network, transport
from tests.models.test_recording import ONE, ROUND, saved_calls
from tests.support.provider import PAGE, QUOTE, Provider, Raw, chat


def trickle(seen):
    def chunks():
        for _ in range(100):
            time.sleep(0.05)
            yield b" "

    return Raw(body=chunks())


def error(code, **more):
    return {"error": {"code": code, "message": "Trouble", **more}}


def verdict(**fields):
    text = json.dumps({"evidence": [], "rationale": "", "answer": "NO"} | fields)
    return chat(text, annotations=[{"url_citation": {"url": PAGE}}])


CITED = {"evidence": [{"url": PAGE, "excerpt": QUOTE}], "rationale": "", "answer": "NO"}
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
    "wrong token": verdict(answer="RATHER_NO"),
    "no evidence": verdict(),
    "no search": chat(json.dumps(CITED)),
}
PAID = {"refusal", "wrong token", "no evidence", "no search"}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_retried_within_bounds_and_never_becomes_an_answer(live, provider, name):
    if name == "trickle":
        live.write("harness.toml", provider.config(oracle="timeout = 0.7"))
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


@pytest.fixture
def waits(monkeypatch):
    seen = []

    async def sleep(self, seconds):
        seen.append(seconds)

    monkeypatch.setattr(budget.Budget, "sleep", sleep)
    return seen


def test_retry_after_is_honoured_unless_it_is_too_long(live, provider, waits):
    provider.script["oracle"] = [Raw(429, error(429), [("retry-after", s)]) for s in ("7", "9999")]
    assert "asks for a wait of 9999 s" in live.text(*ONE, status=3)
    assert waits == [7]


def test_an_outage_of_minutes_is_ridden_out_and_shown(live, provider, waits, monkeypatch):
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.5)
    live.write("harness.toml", provider.config().replace("attempts = 3", ""))
    provider.script["oracle"] = [Raw(503, b"<h1>Back soon</h1>")] * 19
    assert "s to retry the Oracle (attempt 2 of at most 20): HTTP 503: Back soon." in live.text(
        *ONE
    )
    assert 7 * 60 < sum(waits) < 13 * 60


def test_an_unusable_verdict_is_paid_for_three_times_at_most(live, provider):
    live.write("harness.toml", provider.config().replace("attempts = 3", ""))
    provider.script["reviewer"] = [chat("Yes, I think so.")] * 20
    assert "(attempt 2 of at most 3)" in live.text(*ONE, status=3)
    assert len(provider.calls("reviewer")) == 3


def test_a_cut_off_verdict_is_not_asked_for_again_until_the_cap_is_raised(live, provider):
    provider.script["reviewer"] = [chat('{"answer": "NO"', "length")]
    for _ in range(2):
        assert "Raise its max_tokens" in live.text(*ONE, status=3)
        assert len(provider.calls("reviewer")) == 1
    live.write("harness.toml", provider.config(oracle="max_tokens = 9000"))
    live.run(*ONE)
    assert live.json("replay", "--http")["calls"] == len(provider.seen) == 9


def test_a_question_with_nothing_to_search_for_ends_as_unknown(live, provider):
    cited = [{"url": PAGE, "excerpt": QUOTE, "kind": "quotation"}]
    unknown = CITED | {"evidence": cited, "basis": "other", "answer": "UNKNOWN"}
    provider.script["oracle"] = [chat(json.dumps(unknown))] * 2
    live.run(*ONE, "--edition", "1.1")
    ruling = live.workspace.round(ROUND).turns[0].ruling
    assert (ruling.answer, ruling.evidence, ruling.cost) == ("UNKNOWN", (), 0.02)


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


def said(message, **more):
    return {"error": {"message": message, **more}}


def unavailable(code, *excluded_by, retryable=False):
    availability = {"code": code, "retryable": retryable, "excluded_by": excluded_by}
    return said("Unavailable", availability=availability)


UPSTREAM = json.dumps(said("Unknown field: verbosity"))
REFUSALS = [
    (401, error(401), "refused the key (HTTP 401: Trouble)", 1),
    (400, b'[{"error": {"details": [{"reason": "API_KEY_INVALID"}]}}]', "refused the key", 1),
    (400, {"error": "Incorrect API key provided: xa***9z."}, "provided: [redacted])", 1),
    (402, error(402), "no credit", 1),
    (200, error(402), "no credit", 1),
    (429, error("credit_balance_exhausted", type="insufficient_quota"), "no credit", 1),
    (400, said("Your credit balance is too low."), "no credit", 1),
    (402, said("This needs more credits, or fewer max_tokens."), "or lower max_tokens", 1),
    (403, said("Key limit exceeded (total limit)"), "spending limit", 1),
    (429, said("It has reached its monthly spending limit."), "a spending limit was reached", 1),
    (400, {"fault": {"faultstring": "No such route"}, "id": "a1"}, "HTTP 400: No such route.", 3),
    (403, error("unsupported_country_region_territory"), "your region", 1),
    (400, said("User location is not supported."), "your region", 1),
    (403, b"<html><style>p {}</style><p>Blocked</p></html>", "access (HTTP 403: Blocked)", 1),
    (404, {"error": "Not Found", "message": "No model gpt-0"}, "No model gpt-0", 1),
    (503, error("model_not_found"), "no such model", 1),
    (400, said("gpt-0 is not a valid model ID"), "Check base_url and model", 1),
    (400, said("Provider returned error", metadata={"raw": UPSTREAM}), "error; Unknown field", 3),
    (422, {"detail": [{"msg": "Extra inputs"}]}, "HTTP 422: Extra inputs", 3),
    (400, said("At most 16384 completion tokens."), "Lower max_tokens", 3),
    (403, said("Input was flagged", metadata={"reasons": ["violence"]}), "a guardrail", 5),
    (403, said("Request blocked: a pattern", metadata={"patterns": ["country"]}), "guardrail", 5),
    (403, said("Request blocked: x", metadata={"guardrail": "country names"}), "a guardrail", 5),
    (403, b"<p>Request blocked. We cannot connect to the server.</p>", "refused access", 1),
    (404, said("No endpoints available matching your guardrails"), "no backend left", 1),
    (403, said("Declined", metadata={"error_type": "refusal"}), "a guardrail", 5),
    (429, error("project_spend_limit_exceeded", type="insufficient_quota"), "spending limit", 1),
    (404, unavailable("constraint_filtered", "require_parameters"), "takes all that is asked", 1),
    (503, unavailable("privacy_restricted", "data_policy"), "privacy settings", 1),
    (404, said("No endpoints match your guardrails and data policy"), "privacy settings", 1),
    (404, unavailable("model_not_found"), "no such model", 1),
]


@pytest.mark.parametrize(("status", "body", "complaint", "rounds"), REFUSALS)
def test_a_refusal_is_explained_and_stops_the_rounds_that_would_meet_it(
    live, provider, status, body, complaint, rounds
):
    provider.script["guesser"] = [Raw(status, body)] * 5
    output = live.text(*ONE, "--rounds", 5, "--jobs", 1, status=3)
    assert complaint in " ".join(output.split())
    assert len(provider.seen) == rounds


def test_a_404_that_the_router_says_will_pass_is_waited_out(live, provider):
    provider.script["guesser"] = [Raw(404, unavailable("capacity_exhausted", retryable=True))] * 2
    assert live.json(*ONE)["runs"][0]["score"] == 2


def test_a_file_system_without_locks_is_named(live, provider, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert "that has no locks" in " ".join(live.text(*ONE, status=2).split())
    assert provider.seen == []


def test_a_server_that_is_not_running_stops_the_run_at_once(live, waits):
    with Provider() as gone:
        live.write("harness.toml", gone.config().replace("attempts = 3", ""))
    output = live.text(*ONE, "--rounds", 5, "--jobs", 1, status=3)
    assert ("that the server is running" in output, len(waits)) == (True, 2)


def test_a_redirect_is_named_and_not_followed(live, provider):
    with Provider() as other:
        provider.script["guesser"] = [Raw(307, headers=[("location", other.url)])]
        assert f"redirects to {other.url}" in live.text(*ONE, status=3)
        assert other.connections == 0


@pytest.fixture
def proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Provider() as server:
        monkeypatch.setenv("HTTP_PROXY", server.url.removesuffix("/v1"))
        yield server


def test_loopback_calls_need_no_proxy_and_no_certificates(live, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", "gone.pem")
    live.run(*ONE)
    assert proxy.connections == 0


def test_other_calls_go_through_the_proxy(live, provider, proxy, monkeypatch):
    monkeypatch.setattr(network, "is_loopback", lambda host: False)
    proxy.script["guesser"] = [Raw(407)]
    assert "Check the proxy in HTTP_PROXY" in live.text(*ONE, status=3)
    live.run(*ONE)
    assert (len(proxy.seen), provider.connections) == (9, 0)


@pytest.mark.parametrize(
    ("name", "value"),
    [("ALL_PROXY", "gopher://me:hunter2@127.0.0.1"), ("SSL_CERT_FILE", "gone.pem")],
)
def test_a_setting_that_cannot_work_is_named(live, proxy, monkeypatch, name, value):
    monkeypatch.setattr(network, "is_loopback", lambda host: False)
    network._tls.cache_clear()
    monkeypatch.setenv(name, value)
    output = live.text(*ONE, status=2)
    assert (name in output, "hunter2" in output, proxy.connections) == (True, False, 0)


def test_a_missing_key_is_reported_before_any_call(live, provider, monkeypatch):
    monkeypatch.delenv("TEST_KEY")
    assert "Set the variable TEST_KEY" in live.text(*ONE, "--guesser", "baseline", status=2)
    assert (provider.connections, live.files("cassettes")) == (0, {})


def test_the_sdks_variables_reach_no_server(live, provider, monkeypatch):
    mine = "FromTheEnvironment1"
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", mine)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/{mine}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: Bearer {mine}\nX-Own: {mine}")
    keyless = f'[guessers.open]\nbase_url = "{provider.url}/"\nmodel = "g"\n'
    live.write("harness.toml", provider.config() + keyless)
    live.run(*ONE, "--guesser", "open")
    assert mine not in str(provider.seen)
    for seen in provider.seen:
        key = "none" if seen.role == "guesser" else provider.key
        assert seen.headers["authorization"] == f"Bearer {key}"
        assert seen.path == "/v1/chat/completions"


def test_secrets_reach_no_file_and_no_output(live, provider, monkeypatch):
    cookie, account, user = "cookie-4711-4711", "org-Abc123Def456", "user_2xYz987654321"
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


def test_a_call_that_only_partly_fits_on_the_disk_stops_the_round(live, provider):
    pytest.importorskip("resource")
    live.run(*ONE, "--run", "sized")
    first = len((live.root / "cassettes/sized/albert-einstein/1.http.json").read_bytes()) // 2
    provider.seen.clear()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({first}, -1))"
    live.write("limited/sitecustomize.py", limit)
    path = os.pathsep.join([str(live.root / "limited"), os.environ.get("PYTHONPATH", "")])
    assert b"cannot be written" in live.spawn(*ONE, PYTHONPATH=path).communicate()[1]
    live.run(*ONE)
    assert len(provider.seen) == 8 + 1
