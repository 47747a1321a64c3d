import shlex
from itertools import product

import pytest

import harness
from harness import Ask, Guess
from harness.game.replies import render
from tests.support.provider import Raw
from tests.support.rounds import WIN, asks, guesser_file, scripted, store

EINSTEIN = ["--subject", "Einstein", "--edition", "1.0"]


def evaluation(place, *questions, run="e"):
    return ["eval", "--guesser", guesser_file(place, *questions), "--run", run, *EINSTEIN]


def test_a_guesser_that_repeats_a_published_run_reproduces_it(published):
    name, workspace = "BX-20260728-official-M0002-011", published.workspace
    store = workspace.store()
    recorded = {played.header.key: played for played in store.rounds(store.paths(name))}
    in_order = iter(product(workspace.edition().subjects, range(1, 6)))
    replies = []

    def repeat(view):
        # A view does not say which subject it is about, so this follows the order of play.
        if not view.history:
            replies[:] = recorded[next(in_order)].replies
        reply = replies[len(view.history)]
        return reply.text or (render(Ask("Last?")) if reply.reported == "ask" else "cut off")

    subjects, limits = workspace.edition().subjects, harness.Limits(jobs=1)
    result = harness.evaluate(
        workspace, repeat, "again", against=name, subjects=subjects, limits=limits
    )
    (theirs,) = harness.score(workspace, [name]).runs
    assert (result.runs[0].score, result.runs[0].ci_official) == (theirs.score, theirs.ci)
    assert published.sql(
        "SELECT count(*) FROM (SELECT subject, turn, question, answer, count FROM turns "
        f"WHERE run = '{name}' EXCEPT ALL "
        "SELECT subject, turn, question, answer, count FROM turns WHERE run = 'again')"
    ) == [(0,)]
    assert published.json("replay", "again")["rounds"] == 35


def test_against_gives_a_round_its_own_answers_even_if_they_conflict(empty):
    store(empty, [*asks(("Tall?", "YES"), ("Tall?", "NO")), WIN])
    harness.evaluate(empty.workspace, scripted("Tall?", "Tall?"), "b", against="a")
    assert empty.transcripts("b") == empty.transcripts("a")
    assert empty.json("compare", "a", "b")["difference"] == 0


def test_offline_a_miss_pauses_and_reaches_no_server(live, provider):
    store(live, [*asks(("Alive?", "NO")), WIN])
    result = live.json(*evaluation(live, "Alive?", "=Tall?"), status=3)
    (run,) = result["runs"]
    assert (run["score"], run["bounds"], provider.connections) == (None, [1, 51], 0)
    assert [(miss["question"], len(miss["rounds"])) for miss in result["reuse"]["misses"]] == [
        ("=Tall?", 5)
    ]
    assert result["reuse"]["avoided"] == 2.5
    assert len(live.json("replay")["paused"]) == 5

    (said,) = live.json("ask", "--file", result["reuse"]["misses_file"], "--live")["answers"]
    assert (said["question"], said["answer"], said["match"]) == ("=Tall?", "YES", "live")
    (run,) = live.json(*evaluation(live, "Alive?", "=Tall?"))["runs"]
    assert (run["score"], run["pools"], len(run["panels"]), len(provider.seen)) == (
        2,
        ["panel-a"],
        2,
        2,
    )
    assert not (live.root / "misses").exists()
    assert live.json("replay", "--http")["calls"] == 2


def test_a_half_filled_sheet_of_misses_is_not_overwritten(empty):
    store(empty, [WIN])
    command = evaluation(empty, "Tall?")
    empty.run(*command, status=3)
    filled = empty.edit("misses/e.csv", "Tall?,", "Tall?,NO").read_bytes()
    assert empty.json(*command, status=3)["reuse"]["misses_file"].endswith("e.2.csv")
    assert (empty.root / "misses/e.csv").read_bytes() == filled


def test_resuming_does_not_call_the_guesser_again(empty):
    store(empty, [*asks(("Alive?", "NO")), WIN])
    calls = []

    def guesser(view):
        calls.append(view.turn)
        return scripted("Alive?", "Tall?")(view)

    assert not harness.evaluate(empty.workspace, guesser, "e", against="a").finished
    store(empty, [*asks(("Tall?", "NO")), WIN], run="b")
    assert harness.evaluate(empty.workspace, guesser, "e", against="a", resume=True).finished
    assert calls == [1, 2, 3]


def test_live_asks_each_miss_once_and_the_second_run_asks_nothing(live, provider):
    store(live, [*asks(("Alive?", "NO")), (Guess("Einstein", "Relativity"), "YES")])
    questions = ["Alive?", "Is he tall?", "Is this person tall?", "Was he born in 1879?"]
    provider.answer = lambda seen: "UNKNOWN" if "tall" in str(seen.brief) else "YES"
    first = live.json(*evaluation(live, *questions), "--live")
    assert [seen.role for seen in provider.seen] == ["oracle", "oracle", "reviewer", "validator"]
    assert first["spent"] == pytest.approx(0.04)
    assert first["runs"][0]["answers"] == {"exact": 17, "new": 3, "reworded": 5}
    second = live.json(*evaluation(live, *questions, run="f"), "--live")
    assert (len(provider.seen), second["runs"][0]["score"]) == (4, first["runs"][0]["score"])
    assert live.transcripts("e") == live.transcripts("f")
    assert live.sql("SELECT count(*), count(DISTINCT panel) FROM rulings") == [(5, 2)]
    live.run("replay", "--http")


