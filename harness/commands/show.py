"""`show`: one round's transcript."""

from harness.commands.arguments import public
from harness.report.transcript import Transcript
from harness.workspace.workspace import Workspace


@public
def show(workspace: Workspace, name: str) -> Transcript:
    """The transcript of the round `RUN/SUBJECT/N`, or the entries of a log."""
    store = workspace.store()
    return Transcript.of(store.load(store.path(workspace.recording_name(name))).recording)
