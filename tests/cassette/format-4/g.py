from harness import Ask, Guess


def guess(view, turns: int = 2):
    said = view.client.chat.completions.create(
        model="thinker", messages=[{"role": "user", "content": f"Think, at turn {view.turn}."}]
    )
    memory = [*(view.memory or []), said.choices[0].message.content]
    if len(view.history) < turns:
        return Ask(f"Is it over {view.turn} kg?", memory=memory)
    return Guess("Einstein", "A physicist", memory=memory)
