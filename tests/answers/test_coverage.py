import pytest

import harness
from harness.game.editions import EDITIONS
from harness.game.records import action_from
from tests.support.rounds import WIN, asks, scripted, store

ONE_ROUND = EDITIONS["1.0"].model_copy(update={"subjects": ("albert-einstein",), "rounds": 1})


def test_default_tiers_reach_their_targets(published_once):
    result = published_once.json("coverage")
    assert result["tiers"]["exact"]["coverage"] == pytest.approx(0.239, abs=0.002)
    assert result["coverage"] >= 0.38
    assert result["agreement"] >= 0.975
    assert result["flips"] <= 0.003


def test_a_run_is_never_answered_from_itself(empty):
    store(empty, [*asks(("Alive?", "NO"), ("Alive?", "NO"), ("Is he tall?", "YES")), WIN])
    store(empty, [*asks(("Is the person tall?", "NO")), WIN], run="b")
    result = empty.json("coverage")
    assert (result["coverage"], result["agreement"], result["flips"]) == (0.5, 0, 1)
    assert (result["guesses"]["coverage"], result["rounds_offline"]) == (1, 0.5)


def test_several_pools_need_a_choice_and_are_never_mixed(empty):
    store(empty, [*asks(("Alive?", "NO")), WIN])
    store(empty, [*asks(("Alive?", "YES"), ("Male?", "YES")), WIN], run="b", pool="panel-b")
    assert "panel-a, panel-b" in empty.text("ask", "Einstein", "Alive?", status=2)
    (said,) = empty.json("ask", "Einstein", "Alive?", "--answers-from", "b")["answers"]
    assert (said["answer"], said["panels"]) == ("YES", ["panel-b"])
    empty.write("harness.toml", 'answers_from = "panel-a"')
    assert empty.json("ask", "Einstein", "Male?", status=3)["answers"][0]["answer"] is None


def test_editions_are_never_mixed_and_the_other_is_named(empty):
    store(empty, [*asks(("Tall?", "RATHER_YES")), WIN], edition=EDITIONS["1.1"])
    result = empty.json("ask", "Einstein", "Tall?", "--edition", "1.0", status=3)
    assert result["answers"][0]["answer"] is None
    assert "--edition 1.1" in result["notes"][0]


@pytest.fixture(scope="module")
def embeddings():
    embedding = pytest.importorskip(
        "harness.answers.predict.embedding", reason="needs the predict extra"
    )
    try:
        embedding.embed(["warm up"])
    except harness.HarnessError as error:
        pytest.skip(str(error))


@pytest.mark.usefixtures("embeddings")
class TestPredict:
    def test_it_adds_coverage_at_the_target_agreement(self, published_once):
        result = published_once.json("coverage", "--predict")
        assert result["coverage"] >= 0.57
        assert result["agreement"] >= 0.975
        assert result["flips"] <= 0.01
        assert result["guess_tiers"]["predicted"]["agreement"] == 1

    def test_it_is_marked_and_leaves_logic_alone(self, published):
        questions = {
            "Is he primarily known for professional tennis?": ("NO", "predicted"),
            "Guess: Charles Dickens | A novelist": ("NO", "predicted"),
            "Did he die before 1850?": ("NO", "implied"),
            "Did he marry before 1904?": (None, None),
            "Is he not primarily known for physics?": (None, None),
            "Guess: Albert Einstien | A physicist": (None, None),
            "Guess: The father of relativity | A physicist": (None, None),
        }
        asked = [("Einstein", question) for question in questions]
        said = harness.ask(published.workspace, asked, harness.Sourcing(predict=True)).answers
        assert {one.question: (one.answer, one.match) for one in said} == questions

    def test_a_score_that_rests_on_it_is_an_estimate(self, published, monkeypatch):
        (guess,) = published.sql(
            "SELECT question FROM rulings WHERE subject = 'albert-einstein' AND kind = 'guess' "
            "AND answer = 'YES' ORDER BY ruling LIMIT 1"
        )[0]
        monkeypatch.setitem(EDITIONS, "1.0", ONE_ROUND)
        for name, question in (
            ("plain", "Is he male?"),
            ("e", "Is he primarily known for professional tennis?"),
        ):
            (run,) = harness.evaluate(
                published.workspace,
                scripted(question, action_from(guess)),
                name,
                sourcing=harness.Sourcing(predict=True),
            ).runs
            assert (run.score, run.estimate, run.rank) == (
                1,
                name == "e",
                None if name == "e" else 1,
            )
        assert 0 < run.expected_wrong < 1
        assert "≈1.00" in published.text("score", "e")

    def test_it_abstains_with_too_little_to_calibrate_on(self, starter):
        result = starter.json("ask", "thor", "Is the figure a king?", "--predict", status=3)
        assert "too few" in result["notes"][0]
