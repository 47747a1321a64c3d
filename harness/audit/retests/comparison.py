"""Works out what a candidate panel fixed and broke, and what its rulings cost."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean
from typing import Literal

from harness.answers.goldens import Verdict
from harness.audit.retests.cases import Retestable
from harness.audit.selection import Selected
from harness.game.records import Answer, Evidence, Role, Ruling, Vote, total
from harness.matching.actions import same_as
from harness.store.opinions import CandidatePanel, Opinion, Opinions

Effect = Literal["fixed", "broke", "neither"]
Sample = Literal["random", "targeted"]


@dataclass(frozen=True)
class ChangedRuling:
    """A recorded ruling that the candidate answers differently."""

    ruling: str
    was: Answer
    now: Answer
    effect: Effect | None
    """The effect is None where no golden covers the ruling, as are `expected` and `sample`."""
    expected: str | None
    sample: Sample | None
    panel: str
    subject: str
    question: str
    was_rationale: str | None
    now_rationale: str | None
    was_evidence: tuple[Evidence, ...]
    now_evidence: tuple[Evidence, ...]
    now_votes: tuple[Vote, ...]
    opinion: str
    """The id of the candidate's ruling."""


@dataclass(frozen=True)
class RetestTally:
    """The counts for the retested rulings that one kind of golden, random or targeted, covers."""

    rulings: int
    questions: int
    acceptable_before: int
    acceptable_now: int
    wrong_before: int
    wrong_now: int
    fixed: int
    broke: int
    questions_better: int
    questions_worse: int
    p: float | None
    """The sign test's p for `questions_better` against `questions_worse`.

    The p is None while an opinion is missing, or if there are no rulings to test.
    """


@dataclass(frozen=True)
class Effort:
    """The mean cost and time of a ruling."""

    cost: float | None
    ms: int | None
    estimated: bool = False


@dataclass(frozen=True)
class RetestComparison:
    """How one candidate compares with one recorded panel."""

    panel: str
    id: str
    against: str
    edition: str
    from_evidence: bool
    models: dict[Role, str]
    planned: int
    retested: int
    fixed: int
    broke: int
    random: RetestTally
    targeted: RetestTally
    unlabelled: int
    unlabelled_changed: int
    oracle_not_kept: int
    """How many rulings had their final answer taken for the Oracle's, in a retest from evidence."""
    now: Effort
    before: Effort
    before_review: Effort | None
    """The recorded Reviewer's and Judge's effort, which a retest from evidence sets beside `now`.
    """


@dataclass(frozen=True)
class _BeforeAndAfter:
    was: Selected
    now: Opinion

    @property
    def sample(self) -> Sample | None:
        return _sample(self.was)

    @property
    def verdicts(self) -> tuple[Verdict, Verdict]:
        expected = self.was.expected
        assert expected
        return expected.verdict(self.was.ruling.answer), expected.verdict(self.now.ruling.answer)

    @property
    def gain(self) -> int:
        before, now = self.verdicts
        return (now == "acceptable") - (before == "acceptable")


def _sample(recorded: Selected) -> Sample | None:
    if not (expected := recorded.expected):
        return None
    return "random" if any(golden.random for golden in expected.goldens) else "targeted"


def compare(
    candidate: CandidatePanel, cases: Iterable[Retestable], opinions: Opinions
) -> tuple[list[RetestComparison], list[ChangedRuling]]:
    by_panel: dict[str, list[Retestable]] = defaultdict(list)
    for chosen in cases:
        by_panel[chosen.recorded.ruling.panel or chosen.recorded.header.pool or ""].append(chosen)
    comparisons, changes = [], []
    for against, planned in sorted(by_panel.items()):
        found = ((chosen.recorded, opinions.find(candidate, chosen.case)) for chosen in planned)
        pairs = [_BeforeAndAfter(was, now) for was, now in found if now]
        changed = [
            _change(candidate, p) for p in pairs if p.was.ruling.answer != p.now.ruling.answer
        ]
        comparisons.append(_comparison(candidate, against, planned, pairs, changed))
        changes += changed
    return comparisons, changes


def sign_test(better: int, worse: int) -> float:
    """Return the two-sided chance of a split this uneven if each change were a coin toss."""
    changes = better + worse
    tail = sum(comb(changes, fewer) for fewer in range(min(better, worse) + 1))
    return min(1.0, 2 * tail / (1 << changes))


