"""From `FILE:FUNCTION`, `MODULE:FUNCTION` or `cmd:COMMAND` to the user's code."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from harness.errors import HarnessError
from harness.redaction import likely_keys, without_keys
from harness.usercode.code import Job
from harness.usercode.command import PREFIX, command_name
from harness.usercode.function import AnyFunction, Function, own_traceback
from harness.usercode.importing import Importer
from harness.workspace.workspace import Workspace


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


def name_of(spec: str | AnyFunction) -> str:
    """The name without its folder, which would tie a cassette to one machine."""
    if isinstance(spec, str) and spec.startswith(PREFIX):
        return command_name(spec)
    if isinstance(spec, str):
        return PurePath(spec).name if ".py:" in spec else spec
    function = spec.func if isinstance(spec, partial) else spec
    return f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"
