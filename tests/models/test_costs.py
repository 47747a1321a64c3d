import pytest

from harness.models.completions import cost
from harness.panel.evidence import confirmation, unmarked
from harness.workspace.model_config import Prices
from tests.models.test_recording import ONE, ROUND
from tests.support.provider import Raw, chat

PRICES = Prices(input=2, output=10, cached_input=1, search=0.01)
TOKENS = {"prompt_tokens": 1000, "completion_tokens": 100}


@pytest.mark.parametrize(
    ("usage", "prices", "expected"),
    [
        (TOKENS | {"cost": 0.5}, PRICES, 0.5),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, None, 2.1),
        (TOKENS, PRICES, 0.003),
        (TOKENS | {"prompt_tokens_details": {"cached_tokens": 500}}, PRICES, 0.0025),
        (TOKENS | {"server_tool_use": {"web_search_requests": 2}}, PRICES, 0.023),
        (TOKENS | {"server_tool_use_details": {"web_search_requests": 1}}, PRICES, 0.013),
        (TOKENS | {"server_tool_use": {"web_search_requests": 1}}, Prices(input=1, output=1), None),
        (TOKENS | {"total_tokens": 1500}, PRICES, 0.007),
        (TOKENS | {"total_tokens": 1100}, PRICES, 0.003),
        (TOKENS | {"completion_tokens_details": {"reasoning_tokens": 400}}, PRICES, 0.007),
        (TOKENS | {"completion_tokens_details": {"reasoning_tokens": 40}}, PRICES, 0.003),
        (TOKENS | {"cost": {"total_cost": 0.25}}, None, 0.25),
        (TOKENS | {"cost": "0.25"}, None, 0.25),
        (TOKENS | {"cost_in_usd_ticks": 25 * 10**8}, None, 0.25),
        (TOKENS | {"prompt_tokens_details": {"cache_write_tokens": 1000}}, PRICES, 0.0035),
        (TOKENS | {"prompt_cache_hit_tokens": 500}, PRICES, 0.0025),
        ({"prompt_tokens": 0, "completion_tokens": 0}, PRICES, None),
        (None, Prices(input=0, output=0), 0),
        (TOKENS, None, None),
        (None, PRICES, None),
    ],
)
def test_cost_is_the_providers_else_the_prices_else_unknown(usage, prices, expected):
    assert cost({"usage": usage}, prices) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("tier", "billed", "expected"),
    [("flex", {}, 0.0115), ("default", {}, 0.013), ("flex", {"cost": 0.5}, 0.5)],
)
def test_the_flex_tier_halves_the_price_of_tokens_alone(tier, billed, expected):
    usage = TOKENS | billed | {"server_tool_use": {"web_search_requests": 1}}
    assert cost({"usage": usage, "service_tier": tier}, PRICES) == pytest.approx(expected)


def test_an_unknown_cost_is_never_zero(live, provider):
    provider.cost = None
    result = live.json(*ONE)
    assert (result["spent"], result["runs"][0]["cost"]["total"]) == (None, None)


def test_a_cap_stops_concurrent_rounds_cleanly_and_counts_every_start(live, provider):
    many = [*ONE, "--rounds", 10]
    for _ in range(2):
        (run,) = live.json(*many, "--max-cost", 0.25, status=3)["runs"]
        assert (len(provider.seen), run["cost"]["total"]) == (25, pytest.approx(0.25))
    (run,) = live.json(*many, "--max-cost", 0.8)["runs"]
    assert (len(provider.seen), run["cost"]["total"]) == (80, pytest.approx(0.8))


def broken_off(seen):
    return Raw(body=[b"{"], headers=[("content-length", "99")])


def test_a_lost_call_makes_the_cost_a_lower_bound_and_counts_toward_the_cap(live, provider):
    provider.script["oracle"] = [None, broken_off, Raw(body=[b'{"choices":'])]
    for _ in range(2):
        (run,) = live.json(*ONE, "--max-cost", 0.08, status=3)["runs"]
        assert (len(provider.seen), run["lost_calls"], run["cost"]["total"]) == (8, 2, 0.06)
    live.run(*ONE)
    assert "≥$0.08" in live.text("score")
    assert live.sql("SELECT cost, lost_calls FROM runs") == [(0.08, 2)]
    live.run("replay", "--http")


