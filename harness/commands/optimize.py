"""`optimize`: let GEPA improve the advice in a model Guesser's prompt."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import unified_diff
from pathlib import Path

from harness import progress
from harness.answers.source import Sourcing
from harness.arguments import public
from harness.engine.limits import Limits
from harness.engine.planning import Evaluation
from harness.engine.session import Session
from harness.engine.spec import RunSpec
from harness.engine.spending import Spent
from harness.errors import Paused
from harness.experiments.confirmation import Confirmation
from harness.experiments.confirming import ConfirmationTrial, Forecast, before_the_panel
from harness.experiments.optimizations import (
    PromptCandidate,
    best_of,
)
from harness.experiments.optimizing import (
    budget_of,
    find_or_begin,
    train_and_dev,
    with_advice,
    write_prompt,
)
from harness.guessers.loading import load_guesser
from harness.outcomes.played import how_played
from harness.passages import diff_lines
from harness.phrases import dollars, plural
from harness.results import Block, Line, RunId, Table, Verbatim
from harness.scoring.other_names import OtherNames
from harness.scoring.scores import ON_STAND_IN
from harness.workspace.workspace import Workspace


@dataclass(kw_only=True)
class Optimized(Spent):
    TABLE = "candidates"

    guesser: str
    subjects: int
    """The number of `dev` subjects that the scores are on."""
    candidates: list[PromptCandidate]
    best: int | None
    """The best candidate's number. This and `prompt` are None until the original has a score."""
    prompt: str | None
    """The file that holds the best prompt."""
    diff: str
    on_stand_in: bool
    left: float
    """The dollars left of the cap, which are below zero if a call passed it."""
    stopped: str | None
    """Why the search is unfinished."""
    other_names: OtherNames | None
    """The candidates' wins under other names, which advice can learn from a lenient judge."""
    confirmation: Confirmation | None = None
    """The result of `confirm`, if that was asked for."""
    confirm_command: str | None = None
    confirm_forecast: Forecast | None = None
    """The command and its forecast are set where a candidate leads, and `confirm` was not given."""

    @property
    def finished(self) -> bool:
        return not self.stopped and (not self.confirmation or self.confirmation.finished)

    def blocks(self) -> Iterator[Block]:
        title = f"Candidates, on {plural(self.subjects, 'dev subject')} (lower is better)"
        rows = [
            (
                candidate.number,
                "-" if candidate.parent is None else candidate.parent,
                *self._cells(candidate),
            )
            for candidate in self.candidates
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
        if self.left < 0:
            passed = f"A call of unforeseen cost passed the budget by {dollars(-self.left)}."
            yield Line(passed, "caution")
        else:
            yield f"{dollars(self.left)} of the budget is left."
        if self.stopped:
            yield Line(f"The search is unfinished: {self.stopped}", "caution")
        if not self.finished:
            yield "What was paid for is saved. The same command resumes."
        if self.confirm_command and not self.confirmation:
            yield from ("", f"To confirm the lead {self.confirm_forecast}, within --max-cost:")
            yield Verbatim(f"  {self.confirm_command}")

    def _cells(self, candidate: PromptCandidate) -> tuple[str, ...]:
        if candidate.score is not None:
            marks = []
            if candidate.number == 0:
                marks.append("original")
            if candidate.number == self.best:
                marks.append("best")
            return candidate.shown, RunId(candidate.run), ", ".join(marks)
        is_open = self.stopped and candidate is self.candidates[-1]
        why = candidate.remark or ("unfinished" if is_open else "no better on its train subjects")
        return "-", RunId(candidate.run) if candidate.run else "-", why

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
            # If that prompt were set now, `--confirm` would begin another search.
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
    """Try up to `candidates` rewrites, which learn on `train` and compete on `sample` of `dev`.

    `confirm` keeps the search to half of the cap, and takes one that has ended no further. So money
    that is added for a confirmation never changes the winner.
    """
    sourcing, limits = sourcing or Sourcing(), limits or Limits()
    cap = budget_of(workspace, guesser, sourcing, limits)
    train, dev = train_and_dev(workspace, sourcing, candidates, sample)
    from harness.experiments.prompt_search import Search
    from harness.experiments.rewriting import Rewriter

    planned = Evaluation.of(workspace, [*train, *dev], None, 1, None, sourcing)
    rules = planned.edition.rules
    rewriter = Rewriter(workspace, rules)

    def spec_with(prompt: str, run: str = "") -> RunSpec:
        return planned.spec(run, load_guesser(workspace, guesser, rules, text=prompt))

    def spec_of(run: str, advice: str) -> RunSpec:
        return spec_with(with_advice(original, advice), run)

    def tell(done: int, to_do: int, spent: float | None) -> None:
        limits.progress(done, to_do, spent)
        progress.report(search.state())

    with Session(workspace, replace(limits, progress=tell)) as session:
        if confirm:
            # A panel that cannot be called should fail before the search is paid for.
            session.sources(rules, before_the_panel(workspace, sourcing))
        today = load_guesser(workspace, guesser, rules).setup
        saved, original = find_or_begin(session, today, spec_with, rewriter.model, dev)
        search, pause = Search(session, saved, rewriter, spec_of), None
        if not (confirm and saved.ended):
            pause = search.go_on(train, candidates, cap / 2 if confirm else cap)
        tried = search.saved.candidates(session.store)
        best = best_of(tried)
        text = with_advice(original, best.advice) if best else original
        file = (
            write_prompt(workspace.root / "prompts", best.run, text) if best and best.run else None
        )
        lines = original.splitlines(), text.splitlines()
        trial = search.trial(best) if best and best.number and not pause else None
        confirmation, paused = _confirm(session, trial, pause) if confirm else (None, {})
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
            confirm_command=limits.repeat_with(confirm=True) if trial and not confirm else None,
            confirm_forecast=trial.forecast() if trial and not confirm else None,
        )


def _confirm(
    session: Session, trial: ConfirmationTrial | None, pause: Paused | None
) -> tuple[Confirmation, dict[str, int]]:
    """Play the confirmation, and return it with the reasons why any rounds are unfinished."""
    if not trial:
        why = "The search must end first." if pause else "No candidate leads, so none is tried."
        return Confirmation(unconfirmed=[why], finished=not pause), {}
    found, runs = trial.play()
    return found, {} if found.finished else how_played(session, runs).paused
