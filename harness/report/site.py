"""The report's pages."""

import json
import re
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness import phrases
from harness.answers.goldens import Expected, verdict_on
from harness.audit.audited import Audited
from harness.audit.facts import Facts
from harness.audit.suspects import Suspect
from harness.errors import HarnessError
from harness.game.records import ANSWERS, Guess, Outcome
from harness.report import charts
from harness.report.charts import mark
from harness.report.folder import Folder
from harness.report.transcript import Transcript
from harness.scoring.comparison import Moves, moves_of, paired
from harness.store.recording import Recording, Round
from harness.workspace.workspace import Workspace

FIRST_PAGE_RUNS = 10
"""The first page shows no more of a board, so it opens as fast however many runs there are."""
PAIRED_RUNS = 24
"""Pairs grow with the square of this. `harness compare` takes any two runs."""


def _web_address(url: str | None) -> str | None:
    """Only these become links: a model can cite `javascript:` too."""
    return url if url and re.fullmatch(r"https?://[^\s\x00-\x1f]+", url, re.IGNORECASE) else None


def _outcome_word(outcome: Outcome | None) -> str:
    if not outcome:
        return "unfinished"
    return "solved" if outcome.reason == "success" else "lost"


class Site:
    def __init__(
        self, workspace: Workspace, facts: Facts, audited: Audited, folder: Folder
    ) -> None:
        self.workspace, self.facts, self.folder = workspace, facts, folder
        self.listed: list[dict[str, Any]] = []
        self._suspects: dict[str, dict[int, Suspect]] = {}
        for suspect in audited.suspects:
            self._suspects.setdefault(suspect.round, {})[suspect.turn] = suspect
        self._paired = {run.run for run in facts.scores[:PAIRED_RUNS]}
        self._moves: dict[str, Moves] = {}
        self._jinja = Environment(
            loader=PackageLoader("harness.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.filters["web_address"] = _web_address
        self._jinja.tests["guess"] = lambda action: isinstance(action, Guess)
        self._jinja.globals |= {
            "say": phrases,
            "charts": charts,
            "answers": ANSWERS,
            "verdict_on": verdict_on,
            "credits": facts.leaderboard.credits(),
            "audit": audited,
            "board": facts.leaderboard,
            "titles": {run.run: run.title for run in facts.scores},
            "known_rounds": set(facts.names),
            "workspace": workspace.root.name,
        }

    def write(self) -> None:
        self.folder.claim()
        for asset in (Path(__file__).parent / "static").iterdir():
            self.folder.write(asset.name, asset.read_text("utf-8"))
        store = self.workspace.store()
        for played in store.recordings(map(store.path, self.facts.names)):
            self._round(played)
        self._script("rounds-data.js", "ROUNDS", self.listed)
        self._script("pairs-data.js", "PAIRS", dict(self._pairs()))
        runs = [run for run in self.facts.scores if run.run in self._paired]
        self._page(
            "compare.html", "compare.html", runs=runs, more=len(self.facts.scores) - len(runs)
        )
        subjects = sorted({row["subject"] for row in self.listed})
        self._page("rounds.html", "rounds.html", runs=self.facts.scores, subjects=subjects)
        self._page("audit.html", "audit.html")
        self._page("runs.html", "overview.html", most=None)
        self._page(None, "overview.html", most=FIRST_PAGE_RUNS)
        self.folder.prune()

    def _page(self, page: str | None, template: str, **context: object) -> None:
        html = self._jinja.get_template(template).render(**self.folder.links(page), **context)
        self.folder.write(page, html)

    def _script(self, name: str, variable: str, data: object) -> None:
        """Data goes in a script, because a page on disk may not fetch."""
        self.folder.write(name, f"const {variable} = {json.dumps(data, separators=(',', ':'))};\n")

    def _round(self, played: Recording) -> None:
        header, transcript = played.header, Transcript.of(played)
        goldens: dict[int, Expected] = {
            turn: expected
            for turn, action, _ in played.ruled()
            if (expected := self.facts.expected.get((header.subject_id, action)))
        }
        verdicts = {n: goldens[n].verdict(r.answer) for n, _, r in played.ruled() if n in goldens}
        marks = [mark(turn, verdicts.get(turn.turn)) for turn in transcript.turns]
        self._page(
            f"rounds/{played.name}.html",
            "round.html",
            t=transcript,
            marks=marks,
            goldens=goldens,
            verdicts=verdicts,
            suspects=self._suspects.get(played.name, {}),
        )
        if isinstance(played, Round):
            if header.run in self._paired:
                self._moves[played.name] = moves_of(played)
            self.listed.append(
                {
                    "run": header.run,
                    "subject": header.subject_id,
                    "number": played.header.number,
                    "score": transcript.score,
                    "estimate": transcript.estimate,
                    "outcome": _outcome_word(transcript.outcome),
                    "marks": marks,
                }
            )

    def _pairs(self) -> Iterator[tuple[str, object]]:
        runs = [run for run in self.facts.runs if run.header.run in self._paired]
        for a, b in permutations(runs, 2):
            name = f"{a.header.run}/{b.header.run}"
            try:
                result = paired(a, b, self._moves, [])
            except HarnessError as error:
                yield name, {"headline": str(error), "notes": [], "pairs": []}
                continue
            yield (
                name,
                {
                    "headline": f"B − A {result.headline}",
                    "notes": [result.verdict, *result.caveats],
                    "pairs": [(pair.subject, pair.number, pair.parts_at) for pair in result.pairs],
                },
            )
