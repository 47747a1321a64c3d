import csv
import shutil

import pytest

import harness
from harness import Guess
from harness.audit.facts import gather
from harness.game.editions import EDITIONS, TARGETS
from harness.game.names import slug
from harness.game.records import Evidence, Ruling, Vote
from tests.support.rounds import WIN, asks, scripted, store


def labelled_turns(data, name):
    with (data / "goldens" / name).open(encoding="utf-8") as file:
        return {
            (f"{row['run']}/{slug(TARGETS[row['subject_id']])}/{row['round']}", int(row["turn"]))
            for row in csv.DictReader(file)
        }


def goldens(place, *rows):
    place.write(
        "goldens/g.csv", "subject,question,answer,sample" + "".join(f"\nEinstein,{r}" for r in rows)
    )


def test_the_known_wrong_turns_are_found(published, data):
    shutil.copy(data / "goldens/goldens.csv", published.root / "goldens")
    result = published.json("audit")
    wrong = [finding for finding in result["findings"] if finding["verdict"] == "wrong"]
    assert {(f["round"], f["turn"]) for f in wrong} == labelled_turns(data, "wrong-turns.csv")
    assert all(finding["evidence"] for finding in wrong)
    assert (result["total"]["needless_unknown"], result["total"]["outside_set"]) == (10, 14)
    (rate,) = result["error_rates"]
    assert rate["wrong"]["value"] * rate["sampled"] == pytest.approx(2)
    assert result["unmatched"] == []


def test_suspects_find_mistakes_without_goldens(published_once, data):
    suspects = published_once.json("audit", "--suspects", 207)["suspects"]
    turns = [(suspect["round"], suspect["turn"]) for suspect in suspects]
    wrong, misleading = (
        labelled_turns(data, f"{kind}-turns.csv") for kind in ("wrong", "misleading")
    )
    assert len(wrong & set(turns)) >= 16
    assert len((wrong | misleading) & set(turns[:50])) >= 25
    assert all(suspect["reasons"] for suspect in suspects)


def test_four_pages_are_enough_to_find_where_they_went_astray(empty, data):
    empty.run("import", data / "deep20bench/pages")
    suspects = empty.json("audit", "--suspects", 200)["suspects"]
    for subject, turns in {
        "albert-schweitzer": {7},
        "genghis-khan": {12},
        "stephen-king": {3, 19},
    }.items():
        assert turns & set([s["turn"] for s in suspects if s["subject"] == subject][:3])


def test_each_sign_gives_its_reason(empty):
    def ruled(answer, excerpt, *votes, confirmed="quote_found"):
        cast = zip(["oracle", "reviewer", "judge"], votes, strict=False)
        return Ruling(
            answer=answer,
            panel="panel-a",
            at="2026-01-01T00:00:00Z",
            evidence=(Evidence(excerpt=excerpt, confirmed=confirmed),),
            votes=tuple(Vote(role=role, answer=vote) for role, vote in cast),
        )

    signs = {
        "Was he born before 1800?": (ruled("YES", "Born 14 March 1879."), "gives the year 1879"),
        "Did he die before 1700?": ("YES", "years contradict"),
        "Is he tall?": ("YES", "same question got NO"),
        "Is she tall?": ("NO", "same question got YES"),
        "Is he rich?": (ruled("NO", "x", "YES", "NO", "NO"), "roles disagreed"),
        "Is he kind?": (ruled("NO", "x", confirmed="model_reported"), "could be confirmed"),
        "Did he die after 1900?": ("YES", "years contradict"),
        "Is he a jazz man?": ("YES", "went astray"),
    }
    moves = asks(*((question, answer) for question, (answer, _) in signs.items()))
    moves += [
        *asks(*((f"Is it horn {n}?", "NO") for n in range(6))),
        (Guess("Einstein", "x"), "NO"),
    ]
    store(empty, [*moves, WIN])
    reasons = {
        s["question"]: str(s["reasons"]) for s in empty.json("audit", "--suspects", 99)["suspects"]
    }
    for question, (_, reason) in signs.items():
        assert reason in reasons[question]
    assert "own name" in reasons["Guess: Einstein | x"]


