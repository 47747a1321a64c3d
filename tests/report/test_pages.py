"""What the pages say, as far as that needs no browser."""

import json
import re
from itertools import product
from types import SimpleNamespace

import pytest
from lxml import html

import harness
from harness import Ask, Guess, Workspace
from harness.audit.facts import gather
from harness.audit.tables import RULING_DETAILS
from harness.audit.views import create_views
from harness.experiments.confirmation import confirmation
from harness.experiments.plans import ConfirmPlan, SweepPlan
from harness.experiments.standings import standings
from harness.game.records import Reuse, Ruling
from harness.report import glossary
from harness.report.names import Names
from harness.report.rendering import macros
from harness.store.lines import GuesserSetup, Origin
from harness.workspace.subjects import bundled_subjects
from tests.support.coached import GOOD, Coached
from tests.support.place import ROOT, Place
from tests.support.rounds import EINSTEIN, WIN, asks, guesser_file, scripted, small_edition, store
from tests.support.world import World

PAGES = "report/index_files"


def read(place, name="../index.html"):
    return html.fromstring((place.root / PAGES / name).read_bytes())


def data(place, name):
    script = next(place.root.glob(f"{PAGES}/data/{name}.*.js")).read_text("utf-8")
    return json.loads(script.removeprefix("loaded(").removesuffix(");\n"))[1]


def texts(tree, path):
    return [" ".join(found.text_content().split()) for found in tree.xpath(path)]


def said(place, name="../index.html"):
    return texts(read(place, name), "//main")[0]


def test_the_manual_has_the_glossary_of_the_report(lab):
    remedy = "Run: python -m harness.report.glossary > docs/glossary.md"
    assert (ROOT / "docs/glossary.md").read_text("utf-8") == glossary.as_markdown(), remedy
    meanings = [term["means"] for terms in glossary.GROUPS.values() for term in terms.values()]
    assert texts(read(lab, "glossary.html"), "//dd") == [text.replace("`", "") for text in meanings]


def test_every_link_leads_somewhere(lab):
    for path in (lab.root / "report").rglob("*.html"):
        tree = html.fromstring(path.read_bytes())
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
    assert (cells[1].startswith("5.00"), cells[5]) == (True, f"{impact['best_score']:.2f}")
    headings = texts(first, "(//*[@aria-label='Cost'])[1]//thead//th")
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
    cautions = data(empty, "runs/a")[0]["doubts"]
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
        assert texts(audit, "//*[@class='unfiltered']/p")[0] == found.coverage.replace("`", "")
        faults = data(empty, "audit")["faults"]
        assert sum(1 + len(one["reuses"]) for one in faults) == len(found.findings)
        assert len(faults) == found.total.faulty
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
    page = (empty.root / "out/scores_files/runs.html").read_text("utf-8")
    assert "<i>≈1.00</i>" in page
    assert "About 0.1 of the predicted answers should be wrong." in page
    assert '<i>no score yet</i><small class="range">will be 0.00 to 51.00</small>' in page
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
    of_the_last_release = empty.write(f"{PAGES}/rounds/a/albert-einstein/1.html", "a page")
    empty.run("report")
    assert "albert-einstein/1" not in str(empty.files("report"))
    assert not of_the_last_release.exists()
    mine = empty.write("site/index.html", "mine")
    assert "not from an earlier report" in empty.text("report", "--out", mine.parent, status=2)
    assert mine.read_text() == "mine"


def test_imported_runs_go_by_their_models_except_in_commands(empty):
    origin = Origin(forms=("published",), credit="Made up")
    for run, model in [("BX-1-010", "Owl"), ("BX-1-011", "Owl"), ("BX-2-010", "Fox")]:
        store(empty, [WIN], run=run, kind="import", origin=origin, guesser=GuesserSetup(name=model))
    with gather(empty.workspace) as facts:
        names = Names.of(facts)
    assert list(names.runs.values()) == ["Owl, run 010", "Owl, run 011", "Fox"]
    sentence = "BX-2-010 lost BX-2-010/moon/1#2. See `harness show BX-2-010`, not BX-2-0100."
    assert names.within(sentence) == (
        "Fox lost BX-2-010/moon/1#2 (Fox). See `harness show BX-2-010`, not BX-2-0100."
    )


