"""A run's account splits its score by what the turns were spent on."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from harness import files
from harness.analysis.parts import PARTS, PATTERNS, Part, mistaken_turns
from harness.analysis.spending import Spending, spending_of
from harness.boards.leaderboard import part_scored
from harness.errors import FileError, HarnessError
from harness.game.records import Action, Answer
from harness.phrases import dollars, plural, points
from harness.scoring.scores import RunScore
from harness.store.recording import Round
from harness.store.store import Store
from harness.workspace.folders import visible_files
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.answers.goldens import Goldens


@dataclass(frozen=True)
class RunAccount(Spending):
    run: str
    guesser: str | None
    board: str
    score: float | None
    bounds: tuple[float, float]
    estimate: bool
    rounds: int
    """The number of finished rounds."""
    planned: int
    unranked: str | None

    @property
    def label(self) -> str:
        return self.run if self.guesser in (None, self.run) else f"{self.run}\n  {self.guesser}"

    @property
    def figures(self) -> dict[str, str]:
        return {"Score": points(self.score, self.bounds, self.estimate), **part_figures(self.parts)}

    def habits(self, labelled: bool) -> dict[str, str]:
        """Return the patterns and a turn's costs. Wrong answers are known only if `labelled`."""
        turn, patterns = self.for_a_turn, self.patterns.items()
        tokens = [f"{n:,.0f}" for n in (turn.input_tokens, turn.output_tokens) if n is not None]
        return {
            **{PATTERNS[name]: f"{n:.2f}" for name, n in patterns if labelled or name != "misled"},
            "First guess right": f"{self.first_guess_right:,} of {self.guessed:,}",
            "Tokens in/out": "/".join(tokens) if len(tokens) == 2 else "unknown",
            "Calls a turn": "unknown" if turn.calls is None else f"{turn.calls:.1f}",
            "Cost a turn": dollars(turn.cost),
        }


def part_figures(parts: Mapping[Part, float]) -> dict[str, str]:
    return {PARTS[part]: f"{count:.2f}" for part, count in parts.items()}


def accounts_of(workspace: Workspace, store: Store, runs: list[RunScore]) -> list[RunAccount]:
    digests, accounts = _golden_digests(workspace.root), []
    for run in runs:
        spent = store.derived(_spending, run.run, list(run.subjects), run.rounds_of_each, digests)
        scored = vars(run).keys() & RunAccount.__annotations__.keys()
        accounts.append(RunAccount(**vars(spent), **{name: getattr(run, name) for name in scored}))
    return accounts


def on_subjects(
    subjects: list[str], runs: list[RunScore], store: Store, named: bool
) -> list[RunScore]:
    """Return the runs' scores as if they had played only these subjects."""
    found = []
    for run in runs:
        whole = store.summary(run.run)
        if whole and (part := whole.only([key for key in whole.planned if key[0] in subjects])):
            scored = part_scored(part, run)
            board = f"{run.board}, only {plural(len(scored.subjects), 'subject')}"
            found.append(replace(scored, board=board))
        elif named:
            raise HarnessError(f"{run.run} played none of these subjects.")
    if runs and not found:
        raise HarnessError("No run played any of these subjects.")
    return found


def _golden_digests(root: Path) -> list[tuple[str, str]]:
    """Return a digest of each file behind the goldens, which is quicker than parsing them."""
    if not (sheets := list(visible_files(root / "goldens"))):
        return []
    found = dict.fromkeys([*sheets, *visible_files(root / "subjects")], "")
    for path in found:
        # Whether a file that cannot be read matters is for `Goldens` to say.
        with suppress(FileError):
            found[path] = sha256(files.read_bytes(path)).hexdigest()
    return [(ascii(path), content) for path, content in found.items()]


@lru_cache(maxsize=1)
def _goldens(root: Path, *digests: tuple[str, str]) -> "Goldens":
    from harness.answers.goldens import Goldens

    return Goldens(Workspace(root))


def _spending(
    store: Store, run: str, subjects: list[str], each: int | None, digests: list[tuple[str, str]]
) -> Spending:
    goldens = _goldens(store.root, *digests)

    def wrong(played: Round) -> list[int]:
        def verdict(action: Action, answer: Answer) -> str | None:
            expected = goldens.expect(played.header.subject_id, action)
            return expected.verdict(answer) if expected else None

        return mistaken_turns(played, verdict)

    return spending_of(store, run, subjects, wrong, each)
