"""A confirmation says whether a gain holds on rounds that had no part in finding it."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from harness.experiments.held_out import chosen_on, confirmations_on
from harness.experiments.plans import Claim, ConfirmPlan
from harness.experiments.sequential import HOPE, Contest, Decision, RunScores, has_played
from harness.game.records import total
from harness.game.subjects import Subject
from harness.phrases import dollars, one_line, plural, some, span
from harness.results import Block, Line, Result, Verbatim
from harness.scoring.comparing import StoppingRule
from harness.scoring.doubts import ON_USERS_WORD, SHARED_LUCK, names_its_subjects
from harness.scoring.named_subjects import subjects_named
from harness.scoring.other_names import OtherNames
from harness.scoring.sample import Sample, scores_of, shares_luck
from harness.scoring.scores import hedge_of, rests_on
from harness.scoring.statistics import TAIL, Interval, z_score
from harness.store.plans import Plan
from harness.store.store import Store
from harness.store.summaries import RunSummary

Verdict = Literal["confirmed", "refuted", "undecided"]
_TRUSTED = {"golden", "guest"}
"""Goldens and guest panels make a score an estimate, yet a confirmation may rest on them."""


@dataclass(frozen=True)
class Confirmation(Result):
    status: Verdict = "undecided"
    difference: float | None = None
    """The difference is the winner's score minus the rival's, so below zero is a gain."""
    ci: Interval | None = None
    """The interval allows for every look that the confirmation could have taken."""
    runs: Sequence[str] = ()
    """The rival's run comes first, and the winner's second."""
    claim: Claim | None = None
    subjects: int = 0
    held_out: bool = False
    on_stand_in: bool = False
    hedge: str | None = None
    """A hedge, such as "across panels", is set unless one panel ruled all the rounds."""
    test_uses: int = 0
    """This many confirmations have played these subjects, this one included."""
    finished: bool = True
    because: str | None = None
    """This reason leaves the confirmation undecided, whatever the scores were."""
    subjects_needed: int | None = None
    """This many held-out subjects would confirm such a gain, where there were too few."""
    unconfirmed: list[str] = field(default_factory=list)
    """Each sentence says something that the confirmation could not show."""
    other_names: OtherNames | None = None
    citation: str | None = None
    """A finished confirmation has a paragraph that gives its verdict and all that this rests on."""

    @property
    def verdict(self) -> str:
        """The verdict is the status, followed by whatever limits it."""
        verdict = self.status.title()
        if self.status != "undecided" and self.hedge:
            verdict += f" {self.hedge}"
        if self.status == "confirmed" and not self.held_out:
            verdict += " on these subjects only"
        if not self.finished:
            verdict += " so far"
        return f"{verdict}, since {self.because}" if self.because else verdict

    @property
    def sentence(self) -> str:
        if not self.claim or self.difference is None:
            return f"Undecided: {'nothing was played' if self.finished else 'it is unfinished'}."
        claim, kind = self.claim, "held-out subject" if self.held_out else "subject"
        interval = f"range {self.hedge}" if self.hedge else "95% interval"
        about = "≈" if self.hedge else ""
        was_about = "≈" if claim.estimate else ""
        return (
            f"{self.verdict}: {claim.winner} minus {claim.rival} is "
            f"{about}{self.difference:+.2f} questions "
            f"({interval} {span(self.ci, '+.2f')}) in new rounds on {plural(self.subjects, kind)}, "
            f"and was {was_about}{claim.gap:+.2f} on the "
            f"{plural(claim.subjects, 'subject')} where it was chosen."
        )

    def blocks(self) -> Iterator[Block]:
        if self.citation and self.claim and self.difference is not None:
            about = "≈" if self.hedge else ""
            gap = f"{about}{abs(self.difference):.2f} {'fewer' if self.difference < 0 else 'more'}"
            found = f"{self.claim.winner} needed {gap} questions than {self.claim.rival}"
            if self.because:
                said = f"Undecided. In new rounds, {found}, but that may not hold in general:"
            else:
                said = f"{self.verdict}. In new rounds, {found}."
            yield Line(said, "strong")
        else:
            yield Line(self.sentence, "strong")
        yield from (Line(doubt, "caution") for doubt in self.unconfirmed)
        if self.test_uses > (0 if self.held_out else 1):
            said = f"These subjects have now served in {plural(self.test_uses, 'confirmation')}"
            risk = " Each use makes a chance success likelier." if self.test_uses > 1 else ""
            yield f"{said}.{risk}"
        if self.other_names:
            yield Line(str(self.other_names), "caution")
        if self.citation:
            yield from ("", "In full, to cite:", self.citation)
        elif self.runs:
            yield Verbatim(f"In detail: harness compare {' '.join(self.runs)}")


@dataclass(frozen=True)
class Look:
    """A look holds the gap on the last stage that both runs have finished."""

    decision: Decision
    verdict: Verdict = "undecided"
    stage: Plan | None = None
    gaps: Sample | None = None
    ci: Interval | None = None


def look(plan: ConfirmPlan, contest: Contest, scores: RunScores) -> Look:
    """A gain is confirmed once it is beyond noise, and refuted once it is under half the claim.

    On held-out subjects the interval is across subjects, since the claim is then about others too.
    If they are too few for either verdict, they are not replayed.
    """
    last, (rival, winner) = Look(Decision("playing", contest.stages[0], plan.runs)), plan.runs
    for stage in contest.stages:
        if not has_played(scores, plan.runs, stage):
            playing = Decision("playing", stage, plan.runs)
            return Look(playing, "undecided", last.stage, last.gaps, last.ci)
        gaps = contest.gaps(scores[rival], scores[winner], stage)
        ci = gaps.interval(contest.tail(stage, TAIL), across=plan.held_out)
        verdict: Verdict = "undecided"
        if ci and (ci[1] < 0 or ci[0] > plan.claim.gap / 2):
            verdict = "confirmed" if ci[1] < 0 else "refuted"
        last = Look(Decision("maximum", stage, plan.runs), verdict, stage, gaps, ci)
        has_all = plan.held_out and stage.subjects == contest.subjects
        if verdict != "undecided" or (has_all and _is_hopeless(gaps, plan.claim, contest)):
            break
    return last


def _is_hopeless(gaps: Sample, claim: Claim, contest: Contest) -> bool:
    """Tell whether a rare kind of subject would bar both verdicts, even after lucky rounds."""
    below, above = gaps.unseen_subjects(last_tail(contest))
    luck = z_score(HOPE) * gaps.error(across=True)
    return gaps.mean - luck + above >= 0 and gaps.mean + luck - below <= claim.gap / 2


def last_tail(contest: Contest) -> float:
    """Return the risk that a confirmation takes at its last look, which is its most lenient."""
    return contest.tail(contest.stages[-1], TAIL)


def _looked(plan: ConfirmPlan, store: Store) -> tuple[list[RunSummary], Contest, Look]:
    runs = {name: run for name in plan.runs if (run := store.summary(name))}
    scores = {name: scores_of(runs[name]) if name in runs else {} for name in plan.runs}
    worst = max((run.header.edition.failure_score for run in runs.values()), default=0)
    contest = Contest(plan.subjects, plan.most, worst, any(map(shares_luck, runs.values())))
    return list(runs.values()), contest, look(plan, contest, scores)


def confirmation_rule(plan: ConfirmPlan, store: Store) -> StoppingRule | None:
    """Return the confirmation's last look at its two runs, if it has taken one."""
    _, contest, found = _looked(plan, store)
    if not (stage := found.stage):
        return None
    tail = contest.tail(stage, TAIL)
    return StoppingRule("confirmation", stage, tail, contest.shares_luck, plan.held_out)


