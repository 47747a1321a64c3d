"""From `--guesser` to something that can play, and to the set-up that its cassettes record."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePath

from harness import baseline
from harness.errors import HarnessError, suggest
from harness.game import briefing
from harness.game.records import Reply
from harness.game.rules import Rules
from harness.game.view import View
from harness.guessers.command import PREFIX, CommandGuesser, command_name
from harness.guessers.guesser import Guesser, GuesserSpec
from harness.guessers.importing import Imported, load_function
from harness.guessers.params import keyword_arguments, storable, with_settings
from harness.guessers.program import CONTENT, Program
from harness.guessers.python import PythonGuesser, own_traceback
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole, configured, prompt_file
from harness.redaction import without_keys
from harness.store.lines import GuesserSetup
from harness.workspace.workspace import Workspace


def load_guesser(
    workspace: Workspace,
    spec: GuesserSpec,
    edition: Rules,
    prompt_from: str | None = None,
    params: Mapping[str, object] | None = None,
) -> Guesser:
    """`params` are a function's keyword arguments, or keys of a model's table."""
    name, keys = _name(spec), workspace.config.key_variables
    values = storable(params or {}, keys)
    config = workspace.config.guessers.get(spec) if isinstance(spec, str) else None
    config = with_settings(name, config, values) if config else None
    prompt, format_error = briefing.system_prompt(edition), briefing.FORMAT_ERROR
    notes = []
    if prompt_from := prompt_from or (config.prompt_from if config else None):
        prompt_from = workspace.run(prompt_from)
        prompt, borrowed = _borrow(workspace, prompt_from, edition)
        format_error = borrowed or format_error
        if not borrowed:
            notes.append(
                f"{prompt_from} does not hold its FORMAT_ERROR text, so ours stands in. "
                "Only raw trials with a format error have it."
            )
    elif config and config.prompt:
        prompt = prompt_file(workspace.root, config.prompt)
    setup = partial(
        GuesserSetup,
        name=name,
        params=values,
        prompt=prompt,
        prompt_from=prompt_from,
        format_error=format_error,
    )
    if config:
        model = configured("guesser", config, prompt)
        return Guesser(setup(model=model.setup), partial(_call, model), [model], notes)
    program: Program
    if isinstance(spec, str) and spec.startswith(PREFIX):
        program = CommandGuesser(spec, workspace, values)
    else:
        imported = _imported(workspace, spec) if isinstance(spec, str) else None
        function = imported.function if imported else spec if callable(spec) else baseline.guess
        if arguments := keyword_arguments(name, function, values):
            function = partial(function, **arguments)
        program = PythonGuesser(function, workspace.root, keys, imported)
    known_by = {field: getattr(program, field) for field in CONTENT}
    return Guesser(setup(**known_by), program, notes=notes)


async def _call(model: ModelRole, view: View, recorder: Recorder) -> Reply:
    from harness.guessers.model import model_reply

    return await model_reply(recorder.caller, model, view)


def _imported(workspace: Workspace, spec: str) -> Imported | None:
    if spec == "baseline":
        return None
    if ":" not in spec:
        hint = suggest(spec, ["baseline", *workspace.config.guessers])
        raise HarnessError(
            f'Unknown Guesser "{spec}". {hint} A function is named file.py:function, '
            'and a program "cmd:COMMAND".'
        )
    try:
        return load_function(spec, workspace.root)
    except ImportError as error:
        trace = own_traceback(error.__cause__ or error)
        safe = without_keys(trace, workspace.config.key_variables)
        raise HarnessError(f"{error} cannot be imported:\n{safe}") from None


def _name(spec: GuesserSpec) -> str:
    """Without its folder, which would tie a cassette to one machine."""
    if isinstance(spec, str) and spec.startswith(PREFIX):
        return command_name(spec)
    if isinstance(spec, str):
        return PurePath(spec).name if ".py:" in spec else spec
    function = spec.func if isinstance(spec, partial) else spec
    return f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"


def _borrow(workspace: Workspace, run: str, edition: Rules) -> tuple[str, str | None]:
    """A run's system prompt, and its FORMAT_ERROR text if any run with that prompt kept it."""
    store = workspace.store()
    own = [p.header for p in store.rounds(store.paths(run)) if p.header.guesser.prompt]
    if not own or not (prompt := own[0].guesser.prompt):
        raise HarnessError(f"Run {run} did not keep its prompt. Name another.")
    if (theirs := own[0].edition.name) != edition.name:
        raise HarnessError(
            f"{run}'s prompt states edition {theirs}'s rules. Pass --edition {theirs}."
        )
    kept = [header.guesser.format_error for header in own]
    if not any(kept):
        imported = (played.header for played in store.rounds() if played.header.origin)
        kept = [other.guesser.format_error for other in imported if other.guesser.prompt == prompt]
    if own[0].guesser.prompt_from:
        kept = [text for text in kept if text != briefing.FORMAT_ERROR]
    return prompt, next(filter(None, kept), None)
