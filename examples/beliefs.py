"""A Guesser that tracks its beliefs: harness eval --guesser beliefs.py:guess --param model=NAME

It keeps weighted candidates in `memory`, asks the question that splits them most evenly, and
guesses once one is likely enough. All that it knows comes from the model of [guessers.NAME].
"""

import asyncio
import json
from math import log2

from harness import Ask, Guess, View

BRIEFING = (
    "You play Twenty Questions. Give a list of items. Each item is plain English, "
    "as you would say it aloud: just a name, or just one short question."
)
SAYS_YES = {"YES": 0.95, "RATHER_YES": 0.75, "UNKNOWN": 0.5, "RATHER_NO": 0.25, "NO": 0.05}
"""How likely each answer is for a candidate that the model expects to get YES."""


async def guess(
    view: View, model: str = "luna", size: int = 12, questions: int = 4, confidence: float = 0.4
) -> Ask | Guess:
    weights, other = beliefs_after_the_last_answer(view)
    if other >= 0.5 or not weights:
        # The subject is probably none of the candidates, so new ones share most of that weight.
        task = f"List {size} different things that the subject could be, the likeliest first."
        rejected = {step.action.name for step in view.history if isinstance(step.action, Guess)}
        named = await listed(view, model, task, size)
        new = [name for name in named if name not in rejected and name not in weights]
        weights |= dict.fromkeys(new, 0.7 * other / max(len(new), 1))
        other *= 0.3 if new else 1
    best = max(weights, key=weights.get, default="Something else")
    memory = {"weights": weights, "other": other, "yes": []}

    # A right guess is free, so it is worth a turn well before it is certain.
    if not view.must_guess and weights.get(best, 0) < confidence:
        task = f"List {questions} new yes-or-no questions that are true of half the candidates."
        asked = {str(step.action) for step in view.history}
        proposed = await listed(view, model, task, questions, candidates=list(weights))
        if proposed := [question for question in proposed if question not in asked]:
            task = "List the candidates for which the answer to the question is yes."
            told = ({"candidates": list(weights), "question": question} for question in proposed)
            splits = await asyncio.gather(*(listed(view, model, task, **about) for about in told))
            options = zip(proposed, splits, strict=True)
            question, yes = max(options, key=lambda option: bits(weights, option[1]))
            if bits(weights, yes) > 0.1:
                return Ask(question, memory=memory | {"yes": yes})
    return Guess(best, f"{best}, in its usual sense", memory=memory)


def beliefs_after_the_last_answer(view: View) -> tuple[dict[str, float], float]:
    """Each candidate's probability, and the probability that the subject is none of them."""
    if not view.memory:
        return {}, 1.0
    weights, other, last = view.memory["weights"], view.memory["other"], view.history[-1]
    if isinstance(last.action, Guess):
        weights.pop(last.action.name, None)
    elif last.action:
        says_yes = SAYS_YES[last.answer]
        for name in weights:
            weights[name] *= says_yes if name in view.memory["yes"] else 1 - says_yes
        other *= 0.5
    whole = other + sum(weights.values())
    likely = {name: weight / whole for name, weight in weights.items() if weight / whole > 0.002}
    return likely, other / whole


def bits(weights: dict[str, float], yes: list[str]) -> float:
    """What the answer to a question would tell, if it is yes for these candidates."""
    share = sum(weights[name] for name in weights if name in yes) / (sum(weights.values()) or 1)
    return -sum(part * log2(part) for part in (share, 1 - share) if part > 0)


async def listed(view: View, model: str, task: str, most: int = 100, **about: object) -> list[str]:
    """The model's list for a task. The harness saves this call, and counts it toward the cap."""
    answers = [f"{step.action} {step.answer}" for step in view.history if step.action]
    game = about if "question" in about else {"category": view.category, "so far": answers, **about}
    items = {"type": "array", "items": {"type": "string"}}
    schema = {"type": "object", "properties": {"items": items}, "required": ["items"]}
    shape = {"name": "list", "strict": True, "schema": schema | {"additionalProperties": False}}
    reply = await view.async_client.chat.completions.create(
        model=model,
        messages=[
            {"role": "system", "content": BRIEFING},
            {"role": "user", "content": f"{json.dumps(game, ensure_ascii=False)}\n{task}"},
        ],
        response_format={"type": "json_schema", "json_schema": shape},
    )
    try:
        found = json.loads(reply.choices[0].message.content)["items"]
    except (ValueError, TypeError, KeyError):
        return []
    return list(dict.fromkeys(str(item).strip()[:200] for item in found if item))[:most]
