"""A Guesser that holds subjects' names would get a flattering score on them."""

from pathlib import Path

import orjson

from harness.errors import FileError
from harness.matching.naming import named_in
from harness.store.sources import built_in_source, kept_sources
from harness.store.store import Store
from harness.store.summaries import RunSummary


def subjects_named(store: Store, run: str) -> list[str]:
    """Return the subjects that a run played, and that its prompt, parameters or files name."""
    return store.derived(_named_in_all, run)


def _named_in_all(store: Store, name: str) -> list[str]:
    run = store.summary(name)
    return subjects_named_in(store, run) if run else []


def subjects_named_in(store: Store, run: RunSummary) -> list[str]:
    setup = store.round(run.header.name).header.guesser
    try:
        kept = (
            [built_in_source()]
            if setup.is_built_in
            else kept_sources(store.folder / run.header.run)
        )
    except FileError as error:
        store.leave_out(Path(error.problem.file), error.problem.message)
        kept = []
    texts = [text for source in kept for text in source.files.values()]
    if setup.prompt and (setup.has_own_prompt or run.header.origin):
        texts.append(setup.prompt)
    if setup.name and setup.name.startswith("cmd:"):
        texts.append(setup.name)
    texts.append(orjson.dumps(list(setup.params.values())).decode().replace("\\n", "\n"))
    subjects = {played.header.subject for played in run.rounds.values()}
    in_imports = {name for plan in run.plans if plan.start for name in plan.start.names}
    in_imports &= {subject.name for subject in subjects}
    return sorted(in_imports.union(named_in("\n".join(texts), subjects)))