def test_a_half_made_ruling_is_finished_by_the_round_that_began_it(live, provider):
    store(live, [WIN])
    provider.script["reviewer"] = [Raw(400)]
    live.run(*evaluation(live, "Tall?"), "--live", status=3)
    live.run(*evaluation(live, "Tall?"), "--live")
    assert [seen.role for seen in provider.seen] == ["oracle", "reviewer", "reviewer"]


def test_a_half_made_ruling_is_finished_elsewhere_without_paying_again(live, provider):
    store(live, [WIN])
    provider.script["reviewer"] = [Raw(400)]
    live.run(*evaluation(live, "Tall?"), "--live", status=3)
    assert live.json("ask", "Einstein", "Tall?", "--live")["spent"] == 0.01
    assert [seen.role for seen in provider.seen] == ["oracle", "reviewer", "reviewer"]
    assert live.json(*evaluation(live, "Tall?"))["runs"][0]["cost"]["questions"] == 0.01
    assert live.sql("SELECT cost FROM rulings WHERE run = 'asked'") == [(0.01,)]
    live.run("replay", "--http")


def test_rounds_that_cross_on_half_made_rulings_pay_once(live, provider):
    def guesser(view):
        return scripted(*["Red?", "Big?"][:: 1 if view.opening.number == 1 else -1])(view)

    def evaluate(jobs):
        options = {"sourcing": harness.Sourcing(live=True), "limits": harness.Limits(jobs=jobs)}
        return harness.evaluate(
            live.workspace, guesser, "e", subjects=["Einstein"], rounds=2, **options
        )

    store(live, [WIN])
    provider.script["reviewer"] = [Raw(400)] * 2
    assert not evaluate(jobs=2).finished
    assert (evaluate(jobs=1).runs[0].cost.questions, len(provider.calls("oracle"))) == (0.04, 2)


def test_a_call_saved_before_a_kill_counts_though_its_ruling_is_never_finished(live, provider):
    store(live, [WIN])
    provider.script["reviewer"] = [Raw(400)]
    command = [*evaluation(live, "Tall?"), "--rounds", 1]
    live.run(*command, "--live", status=3)
    path = live.workspace.store().path("e/albert-einstein/1")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    store(live, [*asks(("Tall?", "NO")), WIN], run="b")
    assert live.json(*command)["runs"][0]["cost"]["oracle"] == 0.01


def test_a_rejected_ruling_implies_nothing(empty):
    store(empty, [*asks(("Is he a poet or painter?", "NO")), WIN])
    harness.evaluate(empty.workspace, scripted("Is he a poet?"), "e", against="a")
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Is he a poet or painter?,YES")
    empty.run("ask", "Einstein", "Is he a poet?")
    empty.run("ask", "Einstein", "Is he a poet?", "--goldens", status=3)
    empty.run(*evaluation(empty, "Is he a poet?", run="f"), "--against", "e", "--goldens", status=3)


def test_a_rivals_vetoed_answer_is_ruled_on_once(live, provider):
    store(live, [*asks(("Tall?", "NO")), WIN])
    live.write("goldens/g.csv", "subject,question,answer\nEinstein,Tall?,YES|UNKNOWN")
    options = ["--against", "a", "--goldens"]
    missed = live.json(*evaluation(live, "Tall?"), *options, status=3)["reuse"]
    live.run(*shlex.split(missed["misses_command"])[1:])
    live.run(*evaluation(live, "Tall?"), *options)
    live.run(*evaluation(live, "Tall?", run="f"), *options, "--live")
    assert [seen.role for seen in provider.seen] == ["oracle", "reviewer"]


def test_a_rivals_win_by_name_goes_to_the_validator_once(live, provider):
    store(live, [(Guess("Einstein", "Relativity"), "YES")])
    live.run(*evaluation(live))
    for run in ("f", "g"):
        live.run(*evaluation(live, run=run), "--against", "e", "--live")
    assert len(provider.seen) == 1


@pytest.mark.parametrize("move", [Ask("Guess: is it big?"), Guess("A | B", "c | d")])
def test_any_miss_survives_its_sheet(live, provider, move):
    store(live, [WIN])
    missed = harness.evaluate(live.workspace, scripted(move), "e", against="a").reuse
    live.run("ask", "--file", missed.misses_file, "--live")
    assert harness.evaluate(live.workspace, scripted(move), "e", against="a").finished


