from types import MappingProxyType

import harness
from harness.answers import order
from harness.answers.source import AnswerSource
from harness.game.records import Reuse, Ruling
from tests.support.rounds import WIN, asks, made_up, scripted, small_edition, store


class CoinToss(AnswerSource):
    settings = MappingProxyType({"coin": "fair"})

    async def answer(self, query):
        assert query.recorder
        return Ruling(answer="NO", reuse=Reuse(match="coin_toss"))


def test_a_new_source_is_one_line_in_the_order_and_its_run_is_unranked(empty, monkeypatch):
    store(empty, [*asks(("Alive?", "NO")), WIN], edition=small_edition(empty))
    sources = order.Sources
    monkeypatch.setattr(order, "Sources", lambda pools, own: sources(pools, [*own, CoinToss()]))
    assert empty.json("ask", "Einstein", "Tall?")["answers"][0]["match"] == "coin_toss"
    env = harness.Env(empty.root)
    env.reset("Einstein")
    assert env.step(harness.Ask("Tall?")).estimate
    (known,) = harness.evaluate(empty.workspace, scripted("Alive?"), "known").runs
    (tossed,) = harness.evaluate(empty.workspace, scripted("Tall?"), "tossed").runs
    assert (known.rank, known.estimate) == (1, False)
    assert (tossed.score, tossed.rank, tossed.estimate) == (1, None, True)
    assert tossed.settings.coin == "fair"
    assert "resting on coin_toss answers" in empty.text("show", "tossed")
    assert empty.sql("SELECT ruling FROM turns WHERE match = 'coin_toss'") == [(None,)]


def test_a_run_has_one_rank_wherever_it_is_shown(empty):
    store(empty, [*asks(("Alive?", "NO")), WIN], edition=small_edition(empty))
    harness.evaluate(empty.workspace, scripted("Alive?"), "quick")
    (run,) = harness.evaluate(empty.workspace, scripted("Alive?", "Alive?"), "slow").runs
    ranks = [run.rank, empty.json("score", "slow")["runs"][0]["rank"]]
    assert [*ranks, empty.json("score")["runs"][-1]["rank"]] == [2, 2, 2]


def test_a_diverging_round_answers_nothing(empty):
    played = made_up([*asks(("Alive?", "NO")), WIN])
    played.turns[0] = played.turns[0].model_copy(update={"count": 7})
    empty.workspace.store().create(played)
    result = empty.json("ask", "Einstein", "Alive?", "--edition", "1.0", status=2)
    assert (result["answers"][0]["answer"], "diverges" in str(result["problems"])) == (None, True)


def test_a_live_rehearsal_sends_a_win_by_name_to_the_validator(live, provider):
    store(live, [WIN])
    provider.answer = lambda seen: "UNKNOWN"
    guesser = scripted(harness.Guess("Einstein", "A parrot"))
    assert harness.Rehearsal(live.workspace)(guesser, "a").solved
    assert not harness.Rehearsal(live.workspace, live=True)(guesser, "a").solved