def test_a_models_words_stay_as_they_are_inside_our_sentences():
    sentence = 'Run `harness label` on "The "Oracle" of `<b>Delphi`".'
    shown = html.fromstring(str(macros().blocks([sentence], "", SimpleNamespace(within=str))))
    assert texts(shown, "//code") == ["harness label"]
    assert texts(shown, "//bdi") == ['"The "Oracle" of `<b>Delphi`"']


@pytest.mark.parametrize(
    ("golden", "sentence"),
    [
        ("", "nobody knows whether mistakes decided who is first"),
        ("Einstein,Shy?,NO", "could not change who is first. Goldens cover 14.3% of"),
        ("Einstein,Old?,YES", "could not change who is first"),
        ("Einstein,Bald?,YES", "At best, this run could take or share first place: b."),
        ("Einstein,Guess: Al,NO", "could change who is first. a had a guess accepted"),
    ],
)
def test_a_sentence_says_whether_mistakes_could_change_who_is_first(empty, golden, sentence):
    edition = small_edition(empty)
    store(empty, [*asks(("Tall?", "NO")), (Guess("Al", "A man"), "YES")], edition=edition)
    slow = asks(("Bald?", "NO"), ("Shy?", "NO"), ("Old?", "NO"), ("Sad?", "NO"))
    store(empty, [*slow, WIN], run="b", edition=edition)
    empty.write("goldens/g.csv", f"subject,question,answer\n{golden}")
    empty.run("report")
    for page in ("../index.html", "audit.html"):
        [found] = texts(read(empty, page), "//p[contains(@class, 'first-place')]")
        assert sentence in found


def test_boards_and_reasons_are_those_of_score(empty):
    edition = small_edition(empty)
    store(empty, [WIN], edition=edition)
    for number in (1, 2):
        store(empty, [WIN], run="longer", number=number, edition=edition)
    store(empty, [WIN], run="other", edition=edition, subject=bundled_subjects()["mario"])
    harness.evaluate(empty.workspace, guesser_file(empty), "named", against="a")
    empty.run("report")
    shown = {
        texts(board, "h2")[0]: texts(board, "*[@aria-label='Scores']//th/a")
        for board in read(empty, "runs.html").xpath("//section[starts-with(@id, 'board')]")
    }
    boards = harness.score(empty.root).boards()
    assert shown == {title: [run.run for run in runs] for title, runs in boards.items()}
    assert sorted(shown.values()) == [["a", "longer"], ["named"], ["other"]]
    assert "it has 2 rounds of each subject, and its edition has 1" in said(empty)
    first = read(empty)
    assert texts(first, "//th[*[@class='badge']]/a") == ["longer"]
    assert texts(first, "//*[@id='other-runs']//li/a") == ["other"]
    assert "it played (Albert Einstein)" in texts(first, "//p[@class='doubt']")[0]


def bar(tree, run):
    [account] = tree.xpath(f"//*[@class='account'][summary/bdi='{run}']")
    return account, {
        rect.get("class"): texts(rect, "title")[0] for rect in account.xpath(".//rect")
    }


def test_a_bar_sets_the_panels_mistakes_apart_from_the_guessers_turns(empty):
    right, other = Guess("Albert Einstein", "A physicist"), Guess("Marie Curie", "A chemist")
    store(empty, [*asks(("Tall?", "NO")), (other, "NO"), (right, "NO"), (right, "NO"), WIN])
    store(empty, [*asks(("Shy?", "NO")), (right, "UNKNOWN")], run="b")
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Guess: Albert Einstein,YES")
    empty.run("report")
    account, drawn = bar(read(empty), "a")
    assert drawn == {
        "part-no": "NO: 1.00",
        "part-wrong_guess": "Rejected guess: 1.00",
        "blamed": "After a mistake by the panel: 2.00",
    }
    [warning] = texts(account, "p[@class='caution']")
    assert warning in " ".join(empty.text("explain", "a").split())
    assert "[rejected guess, by the panel's mistake]" in empty.text("show", "a", "--brief")
    assert bar(read(empty), "b")[1]["blamed"].endswith(": 50.00")


