"""GEPA searches for better advice, and a session plays its rounds.

GEPA is seeded, and keeps nothing on disk. A repeated command leads it along the same path, on
which the saved rewrites and the recorded rounds answer for free.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, cast

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spec import RunSpec
from harness.errors import Paused
from harness.experiments.confirming import ConfirmationTrial
from harness.experiments.optimizations import Optimization, PromptCandidate, Rewrite
from harness.experiments.rewriting import Rewriter
from harness.game.subjects import Subject
from harness.phrases import dollars
from harness.store.logs import new_log
from harness.store.plans import Plan
from harness.store.recording import Round

BATCH = 5
"""A rewrite learns from this many `train` subjects, and must do better on them to reach `dev`."""
_INTERRUPTED = Paused("interrupted", "interrupted")
Advice = dict[str, str]
"""GEPA holds a candidate as a dictionary, whose one key here is `advice`."""


class _Stop(BaseException):
    """This exception carries an error past GEPA, which would swallow it and try again."""


class Search:
    """A search is also GEPA's adapter and logger. `spec_of` takes a run's name and its advice."""

    def __init__(
        self,
        session: Session,
        saved: Optimization,
        rewriter: Rewriter,
        spec_of: Callable[[str, str], RunSpec],
    ) -> None:
        self.saved, self._session, self._rewriter, self._spec_of = saved, session, rewriter, spec_of
        self._asked, self._dev = 0, [(subject, 1) for subject in saved.dev]
        session.budget.expect([rewriter.model])
        self.runs: dict[str, Run] = {}
        """Runs are kept by their advice. Opening one counts what it has spent toward the cap."""
        for rewrite in saved.rewrites:
            if rewrite.run:
                self._open(rewrite.run, rewrite.advice)
        self._unadvised = spec_of("", "")
        log = new_log("probe", Subject(name="advice"), self._unadvised.rules)
        journal = session.store.probe_journal(saved.name, log)
        session.count_earlier(journal, [rewriter.model])
        self._recorder = session.recorder(journal, [rewriter.model])

    @property
    def spent(self) -> float:
        """The amount spent covers earlier starts of the search too."""
        return self._session.budget.earlier + self._session.budget.spent

    @property
    def left(self) -> float:
        return round((self._session.budget.cap or 0) - self.spent, 9)

    def state(self) -> str:
        kept = (run for run in self.runs.values() if not self._is_dropped(run))
        whole = (run.scores for run in kept if run.scores.keys() >= set(self._dev))
        best = min((fmean(scores[key] for key in self._dev) for scores in whole), default=None)
        mark = "≈" if self._unadvised.sourcing.stand_in else ""
        lead = "" if best is None else f", best score so far {mark}{best:.2f}"
        return f"Candidate {len(self.saved.rewrites) - 1}{lead}, {dollars(max(0, self.left))} left"

    def go_on(self, train: Sequence[str], most: int, allowance: float) -> Paused | None:
        """Search until there are `most` rewrites, or another might pass the `allowance`."""

        def is_over(gepa_state: object) -> bool:
            if self._asked + 1 < len(self.saved.rewrites):
                return False
            # A candidate that cannot finish its rounds would be money lost.
            rounds = sum(len(run.scores) for run in self.runs.values())
            need = self.spent / rounds * (2 * BATCH + len(self.saved.dev))
            if not self._asked and need > self.left:
                why = f"a candidate needs about {dollars(need)}. Raise --max-cost to go on."
                raise _Stop(Paused("budget", why))
            return self._asked >= most or (self._asked > 0 and self.spent + need > allowance)

        self._save()
        try:
            optimize(
                {"advice": self.saved.rewrites[0].advice},
                list(train),
                list(self.saved.dev),
                adapter=cast(Any, self),
                reflection_minibatch_size=BATCH,
                skip_perfect_score=False,
                stop_callbacks=is_over,
                logger=self,
            )
        except _Stop as stop:
            if isinstance(error := stop.args[0], Paused):
                return error
            raise error from None
        except KeyboardInterrupt:
            if not self._session.limits.survives_interrupt:
                raise
            return _INTERRUPTED
        self._save(ended=True)
        return None

    def trial(self, best: PromptCandidate) -> ConfirmationTrial:
        """Return the trial of a candidate against the original."""
        rival = "the original", self.runs[self.saved.rewrites[0].advice]
        winner = f"candidate {best.number}", self.runs[best.advice]
        return ConfirmationTrial(self._session, self.saved.name, rival, winner, self._dev)

    def evaluate(
        self, batch: list[str], candidate: Advice, capture_traces: bool = False
    ) -> EvaluationBatch[str, None]:
        session, run = self._session, self.runs[candidate["advice"]]
        if not self._is_dropped(run):
            session.play([run], Plan(subjects=tuple(dict.fromkeys(batch)), numbers=(1,)))
            self._drop_if_refused(run)
        unfinished = [subject for subject in batch if (subject, 1) not in run.scores]
        if not unfinished:
            scores, shown = [run.scores[subject, 1] for subject in batch], batch
        elif self._is_dropped(run):
            # A dropped candidate plays no more, so a repeated command gives GEPA these same scores.
            scores = [run.spec.rules.failure_score] * len(batch)
            # GEPA may still rewrite a candidate that did well, from the rounds that it finished.
            shown = sorted(name for name, _ in run.scores if name not in self.saved.dev)[:BATCH]
        else:
            why = session.budget.halt or session.store.round(f"{run.name}/{unfinished[0]}/1").pause
            raise _Stop(Paused(why.reason, why.message) if why else _INTERRUPTED)
        names = [f"{run.name}/{subject}/1" for subject in shown]
        # GEPA takes a higher score to be better.
        return EvaluationBatch([None] * len(batch), [-1.0 * score for score in scores], names)

    def _is_dropped(self, run: Run) -> bool:
        return any(rewrite.run == run.name and rewrite.remark for rewrite in self.saved.rewrites)

    def _drop_if_refused(self, run: Run) -> None:
        """A refusal of the original prompt is a fault of the set-up, so that stops the search."""
        original, *others = self.saved.rewrites
        if not run.refusal or run.name == original.run:
            return
        remark = {"remark": f"dropped: {run.refusal.message}"}
        others = [new.model_copy(update=remark) if new.run == run.name else new for new in others]
        self._save(rewrites=(original, *others))
        # Several refusals in a row stop all play, but the next candidate makes other requests.
        if (halt := self._session.budget.halt) and halt.refused:
            self._session.budget.go_on()

    def make_reflective_dataset(
        self, candidate: Advice, eval_batch: Any, components_to_update: list[str]
    ) -> dict[str, list[dict[str, str]]]:
        return {"advice": [{"round": name} for name in eval_batch.trajectories]}

    def propose_new_texts(
        self,
        candidate: Advice,
        reflective_dataset: Mapping[str, Sequence[Mapping[str, Any]]],
        components_to_update: list[str],
    ) -> Advice:
        self._asked += 1
        try:
            if self._asked == len(self.saved.rewrites):
                names = (item["round"] for item in reflective_dataset["advice"])
                self._rewrite(candidate["advice"], list(map(self._session.store.round, names)))
        except Exception as error:
            raise _Stop(error) from None
        new = self.saved.rewrites[self._asked].advice
        # A repeat is tried again, since one batch may have rejected it by chance.
        return {"advice": new} if new and new != candidate["advice"] else {}

    def log(self, message: str) -> None:
        """GEPA's own account of its steps is not shown."""

    def _rewrite(self, advice: str, rounds: list[Round]) -> None:
        numbers = {
            rewrite.advice: n for n, rewrite in enumerate(self.saved.rewrites) if rewrite.run
        }
        rules = self._unadvised.guesser.setup.prompt or ""

        async def ask() -> None:
            new, fault = await self._rewriter.rewrite(
                self._recorder, self._asked, rules, advice, rounds
            )
            if fault:
                made = Rewrite(parent=numbers[advice], remark=f"thrown out: {fault}")
            elif new in numbers:
                made = Rewrite(advice=new, parent=numbers[advice], remark=f"repeats {numbers[new]}")
            else:
                run = f"{self.saved.name}-{self._asked}"
                made = Rewrite(advice=new, parent=numbers[advice], run=run)
            self._save(rewrites=(*self.saved.rewrites, made), ended=False)

        async def attempt() -> None:
            if pause := await self._recorder.attempt(ask):
                self._session.budget.stop(pause)

        self._session.wait_for(attempt())
        self._session.budget.check()
        if (made := self.saved.rewrites[-1]).run:
            self._open(made.run, made.advice)

    def _open(self, name: str, advice: str) -> None:
        spec = replace(self._spec_of(name, advice), experiment=self.saved.name, shares_calls=True)
        self.runs[advice] = self._session.open(spec)

    def _save(self, **changes: object) -> None:
        self.saved = self.saved.model_copy(update=changes)
        self.saved.save(self._session.workspace.root)
