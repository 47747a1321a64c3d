import shutil

import pytest

import harness
from harness import Ask, Sourcing
from harness.answers.pools import Pools
from harness.game.editions import EDITIONS, Edition
from harness.game.records import action_from
from tests.support.place import Place
from tests.support.rounds import EINSTEIN, WIN, asks, scripted, store

NEEDS = "needs the predict extra"
embedding = pytest.importorskip("harness.answers.predict.embedding", reason=NEEDS)
fitting = pytest.importorskip("harness.answers.predict.fitting", reason=NEEDS)

ONE_ROUND = Edition(EDITIONS["1.0"].rules, ("albert-einstein",), 1)
TENNIS = "Is he primarily known for professional tennis?"


@pytest.fixture(scope="module", autouse=True)
def _model():
    try:
        embedding.Embeddings().of(["warm up"])
    except harness.HarnessError as error:
        pytest.skip(str(error))


def test_it_adds_coverage_at_the_target_agreement(published_once):
    result = published_once.json("coverage", "--predict")
    assert result["coverage"] >= 0.57
    assert result["agreement"] >= 0.975
    assert result["flips"] <= 0.01
    assert result["guess_tiers"]["predicted"]["agreement"] == 1


def test_it_is_marked_and_leaves_logic_alone(published_once):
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
    said = harness.ask(published_once.workspace, asked, harness.Sourcing(predict=True)).answers
    assert {one.question: (one.answer, one.match) for one in said} == questions


def test_a_score_that_rests_on_it_is_an_estimate(published, monkeypatch):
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


def test_it_abstains_with_too_little_to_calibrate_on(starter):
    result = starter.json("ask", "thor", "Is the figure a king?", "--predict", status=3)
    assert "too few" in result["notes"][0]


def test_a_vector_does_not_depend_on_what_was_embedded_with_it():
    texts = ["is it red", "is it blue", "is it a rather long question"]
    together = dict(embedding.embed(texts))
    for text, alone in (next(embedding.embed([text])) for text in texts):
        assert alone == pytest.approx(together[text], abs=1e-7)


def test_words_are_weighed_as_scikit_learn_weighs_them():
    from sklearn.feature_extraction.text import TfidfVectorizer

    from harness.answers.predict.words import Words

    known, new = ["is @ a a poet", "is @ a king", "did @ Rule"], ["is @ a poet king", "who"]
    theirs = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+", sublinear_tf=True)
    vectors, words = theirs.fit_transform(known), Words(known)
    assert words.own_cosines() == pytest.approx((vectors @ vectors.T).toarray())
    assert words.cosines(new) == pytest.approx((theirs.transform(new) @ vectors.T).toarray())


@pytest.fixture
def two_subjects(published_once, tmp_path):
    others = {path.name for path in published_once.root.glob("cassettes/*/*") if path.is_dir()}
    others -= {EINSTEIN.id, "albert-schweitzer"}
    left_out = shutil.ignore_patterns(*others)
    return Place(shutil.copytree(published_once.root, tmp_path / "two", ignore=left_out))


@pytest.fixture
def fits(monkeypatch):
    """The ids of the rulings that each fit was given."""
    given, fit_on = [], fitting.fit_on

    def watched(pool, embeddings):
        given.append({ruling.id for _, rulings in pool for ruling in rulings})
        return fit_on(pool, embeddings)

    monkeypatch.setattr(fitting, "fit_on", watched)
    return given


def predicted(place, **sourcing):
    sourcing = Sourcing(predict=True, agreement=0.9, **sourcing)
    (said,) = harness.ask(place.root, [("Einstein", TENNIS)], sourcing).answers
    assert said.match == "predicted"
    return said.confidence, {f"{one.round}#{one.turn}": one.question for one in said.sources}


def test_it_is_fitted_again_only_when_its_rulings_change(two_subjects, fits, monkeypatch):
    first = predicted(two_subjects)
    harness.evaluate(two_subjects.root, scripted("Is he male?"), "e", subjects=["Einstein"])
    with monkeypatch.context() as patched:
        patched.setattr("harness.answers.predict.embedding._model", None)
        assert (predicted(two_subjects), len(fits)) == (first, 1)
    moves = [*asks(("Is he primarily known for professional golf?", "NO")), WIN]
    store(two_subjects, moves, run="new", pool="deep20bench-1.0")
    assert "new/albert-einstein/1#1" in predicted(two_subjects)[1]
    assert fits[1] - fits[0] == {"new/albert-einstein/1#1", "new/albert-einstein/1#2"}
    shutil.rmtree(two_subjects.root / "cassettes/new")
    assert predicted(two_subjects) == first


def test_it_infers_nothing_from_a_ruling_that_is_distrusted(two_subjects, fits):
    _, sources = predicted(two_subjects, goldens=True)
    (rejected, question), (tested, other), *_ = sources.items()
    assert {rejected, tested} <= fits[-1]
    two_subjects.write("goldens/g.csv", f'subject,question,answer\nEinstein,"{question}",YES\n')
    assert rejected not in {*predicted(two_subjects, goldens=True)[1], *fits[-1]}
    workspace, sourcing = (
        two_subjects.workspace,
        Sourcing(goldens=True, predict=True, agreement=0.9),
    )
    of_a_fork = Pools(workspace, workspace.store(), EDITIONS["1.0"].rules, sourcing, Ask(other))
    found = of_a_fork.predictor(EINSTEIN.id).predict(EINSTEIN.id, Ask(TENNIS))
    assert found.sources
    assert {rejected, tested}.isdisjoint({*(one.id for one in found.sources), *fits[-1]})
