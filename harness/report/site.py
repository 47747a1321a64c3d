"""`report`: the leaderboard, the audit and every round, as static HTML."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness import phrases
from harness.answers.goldens import Expected, verdict_on
from harness.audit.auditing import Audited, conclude
from harness.audit.survey import Survey
from harness.audit.suspects import Suspect, Suspects
from harness.errors import HarnessError, Problem
from harness.game.records import ANSWERS, Guess, Outcome
from harness.report import charts
from harness.report.folder import Folder
from harness.report.marks import mark
from harness.runs.comparing import Moves, moves_of, paired
from harness.runs.transcript import Transcript
from harness.store.recording import Round
from harness.workspace.config import AuditConfig
from harness.workspace.workspace import Workspace

SUSPECTS = 50
FIRST_PAGE_RUNS = 10
"""The first page shows no more of a board, so it opens as fast however many runs there are."""
PAIRED_RUNS = 24
"""Pairs grow with the square of this. `harness compare` takes any two runs."""


@dataclass(frozen=True)
class Reported:
    path: str
    rounds: int
    problems: list[Problem]


def write_report(workspace: Workspace, out: str | PathLike[str] | None = None) -> Reported:
    """Write the report into a folder, by default `report/`, or to a path that ends in `.html`."""
    return audit_and_report(workspace, out, workspace.config.audit)[1]


def audit_and_report(
    workspace: Workspace, out: str | PathLike[str] | None, limits: AuditConfig
) -> tuple[Audited, Reported, Survey]:
    suspects = Suspects(workspace.subjects)
    survey = Survey(workspace, suspects)
    audited = conclude(survey, suspects.ranked(SUSPECTS, survey.expected), limits)
    site = _Site(workspace, survey, audited, Folder(Path(out or workspace.root / "report")))
    site.write()
    return audited, Reported(str(site.folder.index), len(site.listed), audited.problems), survey


def _web_address(url: str | None) -> str | None:
    """Only these become links: a model can cite `javascript:` too."""
    return url if url and re.fullmatch(r"https?://[^\s\x00-\x1f]+", url, re.IGNORECASE) else None


def _outcome_word(outcome: Outcome | None) -> str:
    if not outcome:
        return "unfinished"
    return "solved" if outcome.reason == "success" else "lost"


class _Site:
    def __init__(
        self, workspace: Workspace, survey: Survey, audited: Audited, folder: Folder
    ) -> None:
        self.workspace, self.survey, self.folder = workspace, survey, folder
        self.listed: list[dict[str, Any]] = []
        self._suspects: dict[str, dict[int, Suspect]] = {}
        for suspect in audited.suspects:
            self._suspects.setdefault(suspect.round, {})[suspect.turn] = suspect
        self._paired = {run.run for run in survey.scores[:PAIRED_RUNS]}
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
            "credits": survey.leaderboard.credits(),
            "audit": audited,
            "board": survey.leaderboard,
            "titles": {run.run: run.title for run in survey.scores},
            "known_rounds": {row["round"] for row in survey.cassettes},
            "workspace": workspace.root.name,
        }

    def write(self) -> None:
        self.folder.claim()
        for asset in (Path(__file__).parent / "static").iterdir():
            self.folder.write(asset.name, asset.read_text("utf-8"))
        paths = (Path(row["file"]) for row in self.survey.cassettes)
        for played in self.workspace.shelf().rounds(paths):
            self._round(played)
        self._script("rounds-data.js", "ROUNDS", self.listed)
        self._script("pairs-data.js", "PAIRS", dict(self._pairs()))
        runs = [run for run in self.survey.scores if run.run in self._paired]
        self._page(
            "compare.html", "compare.html", runs=runs, more=len(self.survey.scores) - len(runs)
        )
        subjects = sorted({row["subject"] for row in self.listed})
        self._page("rounds.html", "rounds.html", runs=self.survey.scores, subjects=subjects)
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

    def _round(self, played: Round) -> None:
        header, transcript = played.header, Transcript.of(played)
        goldens: dict[int, Expected] = {
            turn: expected
            for turn, action, _ in played.ruled()
            if (expected := self.survey.expected.get((header.subject_id, action)))
        }
        verdicts = {n: goldens[n].verdict(r.answer) for n, _, r in played.ruled() if n in goldens}
        marks = [mark(turn, verdicts.get(turn.turn)) for turn in played.turns]
        self._page(
            f"rounds/{played.name}.html",
            "round.html",
            t=transcript,
            marks=marks,
            goldens=goldens,
            verdicts=verdicts,
            suspects=self._suspects.get(played.name, {}),
        )
        if header.run in self._paired:
            self._moves[played.name] = moves_of(played)
        if header.kind != "ask":
            self.listed.append(
                {
                    "run": header.run,
                    "subject": header.subject_id,
                    "number": header.number,
                    "score": transcript.score,
                    "outcome": _outcome_word(transcript.outcome),
                    "marks": marks,
                }
            )

    def _pairs(self) -> Iterator[tuple[str, object]]:
        runs = [run for run in self.survey.runs if run.header.run in self._paired]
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
