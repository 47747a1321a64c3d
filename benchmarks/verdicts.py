"""Equal Guessers, played through `sweep` and `compare`: false winners and intervals' coverage."""

import random
from statistics import fmean

import harness
from benchmarks.timing import cleared, copied
from harness import Ask, Guess, View, Workspace
from tests.support.provider import Provider

TRIALS = 100
LIMIT = 20
SIZES = (1, 10, 50), (7, 5, 20), (100, 1, 2)
"""Subjects, then the rounds of each for `compare`, and the most for `sweep`."""
KINDS = "deterministic", "seed", "system", "rare loss", "rare loss, small gaps", "some subjects"
_system = random.Random(0)


async def guess(view: View, kind: str, subjects: int, salt: int) -> Ask | Guess | str:
    """All salts of one kind have the same true score."""
    if view.history and not view.history[0].action:
        return "This breaks the format until the round is lost."
    subject = int(view.category.removeprefix("kind_"))
    draw = _system if kind == "system" else random.Random(f"{view.seed} {salt}")
    if kind == "deterministic":
        is_done = view.turn > random.Random(salt).sample(range(subjects), subjects)[subject] % 7
    elif kind.startswith("rare loss"):
        # An odd salt saves a question, and pays for it by losing one round in twenty.
        if salt % 2 and view.turn == 1 and draw.random() < 1 / LIMIT:
            return "This breaks the format."
        beyond = view.turn - (2 - salt % 2)
        is_done = beyond > 0
        if kind.endswith("gaps"):
            is_done = beyond > 1 or (beyond == 0 and draw.random() < 0.5)
    elif kind == "some subjects" and subject % 7:
        is_done = view.turn > 2
    else:
        is_done = draw.random() < 0.3
    return Guess("It", "The subject") if is_done or view.must_guess else Ask("Is it red?")


def equal_guessers(published: Workspace) -> None:
    """six kinds of Guesser, in pairs with one true score, at 1, 7 and 100 subjects"""
    for subjects, rounds, most in SIZES:
        recorded = _recorded(published, subjects, rounds)
        for kind in KINDS:
            won, covered, parts, runs = [], [], [], []
            for trial in range(TRIALS):
                workspace = copied(recorded, "trial")
                fixed, salts = {"kind": kind, "subjects": subjects}, [2 * trial, 2 * trial + 1]
                swept = harness.sweep(workspace, guess, {**fixed, "salt": salts}, rounds=most)
                won.append(swept.winner is not None)
                a, b = (
                    harness.evaluate(workspace, guess, params={**fixed, "salt": 1000 + n}).runs[0]
                    for n in salts
                )
                compared = harness.compare(workspace, a.run, b.run)
                covered.append(compared.within_noise)
                parts.append(any(part.differs for part in compared.parts))
                runs.append(b)
            truth = fmean(run.score for run in runs)
            official, cautious = (
                fmean(low - 1e-9 <= truth <= high + 1e-9 for low, high in intervals)
                for intervals in (
                    [run.ci_official or run.ci for run in runs],
                    [run.ci for run in runs],
                )
            )
            print(
                f"  {subjects:>3} subjects, {kind:<22} false winners {fmean(won):4.0%}, compare "
                f"covers {fmean(covered):4.0%}, a part differs {fmean(parts):4.0%}, score covers "
                f"{cautious:4.0%} (official formula {official:4.0%})",
                flush=True,
            )


def _recorded(published: Workspace, subjects: int, rounds: int) -> Workspace:
    """Each subject has a category of its own, by which the Guesser tells them apart."""
    harness.init(root := cleared(published.root.with_name("equal")), empty=True)
    cleared(root / "subjects").mkdir()
    rows = "".join(f"S{n},kind_{n},Subject {n}.\n" for n in range(subjects))
    (root / "subjects/all.csv").write_text(f"name,category,description\n{rows}")
    with Provider() as server:
        edition = f'edition = "e"\n[editions.e]\nlimit = {LIMIT}\nrounds = {rounds}\n'
        oracle = f'[oracle]\nbase_url = "{server.url}"\nmodel = "m"\nresearch = "openrouter"\n'
        (root / "harness.toml").write_text(edition + oracle)
        moves = [Ask("Is it red?"), Guess("It", "The subject")]
        harness.record(root, lambda view: moves[view.turn - 1], "rulings", rounds=1)
    return Workspace(root)