def confirmation(plan: ConfirmPlan, store: Store) -> Confirmation:
    """Work out where a confirmation stands, from its runs as they are on disk."""
    runs, contest, found = _looked(plan, store)
    subjects = {played.header.subject for run in runs for played in run.rounds.values()}
    doubts = dict(_doubts(store, runs))
    began = min(filter(None, (run.began for run in runs)), default=None)
    if seen := chosen_on(store, subjects, began) if plan.held_out else []:
        doubts["its subjects were not held out"] = already_chosen_on(seen)
    needed = _subjects_needed(plan, contest, found)
    result = Confirmation(
        status="undecided" if doubts else found.verdict,
        difference=found.gaps.mean if found.gaps else None,
        ci=found.ci,
        runs=list(plan.runs),
        claim=plan.claim,
        subjects=len(found.stage.subjects) if found.stage else 0,
        held_out=plan.held_out and not seen,
        on_stand_in=any(run.on_stand_in for run in runs),
        hedge=hedge_of(runs),
        test_uses=confirmations_on(store, subjects),
        finished=found.decision.status != "playing",
        because=next(iter(doubts), None),
        subjects_needed=needed,
        unconfirmed=[*doubts.values(), *_limits(plan, needed, contest.shares_luck)],
        other_names=OtherNames.of(*runs),
    )
    if not (result.finished and found.stage):
        return result
    return replace(result, citation=f"{result.sentence} {_particulars(store, runs, found.stage)}")


