"""A winner is tried on what did not choose it: new seeds, held-out subjects and the panel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from harness.answers.source import Sourcing
from harness.answers.stand_in.use import ruling_cost
from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spec import ANY, RunSpec, round_numbers
from harness.experiments.confirmation import (
    Confirmation,
    already_chosen_on,
    confirmation,
    last_tail,
    look,
    too_few,
)
from harness.experiments.held_out import CONFIRMING, chosen_on, confirmations_on
from harness.experiments.plans import Claim, ConfirmPlan
from harness.experiments.sequential import Contest, Decision, RunScores, most_rounds
from harness.experiments.stages import play_in_stages, will_share_luck
from harness.game.canon import digest
from harness.game.records import total
from harness.game.subjects import Subject
from harness.phrases import dollars, plural
from harness.scoring.sample import Sample, scores_of
from harness.store.plans import Plan, RoundKey
from harness.workspace.subjects import HELD_OUT
from harness.workspace.workspace import Workspace

_ROUNDS_IN_ALL = 200
"""Each side plays about this many rounds, which shows a gap of three between real models."""
_ROUNDS_OF_EACH = 5
"""A large `test` split gets up to twice the rounds in all, so that it can show a gap of two."""


def in_random_order(subjects: Iterable[str]) -> tuple[str, ...]:
    """Shuffle subjects so that early stages sample fairly. A new subject reorders no others."""
    return tuple(sorted(subjects, key=digest))


def _test_split(workspace: Workspace, edition: str, swept: Iterable[str]) -> list[Subject]:
    """Return the edition's `test` subjects, or the workspace's if the sweep played a split."""
    subjects, whole = workspace.subjects, workspace.edition(edition)
    found = [subjects[name] for name in whole.subjects if subjects.split_of(name) == HELD_OUT]
    if not found and any(map(subjects.split_of, swept)):
        found = [subject for subject in subjects if subjects.split_of(subject.id) == HELD_OUT]
    return found


def _most_rounds(subjects: int) -> int:
    more = min(_ROUNDS_OF_EACH, 2 * _ROUNDS_IN_ALL // subjects)
    return max(most_rounds(subjects, _ROUNDS_IN_ALL), more)


def before_the_panel(workspace: Workspace, sourcing: Sourcing) -> Sourcing:
    """Return the sources of a confirmation, which stay as they were if there is no panel."""
    if not workspace.config.oracle:
        return sourcing
    return replace(sourcing, live=True, stand_in=False, predict=False, agreement=None)


@dataclass(frozen=True)
class Forecast:
    """A forecast gives the most that a confirmation plays, though it may stop sooner."""

    subjects: int
    held_out: bool
    test_uses: int
    """This many confirmations have played those subjects so far."""
    rounds: int
    rulings: int
    """The count assumes that no question is recorded or asked twice."""
    cost: float | None
    """The cost covers the calls that the harness makes, at the rates so far."""
    lacks_a_panel: bool
    fewest_subjects: int | None
    """The claimed gain needs at least this many subjects, which is more than are held out."""

    def __str__(self) -> str:
        where = plural(self.subjects, "held-out subject" if self.held_out else "subject")
        if self.test_uses:
            where += f" (used {plural(self.test_uses, 'time')} so far)"
        cost = "an unknown cost" if self.cost is None else f"about {dollars(self.cost)} at most"
        most = f"up to {self.rounds:,} new rounds and about {self.rulings:,} rulings"
        said = f"on {where}, in {most}, for {cost}"
        if self.lacks_a_panel:
            said += " (but first add an [oracle], or it can only end undecided)"
        if self.fewest_subjects:
            said += f" (but such a gain takes at least {self.fewest_subjects:,} held-out subjects)"
        return said


class ConfirmationTrial:
    """A trial plays a winner against its rival. Both have finished the `rounds` that chose it."""

    def __init__(
        self,
        session: Session,
        by: str,
        rival: tuple[str, Run],
        winner: tuple[str, Run],
        rounds: Sequence[RoundKey],
    ) -> None:
        """`by` names the search, and each run comes with its label."""
        self._session, self._runs, self._chosen_on = session, (rival[1], winner[1]), rounds
        self._played = list(filter(None, (session.store.summary(run.name) for run in self._runs)))
        before, after = map(scores_of, self._played)
        self.claim = Claim(
            by=by,
            rival=rival[0],
            winner=winner[0],
            gap=fmean(after[key] - before[key] for key in rounds),
            subjects=len({subject for subject, _ in rounds}),
            estimate=any(run.estimates for run in self._played),
        )
        spec, workspace = winner[1].spec, session.workspace
        tests = _test_split(workspace, spec.rules.name, spec.plan.subjects)
        seen = chosen_on(session.store, tests)
        self._held_out = [subject.id for subject in tests if subject not in seen]
        subjects = in_random_order(self._held_out or spec.plan.subjects)
        self._contest = Contest(subjects, _most_rounds(len(subjects)), spec.rules.failure_score)
        self._notes = [already_chosen_on(seen)] if seen else []
        # One subject gives no interval across subjects.
        self._can_play = not tests or len(self._held_out) > 1
        self._fewest_subjects = None
        if tests and self.claim.gap < 0:
            rival_scores, winner_scores = ({k: own[k] for k in rounds} for own in (before, after))
            gaps = Sample.of_gaps(rival_scores, winner_scores, self._contest.worst)
            fewest = gaps.fewest_subjects(last_tail(self._contest))
            self._fewest_subjects = fewest if fewest > len(self._held_out) else None
        self._has_test_split = bool(tests)

    def forecast(self) -> Forecast:
        subjects, chosen = self._contest.subjects, self._runs[1]
        each = len(subjects) * self._contest.most if self._can_play else 0
        rounds = [[run.rounds[key] for key in self._chosen_on] for run in self._played]
        rulings = round(each * sum(fmean(played.replies for played in own) for own in rounds))
        price = ruling_cost(chosen.sources.pools, {*subjects, *chosen.spec.plan.subjects}, True)
        has_panel = bool(self._session.workspace.config.oracle)
        # Rulings that cost nothing were likely made by another panel than today's.
        costs = [price * rulings if price else None if has_panel else 0]
        for run, own in zip(self._runs, rounds, strict=True):
            if run.spec.guesser.models:
                paid = total(played.costs.guesser for played in own)
                costs.append(None if paid is None else each * paid / len(own))
        known = self._session.workspace.subjects
        return Forecast(
            subjects=len(self._held_out if self._has_test_split else subjects),
            held_out=self._has_test_split,
            test_uses=confirmations_on(self._session.store, (known[name] for name in subjects)),
            rounds=2 * each,
            rulings=rulings,
            cost=total(costs),
            lacks_a_panel=chosen.spec.sourcing.stand_in and not has_panel,
            fewest_subjects=self._fewest_subjects,
        )

    def play(self) -> tuple[Confirmation, list[Run]]:
        """Play the confirmation, or resume it. A finished one is not played again."""
        session, contest = self._session, self._contest
        if not self._can_play:
            needed = self._fewest_subjects or 2
            why = [*self._notes, too_few(len(self._held_out), needed)]
            return Confirmation(claim=self.claim, subjects_needed=needed, unconfirmed=why), []
        session.notes += self._notes
        # The gain may turn out larger than claimed, so the verdict alone says if subjects lack.
        forecast = replace(self.forecast(), fewest_subjects=None)
        said = f"Confirming {self.claim.winner} against {self.claim.rival} {forecast}."
        saved = ConfirmPlan.saved(session.store.root, session.store.problems)
        rival, winner = self._open(saved)
        names = rival.name, winner.name
        # A confirmation that has begun keeps its stages, since its interval allows for those.
        plan = next((plan for plan in saved if plan.runs == names), None) or ConfirmPlan(
            claim=self.claim,
            runs=names,
            subjects=contest.subjects,
            most=contest.most,
            held_out=bool(self._held_out),
        )
        plan.save(session.workspace.root)
        shared = will_share_luck(session, [rival, winner])
        contest = Contest(plan.subjects, plan.most, contest.worst, shared)

        def decide(scores: RunScores) -> Decision:
            if (decision := look(plan, contest, scores).decision).status == "playing":
                session.notice(said)
            return decision

        play_in_stages(session, [rival, winner], decide)
        return confirmation(plan, session.store), [rival, winner]

    def _open(self, saved: Sequence[ConfirmPlan]) -> list[Run]:
        """Return the runs of an earlier start of this confirmation, or else new ones."""
        session, specs = self._session, [self._anew(run.spec) for run in self._runs]
        earlier = [
            [replace(spec, name=name) for spec, name in zip(specs, plan.runs, strict=True)]
            for plan in saved
            if plan.claim == self.claim and set(plan.subjects) == set(self._contest.subjects)
        ]
        return session.find(earlier) or [session.open(spec.newly_named()) for spec in specs]

    def _anew(self, spec: RunSpec) -> RunSpec:
        sourcing = before_the_panel(self._session.workspace, spec.sourcing)
        # Runs' names are drawn at random, so nothing else has used the seed that they make.
        seed = digest([*(run.name for run in self._runs), sourcing.live], 15)
        return RunSpec(
            name=f"{CONFIRMING}{spec.name.removeprefix('sweep-')[:50]}-{ANY}",
            kind="eval",
            experiment=self.claim.by,
            is_unnamed=True,
            shares_calls=True,
            guesser=spec.guesser,
            rules=spec.rules,
            base_seed=int(seed, 16) >> 8,
            plan=Plan(subjects=self._contest.subjects, numbers=round_numbers(self._contest.most)),
            sourcing=sourcing,
            resume=spec.resume,
        )
