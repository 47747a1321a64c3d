"""The file that defined a run's Guesser, kept beside its cassettes.

A kept file is named for its content and never changed, so two git branches cannot conflict.
"""

from pathlib import Path

from pydantic import Field

from harness import files
from harness.game.canon import digest
from harness.game.records import Record
from harness.store import earlier
from harness.validation import read_toml, validate

MAX_SOURCE_BYTES = 2**19


class KeptSource(Record):
    code: str | None = None
    """The digest that the run's plans know this version by."""
    commit: str | None = None
    """The git commit that was checked out in its folder."""
    files: dict[str, str] = Field(default_factory=dict)
    """The text of the file that defines the Guesser, by name, unless it may hold a secret."""
    blobs: dict[str, str] = Field(default_factory=dict)
    """Git's blob id of the Guesser's file, and of each file that it imports."""
    uncommitted: tuple[str, ...] = ()
    """The files that the commit does not hold as they were played."""


def keep_source(run: Path, source: KeptSource) -> None:
    import tomli_w

    text = tomli_w.dumps(source.model_dump(exclude_defaults=True), multiline_strings=True)
    files.replace(run / f"source-{digest(text, 8)}.toml", text.encode(), sync=False)


def built_in_source() -> KeptSource:
    return KeptSource(
        files={"baseline.py": files.read_text(Path(__file__).parents[1] / "baseline.py")}
    )


def kept_sources(run: Path) -> list[KeptSource]:
    """Return every version of the Guesser's file that the run has kept."""
    old = (
        validate(KeptSource, fields, run, "Restore it from git.") for fields in earlier.sources(run)
    )
    return [*old, *(read_toml(path, KeptSource) for path in sorted(run.glob("source-*.toml")))]
