from typing import Literal

import numpy
import pytest

from harness import Ask, HarnessError
from harness.engine import scheduling
from harness.game.view import Opening, View
from harness.guessers.loading import load_guesser

VIEW = View(Opening("person", 20, "TOKEN", "", "", 0, 1))


def load(place, spec, **params):
    return load_guesser(place.workspace, spec, place.workspace.rules("1.0"), params=params)


def move(guesser):
    return scheduling.submit(guesser.program._move(VIEW, None)).result()[0]


def tunable(view, depth: int = 1, style: Literal["a", "b"] = "a", bold=False, name="x"):
    return Ask(repr((depth, style, bold, name)).replace("'", ""))


def test_values_reach_a_function_as_the_types_it_declares(empty):
    guesser = load(empty, tunable, depth="3", style="b", bold="true", name=7)
    assert "(3, b, True, 7)" in move(guesser)
    assert guesser.setup.params == {"depth": "3", "style": "b", "bold": "true", "name": 7}


@pytest.mark.parametrize(
    ("spec", "params", "said"),
    [
        (tunable, {"dept": 1}, "It takes: depth, style, bold, name."),
        (tunable, {"view": 1}, 'no parameter "view"'),
        (tunable, {"style": "c"}, "'a' or 'b'"),
        (tunable, {"depth": float("nan")}, "finite"),
        (tunable, {"name": "sk-or-v1-" + "0a" * 20}, "looks like a key"),
        (lambda view, api_key: "", {"api_key": "0a" * 16}, "looks like a key"),
        (lambda view: "", {"n": 1}, "It takes none."),
        (lambda view, a, b: "", {"a": 1}, "needs a value for its parameter b"),
        ("baseline", {"confidence": 2}, "less than or equal to 1"),
        ("model", {"top_p": 1}, "extra.NAME"),
        ("model", {"max_tokens": 0}, "max_tokens"),
        ("model", {"model.x": 0}, "not a table"),
        ("model", {"prompt": "none.txt"}, "none.txt"),
    ],
)
def test_bad_parameters_are_refused_at_load(live, provider, spec, params, said):
    with pytest.raises(HarnessError, match=said):
        load(live, spec, **params)
    assert not provider.seen


def test_numpy_values_are_stored_as_plain_ones(empty):
    values = {"n": numpy.int64(2), "p": numpy.float32(0.5), "on": numpy.True_}
    values |= {"grid": numpy.eye(2, dtype=int), "deep": {"k": (numpy.str_("a"), numpy.uint8(1))}}
    stored = load(empty, lambda view, **more: "", **values).setup.params
    plain = {"n": 2, "p": 0.5, "on": True, "grid": [[1, 0], [0, 1]], "deep": {"k": ["a", 1]}}
    assert repr(stored) == repr(plain)


def test_none_reaches_an_argument_whose_default_it_is(empty):
    def optional(view, style: str = None):  # noqa: RUF013
        return Ask(repr(style))

    assert '"None"' in move(load(empty, optional, style=None))


def test_values_replace_a_models_settings(live):
    live.write("p.txt", "Be brief.")
    params = {"model": "other", "effort": "LOW", "prompt": "p.txt", "extra.temperature": 0.5}
    setup = load(live, "model", **params).setup
    assert (setup.model.model, setup.model.effort, setup.prompt) == ("other", "low", "Be brief.")
    assert (setup.model.extra, setup.params) == ({"temperature": 0.5}, params)
    assert load(live, "model").setup.model.extra == {}


def test_the_baseline_guesses_sooner_with_less_confidence(empty):
    assert '"ASK"' in move(load(empty, "baseline"))
    assert '"GUESS"' in move(load(empty, "baseline", confidence=0.05))
