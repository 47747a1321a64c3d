"""Tune a Guesser's parameter with Optuna, and confirm the gain: python tune_with_optuna.py

It needs a workspace with splits and a [stand_in]. The cap is for each trial.
"""

import optuna

import harness

GUESSER, USUAL = "guesser.py:guess", 0.6
PLAY = {"split": "dev", "sourcing": harness.Sourcing(stand_in=True), "limits": harness.Limits(2)}


def objective(trial):
    # With steps, a value comes up again, and its run is then not paid for again.
    params = {"confidence": trial.suggest_int("tenths", 1, 9) / 10}
    (run,) = harness.evaluate(".", GUESSER, params=params, **PLAY).runs
    if run.score is None:
        raise SystemExit(f"{run.run} is unfinished, so it has no score. See `harness runs`.")
    return run.score


# Optuna learns from the scores only after its random trials, of which it makes 10 by default.
sampler = optuna.samplers.TPESampler(n_startup_trials=4, seed=0)
study = optuna.create_study(direction="minimize", sampler=sampler)
study.optimize(objective, n_trials=16)

# The best trial's score is flattered by having been chosen, so it is tried on held-out subjects.
if (best := study.best_params["tenths"] / 10) == USUAL:
    raise SystemExit("No trial beat the usual value.")
swept = harness.sweep(".", GUESSER, {"confidence": [USUAL, best]}, confirm=True, **PLAY)
print(swept.confirmation.sentence)
