"""Regression tests for a Guesser. They need no key and no network.

After a change that you intend, accept the new transcripts with `pytest --snapshot-update`.
"""

import pytest

GUESSER = "baseline"


@pytest.mark.recorded_rounds("baseline")
def test_plays_as_before(recorded_round, play_round, transcript_snapshot):
    assert play_round(GUESSER, recorded_round) == transcript_snapshot
