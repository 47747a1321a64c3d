"""What a run kept of its Guesser: the files, the settings and the prompt."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.errors import HarnessError, Problem, suggest
from harness.results import Block, Line, Result, Verbatim
from harness.store.lines import GuesserSetup
from harness.store.plans import latest
from harness.store.sources import built_in_source, kept_sources
from harness.workspace.workspace import Workspace

SETTINGS, PROMPT = "(settings)", "(prompt)"


@dataclass(frozen=True)
class SourceFile:
    name: str
    """A file's name, or `(settings)` or `(prompt)`."""
    text: str


@dataclass(frozen=True)
class GuesserSource(Result):
    TABLE = "files"

    run: str
    guesser: str | None
    files: list[SourceFile]
    is_complete: bool
    """This is False if the run kept no source for a Guesser that has some."""
    notes: list[str]
    problems: list[Problem]
    code: str | None = None
    """A digest of the Guesser's path and files."""
    commit: str | None = None
    """The git commit that was checked out where the Guesser's file lay."""
    blobs: dict[str, str] = field(default_factory=dict)
    """Git's blob id of the Guesser's own file, and then of each file that it imports."""
    uncommitted: tuple[str, ...] = ()
    """The files that the commit does not hold as they were played."""

    def blocks(self) -> Iterator[Block]:
        """Yield the files. A single one has no heading, so it can be saved and played again."""
        for number, file in enumerate(self.files):
            if len(self.files) > 1:
                if number:
                    yield ""
                yield Verbatim(f"==> {file.name} <==", "strong")
            yield Verbatim(file.text.removesuffix("\n"))
        if len(self.files) > 1 or not self.is_complete:
            for name, blob in list(self.blobs.items())[1:]:
                yield Verbatim(f"It imports {name}. To see that: git show {blob}")
            yield from (Line(note, "caution") for note in self.notes)
            if self.commit and self.uncommitted:
                yield Line(
                    f"Git commit {self.commit} was checked out, but it does not hold what played: "
                    f"{', '.join(self.uncommitted)} had changes that were not committed.",
                    "caution",
                )
            elif self.commit:
                yield f"It was played at git commit {self.commit}."


def kept_guesser(workspace: Workspace, run: str, file: str | None = None) -> GuesserSource:
    store, run = workspace.store(), workspace.run(run)
    if not (summary := store.summary(run)):
        raise HarnessError(f"No round of {run} can be read. See `harness replay {run}`.")
    setup, notes = store.round(summary.header.name).header.guesser, []
    versions, last = kept_sources(store.folder / run), {plan.code for plan in latest(summary.plans)}
    kept = max(reversed(versions), key=lambda version: version.code in last, default=None)
    if not kept and setup.is_built_in:
        kept = built_in_source()
        notes.append(f"{run} kept no source. This is the built-in baseline as it is today.")
    texts = {**(kept.files if kept else {}), SETTINGS: _settings(setup)}
    is_program = not (setup.model or summary.header.origin)
    if setup.prompt and (setup.has_own_prompt or not is_program):
        texts[PROMPT] = setup.prompt
    if len(versions) > 1:
        notes.append(f"{run} was played with several versions of its file. This is a later one.")
    if not (is_complete := bool(kept and kept.files if is_program else setup.prompt)):
        notes.append(f"{run} did not keep its Guesser's {'source' if is_program else 'prompt'}.")
    if file and file not in texts:
        raise HarnessError(f'{run} kept no file "{file}". {suggest(file, texts)}')
    shown = [SourceFile(name, text) for name, text in texts.items() if file in (None, name)]
    known = kept.model_dump(exclude={"files"}) if kept else {}
    return GuesserSource(run, setup.title, shown, is_complete, notes, store.problems, **known)


def _settings(setup: GuesserSetup) -> str:
    model = setup.model.model_dump(exclude_defaults=True) if setup.model else {}
    model.pop("prompt_version", None)
    table = {"guesser": setup.name, **model, "prompt_from": setup.prompt_from}
    table = {key: value for key, value in table.items() if value is not None}
    table |= {f"params.{key}": value for key, value in setup.params.items()}
    return "\n".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items())
