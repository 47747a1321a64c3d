"""Every address here leads to the tests' own server on loopback."""

import gzip
import ssl
import subprocess
import sys

import pytest
import trustme

from harness.citations import fetching, request
from harness.citations.checking import check_pages
from harness.loops import next_loop
from tests.citations.site import HTML, PAGE, QUOTE, TRICKLE, paths, serving
from tests.citations.walls import WALLS


def check(address, allow=("127.0.0.1",)):
    [(_, [result])] = check_pages(next_loop(), {address: [QUOTE]}, allow)
    return result


def redirect(to, **headers):
    return 302, {"Location": to, **headers}, b""


def test_a_page_is_fetched_once(site):
    quotes = {site.url: [QUOTE, "Dogs bark"], f"{site.url}/#a": ["The cat sat on the rug"]}
    results = dict(check_pages(next_loop(), quotes, ["127.0.0.1"]))
    assert [[r.status for r in results[url]] for url in quotes] == [["found", "absent"], ["near"]]
    assert paths(site) == ["/robots.txt", "/"]


GZIP = {"Content-Encoding": "gzip"}
REPLIES = {
    "gzip": ((200, GZIP, gzip.compress(PAGE[2])), "found", "", False),
    "plain": ((200, {"Content-Type": "text/plain"}, PAGE[2]), "found", "", False),
    "410": ((410, {}, b""), "gone", "410", False),
    "403": ((403, {}, b""), "unreadable", "403", False),
    "503": ((503, {}, b""), "unreadable", "503", True),
    "pdf": ((200, {"Content-Type": "application/pdf"}, b"x"), "unreadable", "not text", False),
    "empty": ((200, HTML, b""), "unreadable", "no text", False),
    "shell": ((200, HTML, b"<p>Loading<script>go()</script>"), "unreadable", "no text", False),
    "bomb": ((200, GZIP, gzip.compress(b"a" * 6_000_000)), "unreadable", "too large", False),
    "stacked": ((200, {"Content-Encoding": "gzip, gzip"}, b""), "unreadable", "compressed", False),
    "bad gzip": ((200, GZIP, b"not gzip"), "unreadable", "failed", True),
    "cut off": ((200, {"Content-Length": "99"}, b"x"), "unreadable", "failed", True),
    "loop": (redirect("/"), "unreadable", "redirects", False),
    "scheme": (redirect("data:,x"), "refused", "only http", True),
}


@pytest.mark.parametrize("name", REPLIES)
def test_replies(site, name):
    site.pages["/"], status, detail, retry = REPLIES[name]
    result = check(site.url)
    assert (result.status, result.retry) == (status, retry)
    assert detail in result.detail


TEAPOT = "A teapot is a vessel for steeping leaves."
KETTLE = "<p>A kettle is a kind of pot with a lid, a spout and a handle, for boiling water."


@pytest.mark.parametrize(
    ("html", "status"),
    [
        *((wall, "unreadable") for wall in WALLS.values()),
        (KETTLE, "absent"),
        (f"<script></script>{KETTLE * 40}", "absent"),
        (f"<meta http-equiv=refresh content=300>{KETTLE} It fills a teapot.", "absent"),
        (f"{WALLS['consent']}{KETTLE} It fills a teapot.", "absent"),
        (f"{WALLS['consent']}<p>{TEAPOT}", "found"),
    ],
    ids=[*WALLS, "static", "long", "reloading", "under a banner", "found under a banner"],
)
def test_a_quote_is_absent_only_from_a_page_that_showed_its_content(site, html, status):
    site.pages["/"] = 200, HTML, html.encode()
    [(_, [result])] = check_pages(next_loop(), {site.url: [TEAPOT]}, ["127.0.0.1"])
    assert result.status == status


def test_a_trickle_times_out(site, monkeypatch):
    monkeypatch.setattr(request, "TIMEOUT_SECONDS", 0.2)
    site.pages["/"] = TRICKLE
    result = check(site.url)
    assert "timed out" in result.detail
    assert result.retry


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_loopback_is_refused_before_any_request(site, host):
    assert check(f"http://{host}:{site.server_port}/", allow=()).status == "refused"
    assert site.seen == []


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
def test_redirects_are_guarded(site, path):
    site.pages[path] = redirect(f"http://localhost:{site.server_port}/inner")
    assert "--allow-host localhost" in check(site.url).detail
    assert not any("localhost" in headers["Host"] for _, headers in site.seen)


def test_robots_is_obeyed_at_a_redirect_target(site):
    with serving() as other:
        other.pages["/robots.txt"] = (200, {}, b"User-agent: deep20-harness\nDisallow: /")
        site.pages["/"] = redirect(other.url)
        assert check(site.url).detail == "robots.txt forbids it"
        assert paths(other) == ["/robots.txt"]


def test_a_failing_robots_file_allows_nothing_for_now(site):
    site.pages["/robots.txt"] = (500, {}, b"")
    assert check(site.url).retry
    assert paths(site) == ["/robots.txt"]


def test_crawl_delay_is_obeyed_within_reason(site, monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(fetching, "sleep", sleep)
    monkeypatch.setattr(fetching, "monotonic", lambda: 0)
    site.pages["/robots.txt"] = (200, {}, b"User-agent: *\nCrawl-delay: 9999")
    assert check(site.url).status == "found"
    assert pauses[-1] == fetching.MAX_PAUSE_SECONDS


def test_nothing_private_is_sent(site, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    site.pages["/first"] = redirect("/", **{"Set-Cookie": "a=b"})
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert check(f"{site.url}/first").status == "found"
    sent = {name for _, headers in site.seen for name in headers}
    assert sent == {"Host", "User-Agent", "Accept", "Accept-Encoding"}


def test_tls_is_verified_for_the_name(site, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(tls)
    with authority.cert_pem.tempfile() as trusted, serving(tls) as secure:
        monkeypatch.setenv("SSL_CERT_FILE", trusted)
        assert check(f"https://localhost:{secure.server_port}/", ["localhost"]).status == "found"
        assert "certificate" in check(f"https://127.0.0.1:{secure.server_port}/").detail


def test_a_stuck_host_holds_up_neither_others_nor_closing(site):
    site.pages["/stuck"] = TRICKLE
    stuck = f"http://localhost:{site.server_port}"
    quotes = {url: [QUOTE] for url in (f"{stuck}/stuck", f"{stuck}/next", site.url)}
    results = check_pages(next_loop(), quotes, ["localhost", "127.0.0.1"])
    assert next(results)[0] == site.url
    results.close()
    assert "/next" not in paths(site)


def test_an_iterator_left_open_does_not_hold_up_the_exit(site):
    code = f"""
from harness.citations.checking import check_pages
from harness.loops import next_loop
results = check_pages(next_loop(), {{"{site.url}": []}})
next(results)
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
