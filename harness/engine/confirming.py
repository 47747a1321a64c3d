"""Try a winner where nothing was chosen: on new seeds, held-out subjects and the panel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from harness.answers.source import Sourcing
from harness.answers.stand_in.use import ruling_cost
from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spec import ANY, RunSpec, round_numbers
from harness.engine.stages import play_in_stages
from harness.game.canon import digest
from harness.game.records import total
from harness.phrases import dollars, plural
from harness.scoring.confirmation import Confirmation, confirmation, look, uses_of
from harness.scoring.sample import scores_of
from harness.scoring.sequential import Contest, Decision, RunScores, most_rounds
from harness.store.plans import Plan, RoundKey
from harness.store.sweeps import Claim, ConfirmPlan
from harness.workspace.subjects import HELD_OUT
from harness.workspace.workspace import Workspace

_ROUNDS_IN_ALL = 200
"""For each side. With real models' spread, that shows a gap of three questions."""


def in_random_order(subjects: Iterable[str]) -> tuple[str, ...]:
    """Early stages then take a fair sample. Adding a subject moves no other past another."""
    return tuple(sorted(subjects, key=digest))


def held_out(workspace: Workspace, edition: str, chosen_on: Iterable[str] = ()) -> list[str]:
    """The edition's `test` subjects, or any that there are if the choice was made on a split."""
    split_of, whole = workspace.subjects.split_of, workspace.edition(edition)
    found = [one for one in whole.subjects if split_of(one) == HELD_OUT]
    if not found and any(map(split_of, chosen_on)):
        found = [one.id for one in workspace.subjects if split_of(one.id) == HELD_OUT]
    # One subject gives no interval across subjects.
    return found if found[1:] else []


def before_the_panel(workspace: Workspace, sourcing: Sourcing) -> Sourcing:
    """The sources of a confirmation. With no panel, they stay as they were."""
    if not workspace.config.oracle:
        return sourcing
    return replace(sourcing, live=True, stand_in=False, predict=False, agreement=None)


@dataclass(frozen=True)
class Forecast:
    """The most that a confirmation plays. It stops as soon as the result is known."""

    subjects: int
    held_out: bool
    test_uses: int
    """How many confirmations have played those subjects so far."""
    rounds: int
    rulings: int
    """As if no question were recorded, or asked twice."""
    cost: float | None
    """Of the calls that the harness makes, at the rates so far."""
    lacks_a_panel: bool

    def __str__(self) -> str:
        where = plural(self.subjects, "held-out subject" if self.held_out else "subject")
        used = f" (used {plural(self.test_uses, 'time')} so far)" * bool(self.test_uses)
        cost = "an unknown cost" if self.cost is None else f"about {dollars(self.cost)} at most"
        most = f"up to {self.rounds:,} new rounds and about {self.rulings:,} rulings"
        lack = " (but first add an [oracle], or it can only end undecided)" * self.lacks_a_panel
        return f"on {where}{used}, in {most}, for {cost}{lack}"


class Trial:
    """Of one run's Guesser against another's. `chosen_on` are rounds that both have finished."""

    def __init__(
        self,
        session: Session,
        by: str,
        rival: tuple[str, Run],
        winner: tuple[str, Run],
        chosen_on: Sequence[RoundKey],
    ) -> None:
        """`by` names the search, and each run comes with its label."""
        self._session, self._runs, self._chosen_on = session, (rival[1], winner[1]), chosen_on
        self._played = [run for one in self._runs if (run := session.store.summary(one.name))]
        before, after = map(scores_of, self._played)
        self.claim = Claim(
            by=by,
            rival=rival[0],
            winner=winner[0],
            gap=fmean(after[key] - before[key] for key in chosen_on),
            subjects=len({subject for subject, _ in chosen_on}),
            estimate=any(run.estimates for run in self._played),
        )
        spec, workspace = winner[1].spec, session.workspace
        self._held_out = held_out(workspace, spec.rules.name, spec.plan.subjects)
        subjects = in_random_order(self._held_out or spec.plan.subjects)
        most = most_rounds(len(subjects), _ROUNDS_IN_ALL)
        self._contest = Contest(subjects, most, spec.rules.failure_score)

    def forecast(self) -> Forecast:
        subjects, chosen = self._contest.subjects, self._runs[1]
        each = len(subjects) * self._contest.most
        rounds = [[run.rounds[key] for key in self._chosen_on] for run in self._played]
        rulings = round(each * sum(fmean(one.replies for one in own) for own in rounds))
        price = ruling_cost(chosen.sources.pools, {*subjects, *chosen.spec.plan.subjects}, True)
        has_panel = bool(self._session.workspace.config.oracle)
        # Rulings that cost nothing were likely made by another panel than today's.
        costs = [price * rulings if price else None if has_panel else 0]
        for run, own in zip(self._runs, rounds, strict=True):
            if run.spec.guesser.models:
                paid = total(one.costs.guesser for one in own)
                costs.append(None if paid is None else each * paid / len(own))
        uses = uses_of(subjects, self._session.store)
        lacks = chosen.spec.sourcing.stand_in and not has_panel
        return Forecast(
            len(subjects), bool(self._held_out), uses, 2 * each, rulings, total(costs), lacks
        )

    def play(self) -> tuple[Confirmation, list[Run]]:
        """It resumes, and a finished one is not played again."""
        session, contest = self._session, self._contest
        said = f"Confirming {self.claim.winner} against {self.claim.rival} {self.forecast()}."
        rival, winner = self._open()
        plan = ConfirmPlan(
            claim=self.claim,
            runs=(rival.name, winner.name),
            subjects=contest.subjects,
            most=contest.most,
            held_out=bool(self._held_out),
        )
        plan.save(session.workspace.root)

        def decide(scores: RunScores) -> Decision:
            if (decision := look(plan, contest, scores).decision).status == "playing":
                session.notice(said)
            return decision

        play_in_stages(session, [rival, winner], decide)
        return confirmation(plan, session.store), [rival, winner]

    def _open(self) -> list[Run]:
        """The runs of an earlier start of this confirmation, or else new ones."""
        session, specs = self._session, [self._anew(run.spec) for run in self._runs]
        earlier = [
            [replace(spec, name=name) for spec, name in zip(specs, plan.runs, strict=True)]
            for plan in ConfirmPlan.saved(session.store.root, session.store.problems)
            if plan.claim == self.claim and set(plan.subjects) == set(self._contest.subjects)
        ]
        return session.find(earlier) or [session.open(spec.newly_named()) for spec in specs]

    def _anew(self, spec: RunSpec) -> RunSpec:
        sourcing = before_the_panel(self._session.workspace, spec.sourcing)
        # Runs' names are drawn at random, so nothing else has used the seed that they make.
        seed = digest([*(run.name for run in self._runs), sourcing.live], 15)
        return RunSpec(
            name=f"confirm-{spec.name.removeprefix('sweep-')[:50]}-{ANY}",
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
