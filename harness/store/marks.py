"""What a user says about a run, kept beside its cassettes in `run.toml`."""

import os
from pathlib import Path

from harness import files
from harness.validation import Settings, read_toml


class Marks(Settings):
    note: str | None = None
    hidden: bool = False


_UNMARKED = Marks.model_construct()


def read_marks(run: Path) -> Marks:
    path = f"{run}/run.toml"
    return read_toml(Path(path), Marks) if os.path.exists(path) else _UNMARKED  # noqa: PTH110


def set_marks(run: Path, **changes: object) -> None:
    import tomli_w

    marks = Marks.model_validate(read_marks(run).model_dump() | changes)
    if written := tomli_w.dumps(marks.model_dump(exclude_defaults=True)):
        files.replace(run / "run.toml", written.encode(errors="replace"))
    else:
        (run / "run.toml").unlink(missing_ok=True)