def test_an_unfinished_runs_bar_has_one_figure_for_each_thing(empty):
    edition, guess = small_edition(empty, rounds=2), (Guess("Marie Curie", "A chemist"), "NO")
    store(empty, [guess, WIN], run="whole", edition=edition)
    store(empty, [*asks(("Tall?", "NO")), WIN], run="whole", number=2, edition=edition)
    harness.evaluate(empty.workspace, scripted("Tall?", "Tall?", "New?"), "open", against="whole")
    next(empty.root.glob("cassettes/open/*/2.jsonl")).unlink()
    empty.run("report")
    account, drawn = bar(read(empty, "runs.html"), "open")
    assert drawn["part-known"] == "Already known: 0.50"
    assert set(re.findall(r"\d\.\d\d", " ".join(texts(account, "p | dl")))) == {"0.50"}
    assert texts(bar(read(empty), "whole")[0], "summary/span") == ["1.00"]


def test_a_doubt_that_runs_share_is_said_once_and_the_cost_is_beside_the_score(starter):
    starter.run("eval", "--guesser", "guesser.py:guess", "--against", "baseline", "--run", "mine")
    starter.run("report")
    for text in said(starter), starter.text("score"):
        assert text.count("names subjects that it played") == 1
    table = read(starter).xpath("//*[@aria-label='Scores']")[0]
    row = dict(
        zip(texts(table, ".//thead//th"), texts(table, ".//tr[th/a='baseline']/*"), strict=True)
    )
    assert (row["Total cost"], row["Rounds lost"]) == ("$0.00", "2")
    assert "95% interval for new subjects" in row


def test_the_size_follows_the_rounds_and_not_the_subjects(tmp_path):
    def size(subjects, rounds):
        place = Place(harness.init(tmp_path / str(subjects), empty=True).root)
        moves = [*asks(*((f"Is it like number {n}?", "NO") for n in range(16))), WIN]
        for subject, number in product(range(subjects), range(1, rounds + 1)):
            store(
                place,
                moves,
                number=number,
                subject=EINSTEIN.model_copy(update={"name": f"S{subject}"}),
            )
        harness.write_report(place.root)
        written = place.files(f"{PAGES}/data/runs") | place.files(f"{PAGES}/data/details")
        return len(place.files("report")), sum(map(len, written.values()))

    (few_files, few), (many_files, many) = size(1, 30), size(30, 1)
    assert many_files == few_files
    assert many < 1.1 * few < 30 * 10_000


def test_each_sweep_says_what_it_was_and_how_its_confirmation_ended(empty, provider, data):
    World(empty, provider, data, subjects=9)
    sweep = "sweep", "--guesser", "g.py:guess", "--stand-in", "--rounds", 2, "--param"
    empty.run(*sweep, "waste=9,0", "--confirm")
    empty.run(*sweep, "waste=1,2")
    empty.run("report")
    kept = empty.workspace.store()
    sweeps = [standings(plan, kept) for plan in SweepPlan.saved(empty.root, [])]
    [tried] = (confirmation(plan, kept) for plan in ConfirmPlan.saved(empty.root, []))
    shown = texts(read(empty, "experiments.html"), "//*[@id='sweeps']/article")
    assert len(shown) == len(sweeps) == 2
    for found in sweeps:
        [own] = (one for one in shown if found.verdict in one)
        assert own.startswith(f"g.py:guess · on {found.subjects[0]}, ")
        assert f"· {found.at:%Y-%m-%d}" in own
        assert f"{abs(found.gap):.2f} questions" in own
        assert "Range on the stand-in" in own
        assert (tried.sentence in own) == (found.sweep == tried.claim.by)
        assert "interval" not in own.partition(tried.sentence)[0].lower()
    for run in tried.runs:
        empty.run("runs", "hide", run)
    empty.run("report")
    assert tried.sentence in said(empty, "experiments.html")
    assert "Compare the confirming runs" not in said(empty, "experiments.html")
    assert "interval" not in said(empty, "runs.html").partition("Were the answers")[0].lower()


