"""Labelling in the report, from the first key to the sheet that the harness reads."""

import csv
import re
from contextlib import closing

import pytest

import harness
from harness import Ask, Guess
from harness.answers.goldens import Goldens
from harness.game.records import Ruling, Vote
from harness.workspace import sheets
from tests.report.pages import expect, hosted, settle, visit
from tests.support.rounds import EVIDENCE, WIN, asks, store

FORMULA = '=HYPERLINK("http://localhost/", "Is he tall, or not?")'
ASKED = [FORMULA, "Guess: is he a guess?", *(f"Does he own {n} cats?" for n in range(10))]


@pytest.fixture(autouse=True)
def no_labels_are_left(page):
    """Pages on disk share one storage, and these tests share one tab."""
    yield
    if page.url.startswith("file:"):
        page.evaluate("localStorage.clear()")


@pytest.fixture
def place(empty):
    """Every question is a suspect, because the roles disagreed on it."""
    votes = (
        Vote(role="oracle", answer="YES", rationale="It says so."),
        Vote(role="reviewer", answer="NO"),
    )
    ruling = Ruling(answer="YES", panel="panel-a", evidence=(EVIDENCE,), votes=votes)
    store(empty, [*asks(*((question, ruling) for question in ASKED)), WIN])
    empty.run("report")
    return empty


def saved(page, place):
    with page.expect_download() as download:
        page.click("#save")
    path = place.root / "goldens" / download.value.suggested_filename
    download.value.save_as(path)
    return path


def test_suspects_are_labelled_by_keyboard_and_saved_as_goldens(page, place):
    visit(page, place, "audit.html")
    cards, order = (
        page.locator("#suspects-list .card"),
        harness.label_queue(place.root, by="x").items,
    )
    expect(cards.locator(".said .number")).to_have_text([str(n) for n in range(1, 11)])
    first = cards.filter(has_text=FORMULA)
    expect(first.locator(".evidence q")).to_have_text("A fact.")
    expect(first.locator(".grounds .votes li")).to_contain_text(["It says so.", "Reviewer NO"])
    expect(first.locator(".following li")).to_have_count(6)
    page.keyboard.press("l")
    page.keyboard.type("@Zoë / ..\n")
    page.keyboard.type('c-1, "née" #N/A; y\nn')
    for key in ["y", "z", "u", "Shift+N", "y", "z", "x", *"sssssssyy"]:
        page.keyboard.press(key)
    expect(page.locator("#save")).to_be_focused()
    page.reload()
    expect(cards.first.locator(":checked")).to_have_value("NO")
    path = saved(page, place)
    assert re.fullmatch(r"labels-zoe-[\d-]+\.csv", path.name)
    goldens = Goldens(place.workspace).all
    answers = {0: ("NO",), 1: ("UNKNOWN",), 2: ("NO", "UNKNOWN"), 10: ("YES",), 11: ("YES",)}
    assert [(one.action, one.answers) for one in goldens] == [
        (Ask(ASKED[order[place].turn - 1]), given) for place, given in answers.items()
    ]
    assert (goldens[0].note, goldens[0].labelled_by) == ('-1, "née" #N/A; y', "@Zoë / ..")
    assert place.json("audit")["total"]["labelled"] == 5


def test_labels_made_before_a_name_is_given_get_it_when_saved(page, place):
    visit(page, place, "sample.html")
    page.get_by_label("NO", exact=True).first.check()
    page.keyboard.press("Control+s")
    expect(page.locator("#by")).to_be_focused()
    with page.expect_download() as download:
        page.keyboard.type("Ann\n")
    assert '"NO","random","Ann"' in download.value.path().read_text("utf-8")


def test_forgetting_and_taking_back_touch_only_what_they_say(page, place):
    visit(page, place, "sample.html")
    settle(page)
    page.keyboard.type("lAnn\ny")
    saved(page, place)
    page.locator("#sample .card").first.focus()
    page.keyboard.type("nzxsu")
    answers = page.locator("#sample :checked")
    assert answers.evaluate_all("all => all.map((one) => one.value)") == ["YES", "UNKNOWN"]
    page.click("#mine summary")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#forget")
    expect(answers).to_have_value("UNKNOWN")
    expect(page.locator("#save")).to_have_text("Save 1 label")


