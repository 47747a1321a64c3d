import pytest

from harness.game.records import Evidence
from harness.passages import evidence_lines


@pytest.mark.parametrize(
    ("fields", "source"),
    [
        ({"confirmed": "quote_found"}, "the subject's notes"),
        ({"confirmed": "model_reported"}, "no source given"),
        ({"confirmed": "model_reported", "host": "example.org"}, "example.org"),
    ],
)
def test_evidence_is_credited_to_the_notes_only_if_it_was_found_there(fields, source):
    _, credit = evidence_lines([Evidence(excerpt="Born in Ulm.", **fields)])
    assert credit.text.startswith(f"{source} (")