def test_verdicts_directions_years_guesses_and_junk(empty):
    moves = asks(
        ("Is he a poet?", "RATHER_YES"),
        ("Is he tall?", "RATHER_NO"),
        ("Is he alive?", "UNKNOWN"),
        ("Is he rich?", "YES"),
        ("Was he born before 1850?", "YES"),
        ("placeholder", "YES"),
    )
    store(empty, [*moves, (Guess("Newton", "A man"), "YES")], edition=EDITIONS["1.1"].rules)
    goldens(
        empty,
        *(
            "Is this person a poet?,NO",
            "Is he tall?,NO",
            "Is he alive?,NO",
            "Is he rich?,NO|UNKNOWN",
        ),
        *("Was he born in 1879?,YES", "Guess: Newton,NO", "Is he shy?,NO", "Is he odd?,"),
    )
    result = empty.json("audit")
    assert {f["turn"]: f["verdict"] for f in result["findings"]} == {
        1: "wrong", 3: "needless_unknown", 4: "outside_set", 5: "wrong", 7: "wrong",
    }  # fmt: skip
    assert result["confusion"]["NO"] == {"RATHER_NO": 1, "RATHER_YES": 1, "UNKNOWN": 1, "YES": 2}
    assert (result["junk"], result["unlabelled"]) == ({"questions": 1, "answered": 1}, 1)
    assert [(miss["file"], miss["line"]) for miss in result["unmatched"]] == [("goldens/g.csv", 8)]
    assert [(role["name"], role["wrong"]) for role in result["by_role"]] == [("validator", 1)]
    assert result["error_rates"] == []
    assert "Of those, 5 are faulty: 3 wrong" in empty.text("audit")


def test_what_reviews_fixed_and_broke(live, provider):
    votes = {
        "Fixed?": "YES NO NO",
        "Broken?": "NO YES YES",
        "Missed?": "YES YES",
        "Kept?": "NO YES NO",
    }
    roles = ["oracle", "reviewer", "judge"]
    provider.answer = lambda seen: votes[seen.brief["question"]].split()[roles.index(seen.role)]
    goldens(live, *(f"{question},NO" for question in votes))
    live.run("ask", "--file", live.root / "goldens/g.csv", "--live")
    found = [(r["name"], r["wrong"], r["fixed"], r["broke"]) for r in live.json("audit")["by_role"]]
    assert found == [("oracle", 2, None, None), ("reviewer", 3, 1, 1), ("judge", 1, 1, 1)]


def test_a_reused_mistake_counts_once_and_in_every_round_it_touched(empty):
    store(empty, [*asks(("Is he a poet?", "YES")), WIN])
    for run, question in (("b", "Is she a poet?"), ("c", "Is he a poet or singer?")):
        harness.evaluate(empty.workspace, scripted(question), run, subjects=["Einstein"], rounds=3)
    goldens(empty, "Is he a poet?,NO,random")
    result = empty.json("audit", "--max-wrong", 1)
    assert (result["total"]["wrong"], len(result["findings"])) == (1, 4)
    assert [run["rounds_touched"] for run in result["exposure"]] == [1, 3, 3]
    assert result["error_rates"][0]["sampled"] == 1
    assert "the limit is 0" in empty.text("audit", "--max-wrong", 0, status=1)
    assert "error rate of 100.0%" in empty.text("audit", "--max-error-rate", 0.5, status=1)


def test_a_gate_with_nothing_to_measure_fails(empty):
    assert empty.json("audit")["findings"] == []
    assert "no golden covers" in empty.text("audit", "--max-wrong", 5, status=1)


def test_suspects_can_be_asked_for_twice(starter):
    (starter.root / "goldens/starter.csv").unlink()
    with gather(starter.workspace) as facts:
        first = facts.suspects(5)
        assert len(first) == 5
        assert facts.suspects(5) == first
