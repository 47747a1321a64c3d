"""The source that a run's Guesser had, kept beside its cassettes.

A file is named for its content and never changed, so two git branches cannot conflict over one.
"""

import tomllib
from pathlib import Path

from pydantic import Field

from harness import files
from harness.errors import FileError
from harness.game.canon import digest
from harness.game.records import Record
from harness.validation import validate

MAX_KEPT_CHARACTERS = 2**21


class Kept(Record):
    code: str | None = None
    """As in the replies that this version made."""
    after: int = 0
    """How many of its files were kept before these."""
    values: tuple[str, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)
    too_large: tuple[str, ...] = ()


def keep_source(run: Path, source: Kept) -> None:
    """Add what the run does not hold yet."""
    import tomli_w

    held = kept_source(run, source.code)
    room = MAX_KEPT_CHARACTERS - sum(map(len, held.files.values() if held else ()))
    new, too_large = {}, []
    for name, text in source.files.items():
        if held and (name in held.files or name in held.too_large):
            continue
        if len(text) > room:
            too_large.append(name)
        else:
            new[name], room = text, room - len(text)
    if new or too_large or not held:
        after = len(held.files) if held else 0
        added = source.model_copy(update={"after": after, "files": new, "too_large": (*too_large,)})
        text = tomli_w.dumps(added.model_dump(exclude_defaults=True), multiline_strings=True)
        data = text.encode(errors="replace")
        files.replace(run / f"guesser-{digest(data.decode())}.toml", data, sync=False)


def kept_source(run: Path, code: str | None) -> Kept | None:
    parts = [part for part in map(_read, sorted(run.glob("guesser-*.toml"))) if part.code == code]
    if not parts:
        return None
    parts.sort(key=lambda part: part.after)
    return Kept(
        code=code,
        values=parts[0].values,
        files={name: text for part in parts for name, text in part.files.items()},
        too_large=tuple(name for part in parts for name in part.too_large),
    )


def _read(path: Path) -> Kept:
    remedy = "Restore it from git, or delete it."
    try:
        return validate(Kept, tomllib.loads(files.read_text(path)), path, remedy)
    except tomllib.TOMLDecodeError as error:
        raise FileError(path, f"is damaged: {error}. {remedy}") from None