def test_a_cap_stops_a_run_whose_calls_are_all_lost(live, provider):
    provider.script["guesser"] = [broken_off] * 15
    output = live.text(*ONE, "--rounds", 5, "--max-cost", 1, status=3)
    assert ("4 got no whole reply" in output, len(provider.seen)) == (True, 4)
    assert "raise --max-cost" in live.text(*ONE, "--rounds", 5, "--max-cost", 1, status=3)
    assert len(provider.seen) == 4
    provider.script.clear()
    live.run(*ONE, "--rounds", 5, "--max-cost", 2)


@pytest.mark.parametrize(
    ("reply", "lost"),
    [
        (Raw(504), 1),
        (Raw(524, b"<p>A timeout occurred</p>"), 1),
        (Raw(200, b" \n"), 1),
        (chat("", None) | {"usage": None}, 1),
        ({"error": {"code": 504}}, 1),
        (Raw(503), 0),
        ({"error": {"code": 429}}, 0),
    ],
)
def test_a_gateway_timeout_or_a_blank_may_have_been_billed(live, provider, reply, lost):
    provider.script["guesser"] = [reply]
    result = live.json(*ONE)
    assert (result["lost_calls"], result["runs"][0]["lost_calls"]) == (lost, lost)


def test_a_probe_remembers_its_lost_calls(live, provider):
    live.run(*ONE)
    provider.seen.clear()
    provider.script["guesser"] = [None, *[broken_off] * 9]
    for _ in range(2):
        live.run("probe", "--guesser", "model", "--max-cost", 0.03, "--jobs", 1, status=3)
        assert len(provider.seen) == 3


def test_a_reply_without_usage_holds_its_share_of_the_cap_and_blocks_nothing(live, provider):
    provider.script["reviewer"] = [lambda seen: provider.usual(seen) | {"usage": None}]
    live.run(*ONE, "--max-cost", 0.05, status=3)
    assert len(provider.seen) == 5
    (run,) = live.json(*ONE, "--max-cost", 1)["runs"]
    assert (run["score"], run["cost"]["reviewer"]) == (2, None)


def test_a_server_that_never_reports_usage_cannot_be_capped(live, provider):
    provider.script["guesser"] = [lambda seen: provider.usual(seen) | {"usage": None}] * 15
    assert "cannot be enforced" in live.text(*ONE, "--rounds", 5, "--max-cost", 1, status=2)
    assert len(provider.calls("guesser")) == 4


def test_the_cached_share_and_a_spread_over_backends_are_shown(live, provider):
    def served(backend):
        usage = {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 800}, "cost": 1}
        return lambda seen: provider.usual(seen) | {"provider": backend, "usage": usage}

    provider.script["guesser"] = [served("Azure"), served("OpenAI")]
    output = live.text(*ONE)
    assert "80.0% of the input cached" in output
    assert "Guesser was spread over Azure, OpenAI" in output
    assert live.workspace.round(ROUND).replies[0].usage.backend == "Azure"


def test_an_error_that_used_nothing_costs_nothing(live, provider):
    usage = {"prompt_tokens": 0, "completion_tokens": 0}
    provider.script["oracle"] = [{"error": {"code": 502}, "usage": usage}]
    assert live.json(*ONE, "--max-cost", 1)["spent"] == 0.08


def test_a_cap_that_cannot_be_enforced_is_refused(live, provider):
    provider.cost = None
    assert "cannot be enforced" in live.text(*ONE, "--rounds", 5, "--max-cost", 1, status=2)
    assert "cannot be enforced" in live.text(*ONE, "--rounds", 5, "--max-cost", 1, status=2)
    assert len(provider.seen) == 1
    live.write("harness.toml", provider.config("openai"))
    assert "Oracle's calls" in live.text(*ONE, "--run", "other", "--max-cost", 1, status=2)
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    ("url", "excerpt", "expected"),
    [
        ("http://www.example.org/a/?utm_source=x#top", "“born in ULM”", "quote_found"),
        ("https://example.org/a", "He was born … in 1879", "quote_found"),
        ("https://example.org/a", "in 1879 … He was born", "address_found"),
        ("https://example.org/a", "born in Ulm in 187", "address_found"),
        ("https://example.org/a", "Ulm", "address_found"),
        ("https://example.org/b", "born in Ulm", "model_reported"),
    ],
)
def test_evidence_says_how_far_it_is_confirmed(url, excerpt, expected):
    retrieved = [("https://example.org/a", "He was born in Ulm in 1879.")]
    assert confirmation(url, excerpt, retrieved) == expected


def test_citation_marks_are_removed():
    assert unmarked("Born in Ulm. \ue200cite\ue202turn0search1\ue201") == "Born in Ulm."
