"""`retest`, through the real SDK against a loopback server."""

import shutil
import threading
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from scipy.stats import binomtest

import harness
from harness import Ask
from harness.audit.facts import gather
from harness.audit.retests.comparison import sign_test
from harness.audit.retests.saved import saved_retests
from harness.game.editions import EDITIONS
from harness.game.records import Ruling, Vote
from harness.store.logs import now
from tests.support.place import ROOT
from tests.support.provider import Raw
from tests.support.rounds import EVIDENCE, WIN, store

SINGER, PAINTER, PHYSICIST = "Was he a singer?", "Was he a painter?", "Was he a physicist?"
SAILOR, CHEF = "Was he a sailor?", "Was he a chef?"
GOLDENS = f"""subject,question,answer,sample
Einstein,{SINGER},NO,targeted
Einstein,{PAINTER},NO,random
Einstein,{PHYSICIST},YES,random
"""
REVIEW = "retest", "--panel", "new", "--from-evidence"


def ruled(answer, oracle=None, **changes):
    votes = (
        Vote(role="oracle", answer=oracle or answer, cost=0.4, ms=4000),
        Vote(role="reviewer", answer=answer, cost=0.1, ms=1000),
    )
    fields = {"panel": "panel-a", "evidence": (EVIDENCE,), "votes": votes, "cost": 0.5, "ms": 5000}
    return Ruling(answer=answer, rationale="The old reason.", **fields | changes)


def candidate(provider, name="new", role="oracle", extra=""):
    research = 'research = "openrouter"\n' * (role == "oracle")
    return (
        f'[panels.{name}.{role}]\nbase_url = "{provider.url}"\nmodel = "{name}-{role}"\n'
        f'api_key_env = "TEST_KEY"\nattempts = 1\n{research}{extra}\n'
    )


@pytest.fixture
def place(live, provider):
    """The candidate says NO to all, which fixes one ruling, breaks one and changes a third."""
    answers = {SINGER: "YES", PAINTER: "NO", PHYSICIST: "YES", SAILOR: "YES"}
    store(live, [*((Ask(question), ruled(answer)) for question, answer in answers.items()), WIN])
    live.write("goldens/g.csv", GOLDENS)
    live.write("harness.toml", f'edition = "1.0"\njobs = 1\n{candidate(provider)}')
    provider.answer = lambda seen: "NO"
    return live


def add(place, text):
    place.write("harness.toml", (place.root / "harness.toml").read_text() + text)


def roles(provider):
    return [seen.role for seen in provider.seen]


def test_it_reports_what_was_fixed_and_what_broke(place, provider):
    result = place.json("retest", "--panel", "new")
    assert (result["fixed"], result["broke"], result["calls"]) == (1, 1, 6)
    assert [[c[key] for key in ("ruling", "was", "now", "effect")] for c in result["changes"]] == [
        ["a/albert-einstein/1#1", "YES", "NO", "fixed"],
        ["a/albert-einstein/1#3", "YES", "NO", "broke"],
    ]
    [panel] = result["panels"]
    counts = {
        s: [panel[s][k] for k in ("rulings", "fixed", "broke")] for s in ("random", "targeted")
    }
    assert counts == {"random": [2, 0, 1], "targeted": [1, 1, 0]}
    assert (panel["before"]["cost"], panel["before"]["ms"], panel["now"]["cost"]) == (
        0.5,
        5000,
        0.02,
    )
    text = place.text("retest", "--panel", "new")
    assert "Was: The old reason." in text
    assert "Now: The oracle thinks so." in text


def test_from_evidence_asks_only_the_blind_reviewer_and_judge(place, provider):
    result = place.json(*REVIEW)
    assert roles(provider) == ["reviewer", "judge", "reviewer", "reviewer", "judge"]
    for seen in provider.seen:
        assert "tools" not in seen.body
        assert set(seen.brief) == {"subject", "evidence", "question"}
        assert seen.brief["evidence"] == {"1": EVIDENCE.excerpt}
    [panel] = result["panels"]
    assert panel["now"]["cost"] == pytest.approx(0.05 / 3)
    assert (panel["before_review"]["cost"], panel["before_review"]["ms"]) == (0.1, 1000)
    assert result["changes"][0]["now_rationale"] == "The judge thinks so."


