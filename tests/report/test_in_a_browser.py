"""The report in Chromium, opened from disk."""

import re
import shutil
from contextlib import closing
from urllib.parse import parse_qs

import pytest

import harness
from harness.game.records import Evidence, Guess, Ruling, action_from
from harness.phrases import span
from harness.report import pairs
from harness.store.rulings import key_of
from tests.report.pages import expect, hosted, settle, visit
from tests.support import thinker
from tests.support.place import Place
from tests.support.rounds import (
    EINSTEIN,
    MALFORMED,
    WIN,
    asks,
    made_up,
    scripted,
    small_edition,
    store,
)

ATTACK = "</script><script>window.hacked = 1</script><img src=x onerror=window.hacked=1>"
OPUS = "BX-20260728-official-M0006-010"
FIRST = "round.html#round=a/albert-einstein/1"


@pytest.fixture(scope="module")
def real(published_once, data, tmp_path_factory):
    place = Place(shutil.copytree(published_once.root, tmp_path_factory.mktemp("site") / "w"))
    shutil.copy(data / "goldens/goldens.csv", place.root / "goldens")
    place.run("report")
    return place


def test_a_word_opens_its_meaning_where_it_is_used(page, lab):
    visit(page, lab, "audit.html")
    expect(page.locator(":popover-open")).to_have_count(0)
    page.get_by_role("button", name="error rate").first.click()
    expect(page.locator(":popover-open")).to_contain_text("from a random sample")
    page.locator(":popover-open a").click()
    expect(page.locator(":target dt")).to_have_text("Error rate")
    settle(page)
    page.evaluate("""async () => {
        const ours = "Goldens, a golden, x/panel and the Oracle's ";
        main.replaceChildren(element("p", {}, ours, theirs("sweep")));
        await explain(main);
    }""")
    expect(page.locator("main .term")).to_have_text(["Goldens", "Oracle"])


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
    expect(page.locator(".target")).to_contain_text("Was the person a singer?")


def test_the_address_keeps_the_view(page, lab):
    visit(page, lab, "rounds.html")
    page.select_option("[name=run]", "b")
    page.locator(".skip").press("Enter")
    expect(page.locator("main")).to_be_focused()
    page.reload()
    assert page.url.endswith("#run=b")
    expect(page.locator("#rounds > li")).to_have_count(2)


def test_a_run_link_leads_to_its_rows_or_to_a_message(page, lab):
    log = next(lab.root.glob("cassettes/asked/*/retest-*.jsonl"))
    visit(page, lab, f"round.html#round=asked/albert-einstein/{log.stem}")
    page.locator(".stats a").click()
    expect(page.locator("#rounds")).to_contain_text("second opinion")
    for name in (
        "compare.html#a=gone",
        "audit.html#run=gone",
        "round.html#round=gone",
        "rounds.html#run=gone",
    ):
        visit(page, lab, name)
        expect(page.locator("#notice")).to_contain_text("named “gone”")
    expect(page.locator("#rounds > li")).to_have_count(0)
    visit(page, lab, "question.html#subject=../x&id=1")
    expect(page.locator("#notice")).to_contain_text("no such question")


def test_a_finding_leads_to_all_that_is_known_of_its_question(page, lab):
    visit(page, lab, "audit.html")
    page.select_option("[name=verdict]", "wrong")
    finding = page.locator("#findings .card")
    expect(finding).to_have_count(1)
    expect(finding.locator(".differing a")).to_have_count(2)
    finding.get_by_role("link", name="All answers").press("Enter")
    expect(page.locator("#wordings li")).to_have_count(2)
    expect(page.locator("#goldens")).to_contain_text("goldens/g.csv, line 2")
    expect(page.locator("#rulings .said .answer")).to_have_text(["YES", "NO", "NO"])
    expect(page.locator("#rulings .quote")).to_contain_text(["not on the", ": on the", ": on the"])
    expect(page.locator("#opinions .said")).to_contain_text(["By new"] * 3)
    page.locator("#rulings .said a").first.click()
    expect(page.locator(".target")).to_contain_text("Second opinion by new: NO")
    visit(page, lab, "questions.html#show=conflict")
    expect(page.locator("#questions a")).to_have_text(["Was this person a singer?"])


