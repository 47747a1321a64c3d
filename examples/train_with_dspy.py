"""Train a DSPy program on `train`, and score it on `dev`: python train_with_dspy.py MODEL [URL]

It needs a workspace with splits and a [stand_in]. DSPy pays for its own model, outside the cap.
"""

import sys
from typing import Literal

import dspy

import harness

SOURCING, LIMITS = harness.Sourcing(stand_in=True), harness.Limits(max_cost=2)
env = harness.Env(".", SOURCING, LIMITS)


class Move(dspy.Signature):
    """Play Twenty Questions. Ask a yes-or-no question, or guess the subject's name."""

    category: str = dspy.InputField()
    turns: str = dspy.InputField()
    must_guess: bool = dspy.InputField()
    action: Literal["ask", "guess"] = dspy.OutputField()
    text: str = dspy.OutputField()


class Player(dspy.Module):
    def __init__(self):
        self.move = dspy.Predict(Move)

    def guess(self, view):
        turns = "\n".join(f"{step.action} -> {step.answer}" for step in view.history)
        said = self.move(category=view.category, turns=turns, must_guess=view.must_guess)
        return (
            harness.Ask(said.text) if said.action == "ask" else harness.Guess(said.text, said.text)
        )

    def forward(self, subject):
        """One whole round. The subject goes to `Env` alone, and never to the model."""
        own = env.copy()
        step = harness.Stepped(own.reset(subject))
        while not step.done:
            step = own.step(self.guess(step.view))
        return dspy.Prediction(score=step.score, solved=step.ending == "success")


dspy.configure(lm=dspy.LM(sys.argv[1], model_type="chat", api_base=next(iter(sys.argv[2:]), None)))
train = [dspy.Example(subject=one).with_inputs("subject") for one in env.subjects("train")]
optimizer = dspy.BootstrapFewShot(lambda _, played, trace: played.solved, max_labeled_demos=0)
trained = optimizer.compile(Player(), trainset=train)

# Its examples may name `train` subjects, so only other subjects give a fair score.
result = harness.evaluate(".", trained.guess, split="dev", sourcing=SOURCING, limits=LIMITS)
print(result.paused or f"{result.runs[0].run} {result.runs[0].score}")
