import subprocess

import pytest

from tests.support.rounds import WIN, asks, store


@pytest.fixture
def place(empty):
    """Two suspects: the jazz man, then Tall."""
    noes = asks(*((f"Is it horn {n}?", "NO") for n in range(9)))
    moves = [*asks(("Is he a jazz man?", "YES")), *noes, *asks(("Tall?", "YES")), *noes[:6], WIN]
    store(empty, moves)
    return empty


def labels(place):
    return place.sql("SELECT question, answer FROM goldens")


def test_labels_are_saved_one_by_one_and_leave_the_queue(place):
    output = place.text("label", "--by", "model", typed="what\nnu # never played\n")
    assert "A fact." in output
    assert "Is it horn 0?" in output
    assert place.sql("SELECT question, answer, labelled_by, note, random, file FROM goldens") == [
        ("Is he a jazz man?", "NO|UNKNOWN", "model", "never played", False, FILE)
    ]
    saved = "Mine\nanswer;question;subject;sample;labelled by\nNO;Is he a jazz man?;Einstein;;"
    place.write(FILE, saved)
    assert "1/1  albert-einstein: Tall?" in place.text("label", "--by", "model", typed="y\n")
    assert place.json("audit")["total"]["labelled"] == 2


FILE = "goldens/labels-model.csv"


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        ("yes\nNo\n", ["YES", "NO"]),
        ("no or unknown\nrather yes\n", ["NO|UNKNOWN", "RATHER_YES"]),
        ("undo\ny\nundo\nn\ny\n\n", ["NO", "YES"]),
        ('y\ny # a "long", note\nz\nz\nn\n', ["NO"]),
        ("y\ns\nz\nn\n", ["YES", "NO"]),
    ],
)
def test_the_prompt_takes_words_and_can_undo(place, typed, saved):
    assert f"Saved {len(saved)} label" in place.text("label", "--by", "model", typed=typed)
    assert [answer for _, answer in labels(place)] == saved


def test_a_label_is_signed_with_the_git_name(place):
    for command in (["init"], ["config", "user.name", "Model Ö"]):
        subprocess.run(["git", *command], cwd=place.root, check=True, capture_output=True)
    place.run("label", typed="y\n")
    assert place.sql("SELECT labelled_by, file FROM goldens") == [
        ("Model Ö", "goldens/labels-model-o.csv")
    ]


def grow(place, number, questions=40):
    moves = asks(*((f"Clue {number} {n}?", "YES") for n in range(questions)))
    store(place, [*moves, WIN], number=number)


def test_two_people_get_different_queues(empty):
    def queue(*options):
        return [item["question"] for item in empty.json("label", "--sample", 30, *options)["items"]]

    grow(empty, 1)
    whole, first, second = queue(), queue("--share", "1/2"), queue("--share", "2/2")
    assert sorted(first + second) == sorted(whole)
    assert min(len(first), len(second)) > 5
    empty.write("goldens/labels-a.csv", "subject,question,answer")
    assert queue("--by", "a") == whole != queue("--by", "b") != queue("--by", "c")
    assert sorted(queue("--by", "b")) == sorted(whole)
    assert "no share" in empty.text("label", "--share", "3/2", status=2)


def test_a_label_that_contradicts_a_golden_is_saved_as_disputed(place):
    place.write("goldens/a.csv", "subject,question,answer\nEinstein,Tall?,NO")
    output = place.text("label", "--sample", 20, "--by", "model", typed="y\n" * 20)
    assert "now disputed" in output
    assert len(place.json("audit")["disputed"]) == 1


def test_a_sample_is_seeded_blind_and_survives_a_spreadsheet(empty):
    def drawn(size):
        return [item["question"] for item in empty.json("label", "--sample", size)["items"]]

    store(empty, [*asks(("Né à Ulm, 德国?", "YES"), ("Tall?", "NO"), ("=1+1?", "YES")), WIN])
    assert drawn(2) == drawn(3)[:2]
    shown = empty.text("label", "--sample", 3, typed="s\ns\ns\n")
    assert not any(word in shown for word in ("YES", "NO", "A fact."))
    sheet = empty.root / "goldens/sample.csv"
    empty.run("label", "--sample", 3, "--out", sheet)
    assert "YES" not in sheet.read_text("utf-8")
    assert "exists already" in empty.text("label", "--sample", 3, "--out", sheet, status=2)
    empty.edit("goldens/sample.csv", "'=1+1?,", "'=1+1?,no")
    result = empty.json("audit")
    assert ([f["turn"] for f in result["findings"]], result["unlabelled"]) == ([3], 2)
    assert result["error_rates"][0]["sampled"] == result["unfinished_samples"][0]["labelled"] == 1


def test_a_sample_gives_no_rate_once_outgrown_until_it_is_topped_up(empty):
    def label():
        empty.run("label", "--sample", 20, "--by", "model", typed="y\n" * 20)

    grow(empty, 1)
    label()
    assert empty.json("audit", "--max-error-rate", 0.2)["error_rates"][0]["sampled"] == 20
    grow(empty, 2)
    stale = empty.json("audit", "--max-error-rate", 0.2, status=1)
    kept = stale["outgrown"][0]["labelled"]
    assert (stale["error_rates"], 0 < kept < 18) == ([], True)
    assert len(empty.json("label", "--sample", 20)["items"]) == 20 - kept
    label()
    assert empty.json("audit", "--max-error-rate", 0.2)["error_rates"][0]["sampled"] == 20


@pytest.mark.parametrize("typed", ["y\n" * 19 + "q\n", "s\n" + "y\n" * 19])
def test_a_partly_labelled_sample_fails_the_gate(empty, typed):
    grow(empty, 1)
    empty.run("label", "--sample", 20, "--by", "model", typed=typed)
    (failure,) = empty.json("audit", "--max-error-rate", 0.5, status=1)["failures"]
    assert "needs 1 more of its 20 labels" in failure
    empty.run("label", "--sample", 20, "--by", "model", typed="y\n")
    empty.run("audit", "--max-error-rate", 0.5)


def test_a_sample_of_one_run_gives_no_rate_for_the_workspace(empty):
    grow(empty, 1)
    store(empty, [*asks(*((f"Hint {n}?", "NO") for n in range(9))), WIN], run="b")
    empty.run("label", "--sample", 5, "--run", "b", "--by", "model", typed="n\n" * 5)
    assert empty.json("audit", "--run", "b")["error_rates"][0]["sampled"] == 5
    whole = empty.json("audit")
    assert (whole["error_rates"], whole["other_samples"]) == ([], ["--run b"])


def test_filters_that_left_nothing_out_do_not_confine_a_sample(empty):
    grow(empty, 1)
    empty.run("label", "--sample", 5, "--edition", "1.0", "--by", "model", typed="y\n" * 5)
    assert empty.json("audit")["error_rates"][0]["sampled"] == 5
