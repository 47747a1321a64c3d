"""The Inspect AI task `harness/deep20`. Inspect calls the model, and `Env` plays its moves."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from inspect_ai import Task, task
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.dataset import Sample
from inspect_ai.log._samples import sample_active
from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput, ResponseSchema, get_model
from inspect_ai.model._generate_config import active_generate_config
from inspect_ai.model._model_config import model_args_for_log
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import JSONSchema
from pydantic import TypeAdapter

from harness.answers.source import Sourcing
from harness.arguments import public
from harness.engine.limits import Limits
from harness.engine.planning import Evaluation
from harness.engine.spec import round_numbers
from harness.errors import HarnessError
from harness.game.canon import digest
from harness.game.records import total
from harness.game.replies import parse
from harness.game.view import View
from harness.guessers.model import accepted, as_meant
from harness.models.caller import FEW_ATTEMPTS
from harness.models.completions import Completion, finish_reason, is_blank
from harness.models.failures import AskAgain, Failure
from harness.models.roles import read_prompt
from harness.redaction import likely_keys, redact_message
from harness.stepping.env import Env
from harness.stepping.state import Stepped
from harness.store.plans import Plan, add_plan
from harness.workspace.model_config import GUESSER_MAX_TOKENS
from harness.workspace.workspace import Workspace

_ADD_A_SOURCE = "Add -T stand_in=true for an estimate, or -T live=true for the panel's rulings."
_CHAT = TypeAdapter(list[ChatMessage])
_NO_PART_OF_A_GUESSER = {
    *("max_retries", "max_transient_retries", "timeout", "attempt_timeout", "stream_idle_timeout"),
    *("max_connections", "adaptive_connections", "batch", "cache", "cache_prompt"),
    *("extra_headers", "response_schema"),
}
_NO_CONTENT = "(no content)"
"""Inspect's own words for a reply that held nothing."""
_SHOWN_SETTINGS = ("temperature", "effort", "reasoning_effort")


@public
def deep20(
    workspace: Workspace,
    *,
    run: str | None = None,
    subjects: Sequence[str] = (),
    split: str | None = None,
    rounds: int | None = None,
    prompt: str | None = None,
    edition: str | float | None = None,
    answers_from: str | None = None,
    goldens: bool = False,
    stand_in: bool = False,
    live: bool = False,
    max_cost: float | None = None,
) -> Task:
    """Return a task with a sample for each subject, and an epoch for each round.

    `prompt` names a file.
    """
    # Inspect reads `-T edition=1.1` as a number.
    named = None if edition is None else str(edition)
    sourcing = Sourcing(named, answers_from, goldens, live=live, stand_in=stand_in)
    plan = Evaluation.of(workspace, subjects, split, rounds, None, sourcing).plan
    text = prompt and read_prompt(workspace.root, prompt)

    @cache
    def env_of(guesser: str) -> Env:
        return Env(workspace, sourcing, Limits(max_cost), prompt=text, name=guesser)

    def run_of(guesser: str) -> str:
        """Name the run. A repeated `eval-set` finds its own, and `inspect eval` begins anew."""
        sample = sample_active()
        assert sample
        start = sample.eval_set_id or sample.run_id
        task = [repr(sourcing), text, plan.subjects, plan.numbers]
        return run or f"inspect-{digest([start, guesser, task], 8)}"

    shape = JSONSchema.model_validate(env_of("Env").schema)
    return Task(
        dataset=[
            Sample(input="Let's play.", id=subject, target=workspace.readable(subject))
            for subject in plan.subjects
        ],
        solver=play(env_of, run_of, plan.subjects, len(plan.numbers)),
        scorer=questions(),
        epochs=len(plan.numbers),
        config=GenerateConfig(
            # Some of Inspect's providers would otherwise cut a reply off at 2,048 tokens.
            max_tokens=GUESSER_MAX_TOKENS,
            response_schema=ResponseSchema(name="guesser_reply", json_schema=shape, strict=True),
        ),
        metadata={"run": run} if run else None,
    )


