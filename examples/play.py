"""Play a hidden subject yourself, in a workspace that has a [stand_in]: python play.py"""

from harness import Ask, Env, Guess, Sourcing

with Env(".", Sourcing(stand_in=True)) as env:
    view = env.reset()
    print(f"The category is {view.category}. End a question with ?, or type a name to guess.")
    while True:
        if not (text := input(f"{view.turn}. ").strip()):
            continue
        step = env.step(Ask(text) if text.endswith("?") else Guess(text, text))
        print(step.answer or step.miss or step.violation or step.ending)
        if step.done:
            break
        view = step.view
    print(f"It was {env.subject}. You scored {step.score}, and lower is better.")
