import pytest

from harness.experiments.rewriting import fenced


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("Here:\n```text\nHalve it.\n\nThen guess.\n```\nGood luck!", "Halve it.\n\nThen guess."),
        ("````\r\nHalve the `field`.\r\n````", "Halve the `field`."),
        ("```Halve it.```", "Halve it."),
        ("Not this:\n```\nGuess at once.\n```\nBut this:\n```\nHalve it.\n```", None),
        ("```\nHalve it, as in\n```\nIs it alive?\n```\n```", None),
        ("```\nHalve it.\n\nI hope that this helps.", None),
        ("Halve it.", None),
        ("I use ``` as told, and drop early guesses:\n```\nHalve it.", None),
        ("```先问大类\n再问小类\n```", "先问大类\n再问小类"),
    ],
)
def test_advice_is_exactly_one_whole_fence(reply, advice):
    assert fenced(reply) == advice
