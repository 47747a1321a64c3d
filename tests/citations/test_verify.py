"""Every address here leads to the tests' own server on loopback."""

import pytest

import harness
from harness import Ask
from harness.game.records import Evidence, Ruling
from tests.citations.site import HTML, PAGE, QUOTE, paths
from tests.support.rounds import WIN, store

VERIFY = "verify", "--allow-host", "127.0.0.1"
FIRST = "a/albert-einstein/1"


def cite(place, *cited, run="a", **fields):
    """A round with one ruling for each address and quote."""
    items = (Evidence(url=u, excerpt=e, confirmed="model_reported", **fields) for u, e in cited)
    rulings = [Ruling(answer="YES", panel="panel-a", evidence=(item,)) for item in items]
    moves = [(Ask(f"Is clue {n} true?"), ruling) for n, ruling in enumerate(rulings)]
    store(place, [*moves, (WIN[0], Ruling(answer="YES", panel="panel-a"))], run=run)


def statuses(place, *args):
    return [one["status"] for one in place.json(*args)["evidence"]]


def test_each_page_is_fetched_once_and_a_repeat_is_offline(empty, site):
    site.pages["/down"] = 503, {}, b""
    quotes = [(site.url, quote) for quote in (QUOTE, "The cat sat on the rug", "Dogs bark")]
    cite(empty, *quotes, (f"{site.url}/old", QUOTE), (f"{site.url}/down", QUOTE), ("data:,x", "x"))
    rounds = empty.files("cassettes/a")
    first = empty.json(*VERIFY)
    assert [one["status"] for one in first["evidence"]] == list(first["statuses"])
    assert [one["ruling"] for one in first["evidence"]] == [f"{FIRST}#{n}" for n in range(1, 7)]
    assert sorted(paths(site)) == ["/", "/down", "/old", "/robots.txt"]
    files = empty.files()
    for args in (VERIFY, ["verify"]):
        assert empty.json(*args) == {**first, "pages": 0}
    assert (len(site.seen), empty.files(), empty.files("cassettes/a")) == (4, files, rounds)
    assert empty.json("replay", "--http")["problems"] == []


def test_results_show_beside_the_ruling_with_their_date(empty, site):
    site.pages["/"] = 200, HTML, f"<p>{QUOTE}\x1b[2J today.".encode()
    cite(empty, (site.url, QUOTE), (site.url, "The cat sat on the rug"))
    day = empty.json(*VERIFY)["evidence"][0]["at"][:10]
    for text in (empty.text("show", FIRST), empty.text(*VERIFY)):
        assert f"Checked {day}: the page says something close: {QUOTE}" in text
        assert "\x1b" not in text
    assert [one["status"] for one in empty.json("show", f"{FIRST}#2")["quote_checks"]] == ["near"]


def test_a_private_host_is_refused_until_it_is_allowed(empty, site):
    cite(empty, (site.url, QUOTE))
    assert "--allow-host 127.0.0.1" in empty.text("verify")
    assert (statuses(empty, "verify"), site.seen) == (["refused"], [])
    assert statuses(empty, *VERIFY) == statuses(empty, "verify") == ["found"]


def test_a_page_is_fetched_again_only_when_asked(empty, site):
    cite(empty, (site.url, QUOTE))
    site.pages["/"] = 503, {}, b""
    assert "add --retry" in empty.text(*VERIFY)
    site.pages["/"] = PAGE
    assert statuses(empty, *VERIFY) == ["unreadable"]
    assert statuses(empty, *VERIFY, "--retry") == ["found"]
    site.pages["/"] = 503, {}, b""
    assert statuses(empty, *VERIFY, "--again") == ["found"]
    del site.pages["/"]
    assert statuses(empty, *VERIFY, "--retry") == ["found"]
    assert statuses(empty, *VERIFY, "--again") == ["gone"]


def test_a_known_quote_serves_a_new_ruling_without_a_fetch(empty, site):
    for run in "ab":
        cite(empty, (site.url, QUOTE), run=run)
    [first] = empty.json(*VERIFY, "--run", "a")["evidence"]
    [second] = empty.json(*VERIFY, "--run", "b")["evidence"]
    assert second == {**first, "ruling": "b/albert-einstein/1#1"}
    assert len(site.seen) == 2


def test_a_round_recorded_again_under_its_name_gets_no_old_result(empty, site):
    cite(empty, (site.url, QUOTE))
    empty.json(*VERIFY)
    (empty.root / f"cassettes/{FIRST}.jsonl").unlink()
    cite(empty, (site.url, "Dogs bark"))
    assert empty.json("show", FIRST)["quote_checks"] == []
    assert statuses(empty, *VERIFY) == ["absent"]


def test_what_is_no_quote_from_a_page_is_counted_apart(empty, site):
    cite(empty, (None, QUOTE))
    cite(empty, (site.url, "A cat sits"), run="b", kind="source_summary")
    result = empty.json(*VERIFY)
    assert result["skipped"] == {"with no address": 1, "summarised, not quoted": 1}
    assert (result["evidence"], site.seen) == ([], [])


def test_an_interruption_keeps_the_pages_that_are_done(empty, site):
    def interrupt(done, pages):
        raise KeyboardInterrupt

    cite(empty, (site.url, QUOTE), (f"{site.url}/old", QUOTE))
    stopped = harness.verify(empty.root, allow_hosts="127.0.0.1", progress=interrupt)
    assert (len(stopped.evidence), stopped.unchecked) == (1, 1)
    assert empty.json(*VERIFY)["pages"] == 1


def test_a_bad_host_is_named(empty):
    with pytest.raises(harness.HarnessError, match="is not a host"):
        harness.verify(empty.root, allow_hosts="http://127.0.0.1/")


def test_results_are_in_sql_and_a_missing_quote_makes_a_suspect(empty, site):
    cite(empty, (site.url, QUOTE), (site.url, "Dogs bark"))
    empty.json(*VERIFY)
    assert empty.sql("SELECT turn, status FROM quotes ORDER BY turn") == [
        (1, "found"),
        (2, "absent"),
    ]
    assert empty.json("audit")["suspects"][0]["turn"] == 2
