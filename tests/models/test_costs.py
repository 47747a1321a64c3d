import pytest

from harness.models.completions import cost
from harness.panel.evidence import confirmation, unmarked
from harness.workspace.model_config import Prices
from tests.models.test_recording import ONE
from tests.support.provider import Raw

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
        (TOKENS, None, None),
        (None, PRICES, None),
    ],
)
def test_cost_is_the_providers_else_the_prices_else_unknown(usage, prices, expected):
    assert cost({"usage": usage}, prices) == pytest.approx(expected)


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