def test_an_optimisation_shows_its_candidates_and_its_confirmation(empty, provider, data):
    pytest.importorskip("gepa", reason="needs the optimize extra")
    Coached(empty, provider, data, subjects=24).offer("<b>Think</b> hard.", GOOD)
    options = "--guesser", "model", "--stand-in", "--max-cost", 5, "--candidates", 2
    original, idle, best = empty.json("optimize", *options, "--confirm")["candidates"]
    empty.run("report")
    [shown] = read(empty, "experiments.html").xpath("//*[@id='optimizations']")
    assert idle["score"] is None
    titles = [f"Candidate {one['number']}: ≈{one['score']:.2f}" for one in (original, best)]
    assert texts(shown, ".//circle") == titles
    first, last = (float(y[:-1]) for y in shown.xpath(".//circle/@cy"))
    assert first < last == float(shown.xpath(".//line[@class='best']/@y2")[-1][:-1])
    assert texts(shown, ".//pre") == ["<b>Think</b> hard.", GOOD]
    assert texts(shown, ".//details[@open]/pre") == [GOOD]
    assert texts(shown, ".//*[@class='state winner']") == ["leads on the stand-in"]
    [verdict] = texts(shown, ".//*[@class='confirmation undecided']")
    assert verdict.startswith("Undecided. In new rounds, candidate 2 needed 3.00 fewer questions")


def test_a_comparison_says_a_shared_doubt_once_and_no_interval_that_tells_nothing(starter):
    bold = "--guesser", "guesser.py:guess", "--param", "confidence=0.3"
    starter.run("eval", *bold, "--against", "baseline", "--run", "mine")
    starter.run("report")
    shown = html.fromstring(dict(data(starter, "pairs/baseline"))["mine"]["html"])
    assert texts(shown, "//*[@id='parts']//thead//th")[1:] == ["baseline", "mine", "Difference"]
    assert "too few to say whether any of these gaps" in shown.text_content()
    assert shown.text_content().count("names subjects that it played") == 1
    widths = [
        gap["ci"][1] - gap["ci"][0] for gap in starter.json("compare", "baseline", "mine")["parts"]
    ]
    assert max(widths) > 20


def test_every_figure_of_a_board_leaves_a_runs_extra_rounds_out(starter):
    def figures():
        starter.run("report")
        tree = read(starter)
        return texts(tree, "//tr[th/a='mine']/td"), bar(tree, "mine")[1]

    play = "eval", "--guesser", "guesser.py:guess", "--run", "mine"
    starter.run(*play)
    before = figures()
    starter.run(*play, "--rounds", 5)
    assert figures() == before
    assert "This score leaves out the run's 18 other rounds." in said(starter)


def test_an_experiments_runs_are_on_its_page_and_not_on_the_first(lab):
    swept = texts(read(lab, "experiments.html"), "//*[@id='sweeps']//tbody//a")
    assert len(swept) == 2
    assert not any(run in said(lab) for run in swept)
    assert all(data(lab, f"runs/{run}") for run in swept)


def test_a_board_says_that_a_round_was_won_by_another_name(empty):
    store(empty, [(Guess("Marie Curie", "A chemist"), "YES")])
    empty.run("report")
    assert "1 round was won by a name that is not the subject's, such as \"Marie" in said(empty)


def test_one_edit_brings_a_rulings_field_to_sql_and_to_the_page(tmp_path, monkeypatch):
    monkeypatch.setitem(RULING_DETAILS, "under", "TEXT")
    place = Place(harness.init(tmp_path, empty=True).root)
    ruling = Ruling(answer="NO", panel="panel-a", model="oracle-1", under="YES|NO")
    store(place, [(Ask("Is he alive?"), ruling), WIN], run="a", edition=small_edition(place))
    place.run("report")
    (details,) = data(place, "details/a/0")["rounds"].values()
    assert [turn.get("made") for turn in details["turns"]] == ["oracle-1 · under: YES|NO", None]
    with gather(Workspace(place.root)) as facts:
        assert create_views(facts).sql("SELECT under FROM rulings").fetchall() == [
            ("YES|NO",),
            (None,),
        ]
