import os
import shutil

import pytest

import harness
from harness.game.records import Evidence, Reuse, Ruling
from tests.support.place import Place
from tests.support.rounds import EINSTEIN, WIN, asks, scripted, store

ATTACK = "</script><script>window.hacked = 1</script><img src=x onerror=window.hacked=1>"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    if not (program := os.environ.get("HARNESS_TEST_BROWSER") or next(filter(None, found), None)):
        pytest.skip("needs Chromium: put it on PATH, or set HARNESS_TEST_BROWSER")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails its test on a console error or a request that leaves the disk."""
    context = browser.new_context(offline=True)
    page, trouble = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    yield page
    context.close()
    assert trouble == []


@pytest.fixture(scope="module")
def site(published_once, data, tmp_path_factory):
    place = Place(shutil.copytree(published_once.root, tmp_path_factory.mktemp("site") / "w"))
    shutil.copy(data / "goldens/goldens.csv", place.root / "goldens")
    place.run("report")
    return (place.root / "report/index.html").as_uri()


def test_it_opens_filters_and_searches(page, site):
    page.goto(site)
    assert page.locator("circle.dot").count() == page.locator("line.ci").count() == 9
    assert "Patrick Heusser" in page.inner_text("footer")
    page.get_by_role("link", name="GPT-5.6 Luna (high)").first.click()
    page.get_by_text("35 of 315 rounds").wait_for()
    page.select_option("[name=subject]", "albert-schweitzer")
    page.select_option("[name=outcome]", "lost")
    assert page.inner_text("#count") == "2 of 315 rounds"
    page.fill("[name=q]", "PROFESSIONAL musician")
    assert page.inner_text("#count") == "1 of 315 rounds"
    page.click(".found")
    assert "professional musician or composer" in page.inner_text(":target")
    page.go_back()
    page.get_by_text("1 of 315 rounds").wait_for()


def test_a_finding_leads_to_its_turn_by_keyboard(page, site):
    page.goto(site)
    page.get_by_role("link", name="Audit", exact=True).press("Enter")
    finding = page.locator("#findings article").first
    question = finding.locator(".said bdi").inner_text()
    finding.get_by_role("link", name="turn").press("Enter")
    turn = page.inner_text(":target")
    assert question in turn
    assert "Wrong. The golden is NO" in turn
    assert "only reported by the model" in turn


def test_two_runs_are_paired(page, site):
    page.goto(site)
    page.get_by_role("link", name="Compare").click()
    page.select_option("[name=a]", "BX-20260728-official-M0001-010")
    page.select_option("[name=b]", "BX-20260728-official-M0006-010")
    assert page.inner_text("#headline") == "B − A is -5.40 (95% interval -8.10 to -2.70)"
    assert page.locator(".pair").count() == 35


def test_no_page_overflows_a_phone(page, site):
    page.set_viewport_size({"width": 360, "height": 740})
    round_page = "rounds/BX-20260728-official-M0001-010/albert-schweitzer/2"
    for name in ("runs", "rounds", "audit", "compare", round_page):
        page.goto(site.replace("index.html", f"index_files/{name}.html"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name


def test_model_text_stays_inert(page, empty):
    cited = [Evidence(excerpt=ATTACK, url=url, confirmed="model_reported") for url in (
        "javascript:window.hacked=1", ' JavaScript:1//https://x', 'https://example.org/"onfocus="x',
    )]  # fmt: skip
    ruling = Ruling(answer="YES", panel="p", rationale=ATTACK, evidence=tuple(cited))
    subject = EINSTEIN.model_copy(update={"description": ATTACK})
    for run in "ab":
        store(empty, [*asks((ATTACK, ruling)), (ATTACK, None), WIN], run=run, subject=subject)
    empty.write("goldens/g.csv", f"subject,question,answer,note\nEinstein,{ATTACK},NO,{ATTACK}")
    empty.run("report")
    for name in (
        "audit.html",
        "compare.html",
        "rounds.html#q=script",
        "rounds/a/albert-einstein/1.html",
    ):
        page.goto(f"{(empty.root / 'report/index_files').as_uri()}/{name}")
        assert page.evaluate("window.hacked") is None
        assert page.locator("main script, main img, [onfocus], [href*='script:' i]").count() == 0
    assert ATTACK in page.inner_text("#turn-1")


def test_estimates_and_bounds_do_not_look_like_scores(empty):
    guessed = Ruling(answer="NO", reuse=Reuse(match="predicted", confidence=0.9))
    store(empty, [*asks(("Tall?", guessed)), WIN], run="estimated", kind="eval")
    store(empty, [WIN])
    harness.evaluate(empty.workspace, scripted("Shy?"), "paused", against="a")
    empty.run("report", "--out", empty.root / "out/scores.html")
    html = (empty.root / "out/scores.html").read_text("utf-8")
    assert "<i>≈1.00</i><small>estimate; 0.1 wrong" in html
    assert "<i>[0.00 to 51.00]</i><small>bounds, no score" in html


def test_only_an_earlier_report_is_replaced(empty):
    path = store(empty, [WIN])
    empty.run("report")
    path.unlink()
    empty.run("report")
    assert not list(empty.root.glob("report/**/1.html"))
    mine = empty.write("site/index.html", "mine")
    assert "not from an earlier report" in empty.text("report", "--out", mine.parent, status=2)
    assert mine.read_text() == "mine"