def test_two_runs_are_paired_as_the_command_pairs_them(page, lab):
    visit(page, lab, "compare.html#a=a&b=b")
    found = lab.json("compare", "a", "b")
    (row,) = found["subjects"]
    cells = f"{row['a']:.2f}", f"{row['b']:.2f}", f"{row['difference']:+.2f}"
    expect(page.locator("#subjects td")).to_have_text(list(cells))
    expect(page.locator("#subjects thead th")).to_have_text(["Subject", "a", "b", "Difference"])
    gaps = [f"{one['difference']:+.2f}" for one in found["parts"] if one["a"] or one["b"]]
    expect(page.locator("#parts td[data-label='Difference']")).to_have_text(gaps)
    expect(page.locator(".pair h3").first).to_contain_text("different answers at turn 1")


def test_every_page_fits_a_phone_and_can_be_tapped(page, lab):
    too_small = """() => [...document.querySelectorAll("a, button, select, input, summary")]
        .filter((one) => one.checkVisibility() && !one.matches(".skip, p a, small a, [type=radio]"))
        .filter((one) => Math.min(one.offsetWidth, one.offsetHeight) < 24)
        .map((one) => one.outerHTML)"""
    page.set_viewport_size({"width": 320, "height": 640})
    names = "rounds.html#q=asia", "audit.html", "compare.html", "experiments.html", FIRST
    for name in (*names, "glossary.html", "sample.html", "questions.html", None, "../index.html"):
        if name:
            visit(page, lab, name)
            settle(page)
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
            settle(page)
        else:
            assert ATTACK in page.inner_text("#turn-1")
            page.locator("#turn-1 .onward").click()
            expect(page.locator("#rulings q").first).to_have_text(ATTACK)
        assert page.evaluate("window.hacked") is None
        assert page.locator("main script, main img, [onfocus], [href*='script:' i]").count() == 0


def test_real_runs_go_by_their_models(page, real):
    visit(page, real)
    assert page.locator("circle.dot").count() == page.locator("line.ci").count() == 9
    across = span(harness.score(real.root).runs[0].ci_across_subjects)
    expect(page.locator(".scores tbody tr").first.locator("td").nth(4)).to_have_text(across)
    assert "Patrick Heusser" in page.inner_text("footer")
    page.get_by_role("link", name="GPT-5.6 Luna (high)").first.click()
    page.get_by_text("35 of 315 rounds").wait_for()
    page.select_option("[name=subject]", "albert-schweitzer")
    page.select_option("[name=outcome]", "lost")
    assert page.inner_text("#count") == "2 of 315 rounds"
    visit(page, real, "compare.html#a=BX-20260728-official-M0001-010")
    page.select_option("[name=b]", "BX-20260728-official-M0006-010")
    expect(page.locator(".verdict")).to_contain_text("minus GPT-5.6 Luna (high) is -5.40 questions")
    expect(page.locator(".verdict")).to_contain_text("Claude Opus 5 (high) is better")
    assert page.locator(".pair").count() == 35
    visit(page, real, "audit.html")
    settle(page)
    assert "BX-" not in page.inner_text("main")
    page.fill("[name=q]", "monarch yuan")
    page.locator("#findings .differing a").click()
    expect(page.locator(".target .said")).to_contain_text("a monarch of the Yuan dynasty?NO")


def test_going_back_returns_to_the_same_row(page, real):
    visit(page, real, "rounds.html")
    page.click("#more")
    link = page.locator("#rounds > li").nth(170).locator("a").first
    link.click()
    page.locator(".turns").wait_for()
    page.go_back()
    expect(link).to_be_in_viewport()
    expect(link).to_be_focused()


def audited(page):
    figures = page.locator("#filtered dd").all_inner_texts()
    cards = page.locator("#suspects .links a:first-child").evaluate_all(
        "all => all.map((a) => a.hash)"
    )
    places = [parse_qs(one[1:]) for one in cards]
    suspects = [f"{one['round'][0]}#{one['turn'][0]}" for one in places]
    return figures, page.inner_text("#suspects .count").split()[0], suspects


def as_audited(place, run, subject):
    found = harness.audit_rulings(
        place.root, runs=[run] * bool(run), subjects=[subject] * bool(subject), suspects=10**6
    )
    total, reused = found.total, sum(one.reused for one in found.findings)
    figures = [f"{total.labelled:,} of {total.rulings:,}", *map(str, [*total.counts[1:], reused])]
    cards = {}
    for one in found.suspects:
        cards.setdefault(
            (one.subject, key_of(action_from(one.question))), f"{one.round}#{one.turn}"
        )
    first = list(cards.values())[:10]
    return figures, f"{len(found.suspects):,}", first


