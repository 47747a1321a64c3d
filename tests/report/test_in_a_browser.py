"""The report in Chromium, opened from disk."""

import shutil

import pytest

from harness.game.records import Evidence, Guess, Ruling
from tests.support.place import Place
from tests.support.rounds import EINSTEIN, asks, store

expect = pytest.importorskip("playwright.sync_api").expect
ATTACK = "</script><script>window.hacked = 1</script><img src=x onerror=window.hacked=1>"
FIRST = "rounds/a/albert-einstein/1.html"


@pytest.fixture(scope="module")
def tab(browser):
    page, trouble = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    yield page, trouble
    page.close()


@pytest.fixture
def page(tab):
    """Fails its test on a console error or a request that leaves the disk."""
    page, trouble = tab
    trouble.clear()
    page.set_viewport_size({"width": 1100, "height": 720})
    yield page
    assert trouble == []


@pytest.fixture(scope="module")
def real(published_once, data, tmp_path_factory):
    place = Place(shutil.copytree(published_once.root, tmp_path_factory.mktemp("site") / "w"))
    shutil.copy(data / "goldens/goldens.csv", place.root / "goldens")
    place.run("report")
    return place


def visit(page, place, name="../index.html"):
    page.goto(f"{(place.root / 'report/index_files').as_uri()}/{name}")


def test_a_word_opens_its_meaning_where_it_is_used(page, lab):
    visit(page, lab, "audit.html")
    expect(page.locator("#term-outside-the-set")).to_be_hidden()
    page.get_by_role("button", name="outside the set").first.click()
    expect(page.locator(":popover-open")).to_contain_text("The golden allows UNKNOWN or several")


def test_the_list_gives_reasons_and_finds_every_match(page, lab):
    visit(page, lab, "rounds.html#run=a&outcome=lost")
    expect(page.locator("#rounds")).to_contain_text("The Validator ruled a guess UNKNOWN")
    expect(page.locator("#rounds .doubt")).to_contain_text("the subject's correct name")
    visit(page, lab, "rounds.html#q=asia")
    page.get_by_text("and 1 more").click()
    expect(page.locator("a.found:visible")).to_have_count(4)
    page.fill("[name=q]", " ASIA   born ")
    expect(page.locator("a.found")).to_have_count(3)
    page.fill("[name=q]", "this person a singer")
    expect(page.locator("a.found")).to_have_count(3)
    page.get_by_role("link", name="1. Was the person a singer? NO").click()
    expect(page.locator(":target")).to_contain_text("Was the person a singer?")


def test_the_address_keeps_the_view(page, lab):
    visit(page, lab, "rounds.html")
    page.select_option("[name=run]", "b")
    page.locator(".skip").press("Enter")
    expect(page.locator("main")).to_be_focused()
    page.reload()
    assert page.url.endswith("#run=b")
    expect(page.locator("#rounds > li")).to_have_count(2)


def test_a_run_link_leads_to_its_rows_or_to_a_message(page, lab):
    log = next(lab.root.glob("report/index_files/rounds/asked/*/retest-*"))
    page.goto(log.as_uri())
    page.locator(".stats a").click()
    expect(page.locator("#rounds")).to_contain_text("second opinion")
    for name in ("compare.html#a=gone", "audit.html#run=gone", "rounds.html#run=gone"):
        visit(page, lab, name)
        expect(page.locator("#notice")).to_contain_text("named “gone”")
    expect(page.locator("#rounds > li")).to_have_count(0)
    visit(page, lab, "question.html#subject=../x&id=1")
    expect(page.locator("#notice")).to_contain_text("no such question")


def test_a_finding_leads_to_all_that_is_known_of_its_question(page, lab):
    visit(page, lab, "audit.html")
    page.select_option("[name=verdict]", "wrong")
    finding = page.locator("article:visible")
    expect(finding).to_have_count(1)
    expect(finding.locator(".differing a")).to_have_count(2)
    finding.get_by_role("link", name="All answers").press("Enter")
    expect(page.locator("#wordings li")).to_have_count(2)
    expect(page.locator("#goldens")).to_contain_text("goldens/g.csv, line 2")
    expect(page.locator("#rulings .said .answer")).to_have_text(["YES", "NO", "NO"])
    expect(page.locator("#rulings .quote")).to_contain_text(["not on the", ": on the", ": on the"])
    expect(page.locator("#opinions .said")).to_contain_text(["By new"] * 3)
    page.locator("#rulings .said a").first.click()
    expect(page.locator(":target")).to_contain_text("Second opinion by new: NO")
    visit(page, lab, "questions.html#show=conflict")
    expect(page.locator("#questions a")).to_have_text(["Was this person a singer?"])


