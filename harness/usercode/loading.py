"""Turning `FILE:FUNCTION`, `MODULE:FUNCTION` or `cmd:COMMAND` into the user's code."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path, PurePath

from harness.errors import FileError, HarnessError
from harness.redaction import likely_keys, without_keys
from harness.usercode.code import Job
from harness.usercode.command import PREFIX, command_name
from harness.usercode.files import CodeFiles, read_source
from harness.usercode.function import AnyFunction, Function, own_traceback
from harness.usercode.importing import Importer
from harness.workspace.workspace import CONFIG_FILE, Workspace


def load_function(
    job: Job,
    spec: str,
    workspace: Workspace,
    importer: Importer | None = None,
    prepare: Callable[[AnyFunction], AnyFunction] = lambda function: function,
) -> Function:
    """`prepare` may bind the function's parameters."""
    importer = importer or Importer(workspace.root)
    try:
        function, module = importer.function(spec)
    except ImportError as error:
        trace = own_traceback(error.__cause__ or error)
        safe = without_keys(trace, likely_keys(workspace.config.key_variables, shortest=0))
        raise HarnessError(f"{error} cannot be imported:\n{safe}") from None
    # A package often only passes on a function that another of its files defines.
    file = module.__file__ if ".py:" in spec else None
    return Function(job, prepare(function), workspace, file, importer.loaded_by[module.__name__])


def files_of_function(spec: str, root: Path) -> CodeFiles:
    """Find the files of a function that `harness.toml` names, without running any of them."""
    source = spec.rpartition(":")[0]
    file: Path | None = root / source
    if not source.endswith(".py"):
        file = _module_file(source, [str(root), *sys.path])
    if not (file and file.is_file()):
        raise FileError(root / CONFIG_FILE, f'code = "{spec}": there is no {source}. Correct it.')
    return CodeFiles.of(file, read_source(file), root)


def _module_file(name: str, folders: list[str]) -> Path | None:
    found = None
    for part in name.split("."):
        if not (found := PathFinder.find_spec(part, folders)):
            return None
        folders = [str(Path(folder, part)) for folder in folders]
    return Path(found.origin) if found and found.origin else None


def name_of(spec: str | AnyFunction) -> str:
    """Return the code's name without its folder, which would tie a cassette to one machine."""
    if isinstance(spec, str) and spec.startswith(PREFIX):
        return command_name(spec)
    if isinstance(spec, str):
        return PurePath(spec).name if ".py:" in spec else spec
    function = spec.func if isinstance(spec, partial) else spec
    return f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"
