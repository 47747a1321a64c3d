"""What the pages say, as far as that needs no browser."""

import pytest
from lxml import html

import harness
from harness import Guess
from harness.audit.facts import gather
from harness.game.records import Reuse, Ruling
from harness.report import glossary
from harness.report.names import Names
from harness.store.lines import GuesserSetup, Origin
from tests.support.place import ROOT
from tests.support.rounds import WIN, asks, scripted, store

PAGES = "report/index_files"


def read(place, name="../index.html"):
    return html.fromstring((place.root / PAGES / name).read_bytes())


def texts(tree, path):
    return [" ".join(found.text_content().split()) for found in tree.xpath(path)]


def said(place, name="../index.html"):
    return texts(read(place, name), "//main")[0]


def test_the_manual_has_the_glossary_of_the_report(lab):
    remedy = "Run: python -m harness.report.glossary > docs/glossary.md"
    assert (ROOT / "docs/glossary.md").read_text("utf-8") == glossary.as_markdown(), remedy
    assert texts(read(lab, "glossary.html"), "//dd") == [term.means for term in glossary.TERMS]


def test_a_term_is_explained_once_and_the_text_stays_text():
    marked = glossary.explained("<b> Goldens, a golden, goldens/x.csv and the Oracle's vote")
    assert texts(html.fragment_fromstring(marked, "p"), "//button") == ["Goldens", "Oracle"]
    assert marked.startswith("&lt;b&gt;")


def test_every_link_and_term_leads_somewhere(lab):
    for path in (lab.root / "report").rglob("*.html"):
        tree = html.fromstring(path.read_bytes())
        assert set(tree.xpath("//@popovertarget")) <= set(tree.xpath("//@id")), path
        for address in tree.xpath("//@href | //@src"):
            target, _, anchor = address.partition("#")
            if ":" not in target:
                linked = (path.parent / target if target else path).read_bytes()
                assert "=" in anchor or not anchor or f'id="{anchor}"'.encode() in linked, address


def test_the_first_page_explains_the_score_and_shows_the_best_one(lab):
    first, (impact,) = read(lab), lab.json("audit", "--impact", "--run", "a")["impact"]
    assert "The limit is 6 questions, so a lost round counts as 7." in said(lab)
    assert "5.0 1 of 2 lost" in texts(first, "//*[@aria-label='Scores by subject']//td")
    cells = texts(first, "//*[@aria-label='Scores']//tr[th/a='a']/td")
    assert (cells[1].startswith("5.00"), cells[3]) == (True, f"{impact['best_score']:.2f}")
    headings = texts(first, "(//*[@aria-label='Cost by role'])[1]//thead//th")
    assert len(set(headings)) == len(headings)


@pytest.mark.parametrize(
    ("guess", "answer", "golden", "doubt"),
    [
        ("Albert Einstein", "UNKNOWN", "", "correct name, yet it was ruled UNKNOWN"),
        ("Albert Einstein", "UNKNOWN", "YES", 'A correct guess, "Albert Einstein", was ruled'),
        ("Albert Einstein", "UNKNOWN", "NO", None),
        ("Marie Curie", "YES", "", "not a known name of Albert Einstein"),
        ("Marie Curie", "YES", "NO", '"Marie Curie", which a golden rejects'),
        ("Marie Curie", "YES", "YES", None),
        ("Marie Curie", "UNKNOWN", "", None),
        ("Albert Einstein", "YES", "", None),
    ],
)
def test_a_doubtful_ruling_on_a_guess_is_pointed_out(empty, guess, answer, golden, doubt):
    store(empty, [(Guess(guess, "Somebody"), answer)])
    empty.write("goldens/g.csv", f"subject,question,answer\nEinstein,Guess: {guess},{golden}")
    empty.run("report")
    cautions = texts(read(empty, "rounds/a/albert-einstein/1.html"), "//*[@class='caution']")
    assert [doubt in one for one in cautions] == [True] * bool(doubt)
    shown = " ".join(empty.text("show", "a/albert-einstein/1").split())
    assert ("the Validator ruled a guess UNKNOWN" in shown) == (answer == "UNKNOWN")
    assert golden or not doubt or doubt in shown