def test_a_miss_on_a_new_subject_starts_no_pool(live, provider):
    store(live, [WIN])
    store(live, [WIN], run="b", pool="panel-b")
    assert "--answers-from" in live.text("ask", "moon", "Big?", "--live", status=2)
    assert provider.connections == 0
    live.run("ask", "moon", "Big?", "--live", "--answers-from", "b")
    live.run("ask", "moon", "Big?", "--answers-from", "panel-b")


def test_ask_live_resumes_a_half_made_ruling(live, provider):
    provider.script["reviewer"] = [Raw(400)]
    live.run("ask", "moon", "Round?", "--live", status=3)
    for question in ("Big?", "Round?", "Round?"):
        live.run("ask", "moon", question, "--live")
    assert [seen.brief["question"] for seen in provider.calls("oracle")] == ["Round?", "Big?"]
    assert live.json("score")["runs"] == []


def test_a_conflict_is_a_miss_until_a_live_ruling_settles_it(live, provider):
    store(live, [*asks(("Is he tall?", "NO"), ("Is he tall?", "NO"), ("Is she tall?", "YES")), WIN])
    assert "both YES and NO" in live.text("ask", "Einstein", "Is he tall?", status=3)
    live.run("ask", "Einstein", "Is it tall?", "--live")
    assert live.json("ask", "Einstein", "Is he tall?")["answers"][0]["answer"] == "YES"


def test_a_win_by_name_alone_is_marked(empty):
    store(empty, [(Guess("Einstein", "Relativity"), "YES")])
    assert empty.json(*evaluation(empty))["runs"][0]["answers"] == {"name_only": 5}


def test_goldens_override_fill_in_and_veto_only_when_asked(empty):
    store(empty, [*asks(("Alive?", "YES"), ("Tall?", "YES")), WIN])
    rows = ["Alive?,NO", "Rich?,NO", "Tall?,NO|UNKNOWN", "Kind?,RATHER_YES"]
    empty.write(
        "goldens/g.csv", "subject,question,answer" + "".join(f"\nEinstein,{r}" for r in rows)
    )
    assert empty.json(*evaluation(empty, "Alive?"))["reuse"]["wrong_by_goldens"] == 5
    said = empty.json("ask", "--file", empty.root / "goldens/g.csv", "--goldens", status=3)
    assert [(one["answer"], one["match"]) for one in said["answers"]] == [
        ("NO", "golden"), ("NO", "golden"), (None, None), (None, None),
    ]  # fmt: skip
    command = evaluation(empty, "Rich?", run="paused")
    empty.run(*command, status=3)
    (run,) = empty.json(*command, "--goldens")["runs"]
    assert (run["answers"]["golden"], run["settings"]["goldens"]) == (5, True)


def test_against_plans_exactly_the_rivals_rounds(empty):
    store(empty, [WIN], number=2)
    store(empty, [WIN], subject=empty.workspace.subjects["moon"])
    harness.evaluate(empty.workspace, scripted(), "b", against="a")
    assert empty.transcripts("b") == empty.transcripts("a")
    empty.workspace.store().path("b/moon/1").unlink()
    assert empty.json("score", "b")["runs"][0]["score"] is None


def test_a_ruling_abandoned_for_a_recorded_one_still_counts_as_spent(live, provider):
    store(live, [WIN])
    provider.script["reviewer"] = [Raw(400)]
    live.run(*evaluation(live, "Tall?"), "--live", status=3)
    store(live, [*asks(("Tall?", "NO")), WIN], run="b")
    assert live.json(*evaluation(live, "Tall?"))["runs"][0]["cost"]["oracle"] == 0.01


def test_recordings_in_another_edition_are_pointed_out(empty):
    store(empty, [WIN])
    assert "--edition 1.0" in empty.text(*evaluation(empty), "--edition", "1.1", status=2)


def test_a_half_made_ruling_is_borrowed_only_until_it_is_finished(live, provider):
    store(live, [WIN])
    provider.script["reviewer"] = [Raw(400)]
    live.run(*evaluation(live, "Tall?"), "--live", status=3)
    live.run("ask", "Einstein", "Tall?", "--live")
    live.write("goldens/g.csv", "subject,question,answer\nEinstein,Tall?,NO|UNKNOWN")
    provider.answer = lambda seen: "UNKNOWN"
    (said,) = live.json("ask", "Einstein", "Tall?", "--live", "--goldens")["answers"]
    assert said["answer"] == "UNKNOWN"


def test_a_borrowed_call_does_not_loosen_the_cap(live, provider):
    def guesser(view):
        return scripted("Tall?", f"Clue {view.opening.number}?")(view)

    store(live, [WIN])
    provider.script["reviewer"] = [Raw(400)] * 2
    live.run("ask", "Einstein", "Tall?", "--live", status=3)
    options = {"sourcing": harness.Sourcing(live=True), "limits": harness.Limits(max_cost=0.03)}
    for _ in range(2):
        result = harness.evaluate(
            live.workspace, guesser, "e", subjects=["Einstein"], rounds=10, **options
        )
    assert result.spent == 0.03