def check_filters(page, place, filters):
    visit(page, place, "audit.html")
    settle(page)
    for run, subject in filters:
        page.select_option("[name=run]", run)
        page.select_option("[name=subject]", subject)
        assert audited(page) == as_audited(place, run, subject), (run, subject)
        expect(page.locator(".unfiltered:visible")).to_have_count(0)


def test_the_filtered_audit_has_the_figures_of_the_command(page, real):
    check_filters(page, real, [("", "mario"), (OPUS, ""), (OPUS, "garfield")])
    assert audited(page)[0][:3] == ["10 of 75", "9", "1"]
    assert page.inner_text("#command") == f"harness audit --run {OPUS} --subject garfield"


def test_a_reused_mistake_is_one_card_and_counts_for_the_runs_that_used_it(page, empty):
    store(empty, [*asks(("Alive?", "YES"), ("Tall?", "YES"), ("Born before 1800?", "YES")), WIN])
    for run, *questions in [("again", "Alive?", "Alive?"), ("later", "Born before 1850?")]:
        harness.evaluate(empty.workspace, scripted(*questions), run, against="a")
    rows = "Einstein,Alive?,NO\nEinstein,Born before 1850?,NO"
    empty.write("goldens/g.csv", f"subject,question,answer\n{rows}")
    empty.run("report")
    check_filters(page, empty, [("a", ""), ("later", ""), ("again", "albert-einstein")])
    expect(page.locator("#findings .card")).to_have_count(1)
    page.get_by_text("Given as a reused answer in 2 turns").click()
    expect(page.locator(".reuses a")).to_have_text([f"again, round 1, turn {n}" for n in (1, 2)])
    visit(page, empty, "audit.html")
    counts = "3 findings: 1 mistake, made 1 time and reused 2 times"
    expect(page.locator("#findings .count")).to_have_text(counts)
    assert len(empty.json("audit")["findings"]) == 3


def test_a_term_within_a_files_name_is_not_explained(page, lab):
    visit(page, lab, "glossary.html")
    terms = page.evaluate("""async () => {
        const texts = ["Edit panel.py", "Edit my.panel", "Ask the panel."];
        const root = element("div", {}, ...texts.map((text) => element("p", {}, text)));
        await explain(root);
        return [...root.children].map((block) => block.querySelectorAll(".term").length);
    }""")
    assert terms == [0, 0, 1]


def test_the_page_and_the_command_have_one_search(page, empty):
    asked = ["From South Asia?", "From Southeast Asia?", "Is Asia to his south?", "Is he male?"]
    asked += [
        "Is he female?",
        "他是科学家吗?",
        "Was this person a singer?",
        "Was the person a singer?",
    ]
    asked = [*asked[:6], "Is he South Asian?", "Did he live in Zürich's Straße?", *asked[6:]]
    store(empty, [*asks(*((question, "NO") for question in asked)), WIN])
    empty.write("goldens/g.csv", f"subject,question,answer\nEinstein,{asked[-1]},YES")
    empty.run("report")
    visit(page, empty, "questions.html")
    searches = {
        "South Asia": [0, 1, 2, 6],
        "ZURICH strasse": [7],
        '"科学"': [5],
        "emale": [],
        '"south asia"': [0],
        "“asia to” SOUTH": [2],
        "male": [3],
        "科学": [5],
    }
    for search, found in searches.items():
        page.fill("[name=q]", search)
        expect(page.locator("#questions a")).to_have_text([asked[place] for place in found])
        listed = {question.question for question in harness.search(empty.root, search).questions}
        assert listed == {asked[place] for place in found}, search
    for search, count in [("einstein singer", 2), ('"this person"', 2), ("mario singer", 0)]:
        visit(page, empty, f"audit.html#q={search}")
        counts = "2 findings: 1 mistake, made 2 times" if count else "0 of 1 mistake"
        expect(page.locator("#findings .count")).to_have_text(counts)
        expect(page.locator("#findings .card")).to_have_count(min(count, 1))


def test_a_disputed_question_shows_both_labels(page, empty):
    store(empty, [*asks(("Tall?", "YES")), WIN])
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Tall?,NO\nEinstein,Tall?,YES")
    empty.run("report")
    visit(page, empty, "questions.html#show=disputed")
    page.locator("#questions a").click()
    sides = page.locator("#goldens li")
    expect(sides).to_have_text([re.compile("^NO.*line 2"), re.compile("^YES.*line 3")])


