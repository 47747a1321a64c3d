"""Turning `--guesser` into something that can play, with the set-up that its cassettes record."""

from collections.abc import Iterable, Mapping
from functools import partial

from harness import baseline
from harness.errors import HarnessError, suggest
from harness.game import briefing
from harness.game.records import Reply
from harness.game.rules import Rules
from harness.game.view import View
from harness.guessers.guesser import Guesser, GuesserFunction, GuesserSpec
from harness.guessers.params import Params, keyword_arguments, storable, with_settings
from harness.guessers.program import GUESSER, Program, is_a_move
from harness.models.recorder import Recorder
from harness.models.roles import MAX_PROMPT_BYTES, ModelRole, read_prompt, role_of
from harness.redaction import holds_a_key
from harness.store.lines import GuesserSetup
from harness.usercode.command import PREFIX, Command
from harness.usercode.function import Function
from harness.usercode.importing import Importer
from harness.usercode.loading import load_function, name_of
from harness.workspace.workspace import Workspace


def load_guesser(
    workspace: Workspace,
    spec: GuesserSpec,
    rules: Rules,
    prompt_from: str | None = None,
    params: Mapping[str, object] | None = None,
    importer: Importer | None = None,
    text: str | None = None,
) -> Guesser:
    """`params` are a function's keyword arguments, or keys of a model's table.

    `text` is a prompt, in place of the one that the Guesser would have.
    """
    name, keys = name_of(spec), workspace.config.key_variables
    values = storable(params or {}, keys)
    config = workspace.config.guessers.get(spec) if isinstance(spec, str) else None
    config = with_settings(name, config, values) if config else None
    prompt, format_error = briefing.system_prompt(rules), briefing.FORMAT_ERROR
    notes = []
    if text is not None:
        prompt = given_prompt(text, prompt_from, keys)
    elif prompt_from := prompt_from or (config.prompt_from if config else None):
        prompt_from = workspace.run(prompt_from)
        prompt, borrowed = _borrow(workspace, prompt_from, rules)
        format_error = borrowed or format_error
        if not borrowed:
            notes.append(
                f"{prompt_from} does not hold its FORMAT_ERROR text, so ours stands in. "
                "Only raw trials with a format error have it."
            )
    elif config and config.prompt:
        prompt = read_prompt(workspace.root, config.prompt)
    setup = partial(
        GuesserSetup,
        name=name,
        params=values,
        prompt=prompt,
        prompt_from=prompt_from,
        prompt_given=text is not None,
        format_error=format_error,
    )
    if config:
        model = role_of(workspace, "guesser", config, prompt)
        return Guesser(setup(model=model.setup), partial(_call, model), [model], notes)
    code = _code(workspace, spec, values, importer)
    return Guesser(setup(path=code.path, code=code.digest), Program(code, values), notes=notes)


def given_prompt(text: str, prompt_from: str | None, key_variables: Iterable[str]) -> str:
    if prompt_from or not 0 < len(text.strip()) <= MAX_PROMPT_BYTES:
        limit = f"A prompt has from 1 to {MAX_PROMPT_BYTES:,} characters"
        raise HarnessError(f"{limit}, and does not go with prompt_from.")
    if holds_a_key(text, key_variables):
        raise HarnessError("The prompt seems to hold a key, and prompts are stored. Leave it out.")
    return text


async def _call(model: ModelRole, view: View, recorder: Recorder) -> Reply:
    from harness.guessers.model import model_reply

    return await model_reply(recorder.caller, model, view)


def _code(
    workspace: Workspace, spec: GuesserSpec, values: Params, importer: Importer | None
) -> Function | Command:
    def with_params(function: GuesserFunction) -> GuesserFunction:
        arguments = keyword_arguments(name_of(spec), function, values)
        return partial(function, **arguments) if arguments else function

    if not isinstance(spec, str):
        return Function(GUESSER, with_params(spec), workspace)
    if spec == "baseline":
        return Function(GUESSER, with_params(baseline.guess), workspace)
    if spec.startswith(PREFIX):
        panel_keys = workspace.config.model_copy(update={"guessers": {}}).key_variables
        return Command(GUESSER, spec, workspace, is_a_move, withheld=panel_keys)
    if ":" not in spec:
        hint = suggest(spec, ["baseline", *workspace.config.guessers])
        raise HarnessError(
            f'Unknown Guesser "{spec}". {hint} A function is named file.py:function, '
            'and a program "cmd:COMMAND".'
        )
    return load_function(GUESSER, spec, workspace, importer, with_params)


def _borrow(workspace: Workspace, run: str, rules: Rules) -> tuple[str, str | None]:
    """Return a run's system prompt, and the FORMAT_ERROR text if a run with that prompt kept it."""
    store = workspace.store()
    own = [p.header for p in store.rounds(store.paths(run)) if p.header.guesser.prompt]
    if not own or not (prompt := own[0].guesser.prompt):
        raise HarnessError(f"Run {run} did not keep its prompt. Name another.")
    if own[0].edition.key != rules.key:
        theirs = own[0].edition.name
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