def test_from_evidence_starts_from_the_oracles_own_answer(place, provider):
    store(place, [(Ask(CHEF), ruled("YES", oracle="NO")), WIN], run="b")
    [change] = place.json(*REVIEW, "--run", "b", "--sample", 1)["changes"]
    assert roles(provider) == ["reviewer"]
    assert (change["now"], change["now_rationale"]) == ("NO", "The reviewer thinks so.")


def test_from_evidence_says_what_it_cannot_review(place):
    rulings = [
        ruled("UNKNOWN", evidence=()),
        ruled("UNKNOWN", votes=()),
        ruled("YES", evidence_omitted=1),
        ruled("YES", evidence=()),
        ruled("YES", votes=()),
    ]
    store(place, [*((Ask(SINGER), ruling) for ruling in rulings), WIN], run="b")
    place.write(
        "goldens/guess.csv", "subject,question,answer\nEinstein,Guess: Albert Einstein,YES\n"
    )
    result = place.json(*REVIEW, "--run", "b")
    assert sorted(result["skipped"].values()) == [1, 1, 1, 2]
    [panel] = result["panels"]
    assert (panel["retested"], panel["oracle_not_kept"]) == (1, 1)
    assert panel["before_review"]["cost"] is None
    assert place.json("retest", "--panel", "new", "--run", "b")["panels"][0]["retested"] == 6


def test_a_repeat_needs_no_call_and_no_key(place, provider, monkeypatch):
    first = place.json(*REVIEW)
    provider.seen.clear()
    monkeypatch.delenv("TEST_KEY")
    shutil.rmtree(place.root / ".harness")
    place.edit("harness.toml", "panels.new", "panels.renamed")
    place.edit("harness.toml", "attempts = 1", "attempts = 2")
    files = place.files()
    again = place.json("retest", "--panel", "renamed", "--from-evidence")
    assert (provider.seen, place.files()) == ([], files)
    assert again["panels"] == [{**first["panels"][0], "panel": "renamed"}]
    assert place.json("replay", "--http")["calls"] == 5


def changed_round(place):
    (place.root / "cassettes/a/albert-einstein/1.jsonl").unlink()
    other = (EVIDENCE.model_copy(update={"excerpt": "Another fact."}),)
    moves = [(Ask(q), ruled("NO", evidence=other)) for q in (SINGER, PAINTER, PHYSICIST)]
    store(place, [*moves, WIN])