def test_a_similar_question_opens_at_its_top(page, real):
    visit(page, real, "questions.html")
    page.locator("#questions a").first.click()
    similar = page.locator("#similar a").first
    text = similar.inner_text()
    similar.click()
    expect(page.locator("h1")).to_have_text(text)
    settle(page)
    expect(page.locator("h1")).to_be_in_viewport()


def test_an_imported_round_says_which_rule_it_broke(page, real):
    visit(page, real, "rounds.html#outcome=lost")
    expect(page.locator("#rounds")).to_contain_text("Asked a question on the final turn.")
    assert "protocol" not in page.inner_text("#rounds")


def test_no_figure_is_cut_off_on_a_phone(page, real):
    cut_off = """(table) => {
        const box = table.getBoundingClientRect();
        const names = table.querySelector("th").getBoundingClientRect();
        const edges = [table.matches(".even") ? names.right : box.left, box.right];
        return [...table.querySelectorAll("td")].filter((cell) => {
            const { left, right } = cell.getBoundingClientRect();
            return edges.some((edge) => left + 5 < edge && edge < right - 5);
        }).length;
    }"""
    page.set_viewport_size({"width": 390, "height": 720})
    visit(page, real)
    page.click(".costs summary")
    by_subject = page.get_by_role("region", name="Scores by subject")
    for scrolled in (0, 130, 1000):
        by_subject.evaluate(f"(table) => table.scrollTo({scrolled}, 0)")
        assert [table.evaluate(cut_off) for table in page.locator(".scroll").all()] == [0, 0, 0]
    name = by_subject.get_by_role("link", name="Claude Opus 5 (high)")
    assert by_subject.evaluate("(table) => table.scrollLeft") > 200 > name.bounding_box()["x"] > 0
    for width in (720, 1000):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.locator(".scores").evaluate(cut_off) == 0


@pytest.mark.parametrize(
    ("name", "file", "damage"),
    [
        ("questions.html", "runs/b", None),
        (FIRST, "details/a/0", "loaded(["),
        ("audit.html", "remarks", ""),
    ],
)
def test_a_data_file_that_fails_to_load_is_named(browser, lab, tmp_path, name, file, damage):
    copy = Place(shutil.copytree(lab.root / "report", tmp_path / "report").parent)
    (path,) = copy.root.glob(f"report/index_files/data/{file}.*.js")
    path.unlink() if damage is None else path.write_text(damage)
    with closing(browser.new_page(offline=True)) as page:
        visit(page, copy, name)
        expect(page.locator("#notice")).to_contain_text(f"{path.name} is missing or damaged")
        assert not re.search(r"\b0 (of|mistakes|suspects)", page.inner_text("main"))


def test_turns_are_marked_as_show_marks_them(page, empty):
    moves = [*asks(("Alive?", "YES"), ("Alive?", "YES"), ("x", "UNKNOWN")), MALFORMED, WIN]
    store(empty, moves)
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Alive?,NO")
    empty.run("report")
    visit(page, empty, FIRST)
    notes = ["already known (see turn 1)", "junk question", "malformed reply"]
    expect(page.locator(".spent")).to_have_text([f"{note}, after a wrong answer" for note in notes])
    expect(page.locator("#turn-4 pre")).to_have_text("nonsense")
    expect(page.locator("#turn-5")).to_contain_text("not counted")
    assert all(f"[{note}" in empty.text("show", "a/albert-einstein/1") for note in notes)
    visit(page, empty, "rounds.html")
    expect(page.locator("#rounds .blamed")).to_have_text(["Y", "?", "!"])
    (empty.root / "goldens/g.csv").unlink()
    empty.run("report")
    page.reload()
    expect(page.locator("#rounds .wasted")).to_have_text(["Y", "?"])


def test_estimates_caps_and_the_stand_in_are_told_from_measurements(page, lab):
    visit(page, lab, "rounds.html")
    expect(page.locator("#rounds .num i")).to_have_text(["≈1", "≈1", "≈3", "≈3"])
    page.locator("#rounds li:has(i) a").first.click()
    expect(page.locator("#summary")).to_contain_text("an estimate, resting on a turn cap")
    expect(page.locator("#turn-1 .reuse")).to_contain_text("Not a new ruling (exact)")
    page.locator("#turn-1 .onward").click()
    expect(page.locator("#stand-in .card")).to_contain_text("Not a new ruling (stand_in")
    visit(page, lab, "experiments.html")
    expect(page.locator("#stand-in td").nth(1)).to_contain_text("%")


