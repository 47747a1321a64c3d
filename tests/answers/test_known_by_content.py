"""No result that was made for one thing is given for another."""

import pytest

import harness
from harness import Guess, Sourcing
from harness.errors import HarnessError
from tests.support.provider import Provider, Raw
from tests.support.rounds import WIN, asks, guesser_file, scripted, small_edition, store

SUBJECT = "subjects/albert-einstein.toml"
PARROT = Guess("Albert Einstein", "A parrot")


@pytest.fixture
def place(live):
    small_edition(live)
    harness.record(live.root, scripted("Alive?"), "base")
    return live


def ask(place, question, **sourcing):
    return harness.ask(place.root, [("Einstein", question)], Sourcing(**sourcing)).answers[0].answer


@pytest.mark.parametrize("field", ["category", "description"])
def test_a_changed_subject_gets_no_old_ruling_until_it_is_called_the_same(place, field):
    place.edit(SUBJECT, f'{field} = "', f'{field} = "other ')
    assert ask(place, "Alive?") is None
    assert harness.score(place.root).runs[0].rank is None
    for use in (
        lambda: harness.evaluate(place.root, scripted("Alive?"), against="base"),
        lambda: harness.fork(place.root, "base", 1, "NO", scripted("Alive?")),
        lambda: harness.Rehearsal(place.root)(scripted("Alive?"), "base"),
    ):
        with pytest.raises(HarnessError, match="same-subject albert-einstein"):
            use()
    place.run("same-subject", "Einstein")
    assert (ask(place, "Alive?"), harness.score(place.root).runs[0].rank) == ("YES", 1)


def test_runs_from_before_a_change_of_cited_notes_lose_their_rank(live, provider):
    live.write("harness.toml", provider.config(research="notes"))
    small_edition(live)
    harness.record(live.root, scripted("Alive?"), "base")
    harness.evaluate(live.root, scripted("Alive?"), "reused")
    live.edit(SUBJECT, "notes = [", 'notes = ["He sailed.",')
    harness.record(live.root, scripted("Alive?"), "after")
    ranks = {run.run: run.rank for run in harness.score(live.root).runs}
    assert ranks == {"after": 1, "base": None, "reused": None}


def test_a_guest_panels_rulings_serve_only_while_it_is_configured_or_asked_for(place):
    place.edit("harness.toml", "oracle-1", "oracle-2")
    (run,) = harness.evaluate(place.root, scripted("Tall?"), sourcing=Sourcing(live=True)).runs
    assert (run.score, run.estimate, run.rank, ask(place, "Tall?")) == (1, True, None, "YES")
    place.edit("harness.toml", "oracle-2", "oracle-1")
    assert (ask(place, "Tall?"), ask(place, "Tall?", answers_from=run.run)) == (None, "YES")


def test_a_ruling_made_under_a_veto_goes_with_its_golden(place, provider):
    sheet = place.write("goldens/g.csv", "subject,question,answer\nEinstein,Alive?,NO|UNKNOWN\n")
    provider.answer = lambda seen: "UNKNOWN"
    assert ask(place, "Alive?", goldens=True, live=True) == "UNKNOWN"
    assert (ask(place, "Alive?", goldens=True), ask(place, "Alive?")) == ("UNKNOWN", "YES")
    sheet.unlink()
    assert ask(place, "Alive?", goldens=True) == "YES"


@pytest.mark.parametrize(("verdict", "score"), [("YES", 1), ("NO", 2), ("UNKNOWN", 7)])
def test_a_win_by_name_is_an_estimate_until_the_validator_decides(place, provider, verdict, score):
    guesser = scripted("Alive?", PARROT)
    (offline,) = harness.evaluate(place.root, guesser, "e").runs
    assert (offline.score, offline.estimate, offline.rank) == (1, True, None)
    provider.answer, calls = (lambda seen: verdict), len(provider.seen)
    for _ in range(2):
        (run,) = harness.evaluate(place.root, guesser, "e", sourcing=Sourcing(live=True)).runs
        assert (run.score, run.estimate, len(provider.seen)) == (score, False, calls + 1)
    assert place.json("replay", "--http")["diverged"] == []


