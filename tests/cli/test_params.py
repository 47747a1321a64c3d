import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import HarnessError
from harness.cli.params import grid


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('"short, plain",chatty', ["short, plain", "chatty"]),
        ("chatty, 'short, plain'", ["chatty", "short, plain"]),
        ('None,null,"None",none', [None, None, "None", "none"]),
        ("True,false,.5,-2,007,1_0", [True, False, 0.5, -2, "007", "1_0"]),
        ('[1, 2],off,{"a": "],"},[None, True]', [[1, 2], "off", {"a": "],"}, [None, True]]),
        ("don't,won't,12\",14\"", ["don't", "won't", '12"', '14"']),
        ('{name} first,say "a, b",:]', ["{name} first", 'say "a, b"', ":]"]),
        ('"",a', ["", "a"]),
    ],
)
def test_values_as_people_type_them(text, values):
    assert repr(grid([f"x={text}"])["x"]) == repr(values)


@pytest.mark.parametrize("text", ['"short, plain,chatty', "[1,2", "a,[1,[2]"])
def test_an_unclosed_value_is_never_split(text):
    with pytest.raises(HarnessError, match="never closed"):
        grid([f"x={text}"])


texts = st.text("a,'\"[]{}\\ é")
plain = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=5,
)


@given(values=st.lists(plain, max_size=3), spell=st.sampled_from([json.dumps, repr]))
def test_any_values_survive_beside_a_bare_one(values, spell):
    assert grid(["x=" + ",".join([*map(spell, values), "bare"])]) == {"x": [*values, "bare"]}
