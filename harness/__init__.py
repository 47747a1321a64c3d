"""Record, replay, audit and reuse the rulings of Twenty Questions benchmarks.

Every command is also a function here. Each loads on first use, so that a replay never pays for
importing the SDK or DuckDB.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.answers.answerer import Sourcing as Sourcing
    from harness.answers.reach import coverage as coverage
    from harness.audit.auditing import audit_rulings as audit_rulings
    from harness.audit.labelling import label_queue as label_queue
    from harness.audit.labelling import save_label as save_label
    from harness.audit.querying import export as export
    from harness.audit.querying import sql as sql
    from harness.checking import check as check
    from harness.errors import HarnessError as HarnessError
    from harness.game.records import Ask as Ask
    from harness.game.records import Guess as Guess
    from harness.game.view import View as View
    from harness.importers.importing import import_rounds as import_rounds
    from harness.report.site import write_report as write_report
    from harness.runs.asking import ask as ask
    from harness.runs.asking import read_questions as read_questions
    from harness.runs.comparing import compare as compare
    from harness.runs.evaluating import evaluate as evaluate
    from harness.runs.forking import fork as fork
    from harness.runs.probing import Sampling as Sampling
    from harness.runs.probing import probe as probe
    from harness.runs.recording import record as record
    from harness.runs.rehearsing import Game as Game
    from harness.runs.rehearsing import Rehearsal as Rehearsal
    from harness.runs.replaying import replay as replay
    from harness.runs.scoring import score as score
    from harness.runs.sitting import Limits as Limits
    from harness.runs.transcript import show as show
    from harness.workspace.starter import init as init
    from harness.workspace.workspace import Workspace as Workspace

_MODULES = {
    "Ask": "game.records",
    "Game": "runs.rehearsing",
    "Guess": "game.records",
    "HarnessError": "errors",
    "Limits": "runs.sitting",
    "Rehearsal": "runs.rehearsing",
    "Sampling": "runs.probing",
    "Sourcing": "answers.answerer",
    "View": "game.view",
    "Workspace": "workspace.workspace",
    "ask": "runs.asking",
    "audit_rulings": "audit.auditing",
    "check": "checking",
    "compare": "runs.comparing",
    "coverage": "answers.reach",
    "evaluate": "runs.evaluating",
    "export": "audit.querying",
    "fork": "runs.forking",
    "import_rounds": "importers.importing",
    "init": "workspace.starter",
    "label_queue": "audit.labelling",
    "probe": "runs.probing",
    "read_questions": "runs.asking",
    "record": "runs.recording",
    "replay": "runs.replaying",
    "save_label": "audit.labelling",
    "score": "runs.scoring",
    "show": "runs.transcript",
    "sql": "audit.querying",
    "write_report": "report.site",
}
__all__ = list(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        return getattr(import_module(f"harness.{_MODULES[name]}"), name)
