"""`import`: put each source's rounds into the workspace, once."""

from collections.abc import Sequence
from os import PathLike, fspath

from harness import files, progress
from harness.arguments import public
from harness.errors import FileError
from harness.importers.sources import candidates
from harness.importers.storing import Imported, RoundImporter
from harness.store import locks
from harness.workspace.workspace import Workspace


@public
def import_rounds(workspace: Workspace, sources: Sequence[str | PathLike[str]]) -> Imported:
    """Import files, folders and addresses. A bad file is reported, and the rest go on."""
    importer = RoundImporter(workspace)
    with locks.lock(workspace.root, "imports"):
        for source in sources:
            try:
                for read, candidate in enumerate(candidates(fspath(source)), 1):
                    importer.take(candidate)
                    progress.report(f"{read:,} read")
            except files.WriteError:
                raise
            except FileError as error:
                importer.result.problems.append(error.problem)
        importer.settle_pools(workspace.store())
    return importer.result
