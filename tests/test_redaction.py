"""The quick look for a key's sign must let every shape of key through to the pattern."""

import pytest

from harness.redaction import REDACTED, without_sure_keys

TAIL = "Ab1" * 8
PREFIXES = "sk- AIza AKIA hf_ gsk_ xai- pplx- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ nvapi- r8_"
PREFIXES += " xoxb- xoxa- xoxp-"


@pytest.mark.parametrize(
    ("kept", "key"),
    [
        *(("Use ", prefix + TAIL) for prefix in PREFIXES.split()),
        ("Bearer ", TAIL),
        ("bearer ", TAIL),
        ("Use ", f"eyJ{TAIL}.{TAIL}.{TAIL}"),
        ("PRIVATE KEY-----", TAIL),
    ],
)
def test_each_shape_of_key_is_removed_from_a_move(kept, key):
    assert without_sure_keys(kept + key) == kept + REDACTED


def test_a_sign_of_a_key_alone_changes_no_move():
    question = "Is the standard-bearer a risk-taker?"
    assert without_sure_keys(question) == question