def _particulars(store: Store, runs: Sequence[RunSummary], stage: Plan) -> str:
    """Say what a reader needs, beside the verdict, to cite a confirmation and to repeat it."""
    rival, winner = runs
    rules, panels = winner.header.edition, sorted(rival.panels | winner.panels)
    judges = [f"panel {panel}" for panel in panels]
    if any(run.on_stand_in for run in runs):
        judges.append("a stand-in")
    if any("golden" in run.estimates for run in runs):
        judges.append("goldens")
    answers = f"answers by {' and '.join(judges)}."
    if any(played.on_users_word for run in runs for played in run.rounds.values()):
        answers += f" {ON_USERS_WORD.sentence}"
    cost = total(amount for run in runs for amount in run.paid)
    has_lost_calls = any(played.lost_calls for run in runs for played in run.rounds.values())
    paid = "an unknown amount" if cost is None else dollars(cost, has_lost_calls)
    recompute = f"`harness compare {rival.header.run} {winner.header.run}` recomputes the figures"
    if (start := store.start(winner.header.run)) and start.command:
        recompute = (
            f"To reproduce it, run `{shlex.join(start.command)}` in its workspace; {recompute}"
        )
    return (
        f"The Guessers were {_described(winner)} and {_described(rival)}. Each played "
        f"{plural(len(stage.rounds), 'round')} ({len(stage.numbers)} of each subject) under "
        f"edition {rules.name}, with a limit of {rules.limit} and {answers} "
        f"The calls made through the harness cost {paid}. {recompute}."
    )


def _described(run: RunSummary) -> str:
    guesser = run.header.guesser
    details = [guesser.model.model] if guesser.model else []
    if guesser.prompt_given:
        details.append(f"the prompt of {run.header.run}")
    title = one_line(guesser.title)
    return f"{title} ({', '.join(details)})" if details else title


def _subjects_needed(plan: ConfirmPlan, contest: Contest, found: Look) -> int | None:
    """Count the subjects needed for the gain shown, or for the claimed one if none is shown."""
    is_open = found.verdict == "undecided" and found.decision.status != "playing"
    if not (plan.held_out and is_open and (gaps := found.gaps)):
        return None
    gain = gaps.mean if gaps.mean < -1e-9 else plan.claim.gap
    needed = gaps.size_to_show(gain, last_tail(contest), across=True)
    return needed if needed > len(plan.subjects) else None


def _limits(plan: ConfirmPlan, needed: int | None, is_shared: bool) -> Iterator[str]:
    if not plan.held_out:
        yield "No subjects are in a `test` split, so the gain on other subjects is unconfirmed."
    if needed:
        yield too_few(len(plan.subjects), needed)
    if is_shared and len(plan.subjects) > 1:
        yield SHARED_LUCK.sentence


def already_chosen_on(subjects: Collection[Subject]) -> str:
    return (
        f"A sweep or a search has already played {len(subjects):,} of the `test` subjects, so "
        f"those are not held out: {some(sorted(subject.name for subject in subjects), 4)}. "
        "Put new subjects in the `test` split."
    )


def too_few(subjects: int, needed: int) -> str:
    return (
        f"Too few subjects are held out ({subjects:,}) to confirm such a gain: about {needed:,} "
        "are needed. Add new ones to the `test` split, since replays say nothing of others."
    )


def _doubts(store: Store, runs: Sequence[RunSummary]) -> Iterator[tuple[str, str]]:
    """Yield each reason why these rounds settle nothing, both in short and in full."""
    if estimates := {source for run in runs for source in run.estimates} - _TRUSTED:
        yield (
            "no panel ruled",
            (
                f"These rounds rest on {rests_on(estimates)}, so the gain before a panel is "
                "unconfirmed. Add an [oracle] table to harness.toml."
            ),
        )
    if runs[1:] and (named := subjects_named(store, runs[1].header.run)):
        sentence = names_its_subjects(named, "winner").sentence
        yield "the winner's code or prompt holds subjects' names", sentence