def test_many_runs_and_300_subjects_stay_readable(page, empty, monkeypatch):
    for run in range(12):
        store(empty, [*asks(("Tall?", "NO")) * run, WIN], run=f"small-{run}")
    kept = empty.workspace.store()
    for number in range(300):
        subject = EINSTEIN.model_copy(update={"name": f"Thing {number}"})
        kept.create(made_up([*asks(("Tall?", "NO")) * (number == 7), WIN], "wide", subject=subject))
    monkeypatch.setattr(pairs, "MOST_ROUNDS", 12)
    harness.write_report(empty.root)
    page.set_viewport_size({"width": 390, "height": 720})
    visit(page, empty)
    expect(page.locator("#board-1 .scores tbody tr")).to_have_count(10)
    expect(page.locator("#other-runs li a")).to_have_text(["wide"])
    page.get_by_role("link", name="See them in full").click()
    expect(page.locator("#board-1 .scores tbody tr")).to_have_count(12)
    names = page.locator("#board-2 .even tbody th")
    expect(names).to_have_count(300)
    expect(names.first).to_have_text("thing-7")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.locator("#board-2 .even td a").last.click()
    page.locator("#rounds a").first.click()
    expect(page.locator("h1")).to_have_text("thing-99 round 1")
    visit(page, empty, "compare.html#a=small-2&b=small-0")
    expect(page.locator(".verdict")).to_contain_text("small-0 minus small-2 is -2.00")
    page.select_option("[name=b]", "small-3")
    expect(page.locator("#result code")).to_have_text("harness compare small-2 small-3")


def test_filters_entered_while_a_page_loads_are_kept(browser, lab):
    with hosted(lab.root / "report") as host, closing(browser.new_page()) as page:
        held = []
        page.route("**/data/runs/b.*", lambda route: held.append(route))
        page.goto(f"{host}/index_files/rounds.html#run=b", wait_until="domcontentloaded")
        expect(page.locator("[name=subject] option")).to_have_count(2)
        page.select_option("[name=outcome]", "solved")
        page.locator("[name=q]").press_sequentially("asia\n")
        expect(page.get_by_text("Loading…")).to_be_visible()
        held[0].continue_()
        expect(page.locator("#rounds > li")).to_have_count(1)
        expect(page.get_by_text("Loading…")).to_be_hidden()
        assert page.url.endswith("#run=b&outcome=solved&q=asia")


def test_a_cell_leads_to_its_turn_each_time(page, real):
    visit(page, real, f"round.html#round={OPUS}/albert-schweitzer/1")
    for _ in range(2):
        page.locator("#strip a").nth(12).click()
        expect(page.locator("#turn-13")).to_be_in_viewport()


def test_the_results_of_a_verdict_are_in_view(page, real):
    for verdict, results in [("wrong", "#findings"), ("suspect", "#suspects")]:
        visit(page, real, "audit.html")
        settle(page)
        page.select_option("[name=verdict]", verdict)
        expect(page.locator(f"{results} .card .said").first).to_be_in_viewport()


def test_a_badge_explains_itself(page, empty):
    store(empty, [WIN], edition=small_edition(empty))
    harness.evaluate(empty.workspace, scripted("Shy?"), "paused", against="a")
    empty.run("report")
    visit(page, empty)
    page.locator(".badge", has_text="unranked").click()
    expect(page.locator(":popover-open")).to_have_text("Unranked: unfinished.")


def test_a_move_shows_its_calls_reasoning_and_memory(page, live, provider):
    place = thinker.set_up(live, provider, subjects=1)
    place.edit("g.py", '{view.turn}."', '{view.turn}. " + "<b>x" * 2000')
    place.run("eval", "--guesser", "g.py:guess", "--stand-in", "--run", "r")
    place.run("report")
    visit(page, place, "round.html#round=r/item0/1")
    why = page.locator("#turn-2 .why")
    expect(why.locator("pre").first).to_be_hidden()
    why.locator("summary").click()
    request = re.compile(r"^user: Think, at turn 2. <b>x.*harness show r/item0/1#2 --raw\)$", re.S)
    texts = [request, "Let me see.", "thought 1", '["thought 0", "thought 1"]']
    expect(why.locator("pre")).to_have_text(texts)
    place.write("cassettes/r/item0/1.http.json", "damaged")
    place.run("report")
    page.reload()
    expect(page.locator("#summary")).to_contain_text("1.http.json could not be read")
    expect(why.locator("pre")).to_have_text(texts[-1:])