@pytest.mark.parametrize(("name", "rows"), [("audit", 3), ("sample", 2)])
def test_a_question_has_one_card_in_all_its_wordings(page, empty, name, rows):
    votes = Vote(role="oracle", answer="NO"), Vote(role="reviewer", answer="YES")
    ruling = Ruling(answer="NO", panel="panel-a", votes=votes)
    for number, word in enumerate(["this", "the", "the"], 1):
        guess = Guess("Albert Einstein", f"Of {word} theory"), "NO"
        store(empty, [*asks((f"Was {word} person a singer?", ruling)), guess, WIN], number=number)
    empty.run("report")
    visit(page, empty, f"{name}.html")
    expect(page.locator(".card .decision")).to_have_count(rows - 1)
    page.keyboard.type("lAnn\n" + "y" * (rows - 1))
    assert len(sheets.read_sheet(saved(page, empty), ["answer"])) == rows
    audited = harness.audit_rulings(empty.root)
    assert audited.total.wrong == {"audit": 6, "sample": 3}[name]
    assert (audited.disputed, audited.unfinished_samples) == ([], [])


def test_labelling_goes_on_from_the_first_open_card_on_another_day(page, place):
    visit(page, place, "audit.html")
    settle(page)
    page.keyboard.type("lAnn\n" + "y" * 11)
    visit(page, place)
    visit(page, place, "audit.html")
    expect(page.locator("#suspects .card")).to_have_count(10)
    page.keyboard.press("l")
    expect(page.locator("#suspects .card").nth(11)).to_be_focused()


def test_the_sheet_guards_its_cells_as_the_harness_does(page, place):
    texts = [FORMULA, " +1", "'-1", "'tis", "＠x", "\t=1", "\x1f=1", "a\nb", 'a "b", c', "Ünï"]  # noqa: RUF001
    visit(page, place, "sample.html")
    line = page.evaluate("(texts) => texts.map(sheetCell).join(',')", texts)
    assert next(csv.reader([line])) == next(csv.reader([sheets.csv_text([texts])]))


def test_a_subject_whose_id_cannot_spell_it_is_saved_by_name(page, empty):
    empty.write("subjects/more.csv", "name,category,description\nСамовар,thing,A kettle")  # noqa: RUF001
    store(empty, [*asks(("Is it hot?", "YES")), WIN], subject=empty.workspace.subjects["Самовар"])
    empty.run("report")
    visit(page, empty, "sample.html")
    settle(page)
    page.keyboard.type("lAnn\ny")
    assert sheets.read_sheet(saved(page, empty), ["subject"])[0]["subject"] == "Самовар"
    assert empty.json("audit")["total"]["acceptable"] == 1


def test_a_sample_is_blind_and_gives_an_error_rate(page, place):
    visit(page, place, "sample.html")
    queue = harness.label_queue(place.root, sample=50, by="x").items
    expect(page.locator("#sample .said bdi")).to_have_text([item.question for item in queue])
    assert set(page.evaluate("[...requested.keys()]")) == {"versions", "terms", "site", "sample"}
    assert "YES" not in next(place.root.glob("report/index_files/data/sample.*")).read_text("utf-8")
    page.fill("#by", "Ann")
    page.click("#begin")
    page.keyboard.type("nnn" + "y" * 9)
    saved(page, place)
    goldens = Goldens(place.workspace).all
    assert [one.draw for one in goldens] == [item.draw for item in queue]
    assert {one.action for one in goldens} == set(map(Ask, ASKED))
    audited = harness.audit_rulings(place.root)
    assert (audited.error_rates[0].faulty.value, audited.unfinished_samples) == (0.25, [])
    place.run("report")
    page.reload()
    expect(page.locator("#count")).to_contain_text("0 questions to label")


def test_two_tabs_on_a_static_host_add_to_each_others_work(browser, place):
    with hosted(place.root / "report") as host, closing(browser.new_context()) as tabs:
        pages = [tabs.new_page(), tabs.new_page()]
        for page in pages:
            page.goto(f"{host}/index_files/sample.html")
            settle(page)
        for count, page in enumerate(pages, 1):
            page.get_by_label("NO", exact=True).nth(count).check()
            expect(pages[count % 2].locator("#save")).to_contain_text(f"Save {count} label")
        page.fill("#by", "Ann")
        saved(page, place)
        expect(pages[0].locator("#save")).to_be_disabled()
    assert len(Goldens(place.workspace).all) == 2


def test_a_browser_that_keeps_nothing_says_so_and_still_saves(browser, place):
    with closing(browser.new_page(offline=True)) as page:
        page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
        visit(page, place, "sample.html")
        settle(page)
        expect(page.locator("#unkept")).to_be_visible()
        page.fill("#by", "Ann")
        page.click("#begin")
        page.keyboard.type("yn")
        saved(page, place)
    assert [one.answers for one in Goldens(place.workspace).all] == [("YES",), ("NO",)]
