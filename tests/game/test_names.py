import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.game.names import safe_name, slug


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Ada Lovelace", "ada-lovelace"), ("Temüjin", "temujin"), ("Spider's web", "spiders-web")],
)
def test_a_slug_is_readable(name, expected):
    assert slug(name) == expected


@pytest.mark.parametrize(
    ("one", "other"), [("C++", "C#"), ("孔子", "老子"), ("x" * 299 + "a", "x" * 299 + "b")]
)
def test_different_names_stay_apart(one, other):
    assert slug(one) != slug(other)
    assert safe_name(one) != safe_name(other)


@given(st.text() | st.sampled_from(["..", "../x", "/etc", "C:\\x", "NUL", "con.txt", "a."]))
def test_any_name_becomes_one_harmless_component(name):
    for made in (slug(name), safe_name(name)):
        assert re.fullmatch(r"[A-Za-z0-9]([\w.-]{0,78}[A-Za-z0-9])?", made)
        assert made.lower().partition(".")[0] not in ("nul", "con")
        assert safe_name(made) == made