@solver
def play(
    env_of: Callable[[str], Env],
    run_of: Callable[[str], str],
    subjects: tuple[str, ...],
    rounds: int,
) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        guesser = _guesser_name()
        env, run = env_of(guesser).copy(), run_of(guesser)
        step = Stepped(env.reset(str(state.sample_id), state.epoch))
        env.name_in(run)  # A run that cannot take this round fails before any call is paid for.
        while not step.done:
            step = await env.astep(*await _reply(step.view, state, generate))
            if step.miss:
                remedy = "" if env.sourcing.stand_in or env.sourcing.live else _ADD_A_SOURCE
                raise HarnessError(f"A move got no answer: {step.miss.rstrip('.')}. {remedy}")
        state.metadata.update(round=env.save(run), score=step.score, estimate=step.estimate)
        # The plan is saved so that a run that lacks some rounds shows bounds, and no score.
        folder = env.workspace.store().folder / state.metadata["round"].partition("/")[0]
        numbers = round_numbers(max(rounds, state.epoch))  # `--epochs` may ask for more.
        add_plan(folder, Plan(subjects=subjects, numbers=numbers))
        return state

    return solve


def _guesser_name() -> str:
    """Name the model with a digest of its server and settings, so that a run never mixes two.

    Only the digest is stored of most settings, since any of them may hold a secret.
    """
    model = get_model()
    config = model.config.merge(active_generate_config())
    settings = config.model_dump(mode="json", exclude=_NO_PART_OF_A_GUESSER, exclude_none=True)
    known_by = [settings, model.api.base_url, model_args_for_log(model.model_args)]
    shown = (f"{name}={settings[name]}" for name in _SHOWN_SETTINGS if name in settings)
    return " ".join([str(model), *shown, f"settings={digest(known_by, 6)}"])


async def _reply(view: View, state: TaskState, generate: Generate) -> tuple[str, str, float | None]:
    """Return a reply's text, finish reason and cost, asking again where `eval` would."""
    retried, costs = list[str](), []
    for _ in range(FEW_ATTEMPTS):
        state.messages = _CHAT.validate_python(view.messages)
        output = (await generate(state)).output
        costs.append(output.usage.total_cost if output.usage else None)
        with suppress(AskAgain, Failure):
            said = accepted(retried, _completion(output))
            return said.text, said.finish, total(costs)
    raise HarnessError(
        f"The model's reply was blank or broke off {FEW_ATTEMPTS} times. Check its server."
    )


def _completion(output: ModelOutput) -> Completion:
    """Return what the model said. A provider's failure raises, and so never becomes a move."""
    reason = output.stop_reason if output.choices else ""
    usage = output.usage.model_dump() if output.usage else {}
    # Inspect words a refused request as a reply. No model ran, so that reply used no tokens.
    if reason in ("model_length", "content_filter") and not usage.get("total_tokens"):
        words = redact_message(output.error or output.completion, likely_keys(()))[:500]
        remedy = "Lower --max-tokens" if reason == "model_length" else "Check its guardrails"
        raise HarnessError(f"The server refused the request ({words.rstrip('.')}). {remedy}.")
    parts = output.message.content_list if output.choices else []
    thought = "".join(part.reasoning for part in parts if part.type == "reasoning")
    text = "" if output.completion == _NO_CONTENT else output.completion
    said = Completion(text, finish_reason(reason), None, [], thought, False, None)
    if is_blank(said, {"usage": usage}):
        raise Failure("the reply is blank")
    # Inspect has one word for a server's error in mid-reply and for no finish reason at all. To
    # score such a reply could blame the model, and to ask again could hide its mistake.
    if reason == "unknown" and isinstance(parse(as_meant(said).text), str):
        raise HarnessError(
            "The reply is no move, and its server did not say that the model had finished. Try "
            "again, or play this model with `harness eval`, which sees the server's reason."
        )
    return said


@scorer(metrics=[mean(), stderr()])
def questions() -> Scorer:
    """Give each sample its round's score. Lower is better."""

    async def score(state: TaskState, target: Target) -> Score:
        if "round" not in state.metadata:
            raise HarnessError(
                "A limit ended the round early, so it has no score. Raise the limit."
            )
        return Score(value=state.metadata["score"], explanation=state.metadata["round"])

    return score


def _task(workspace: str = ".", **options: Any) -> Task:
    try:
        return deep20(workspace, **options)
    except HarnessError as error:
        # Inspect shows any other error with a traceback.
        raise PrerequisiteError(str(error), markup=False) from None


# Inspect takes an editable install for loose files, and would retry the task in their folder. A
# task with no module to find has the same name and working folder in every kind of install.
_task.__module__ = ""
task(name="harness/deep20")(_task)
