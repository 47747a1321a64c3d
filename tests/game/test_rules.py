import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Ask, Guess, View
from harness.game.editions import EDITIONS
from harness.game.records import ANSWERS
from harness.game.state import points
from harness.game.view import Step, turn_seed, variation_token
from harness.store.playback import recompute
from tests.support.rounds import MALFORMED, WIN, made_up

SHORT = EDITIONS["1.1"].rules.model_copy(update={"limit": 6})
ASK = (Ask("Alive?"), "NO")
WRONG = (Guess("Newton", "A physicist"), "NO")
VAGUE = (Guess("Someone", "A person"), "UNKNOWN")
FAILURE = "guesser_protocol_failure"


@pytest.mark.parametrize(
    ("moves", "reason", "code", "count", "turns", "score"),
    [
        ([WIN], "success", None, 0, 1, 0),
        ([ASK, WRONG, MALFORMED, WIN], "success", None, 3, 4, 3),
        ([ASK] * 6 + [WIN], "success", None, 6, 7, 6),
        ([ASK] * 6 + [WRONG], "limit_exhausted", None, 6, 7, 7),
        ([ASK, VAGUE], "validator_unknown", None, 2, 2, 7),
        ([ASK] * 6 + [VAGUE], "validator_unknown", None, 6, 7, 7),
        ([ASK] * 7, FAILURE, "ask_after_question_limit", 6, 6, 7),
        ([ASK] * 6 + [MALFORMED], FAILURE, "invalid_guesser_output", 6, 7, 7),
        ([MALFORMED] * 5, FAILURE, "consecutive_contract_violations_exhausted", 5, 5, 7),
        ([MALFORMED] * 4 + [WRONG, MALFORMED, WIN], "success", None, 6, 7, 6),
        ([ASK] * 2 + [MALFORMED] * 5, FAILURE, "invalid_guesser_output", 6, 7, 7),
    ],
)
def test_endings(moves, reason, code, count, turns, score):
    played = made_up(moves, edition=SHORT)
    outcome = played.end.outcome
    assert (outcome.reason, outcome.code, outcome.count) == (reason, code, count)
    assert (len(played.turns), points(SHORT, outcome)) == (turns, score)


any_move = st.one_of(
    st.tuples(st.text().map(Ask), st.sampled_from(ANSWERS)),
    st.tuples(st.builds(Guess, st.text(), st.text()), st.sampled_from(ANSWERS[:3])),
    st.tuples(st.text(), st.none()),
)


@given(st.lists(any_move, min_size=7, max_size=7))
def test_any_game_ends_within_the_limit_and_replays_to_itself(moves):
    played = made_up(moves, edition=SHORT)
    assert played.end.outcome.count <= SHORT.limit
    assert recompute(played, SHORT) == played.end.outcome


def test_tokens_and_seeds_are_the_benchmarks():
    tokens = [variation_token(0, number) for number in range(1, 6)]
    assert tokens == ["EAQCORIU", "BKXG3AZI", "AMZAISLM", "BYOMPCJW", "XSZW5TRZ"]
    assert [turn_seed(0, 1, turn) for turn in (1, 2)] == [1953704807, 1704023413]


def test_a_violation_leaves_no_assistant_message():
    view = View(made_up([WIN]).opening, (Step(None, None), Step(Ask("Née?"), "NO")))
    _, begin, error, asked, answered = view.messages
    assert begin["content"] == '{"category":"person","event":"BEGIN","variation_token":"EAQCORIU"}'
    assert (error["role"], json.loads(error["content"])["event"]) == ("user", "FORMAT_ERROR")
    assert asked == {
        "role": "assistant",
        "content": '{"result":{"action":"ASK","description":null,"name":null,"question":"Née?"}}',
    }
    assert answered == {"role": "user", "content": "NO"}