CHANGES = {
    "model": lambda place: place.edit("harness.toml", "new-reviewer", "newer"),
    "setting": lambda place: add(place, "extra = { temperature = 1 }\n"),
    "prompt": lambda place: place.write("p.md", "Be stricter."),
    "alias": lambda place: place.edit(
        "subjects/albert-einstein.toml", "aliases = [", 'aliases = ["Al", '
    ),
    "round": changed_round,
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_has_changed_is_asked_again(place, provider, change):
    place.write("p.md", "Be strict.")
    add(place, candidate(provider, role="reviewer", extra='prompt = "p.md"'))
    place.json(*REVIEW)
    provider.seen.clear()
    CHANGES[change](place)
    place.json(*REVIEW)
    assert len(provider.calls("reviewer")) == 3


def test_a_changed_built_in_prompt_is_asked_again(place, provider, monkeypatch):
    place.json(*REVIEW)
    monkeypatch.setattr("harness.panel.panel.built_in", lambda *_: "A newer prompt.")
    assert place.json(*REVIEW)["calls"] == 5


def test_the_two_ways_of_asking_share_nothing(place):
    assert [place.json(*args)["calls"] for args in (REVIEW, REVIEW[:-1])] == [5, 6]


def test_opinions_change_no_answer_and_join_no_pool(place):
    def state():
        audit = place.json("audit")
        asked = place.json("ask", "Einstein", SINGER)
        return audit["total"], audit["findings"], asked, place.files("cassettes/a")

    before = state()
    place.json("retest", "--panel", "new")
    assert state() == before
    assert [(one.pool, one.panel) for one in place.workspace.store().scopes()] == [
        ("panel-a", "panel-a")
    ]


def test_a_change_with_no_golden_has_no_verdict_until_it_is_labelled(place, provider):
    result = place.json(*REVIEW, "--sample", 10)
    assert [c["effect"] for c in result["changes"] if c["question"] == SAILOR] == [None]
    assert result["panels"][0]["unlabelled_changed"] == 1
    place.write("goldens/more.csv", f"subject,question,answer\nEinstein,{SAILOR},NO\n")
    labelled = place.json(*REVIEW)
    assert (labelled["fixed"], labelled["calls"]) == (2, 0)


def test_suspects_and_samples_choose_the_rulings(place):
    store(place, [(Ask(SAILOR), ruled("NO")), WIN], run="b")
    [suspect] = place.json("audit", "--suspects", 1)["suspects"]
    place.json(*REVIEW, "--suspects", 1)
    [log] = place.workspace.store().logs("albert-einstein", "retest")
    assert [entry.about for entry in log.entries] == [f"{suspect['round']}#{suspect['turn']}"]
    planned = [place.json(*REVIEW, "--sample", n)["panels"][0]["planned"] for n in (2, 99)]
    assert planned == [2, 4]


def test_panels_go_side_by_side_and_each_has_its_own_gate(place, provider):
    add(place, candidate(provider, "kind"))
    provider.answer = lambda seen: "YES" if "kind" in seen.body["model"] else "NO"
    both = *REVIEW, "--panel", "kind"
    result = place.json(*both, "--max-broke", 1)
    assert [(p["panel"], p["fixed"], p["broke"]) for p in result["panels"]] == [
        ("new", 1, 1),
        ("kind", 0, 1),
    ]
    assert "kind broke 1 ruling; the limit is 0" in place.text(*both, "--max-broke", 0, status=1)


def test_recorded_panels_and_editions_are_kept_apart(place):
    moves = [(Ask(SINGER), ruled("YES", panel="panel-b")), WIN]
    store(place, moves, run="b", pool="panel-b", edition=EDITIONS["1.1"].rules)
    found = [(p["against"], p["edition"], p["retested"]) for p in place.json(*REVIEW)["panels"]]
    assert found == [("panel-a", "1.0", 3), ("panel-b", "1.1", 1)]
    assert len(place.json(*REVIEW, "--edition", "1.1")["panels"]) == 1


def test_a_gate_never_passes_on_nothing(place):
    assert place.json(*REVIEW, "--dry-run", "--max-broke", 0, status=3)["calls"] == 0
    place.write("goldens/g.csv", "subject,question,answer\n")
    assert "no golden covers" in place.text(*REVIEW, "--sample", 1, "--max-broke", 9, status=1)


def test_the_likely_cost_comes_before_any_call(place, provider, monkeypatch):
    told = []
    harness.retest(place.root, "new", announce=lambda one: told.append((one.cost, roles(provider))))
    assert told == [(1.5, [])]
    monkeypatch.delenv("TEST_KEY")
    said = place.run("retest", "--panel", "new", "--sample", 9, "--dry-run").stderr
    assert "1 ruling to ask for. Likely cost: about $0.0200, going by its earlier rulings" in said
    assert "$0.30, going by what the recorded reviews cost" in place.text(*REVIEW, "--dry-run")
    add(place, "prices = { input = 100, output = 0 }\n")
    assert "$0.36, going by its prices" in place.text(*REVIEW, "--dry-run")


def test_the_cap_covers_all_starts_and_a_resume_pays_nothing_twice(place, provider):
    for _ in range(2):
        paused = place.json(*REVIEW, "--max-cost", 0.04, status=3)
        assert len(provider.seen) == 4
    assert (paused["panels"][0]["retested"], paused["panels"][0]["random"]["p"]) == (2, None)
    assert "Raise --max-cost" in next(iter(paused["paused"]))
    done = place.json(*REVIEW, "--max-cost", 0.05)
    assert (len(provider.seen), done["broke"]) == (5, 1)
    # The resumed ruling shows only a part of its cost, so the mean is of the other two.
    assert done["panels"][0]["now"]["cost"] == 0.015


def test_a_lost_call_counts_toward_the_cap_once(place, provider):
    provider.script["reviewer"] = [None, None, Raw(504), Raw(400, {"error": {"message": "No"}})]
    assert place.json(*REVIEW, "--jobs", 1, status=3)["lost_calls"] == 1
    # Five calls of a cent each, and the lost one.
    place.run(*REVIEW, "--jobs", 1, "--max-cost", 0.055, status=3)
    assert place.json(*REVIEW, "--jobs", 1, "--max-cost", 0.06)["broke"] == 1


def test_a_killed_retest_pays_for_no_call_twice(place, provider):
    reached, killed = threading.Event(), threading.Event()
    provider.before = lambda seen: seen.role == "judge" and (reached.set(), killed.wait(30))
    with place.spawn(*REVIEW) as process:
        assert reached.wait(60)
        assert "Another process" in place.text(*REVIEW, status=2)
        process.kill()
    killed.set()
    assert place.json(*REVIEW)["fixed"] == 1
    assert len(provider.calls("reviewer")) == 3
    assert place.json("replay", "--http")["diverged"] == []


def test_a_failure_is_no_opinion_and_a_dead_server_is_not_tried_for_every_ruling(place, provider):
    store(place, [*[(Ask(SINGER), ruled("YES"))] * 9, WIN], run="b")
    provider.script["reviewer"] = [Raw(500)] * 12
    result = place.json(*REVIEW, "--max-broke", 0, status=3)
    assert (result["changes"], sum(result["paused"].values())) == ([], 12)
    assert len(provider.seen) <= 5
    provider.script.clear()
    assert place.json(*REVIEW)["panels"][0]["retested"] == 12


def test_a_candidate_with_no_oracle_changes_the_main_panel(place, provider):
    place.write("harness.toml", candidate(provider, role="reviewer"))
    assert "Add [panels.new.judge]" in place.text(*REVIEW, status=2)
    place.write("harness.toml", provider.config() + candidate(provider, role="reviewer"))
    assert place.json(*REVIEW)["panels"][0]["models"] == {
        "reviewer": "new-reviewer",
        "judge": "oracle-1",
    }


def test_bad_calls_say_what_to_do(place, provider):
    assert 'Did you mean "new"' in place.text("retest", "--panel", "neww", status=2)
    assert "No golden covers" in place.text(*REVIEW, "--subject", "Moon", status=2)
    add(place, candidate(provider).replace("panels.new", "panels.twin"))
    assert "would share their results" in place.text(*REVIEW, "--panel", "twin", status=2)
    place.edit("subjects/albert-einstein.toml", 'description = "', 'description = "A parrot. ')
    assert "same-subject" in place.text(*REVIEW, status=2)
    assert provider.seen == []


def saved_in(place):
    with gather(place.workspace) as facts:
        return saved_retests(facts)


def test_saved_retests_are_read_without_the_candidates_table(place):
    assert saved_in(place) == []
    result = harness.retest(place.root, "new", from_evidence=True, sample=9)
    place.write("harness.toml", "")
    [saved] = saved_in(place)
    assert (saved.panels, saved.changes) == (result.panels, result.changes)


def test_one_question_asked_often_counts_once_in_the_test(place):
    store(place, [*[(Ask(SINGER), ruled("YES"))] * 7, WIN], run="b")
    targeted = place.json(*REVIEW)["panels"][0]["targeted"]
    assert (targeted["fixed"], targeted["questions"], targeted["p"]) == (8, 1, 1)


@given(st.integers(0, 1200), st.integers(1, 40))
def test_the_exact_test_agrees_with_scipy(better, worse):
    assert sign_test(better, worse) == pytest.approx(binomtest(better, better + worse).pvalue)


def test_opinions_are_in_sql_and_a_change_is_first_to_be_labelled(place):
    store(place, [(Ask(CHEF), ruled("NO")), (Ask(CHEF), ruled("UNKNOWN")), WIN], run="b")
    place.json(*REVIEW, "--run", "a", "--sample", 9)
    query = "SELECT candidate, recorded, answer, verdict FROM second_opinions ORDER BY ruling"
    assert place.sql(query)[0] == ("new", "YES", "NO", "acceptable")
    assert harness.label_queue(place.root).items[0].question == SAILOR


def test_the_manuals_candidate_is_valid(place):
    manual = (ROOT / "docs/retest.md").read_text("utf-8")
    place.write("harness.toml", manual.split("```toml")[1].split("```")[0])
    place.write("prompts/strict-reviewer.md", "Be strict.")
    result = place.json("retest", "--panel", "strict", "--from-evidence", "--dry-run")
    assert [one["rulings"] for one in result["forecasts"]] == [3]


def experiments(place):
    harness.write_report(place.root)
    page = (place.root / "report/index_files/experiments.html").read_bytes()
    return html.fromstring(page).text_content()


def test_the_report_gives_no_p_for_a_part_of_what_goldens_cover(place):
    def tested():
        [[panel]] = (saved.panels for saved in saved_in(place))
        return panel.retested, panel.planned, panel.random.p, panel.targeted.p

    place.json(*REVIEW, "--max-cost", 0.04, status=3)
    assert tested() == (2, 3, None, 1)
    assert "on 2 of 3 rulings" in experiments(place)
    place.json(*REVIEW)
    assert tested() == (3, 3, 1, 1)
    assert "on 3 rulings" in experiments(place)
    store(place, [(Ask(SINGER), ruled("YES")), WIN], run="b")
    store(place, [(Ask(SINGER), ruled("YES", panel="panel-b")), WIN], run="c", pool="panel-b")
    assert tested() == (3, 4, 1, None)
    assert "on 3 of 4 rulings" in experiments(place)


def test_the_report_follows_a_subject_that_is_declared_the_same(place):
    place.json(*REVIEW)
    place.edit("subjects/albert-einstein.toml", 'category = "', 'category = "famous ')
    assert "The candidate" not in experiments(place)
    place.run("same-subject", "Einstein")
    assert "The candidate" in experiments(place)


def test_an_opinion_does_not_pass_to_another_question_under_the_same_id(place):
    place.json(*REVIEW)
    (place.root / "cassettes/a/albert-einstein/1.jsonl").unlink()
    store(place, [(Ask(CHEF), ruled("YES")), (Ask(PAINTER), ruled("NO")), WIN])
    assert place.sql("SELECT question FROM second_opinions") == [(PAINTER,)]
    assert "on a retest" not in place.text("audit")


def test_where_two_branches_both_asked_sql_and_retest_agree(place, provider, monkeypatch, tmp_path):
    place.json(*REVIEW)
    logs = place.root / "cassettes/asked"
    shutil.move(logs, tmp_path / "branch")
    provider.answer = lambda seen: "YES"
    later = now() + timedelta(days=1)
    for module in ("store.logs", "panel.adjudication"):
        monkeypatch.setattr(f"harness.{module}.now", lambda: later)
    place.json(*REVIEW)
    shutil.copytree(tmp_path / "branch", logs, dirs_exist_ok=True)
    changed = place.sql("SELECT ruling, answer FROM second_opinions WHERE answer <> recorded")
    assert [(one["ruling"], one["now"]) for one in place.json(*REVIEW)["changes"]] == changed


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("g.csv", f"subject,question,answer\nEinstein,{SINGER},NO\n", "could break"),
        ("other.csv", f"subject,question,answer\nEinstein,{PHYSICIST},NO\n", "Disputed"),
        ("more.txt", f"subjet,qestion,answer\nEinstein,{SAILOR},YES\n", "goldens/more.txt"),
    ],
)
def test_the_gate_fails_where_it_cannot_see_what_broke(place, provider, file, text, said):
    place.write(f"goldens/{file}", text)
    provider.answer = lambda seen: "NO" if seen.brief["question"] != PHYSICIST else "YES"
    assert said in place.text(*REVIEW, "--max-broke", 0, status=1)
    assert (said in place.text(*REVIEW)) == (file != "g.csv")
