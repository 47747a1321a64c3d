import shlex

import harness
from harness import Guess
from harness.store.plans import Plan
from tests.support.rounds import WIN, asks, guesser_file, small_edition, store


def noes(count):
    return asks(*((f"Horn {n}?", "NO") for n in range(count)))


def test_best_scores_ranks_and_the_rounds_at_stake(empty):
    edition, poet = small_edition(empty, rounds=2), asks(("Poet?", "YES"))
    rounds = {
        "a": ([*noes(2), WIN], [*noes(2), WIN]),
        "b": ([*noes(3), WIN], [*noes(3), WIN]),
        "c": ([*poet, *noes(3), *poet, WIN], [*noes(3), WIN]),
        "d": (
            [*noes(1), (Guess("Einstein", "x"), "NO"), *noes(3), WIN],
            [*noes(2), *poet, *noes(2), WIN],
        ),
        "e": ([*poet, *noes(3), WIN],),
    }
    for run, played in rounds.items():
        for number, moves in enumerate(played, 1):
            plan = Plan(subjects=("albert-einstein",), numbers=(1, 2))
            store(empty, moves, run=run, number=number, edition=edition, plan=plan)
    rows = "Einstein,Poet?,NO\nEinstein,Guess: Einstein | x,YES"
    empty.write("goldens/g.csv", f"subject,question,answer\n{rows}")
    result = empty.json("audit", "--impact")
    columns = "run", "score", "best_score", "rank", "best_rank", "could_pass", "could_tie"
    assert [tuple(run[column] for column in columns) for run in result["impact"]] == [
        ("a", 2, 2, 1, 1, [], []),
        ("b", 3, 3, 2, 2, [], []),
        ("c", 4, 2, 3, 1, ["b"], ["a"]),
        ("d", 5, 2, 4, 1, ["b", "c"], ["a"]),
        ("e", None, None, None, None, [], []),
    ]
    assert (result["impact"][2]["labelled_answers"], result["impact"][2]["answers"]) == (2, 10)
    assert [(s["round"][0], s["turn"], s["best_score"]) for s in result["at_stake"]] == [
        ("c", 1, 1),
        ("d", 2, 1),
        ("e", 1, 1),
        ("d", 3, 3),
    ]
    for only in ((), ("--run", "c")):
        assert "c could pass b and draw level with a." in empty.text("audit", "--impact", *only)


def test_the_fork_command_runs_as_shown(empty, monkeypatch):
    monkeypatch.chdir(empty.root)
    small_edition(empty)
    store(empty, [*asks(("Poet?", "YES"), ("Tall?", "NO")), WIN], edition=empty.workspace.rules())
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Poet?,NO")
    harness.evaluate(empty.root, guesser_file(empty, "Poet?", "Tall?", name="g.py"), "other")
    stake = harness.audit_rulings(empty.root, impact=True, runs="other").at_stake[0]
    assert empty.json(*shlex.split(stake.command)[1:])["answer"] == "NO"


def test_no_rank_is_called_safe_beyond_what_was_weighed(empty):
    edition = small_edition(empty)
    store(empty, [(Guess("Marie Curie", "x"), "YES")], edition=edition)
    store(empty, [*noes(2), WIN], run="b", edition=edition)
    empty.write("goldens/g.csv", "subject,question,answer\nEinstein,Guess: Marie Curie,NO")
    said = " ".join(empty.text("audit", "--impact").split())
    assert "could change no rank" not in said
    assert "a won 1 round on a guess that a golden rejects" in said
    assert "under --run b could change no rank" in empty.text("audit", "--impact", "--run", "b")