def test_the_audit_leads_with_what_is_not_known_and_adds_up(empty):
    store(empty, [*asks(("Alive?", "YES"), ("Tall?", "YES"), ("Shy?", "NO")), WIN])
    store(empty, [*asks(("Tall?", "NO")), WIN], number=2)
    harness.evaluate(empty.workspace, scripted("Alive?"), "again", against="a")
    rows = ["subject,question,answer", "Einstein,Alive?,NO"]
    for more, order in [([], "SF"), (["Einstein,Shy?,NO", "Einstein,Tall?,NO"], "FS")]:
        empty.write("goldens/g.csv", "\n".join(rows + more))
        empty.run("report")
        audit, found = read(empty, "audit.html"), harness.audit_rulings(empty.root)
        assert "".join(name[0] for name in texts(audit, "//h2")[:2]) == order
        assert texts(audit, "//main/p")[0] == found.coverage.replace("`", "")
        assert len(audit.xpath("//*[@id='findings']/article")) == len(found.findings)
        assert found.findings_in_words in texts(read(empty), "//a")
        assert "2 reused answers" in found.findings_in_words


def test_experiments_are_drawn_and_estimates_look_unlike_scores(lab):
    tree = read(lab, "experiments.html")
    assert texts(tree, "//*[@id='sweeps']//td/i") == ["≈1.00", "≈3.00"]
    assert len(tree.xpath("//*[@id='sweeps']//circle[@class='dot estimate']")) == 2
    assert tree.xpath("//*[@id='sweeps']//td/b") == []
    measured = lab.json("coverage", "--stand-in")["stand_in"]["all"]["agreement"]["value"]
    assert texts(tree, "//*[@id='stand-in']//td")[1].startswith(f"{measured:.1%}")
    assert texts(tree, "//*[@id='retests']//summary") == ["Broke: 1", "Fixed: 1"]
    assert "not on the page: " in said(lab, "audit.html")


def test_estimates_and_bounds_do_not_look_like_scores(empty):
    guessed = Ruling(answer="NO", reuse=Reuse(match="predicted", confidence=0.9))
    store(empty, [*asks(("Tall?", guessed)), WIN], run="estimated", kind="eval")
    store(empty, [WIN])
    harness.evaluate(empty.workspace, scripted("Shy?"), "paused", against="a")
    empty.run("report", "--out", empty.root / "out/scores.html")
    page = (empty.root / "out/scores.html").read_text("utf-8")
    assert "<i>≈1.00</i><small>estimate; 0.1 wrong" in page
    assert "<i>[0.00 to 51.00]</i>" in page
    assert "0 finished<small>1 unfinished</small>" in page


def test_a_hidden_run_leaves_no_trace(empty):
    store(empty, [*asks(("Tall?", "YES")), WIN])
    store(empty, [*asks(("Tall?", "NO"), ("Secretive?", "YES")), WIN], run="tucked-away")
    empty.run("report")
    empty.run("runs", "hide", "tucked-away")
    empty.run("report")
    whole = str(empty.files("report"))
    assert ("tucked-away" in whole, "Secretive" in whole) == (False, False)


def test_only_an_earlier_report_is_replaced(empty):
    path, _ = (store(empty, [WIN], number=number) for number in (1, 2))
    empty.run("report")
    path.unlink()
    empty.run("report")
    assert {page.name for page in empty.root.glob("report/**/[12].*")} == {"2.html", "2.js"}
    mine = empty.write("site/index.html", "mine")
    assert "not from an earlier report" in empty.text("report", "--out", mine.parent, status=2)
    assert mine.read_text() == "mine"


def test_imported_runs_go_by_their_models_except_in_commands(empty):
    origin = Origin(forms=("published",), credit="Made up")
    for run, model in [("BX-1-010", "Owl"), ("BX-1-011", "Owl"), ("BX-2-010", "Fox")]:
        store(empty, [WIN], run=run, kind="import", origin=origin, guesser=GuesserSetup(name=model))
    with gather(empty.workspace) as facts:
        names = Names(facts)
    assert list(names.runs.values()) == ["Owl, run 010", "Owl, run 011", "Fox"]
    sentence = "BX-2-010 lost BX-2-010/moon/1#2. See `harness show BX-2-010`, not BX-2-0100."
    assert names.within(sentence) == (
        "Fox lost BX-2-010/moon/1#2 (Fox). See `harness show BX-2-010`, not BX-2-0100."
    )


def test_a_models_words_stay_as_they_are_inside_our_sentences(empty):
    name = 'The "Oracle" of `Delphi`'
    store(empty, [(Guess(name, "Somebody"), "YES")])
    empty.run("report")
    [caution] = read(empty, "rounds/a/albert-einstein/1.html").xpath("//*[@class='caution']")
    assert name in caution.text_content()
    assert not caution.xpath(".//code | .//button")
