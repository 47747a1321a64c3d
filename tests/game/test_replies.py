import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Ask, Guess
from harness.game.replies import parse, render

VIOLATIONS = {"invalid_json", "invalid_action", "empty_output"}


def reply(**changes):
    result = {"action": "ASK", "question": "Alive?", "name": None, "description": None}
    return json.dumps({"result": result | changes})


def guess(name="Moon", description="A satellite"):
    return reply(action="GUESS", question=None, name=name, description=description)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (reply(), Ask("Alive?")),
        (f"\n {reply()}\n\n", Ask("Alive?")),
        (reply(question="\u3000 Alive?\xa0\n"), Ask("Alive?")),
        (reply(question="\x1fAlive?"), Ask("\x1fAlive?")),
        (reply(question="😀" * 1000 + " "), Ask("😀" * 1000)),
        (reply().replace('"question"', '"question": 1, "question"'), Ask("Alive?")),
        (guess(), Guess("Moon", "A satellite")),
        (reply(question="x" * 1001), "invalid_action"),
        (reply(question=" "), "invalid_action"),
        (reply(question=7), "invalid_action"),
        (reply(action="ask"), "invalid_action"),
        (reply(name=""), "invalid_action"),
        (reply(extra=None), "invalid_action"),
        (reply().replace(', "name": null', ""), "invalid_action"),
        (reply()[:-1] + ', "extra": null}', "invalid_action"),
        (guess(name="x" * 201), "invalid_action"),
        (guess(description=""), "invalid_action"),
        ("[]", "invalid_action"),
        (reply() + reply(), "invalid_json"),
        (reply() + " Done.", "invalid_json"),
        (f"```json\n{reply()}\n```", "invalid_json"),
        ('{"result": NaN}', "invalid_action"),
        (reply(name=float("-inf")), "invalid_action"),
        (reply().replace('"name"', '"name": Infinity, "name"'), Ask("Alive?")),
        ('{"result": NaN, ' + reply()[1:], Ask("Alive?")),
        (f"\xa0\u2028{reply()}\u3000\x85", Ask("Alive?")),
        (f"\ufeff{reply()}", "invalid_json"),
        (f"\x1f{reply()}", "invalid_json"),
        ("[" * 100_000, "invalid_json"),
        (" \n", "invalid_json"),
        ("", "empty_output"),
    ],
    ids=lambda value: ascii(value)[:60],
)
def test_parsing_is_strict(text, expected):
    assert parse(text) == expected


def test_the_finish_reason_comes_before_the_text():
    assert parse(reply(), "length") == "output_limit_exceeded"
    assert parse(reply(), "content_filter") == "incomplete_output"


json_values = st.recursive(
    st.none() | st.integers() | st.text() | st.sampled_from(["ASK", "GUESS"]),
    lambda inner: st.dictionaries(
        st.sampled_from(["result", "action", "question", "name", "description"]), inner
    ),
)


@given(st.text(st.characters(exclude_categories=())) | json_values.map(json.dumps))
def test_any_text_is_an_action_or_a_violation(text):
    move = parse(text)
    assert move in VIOLATIONS or parse(render(move)) == move


@given(st.text(min_size=1, max_size=200).filter(lambda text: text == text.strip()))
def test_rendering_and_parsing_are_inverse(text):
    assert parse(render(Ask(text))) == Ask(text)
    assert parse(render(Guess(text, text))) == Guess(text, text)
