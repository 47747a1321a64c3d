"""From a Guesser's first files to the others that they name, without running anything."""

import ast
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from harness.errors import HarnessError
from harness.guessers.contents import file_of, is_installed, is_own, text_of
from harness.redaction import is_key_name

MAX_FILES = 2000
CLIENTS = re.compile(
    r"(?i)aiohttp|anthropic|boto\w*|child_process|cohere|curl|dspy|fetch|google|groq|grpc|"
    r"http\w*|huggingface_hub|langchain\w*|litellm|llama_index|mistralai|multiprocessing|ollama|"
    r"openai|pydantic_ai|requests|socket|ssl|subprocess|urllib3|urlopen|websockets?|wget|axios"
)
"""A Guesser that names one may call a model over a connection that was open before it was seen."""
_VARIABLE = re.compile(
    r"""(?:\b(?:environ(?:\.get)?|[Gg]etenv|env(?:\.get|::var)|ENV|env)\s*[\[(]\s*["']|\.env\.)(\w+)"""
)
_OF_THE_MACHINE = re.compile(
    r"HOME|PATH|PWD|USER|LANG|TE?MP(DIR)?|XDG_\w+|PYTEST_\w+|(?i:\w+_proxy)"
)


def following(first: Iterable[Path], named_by: Callable[[Path], Iterable[Path]]) -> list[Path]:
    found = list(dict.fromkeys(first))
    for path in found:
        found += (other for other in dict.fromkeys(named_by(path)) if other not in found)
        if len(found) > MAX_FILES:
            raise HarnessError(
                f"The Guesser takes in over {MAX_FILES:,} files. Install its libraries as packages."
            )
    return found


def variables_in(texts: Iterable[str]) -> dict[str, str | None]:
    """The environment variables that source code names, apart from keys."""
    names = sorted({name for text in texts for name in _VARIABLE.findall(text)})
    return {
        name: os.environ.get(name)
        for name in names
        if not (is_key_name(name) or _OF_THE_MACHINE.fullmatch(name))
    }


def module_files(name: str, folders: Iterable[Path]) -> list[Path]:
    """The files that importing a dotted name would run, from the first folder that has any."""
    for folder in folders:
        found = []
        for part in name.split("."):
            folder /= part
            tried = folder / "__init__.py", folder.with_name(f"{folder.name}.py")
            found += [path.resolve() for path in tried if os.path.isfile(path)][:1]  # noqa: PTH113
        if found:
            return found
    return []


def imported_here(name: str) -> list[Path]:
    """The user's own files that this process runs, or would run, to import a name."""
    if is_installed(top := name.partition(".")[0]):
        return []
    if file := file_of(sys.modules.get(top)):
        return module_files(name, [file.parents[file.name == "__init__.py"]])
    return module_files(name, filter(is_own, (Path(entry).resolve() for entry in sys.path)))


def python_imports(path: Path, find: Callable[[str], Iterable[Path]]) -> Iterator[Path]:
    """Imports inside functions count too, whether or not they have run."""
    for level, name in _imports(text_of(path) or ""):
        if not level:
            yield from find(name)
        elif level <= len(path.parents):
            yield from module_files(name, [path.parents[level - 1]])


@lru_cache(256)
def _imports(source: str) -> Sequence[tuple[int, str]]:
    found = []
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Import(names=names):
                    found += [(0, alias.name) for alias in names]
                case ast.ImportFrom(module=module, names=names, level=level):
                    found += [(level, f"{module or ''}.{one.name}".lstrip(".")) for one in names]
                case ast.Call(
                    func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name))],
                ) if name.replace(".", "_").isidentifier():
                    found.append((0, name))
    return found


def quoted_files(path: Path, cwd: Path) -> Iterator[Path]:
    """In any language: the files that a source names, beside itself or where it runs."""
    text = text_of(path) or ""
    names = {*re.findall(r"""(?<=["'`])[^"'`\n\0]{1,200}(?=["'`])""", text)}
    names |= {*re.findall(r"[\w./-]{1,200}\.\w{1,5}\b", text)}
    # An import may leave out the suffix, and a path may start from a variable for the folder.
    suffixes = dict.fromkeys(("", path.suffix, f"/index{path.suffix}"))
    for name in sorted(names):
        for folder in dict.fromkeys((path.parent, cwd)):
            for spelling in dict.fromkeys((name, name.lstrip("/"))):
                tried = (folder / f"{spelling}{suffix}" for suffix in suffixes)
                yield from (one.resolve() for one in tried if os.path.isfile(one))  # noqa: PTH113
