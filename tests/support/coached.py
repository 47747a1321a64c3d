"""A loopback model whose play depends on its advice, in the world of people's ratings."""

import json
from itertools import cycle, pairwise

from harness import Guess, View
from harness.engine.scheduling import at_once
from harness.game.replies import parse, render
from harness.game.view import Opening, Step
from tests.support.provider import chat
from tests.support.world import World, reasoner

GOOD = "Never ask how a name is spelled."
IDLE = "Think hard."
BAD = "Ask about spelling twice."


def said(text, finish="stop"):
    """With the fields that other tools' clients insist on."""
    reply = chat(text, finish, cost=0.001, role="assistant")
    reply["usage"]["total_tokens"] = 1100
    reply["choices"][0]["index"] = 0
    return reply | {"id": "1", "model": "player", "object": "chat.completion", "created": 0}


class Coached(World):
    """Its Guesser, `model`, first wastes three questions, unless its prompt holds `GOOD`.

    It also tries any subject that its prompt mentions. `rewrite` gives the optimizer's replies.
    """

    def __init__(self, place, provider, data, subjects=30, limit=30, **options):
        super().__init__(place, provider, data, subjects, limit=limit, **options)
        self.limit, self._guess = limit, reasoner(self.table.path, subjects, options.get("seed", 0))
        self.offer(IDLE, BAD, GOOD)
        server = f'base_url = "{provider.url}"\nattempts = 2\nmodel = '
        config = (place.root / "harness.toml").read_text("utf-8")
        place.write(
            "harness.toml",
            f'{config}[optimizer]\n{server}"coach"\n[guessers.model]\n{server}"player"\n',
        )

    def offer(self, *advice):
        replies = cycle(advice)
        self.rewrite = lambda seen: f"Here it is:\n```text\n{next(replies)}\n```"

    def _reply(self, seen):
        if seen.role == "optimizer":
            return chat(self.rewrite(seen), cost=0.01)
        if seen.role != "guesser":
            return super()._reply(seen)
        prompt, begin, *turns = (message["content"] for message in seen.messages)
        steps = [
            Step(parse(move), answer) for move, answer in pairwise(turns) if move[2:8] == "result"
        ]
        opening = Opening(json.loads(begin)["category"], self.limit, "", prompt, "", 0, 1)
        view, advice = View(opening, tuple(steps)), prompt.partition("\nAdvice")[2]
        named = [noun for noun in self.nouns if f" {noun}" in advice]
        waste = len(named) or (0 if GOOD in prompt else 6 if BAD in prompt else 3)
        if len(steps) < len(named):
            return said(render(Guess(named[len(steps)], "A thing.")))
        return said(render(at_once(self._guess(view, waste=waste))))
