"""`optimize`: let GEPA improve the advice in a model Guesser's prompt."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import unified_diff
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from secrets import token_hex

from harness import files, progress
from harness.answers.source import Sourcing
from harness.commands.arguments import public
from harness.engine.confirming import Forecast, Trial, before_the_panel
from harness.engine.limits import Limits
from harness.engine.planning import Evaluation
from harness.engine.played import how_played
from harness.engine.session import Session
from harness.engine.spec import RunSpec
from harness.engine.spent import Spent
from harness.errors import HarnessError, Paused, Problem, suggest
from harness.game.canon import digest
from harness.guessers.loading import load_guesser
from harness.models.roles import ModelRole
from harness.passages import diff_lines
from harness.phrases import dollars, plural
from harness.results import Block, Line, RunId, Table, Verbatim
from harness.scoring.confirmation import Confirmation
from harness.scoring.other_names import OtherNames
from harness.scoring.scores import ON_STAND_IN
from harness.store.identity import identity_of
from harness.store.lines import GuesserSetup
from harness.store.optimizations import (
    Candidate,
    Optimization,
    Rewrite,
    best_of,
    saved_optimizations,
)
from harness.workspace.workspace import CONFIG_FILE, Workspace

HEADING = "\nAdvice, which never overrides the rules or the reply format above:\n"
FEWEST_SUBJECTS = 5
"""In each of `train` and `dev`."""


@dataclass(kw_only=True)
class Optimized(Spent):
    TABLE = "candidates"

    guesser: str
    subjects: int
    """The `dev` subjects that the scores are on."""
    candidates: list[Candidate]
    best: int | None
    """A candidate's number. It is None, as `prompt` is, until the original has a score."""
    prompt: str | None
    """The file that holds the best prompt."""
    diff: str
    on_stand_in: bool
    left: float
    """Of the cap. It is below zero if a call passed it."""
    stopped: str | None
    """Why the search is unfinished."""
    other_names: OtherNames | None
    """In the candidates' rounds. Advice can learn to win so from a lenient judge."""
    confirmation: Confirmation | None = None
    """With `confirm`."""
    confirm_command: str | None = None
    confirm_forecast: Forecast | None = None
    """Without `confirm`, where a candidate leads."""

    @property
    def finished(self) -> bool:
        return not self.stopped and (not self.confirmation or self.confirmation.finished)

    def blocks(self) -> Iterator[Block]:
        title = f"Candidates, on {plural(self.subjects, 'dev subject')} (lower is better)"
        rows = [
            (one.number, "-" if one.parent is None else one.parent, *self._cells(one))
            for one in self.candidates
        ]
        if self.confirmation:
            yield from self.confirmation.blocks()
            yield from ("", "The search that came before this confirmation:")
        yield from self._verdict()
        yield ""
        yield Table(title, [">#", ">From", ">Score", "Run", "Remark"], rows, ["Remark"])
        if self.other_names:
            yield Line(str(self.other_names), "caution")
        yield from self.spend_blocks()
        passed = f"A call of unforeseen cost passed the cap by {dollars(-self.left)}."
        yield (
            Line(passed, "caution")
            if self.left < 0
            else f"{dollars(self.left)} of the budget is left."
        )
        if self.stopped:
            yield Line(f"The search is unfinished: {self.stopped}", "caution")
        yield from ["What was paid for is saved. The same command resumes."] * (not self.finished)
        if self.confirm_command and not self.confirmation:
            yield from ("", f"To confirm the lead {self.confirm_forecast}, within --max-cost:")
            yield Verbatim(f"  {self.confirm_command}")

    def _cells(self, one: Candidate) -> tuple[str, ...]:
        if one.score is not None:
            marks = ["original"] * (one.number == 0) + ["best"] * (one.number == self.best)
            return one.shown, RunId(one.run), ", ".join(marks)
        is_open = self.stopped and one is self.candidates[-1]
        why = one.remark or ("unfinished" if is_open else "no better on its train subjects")
        return "-", RunId(one.run) if one.run else "-", why

    def _verdict(self) -> Iterator[Block]:
        if self.best == 0 and not self.stopped:
            yield Line("No candidate beat the original prompt.", "strong")
        if not self.best:
            return
        original, best = self.candidates[0], self.candidates[self.best]
        leads = f"leads {ON_STAND_IN}" if self.on_stand_in else "leads"
        yield Line(
            f"Candidate {best.number} {leads}, with {best.shown} against {original.shown}. "
            "It was chosen on these subjects, so that overstates its gain.",
            "strong",
        )
        yield from diff_lines(self.diff, "  ")
        file = f"prompts/{Path(self.prompt or '').name}"
        if self.confirmation and self.confirmation.status == "confirmed":
            yield Verbatim(f'To use it, set prompt = "{file}" under [guessers.{self.guesser}].')
        else:
            # With that prompt set, `--confirm` would begin another search.
            yield Verbatim(f"Its prompt is in {file}. Confirm it before you use it.")