def test_two_runs_are_paired_as_the_command_pairs_them(page, lab):
    visit(page, lab, "compare.html#a=a&b=b")
    (row,) = lab.json("compare", "a", "b")["subjects"]
    cells = f"{row['a']:.2f}", f"{row['b']:.2f}", f"{row['difference']:+.2f}"
    expect(page.locator("#subjects td")).to_have_text([*cells, "1 (answer), 1 (move)"])
    expect(page.locator(".pair h3").first).to_contain_text("parts at turn 1, on an answer")


def test_every_page_fits_a_phone_and_can_be_tapped(page, lab):
    too_small = """() => [...document.querySelectorAll("a, button, select, input, summary")]
        .filter((one) => one.checkVisibility() && !one.matches(".skip, p a, small a"))
        .filter((one) => Math.min(one.offsetWidth, one.offsetHeight) < 24)
        .map((one) => one.outerHTML)"""
    page.set_viewport_size({"width": 320, "height": 640})
    names = "rounds.html#q=asia", "audit.html", "compare.html", "experiments.html", FIRST
    for name in (*names, "glossary.html", "questions.html", None, "../index.html"):
        if name:
            visit(page, lab, name)
        else:
            page.locator("#questions a").first.click()
            page.locator("#rulings .evidence").first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, name
        assert page.evaluate(too_small) == [], name
    expect(page.get_by_text("1 of 2 rounds lost")).to_be_visible()


def test_model_text_stays_inert(page, empty):
    cited = [Evidence(excerpt=ATTACK, url=url, confirmed="model_reported") for url in (
        "javascript:window.hacked=1", ' JavaScript:1//https://x', 'https://example.org/"onfocus="x',
    )]  # fmt: skip
    ruling = Ruling(answer="YES", panel=ATTACK, rationale=ATTACK, evidence=tuple(cited))
    subject = EINSTEIN.model_copy(update={"description": ATTACK})
    guess = Guess(ATTACK, ATTACK), "YES"
    for run in "ab":
        store(empty, [*asks((ATTACK, ruling)), (ATTACK, None), guess], run=run, subject=subject)
    empty.write("goldens/g.csv", f"subject,question,answer,note\nEinstein,{ATTACK},NO,{ATTACK}")
    empty.run("report")
    names = "../index.html", "audit.html", "compare.html", "rounds.html#q=script", "questions.html"
    for name in (*names, FIRST, None):
        if name:
            visit(page, empty, name)
        else:
            assert ATTACK in page.inner_text("#turn-1")
            page.locator("#turn-1 .onward").click()
            expect(page.locator("#rulings q").first).to_have_text(ATTACK)
        assert page.evaluate("window.hacked") is None
        assert page.locator("main script, main img, [onfocus], [href*='script:' i]").count() == 0


def test_real_runs_go_by_their_models(page, real):
    visit(page, real)
    assert page.locator("circle.dot").count() == page.locator("line.ci").count() == 9
    assert "Patrick Heusser" in page.inner_text("footer")
    page.get_by_role("link", name="GPT-5.6 Luna (high)").first.click()
    page.get_by_text("35 of 315 rounds").wait_for()
    page.select_option("[name=subject]", "albert-schweitzer")
    page.select_option("[name=outcome]", "lost")
    assert page.inner_text("#count") == "2 of 315 rounds"
    visit(page, real, "compare.html#a=BX-20260728-official-M0001-010")
    page.select_option("[name=b]", "BX-20260728-official-M0006-010")
    assert page.inner_text("#headline") == "B − A is -5.40 (95% interval -8.10 to -2.70)"
    assert page.inner_text("#verdict").startswith("Claude Opus 5 (high) is better")
    assert page.locator(".pair").count() == 35
    visit(page, real, "audit.html")
    assert "BX-" not in page.inner_text("main")
    page.fill("[name=q]", "monarch yuan")
    page.locator("article:visible .differing a").click()
    expect(page.locator(":target .said")).to_contain_text("a monarch of the Yuan dynasty? NO")


def test_going_back_returns_to_the_same_row(page, real):
    visit(page, real, "rounds.html")
    page.click("#more")
    link = page.locator("#rounds > li").nth(170).locator("a").first
    link.click()
    page.locator(".turns").wait_for()
    page.go_back()
    expect(link).to_be_in_viewport()
    expect(link).to_be_focused()
