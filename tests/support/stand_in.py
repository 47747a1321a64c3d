"""A stand-in on the loopback provider."""

import json

from tests.support.provider import chat


def question_in(seen):
    return seen.messages[-1]["content"].rpartition("\n")[2].partition(")")[2][1:].strip()


def add_stand_in(place, provider, say=lambda question: ("NO", True), settings=""):
    """`say` gives the answer and `sure`. A guess is right if it names Einstein."""
    usual = provider.usual

    def reply(seen):
        if seen.role != "stand":
            return usual(seen)
        question = question_in(seen)
        answer, sure = say(question)
        if question.startswith("Guess:"):
            is_right = "Einstein | A physicist" in question or question.endswith("Einstein")
            answer, sure = "YES" if is_right else "NO", True
        return chat(json.dumps({"answer": answer, "sure": sure}), cost=0.001)

    provider.usual = reply
    config = (place.root / "harness.toml").read_text("utf-8")
    table = f'[stand_in]\nbase_url = "{provider.url}"\nmodel = "small-1"\nattempts = 2\n{settings}'
    place.write("harness.toml", f"{config}\n{table}\n")
