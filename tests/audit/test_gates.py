import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.audit.gate import labels_needed
from harness.game.editions import EDITIONS
from harness.scoring.statistics import proportion
from harness.workspace.subjects import bundled_subjects
from tests.support.rounds import WIN, asks, scripted, store


def goldens(place, *rows):
    text = "".join(f"\nEinstein,{row}" for row in rows)
    place.write("goldens/g.csv", f"subject,question,answer,sample{text}")


def sampled(place, answers, golden="YES", **fields):
    store(place, [*asks(*((f"Clue {n}?", a) for n, a in enumerate(answers))), WIN], **fields)
    goldens(place, *(f"Clue {n}?,{golden},random" for n in range(len(answers))))


def failures(place, limit, *more):
    result = harness.audit_rulings(place.root, max_error_rate=limit, runs=more)
    return " ".join(result.failures)


@pytest.mark.parametrize(("answer", "golden"), [("UNKNOWN", "YES"), ("YES", "NO|UNKNOWN")])
def test_any_fault_counts_toward_the_error_rate(empty, answer, golden):
    sampled(empty, [answer] * 5, golden)
    assert "error rate of 100.0%" in failures(empty, 0.6)


def test_the_sample_must_be_large_enough_to_show_the_limit(empty):
    sampled(empty, ["YES"] * 38 + ["NO"] * 2)
    assert failures(empty, 0.17) == ""
    assert "it needs 43 labels" in failures(empty, 0.16)
    assert "must be below 5.0%" in failures(empty, 0.05)
    assert "No sample can show" in failures(empty, 0)


def test_one_label_or_none_shows_no_rate_of_one_percent(empty):
    assert "at least 381 labels" in failures(empty, 0.01)
    sampled(empty, ["YES"])
    assert "it needs 381 labels" in failures(empty, 0.01)


@given(rate=st.floats(0, 0.5), gap=st.floats(0.005, 0.4))
def test_the_labels_needed_are_the_fewest_that_show_the_limit(rate, gap):
    def upper(labels):
        return proportion(rate * labels, labels).ci[1]

    needed = labels_needed(rate, rate + gap)
    assert upper(needed) <= rate + gap + 1e-12
    assert needed == 1 or upper(needed - 1) > rate + gap - 1e-12


def test_an_empty_row_in_the_users_own_sample_fails_the_gate(empty):
    sampled(empty, ["YES"] * 30)
    empty.edit("goldens/g.csv", "Clue 7?,YES", "Clue 7?,")
    assert "needs 1 more of its 30 labels" in failures(empty, 0.5)


def test_a_panel_without_a_sample_fails_unless_it_ruled_too_little_to_have_one(empty):
    sampled(empty, ["YES"] * 20)
    store(empty, [*asks(("Hint?", "NO")), WIN], run="b", pool="panel-b")
    assert failures(empty, 0.2) == ""
    store(empty, [*asks(*((f"Hint {n}?", "NO") for n in range(20))), WIN], run="c", pool="panel-c")
    assert "panel-c errs less" in failures(empty, 0.2)
    assert failures(empty, 0.2, "a") == ""


def test_accepted_findings_pass_new_ones_fail_and_stale_ones_are_named(empty):
    store(empty, [*asks(("Poet?", "YES"), ("Tall?", "YES"), ("Shy?", "UNKNOWN")), WIN])
    goldens(empty, "Poet?,NO", "Shy?,NO")
    assert "audit --accept" in empty.text("audit", "--max-wrong", 0, status=1)
    empty.run("audit", "--accept", "--max-wrong", 0)
    empty.edit("accepted.csv", "YES,wrong,", "YES,wrong,known")
    harness.evaluate(empty.root, scripted("Poet?"), "b", subjects="Einstein", rounds=1)
    assert [one["accepted"] for one in empty.json("audit", "--max-wrong", 0)["findings"]] == [
        True
    ] * 3

    goldens(empty, "Poet?,NO", "Tall?,NO")
    result = empty.json("audit", "--max-wrong", 0, status=1)
    assert result["failures"][0].startswith("1 new wrong ruling (a/albert-einstein/1#2)")
    assert [entry["question"] for entry in result["no_longer_apply"]] == ["Shy?"]
    assert 'a/albert-einstein/1#3 "Shy?"' in empty.text("audit")
    empty.run("audit", "--accept", "--subject", "Mario")
    empty.run("audit", "--max-wrong", 0, status=1)
    assert empty.json("audit", "--accept", "--max-wrong", 0)["no_longer_apply"] == []
    assert (empty.root / "accepted.csv").read_text("utf-8-sig").splitlines()[1:] == [
        "a/albert-einstein/1#1,Poet?,YES,wrong,known",
        "a/albert-einstein/1#2,Tall?,YES,wrong,",
    ]


def test_another_mistake_under_an_accepted_id_is_new(empty):
    path = store(empty, [*asks(("Poet?", "YES")), WIN])
    goldens(empty, "Poet?,NO", "Tall?,NO")
    empty.run("audit", "--accept")
    path.unlink()
    store(empty, [*asks(("Tall?", "YES")), WIN])
    empty.run("audit", "--max-wrong", 0, status=1)


def test_filters_and_hidden_runs(empty):
    def audited(*options):
        result = empty.json("audit", *options)
        assert result["total"]["wrong"] == sum(not one["reused"] for one in result["findings"])
        return [finding["round"].partition("/")[0] for finding in result["findings"]]

    store(empty, [*asks(("Poet?", "YES"), ("Tall?", "YES")), WIN])
    harness.evaluate(empty.root, scripted("Poet?"), "b", subjects="Einstein", rounds=1)
    store(empty, [*asks(("Poet?", "YES")), WIN], run="c", edition=EDITIONS["1.1"].rules)
    store(empty, [*asks(("Poet?", "YES")), WIN], run="d", subject=bundled_subjects()["mario"])
    goldens(empty, "Poet?,NO", "Tall?,NO")
    empty.write("goldens/m.csv", "subject,question,answer\nMario,Poet?,NO")
    assert audited() == ["a", "a", "b", "c", "d"]
    assert audited("--run", "b") == ["a", "b"]
    assert audited("--subject", "Mario") == ["d"]
    assert audited("--edition", "1.1") == ["c"]
    assert "no golden covers" in empty.text(
        "audit", "--run", "c", "--subject", "Mario", "--max-wrong", 0, status=1
    )
    assert "Unknown run" in empty.text("audit", "--run", "zzz", status=2)
    empty.run("runs", "hide", "a")
    assert audited() == ["a", "b", "c", "d"]
    empty.run("runs", "rm", "c", "--yes")
    assert audited("--edition", "1.1") == ["asked"]
    assert empty.sql("SELECT ruling FROM findings WHERE run = 'asked'") == [
        ("c/albert-einstein/1#1",)
    ]


def test_an_accepted_finding_keeps_its_note_while_its_golden_is_disputed(empty):
    store(empty, [*asks(("Poet?", "YES")), WIN])
    goldens(empty, "Poet?,NO")
    empty.run("audit", "--accept")
    empty.edit("accepted.csv", "YES,wrong,", "YES,wrong,known")
    goldens(empty, "Poet?,NO", "Poet?,YES")
    assert empty.json("audit")["no_longer_apply"] == []
    empty.run("audit", "--accept")
    assert "wrong,known" in (empty.root / "accepted.csv").read_text("utf-8-sig")
