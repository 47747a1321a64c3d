"""`runs source` and `runs diff`: the Guesser that a run played, and how two differ."""

import json
from dataclasses import dataclass
from difflib import unified_diff

from harness import files
from harness.commands.arguments import public
from harness.errors import HarnessError, Problem, suggest
from harness.results import Result
from harness.store.lines import GuesserSetup
from harness.store.sources import Kept, kept_source
from harness.workspace.subjects import PACKAGE
from harness.workspace.workspace import Workspace

SETTINGS, PROMPT, VALUES = "(settings)", "(prompt)", "(values)"


@dataclass(frozen=True)
class SourceFile:
    name: str
    """A file's name from the Guesser's folder, or `(settings)`, `(prompt)` or `(values)`."""
    text: str


@dataclass(frozen=True)
class GuesserSource(Result):
    TABLE = "files"

    run: str
    guesser: str | None
    files: list[SourceFile]
    unseen: dict[str, str]
    """Digests of the files and values that it is known by, but whose text is not kept."""
    is_complete: bool
    """False if the run kept no source for a Guesser that has some."""
    notes: list[str]
    problems: list[Problem]


@dataclass(frozen=True)
class GuesserDiff(Result):
    a: str
    b: str
    same: bool | None
    """None where a run kept too little to tell."""
    diff: str
    """In unified format."""
    notes: list[str]
    problems: list[Problem]


@public
def guesser_source(workspace: Workspace, run: str, file: str | None = None) -> GuesserSource:
    """A run's Guesser as it played, with keys removed. `file` picks one of its files."""
    from harness.guessers.changes import versions_in

    store, run = workspace.store(), workspace.run(run)
    if not (rounds := list(store.rounds(store.paths(run)))):
        raise HarnessError(f"No round of {run} can be read. See `harness replay {run}`.")
    versions = versions_in(rounds)
    # Versions have no dates, but one that mended a crash made the later moves.
    code = max(versions, key=lambda c: (c != rounds[0].header.guesser.code, c or ""))
    setup, notes = (versions[code].setups or [rounds[0].header.guesser])[0], []
    kept = kept_source(store.folder / run, (code or "").removesuffix("+edited"))
    if not kept and setup.name == "baseline" and not setup.model:
        kept = Kept(files={"baseline.py": files.read_text(PACKAGE / "baseline.py")})
        notes.append(f"{run} kept no source. This is the built-in baseline as it is today.")
    texts = dict(kept.files) if kept else {}
    if kept and kept.values:
        texts[VALUES] = "\n".join(kept.values)
    texts[SETTINGS] = _settings(setup)
    is_program = not (setup.model or rounds[0].header.origin)
    if setup.prompt and (setup.prompt_from or not is_program):
        texts[PROMPT] = setup.prompt
    if len(versions) > 1:
        notes.append(f"The Guesser changed during {run}. This is one of its later versions.")
    if is_program and not kept:
        notes.append(f"{run} did not keep its Guesser's source.")
    elif not is_program and not setup.prompt:
        notes.append(f"{run} did not keep its Guesser's prompt.")
    digests = setup.sources | setup.reads if setup.code == code else {}
    digests |= {n: one for _, reply in versions[code].moves for n, one in reply.reads.items()}
    digests |= {name: one for name, one in setup.values.items() if name.startswith("$")}
    unseen = {n: one for n, one in digests.items() if one and n.removeprefix("./") not in texts}
    if file and file not in texts:
        raise HarnessError(f'{run} kept no file "{file}". {suggest(file, texts)}')
    shown = [SourceFile(name, text) for name, text in texts.items() if file in (None, name)]
    is_complete = bool(kept if is_program else setup.prompt)
    return GuesserSource(run, setup.title, shown, unseen, is_complete, notes, store.problems)


@public
def diff_guessers(workspace: Workspace, a: str, b: str) -> GuesserDiff:
    """What differs between two runs' Guessers: code, files read, values, settings and prompt."""
    old, new = guesser_source(workspace, a), guesser_source(workspace, b)
    was, now = ({one.name: one.text for one in source.files} for source in (old, new))
    is_known = old.is_complete and new.is_complete
    pairs = [(name, name) for name in {**was, **now} if is_known or (name in was and name in now)]
    first = next(iter(was)), next(iter(now))
    # An edited copy under another name is compared with its original.
    if is_known and first[0] not in now and first[1] not in was:
        pairs = [first, *(pair for pair in pairs if pair[0] not in first)]
    lines = [
        line
        for left, right in pairs
        for line in unified_diff(
            was.get(left, "").splitlines(),
            now.get(right, "").splitlines(),
            f"{old.run}/{left}",
            f"{new.run}/{right}",
            lineterm="",
        )
    ]
    unseen = [n for n in {**old.unseen, **new.unseen} if old.unseen.get(n) != new.unseen.get(n)]
    notes = [*old.notes, *new.notes]
    if unseen and is_known:
        notes.append(f"These differ too, but their text is not kept: {', '.join(unseen)}.")
    same = False if lines or (unseen and is_known) else True if is_known else None
    problems = list(dict.fromkeys([*old.problems, *new.problems]))
    return GuesserDiff(old.run, new.run, same, "\n".join(lines), notes, problems)


def _settings(setup: GuesserSetup) -> str:
    model = setup.model.model_dump(exclude_defaults=True) if setup.model else {}
    model.pop("prompt_version", None)
    table = {"guesser": setup.name, **model, "prompt_from": setup.prompt_from}
    table = {key: value for key, value in table.items() if value is not None}
    table |= {f"params.{key}": value for key, value in setup.params.items()}
    return "\n".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items())
