"""What `init` and `import` did."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from harness.cli.terminal import say
from harness.phrases import plural

if TYPE_CHECKING:
    from harness.importers.importing import Imported
    from harness.workspace.starter import Initialised

_NAMED = 10


def present_init(result: Initialised) -> None:
    kept = f", kept {len(result.kept)} that were there" if result.kept else ""
    say(f"Workspace {result.root}: wrote {plural(result.written, 'file')}{kept}.")


def present_import(result: Imported) -> None:
    say(
        f"Imported {plural(result.imported, 'round')}; {result.merged} gained from a second "
        f"source; {result.unchanged} unchanged.",
        bold=True,
    )
    if result.subjects_added:
        say(f"Added to subjects/: {', '.join(result.subjects_added)}")
    _list("Infrastructure failures, kept unscored", result.unscored)
    reasons = defaultdict(list)
    for skipped in result.skipped_files:
        reasons[skipped.message].append(skipped.file)
    for reason, names in reasons.items():
        _list(f"Skipped as {reason}", names)
    if result.imported or result.merged or result.unchanged:
        say(f"Data: {result.credit}")


def _list(title: str, names: list[str]) -> None:
    if names:
        say(f"{title}: {len(names):,}")
        for name in names[:_NAMED]:
            say(f"  {name}")
    if len(names) > _NAMED:
        say(f"  and {len(names) - _NAMED:,} more; --json names them all")