@public
def optimize(
    workspace: Workspace,
    guesser: str,
    *,
    candidates: int = 20,
    sample: int = 30,
    confirm: bool = False,
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Optimized:
    """Try up to `candidates` rewrites. They learn on `train`, and `sample` of `dev` choose one.

    With `confirm`, the search keeps to half of the cap, and one that has ended is not taken
    further. So money that is added for a confirmation never changes the winner.
    """
    sourcing, limits = sourcing or Sourcing(), limits or Limits()
    cap = _cap(workspace, guesser, sourcing, limits)
    train, dev = _subjects(workspace, sourcing, candidates, sample)
    from harness.adapters.rewriting import Rewriter
    from harness.adapters.search import Search

    planned = Evaluation.of(workspace, [*train, *dev], None, 1, None, sourcing)
    rules = planned.edition.rules
    rewriter = Rewriter(workspace, rules)

    def spec_with(prompt: str, run: str = "") -> RunSpec:
        return planned.spec(run, load_guesser(workspace, guesser, rules, text=prompt))

    def spec_of(run: str, advice: str) -> RunSpec:
        return spec_with(_with_advice(original, advice), run)

    def tell(done: int, to_do: int, spent: float | None) -> None:
        limits.progress(done, to_do, spent)
        progress.report(search.state())

    with Session(workspace, replace(limits, progress=tell)) as session:
        if confirm:
            # A panel that cannot be called should fail before the search is paid for.
            session.sources(rules, before_the_panel(workspace, sourcing))
        today = load_guesser(workspace, guesser, rules).setup
        saved, original = _resumed(session, today, spec_with, rewriter.model, dev)
        search, pause = Search(session, saved, rewriter, spec_of), None
        if not (confirm and saved.ended):
            pause = search.go_on(train, candidates, cap / 2 if confirm else cap)
        tried = search.saved.candidates(session.store)
        best = best_of(tried)
        text = _with_advice(original, best.advice) if best else original
        file = _written(workspace.root / "prompts", best.run, text) if best and best.run else None
        lines = original.splitlines(), text.splitlines()
        trial = search.trial(best) if best and best.number and not pause else None
        confirmation, paused = _confirmed(session, trial, pause) if confirm else (None, {})
        played = (session.store.summary(candidate.run) for candidate in tried if candidate.run)
        return Optimized(
            **vars(replace(session.spent(), paused=paused)),
            guesser=guesser,
            subjects=len(dev),
            candidates=tried,
            best=best.number if best else None,
            prompt=str(file) if file else None,
            diff="\n".join(unified_diff(*lines, "original", "best", n=0, lineterm="")),
            on_stand_in=sourcing.stand_in,
            left=search.left,
            stopped=pause.message if pause else None,
            other_names=OtherNames.of(*filter(None, played)),
            confirmation=confirmation,
            confirm_command=limits.again(confirm=True) if trial and not confirm else None,
            confirm_forecast=trial.forecast() if trial and not confirm else None,
        )


def _confirmed(
    session: Session, trial: Trial | None, pause: Paused | None
) -> tuple[Confirmation, dict[str, int]]:
    """With why any of its rounds are unfinished."""
    if not trial:
        why = "The search must end first." if pause else "No candidate leads, so none is tried."
        return Confirmation(unconfirmed=[why], finished=not pause), {}
    found, runs = trial.play()
    return found, {} if found.finished else how_played(session, runs).paused


def _cap(workspace: Workspace, guesser: str, sourcing: Sourcing, limits: Limits) -> float:
    """It refuses a call that could not work, before anything is paid for."""
    if not find_spec("gepa"):
        remedy = "In a clone of deep20-harness: pip install '.[optimize]'"
        raise HarnessError(f"optimize needs GEPA. {remedy}")
    if guesser not in workspace.config.guessers:
        hint = suggest(guesser, workspace.config.guessers)
        raise HarnessError(
            f'optimize takes a model under [guessers] in {CONFIG_FILE}, and "{guesser}" is none. '
            f"{hint} To tune a function, use `harness sweep`."
        )
    if not (sourcing.stand_in or sourcing.live):
        raise HarnessError(
            "New advice asks new questions. Add --stand-in, or --live for the panel."
        )
    if limits.max_cost is None:
        raise HarnessError("optimize needs a budget. Add --max-cost USD.")
    return limits.max_cost


def _subjects(
    workspace: Workspace, sourcing: Sourcing, candidates: int, sample: int
) -> tuple[list[str], list[str]]:
    """Those to learn on, and those to choose on."""
    if candidates < 1 or sample < FEWEST_SUBJECTS:
        raise HarnessError(f"--candidates is at least 1, and --sample at least {FEWEST_SUBJECTS}.")
    edition, known = workspace.edition(sourcing.edition), {"train", "dev"}
    has_splits = known <= {workspace.subjects.split_of(one.id) for one in workspace.subjects}
    train, dev = (
        sorted(workspace.chosen((), split, edition)) if has_splits else []
        for split in ("train", "dev")
    )
    if min(len(train), len(dev)) < FEWEST_SUBJECTS:
        raise HarnessError(
            f"optimize needs at least {FEWEST_SUBJECTS} subjects in each of the splits train and "
            "dev, or its advice would fit those few alone. Give subjects a `split` in subjects/, "
            "or install the pack of 300 with `harness init --pack`."
        )
    drawn = random.Random(workspace.config.base_seed).sample(dev, min(sample, len(dev)))
    return train, sorted(drawn)


def _with_advice(original: str, advice: str) -> str:
    fixed, _, own = original.partition(HEADING)
    if advice == own:
        return original
    return fixed + HEADING + advice if advice else fixed


def _resumed(
    session: Session,
    guesser: GuesserSetup,
    spec_with: Callable[[str], RunSpec],
    optimizer: ModelRole,
    dev: list[str],
) -> tuple[Optimization, str]:
    """The saved search with these settings, or else a new one, and the prompt that it starts from.

    A search keeps the built-in prompt that it began with, so that an upgrade pays for nothing.
    """
    store, today = session.store, guesser.prompt or ""
    identity = _identity(session, spec_with(today), optimizer, dev)
    session.lock(f"optimize-{identity}")
    problems: list[Problem] = []
    for search in saved_optimizations(store.root, problems):
        if search.identity == identity:
            return search, today
        if search.guesser != guesser.name or guesser.has_own_prompt:
            continue
        first = next(store.rounds(store.paths(f"{search.name}-0")), None)
        # A search's rounds hold their prompt as given text, but its model names any file.
        if first and (began := first.header.guesser).model and not began.model.prompt_file:
            then = began.prompt or today
            if search.identity == _identity(session, spec_with(then), optimizer, dev):
                return search, then
    if problems:
        # It may be this very search, which would then be paid for again.
        raise HarnessError(str(problems[0]))
    # Only chance keeps two colleagues' names apart.
    name = f"optimize-{token_hex(4)}"
    original = Rewrite(advice=today.partition(HEADING)[2], run=f"{name}-0")
    return Optimization(
        name=name,
        identity=identity,
        guesser=guesser.name or "",
        dev=tuple(dev),
        rewrites=(original,),
    ), today


def _identity(session: Session, spec: RunSpec, optimizer: ModelRole, dev: list[str]) -> str:
    sources = session.sources_of(spec)
    subjects = [session.workspace.subjects[subject] for subject in spec.plan.subjects]
    return digest(
        [
            identity_of(spec.new_round(subjects[0], 1, sources)),
            [optimizer.setup.identity, optimizer.setup.server],
            [dict(sources.settings), spec.sourcing.live, spec.sourcing.answers_from],
            [dev, [(subject.id, subject.version_with_notes) for subject in subjects]],
        ]
    )


def _written(folder: Path, name: str, text: str) -> Path:
    """A file that has been edited since is left alone."""
    paths = (folder / (f"{name}.{n}.md" if n > 1 else f"{name}.md") for n in count(1))
    path = next(one for one in paths if not one.exists() or files.read_text(one) == text)
    files.replace(path, text.encode())
    return path