def test_a_name_that_was_rejected_is_judged_again_under_another_description(place, provider):
    provider.answer = lambda seen: (
        "YES" if "relativity" in str(seen.messages[-1]).split("guess")[1] else "NO"
    )
    assert ask(place, "Guess: Al | A plumber", live=True) == "NO"
    guesser = scripted(Guess("Al", "He of relativity"), "Alive?")
    assert harness.evaluate(place.root, guesser, "e").runs[0].score == 2
    (run,) = harness.evaluate(place.root, guesser, "e", sourcing=Sourcing(live=True)).runs
    assert (run.score, run.estimate) == (0, False)
    assert place.json("replay", "--http")["diverged"] == []


def test_a_fork_is_known_by_its_settings_and_the_goldens_content(empty):
    store(empty, [*asks(("Alive?", "NO"), ("Tall?", "YES")), WIN])

    def guess(view):
        said = [step.answer for step in view.history]
        return harness.Ask("Tall?") if said[1:] in ([], ["NO"]) else WIN[0]

    def score(**sourcing):
        forked = harness.fork(empty.root, "a", 1, "YES", guess, sourcing=Sourcing(**sourcing))
        return forked.runs[0].score

    scores = [score()]
    for answer in ("NO", "YES"):
        empty.write("goldens/g.csv", f"subject,question,answer\nEinstein,Tall?,{answer}\n")
        scores.append(score(goldens=True))
    assert scores == [2, 3, 2]


def test_a_probe_is_known_by_its_server(place, provider):
    place.run("probe", "--guesser", "model")
    with Provider() as other:
        text = (place.root / "harness.toml").read_text("utf-8")
        place.write("harness.toml", text.replace(provider.url, other.url))
        place.run("probe", "--guesser", "model")
        assert len(other.seen) == 2


def test_a_demanded_guess_claims_no_lead(starter):
    leads = [
        starter.json("probe", "--guesser", "baseline", *more)["turns_earlier"]
        for more in ([], ["--demand-guess"])
    ]
    assert (leads[0]["value"], leads[1]) == (0, None)


def test_without_a_name_an_unchanged_guesser_resumes_and_a_changed_one_does_not(place):
    def run(*questions, more=()):
        words = "eval", "--guesser", guesser_file(place, *questions, name="mine.py"), *more
        return place.json(*words)["runs"][0]

    first = run("Alive?", more=["--note", "First try"])
    again, changed = run("Alive?"), run("Alive?", "Alive?")
    assert first["run"].startswith("mine-")
    assert (again["run"], again["note"]) == (first["run"], "First try")
    assert (changed["run"] != first["run"], changed["score"]) == (True, 2)


def test_eval_against_a_run_ends_with_the_comparison(place):
    words = "eval", "--guesser", guesser_file(place), "--against", "base", "--run", "quick"
    assert place.json(*words)["comparison"]["difference"] == -1
    assert "quick minus base is -1.00" in place.text(*words)


def test_an_interrupt_is_raised_in_python_so_that_a_loop_of_runs_stops(place, monkeypatch):
    def interrupted(work, budget):
        work.close()
        raise KeyboardInterrupt

    monkeypatch.setattr("harness.engine.scheduling.run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        harness.record(place.root, "model", "next")
    assert place.json("record", "--guesser", "model", "--run", "next", status=3)["calls"] == 0


def test_repeating_an_ask_whose_calls_get_lost_does_not_pass_the_cap_again(place, provider):
    provider.script["oracle"] = [Raw(504)] * 50
    calls = []
    for _ in range(3):
        place.run("ask", "Einstein", "Tall?", "--live", "--max-cost", 0.02, status=3)
        calls.append(len(provider.seen))
    assert calls[1] == calls[2] <= calls[0] + 1


@pytest.mark.parametrize("command", ["record", "eval"])
def test_a_note_that_cannot_be_stored_is_refused_before_play(place, provider, command):
    before = place.files()
    for note, why in ((f"with {provider.key}", "hold a key"), ("long " * 500, "at most 2,000")):
        assert why in place.text(command, "--guesser", "model", "--note", note, status=2)
    assert place.files() == before