def _comparison(
    candidate: CandidatePanel,
    against: str,
    planned: list[Retestable],
    pairs: list[_BeforeAndAfter],
    changes: list[ChangedRuling],
) -> RetestComparison:
    due = Counter(_sample(chosen.recorded) for chosen in planned)
    random, targeted = (
        _tally([pair for pair in pairs if pair.sample == sample], due[sample])
        for sample in ("random", "targeted")
    )
    recorded, reviewed = [pair.was.ruling for pair in pairs], candidate.from_evidence
    whole_costs = [pair.now.ruling.cost for pair in pairs if not pair.now.resumed]
    return RetestComparison(
        panel=candidate.name,
        id=candidate.id,
        against=against,
        edition=candidate.edition,
        from_evidence=reviewed,
        models={role: setup.model for role, setup in candidate.roles.items()},
        planned=len(planned),
        retested=len(pairs),
        fixed=random.fixed + targeted.fixed,
        broke=random.broke + targeted.broke,
        random=random,
        targeted=targeted,
        unlabelled=sum(not pair.sample for pair in pairs),
        unlabelled_changed=sum(not change.effect for change in changes),
        oracle_not_kept=sum(reviewed and not ruling.votes for ruling in recorded),
        now=Effort(mean(whole_costs), _mean_ms([p.now.ruling.ms for p in pairs])),
        before=Effort(
            mean([ruling.cost for ruling in recorded]),
            _mean_ms([ruling.ms for ruling in recorded]),
            any(ruling.cost_estimated for ruling in recorded),
        ),
        before_review=review_effort(recorded) if reviewed else None,
    )


def _tally(pairs: list[_BeforeAndAfter], planned: int) -> RetestTally:
    # Rulings on one question tend to move together, so the test counts each question once.
    gains: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        gains[pair.was.header.subject_id, same_as(pair.was.action)] += pair.gain
    better, worse = sum(g > 0 for g in gains.values()), sum(g < 0 for g in gains.values())
    before, now = (Counter(pair.verdicts[side] for pair in pairs) for side in (0, 1))
    return RetestTally(
        rulings=len(pairs),
        questions=len(gains),
        acceptable_before=before["acceptable"],
        acceptable_now=now["acceptable"],
        wrong_before=before["wrong"],
        wrong_now=now["wrong"],
        fixed=sum(pair.gain > 0 for pair in pairs),
        broke=sum(pair.gain < 0 for pair in pairs),
        questions_better=better,
        questions_worse=worse,
        p=sign_test(better, worse) if pairs and len(pairs) == planned else None,
    )


def _change(candidate: CandidatePanel, pair: _BeforeAndAfter) -> ChangedRuling:
    was, now, expected = pair.was.ruling, pair.now.ruling, pair.was.expected
    effects: dict[int, Effect] = {1: "fixed", -1: "broke", 0: "neither"}
    return ChangedRuling(
        ruling=pair.was.id,
        was=was.answer,
        now=now.answer,
        effect=effects[pair.gain] if expected else None,
        expected="|".join(expected.answers) if expected else None,
        sample=pair.sample,
        panel=candidate.name,
        subject=pair.was.header.subject_id,
        question=str(pair.was.action),
        was_rationale=was.rationale,
        # An agreeing Reviewer leaves the Oracle's rationale, which here is the recorded one's.
        now_rationale=now.votes[-1].rationale if candidate.from_evidence else now.rationale,
        was_evidence=was.evidence,
        now_evidence=now.evidence,
        now_votes=now.votes,
        opinion=pair.now.id,
    )


def review_effort(rulings: Sequence[Ruling]) -> Effort:
    """Return the Reviewer's and Judge's mean effort, unknown unless every ruling kept its votes."""
    if not all(ruling.votes for ruling in rulings):
        return Effort(None, None)
    reviews = [ruling.votes[1:] for ruling in rulings]
    return Effort(
        mean([total(vote.cost for vote in votes) for votes in reviews]),
        _mean_ms([total(vote.ms for vote in votes) for votes in reviews]),
    )


def mean(amounts: Sequence[float | None]) -> float | None:
    """Return the mean, or None if there are no amounts or any is unknown."""
    known = [amount for amount in amounts if amount is not None]
    return round(fmean(known), 12) if known and len(known) == len(amounts) else None


def _mean_ms(times: Sequence[float | None]) -> int | None:
    return None if (ms := mean(times)) is None else round(ms)
