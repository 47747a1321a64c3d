"""What an audit finds, and whether that passes the limits."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.answers.goldens import Verdict
from harness.audit.database import connect, named_query
from harness.audit.facts import Facts, Junk, Row
from harness.audit.sampling import Outgrown
from harness.audit.suspects import Suspect
from harness.errors import Problem
from harness.game.records import Answer, Evidence
from harness.phrases import percent, plural, span
from harness.results import Result
from harness.scoring.statistics import Estimate, proportion
from harness.workspace.config import AuditConfig


@dataclass(frozen=True)
class Finding:
    round: str
    turn: int
    verdict: Verdict
    subject: str
    question: str
    answer: Answer
    expected: str
    golden: str
    golden_match: str
    note: str
    match: str | None
    """Set where the answer was reused."""
    ruling: str | None
    evidence: list[Evidence]


@dataclass(frozen=True)
class Tally:
    """Verdicts of those labelled. Goldens picked by suspicion make these no error rate."""

    name: str
    labelled: int
    acceptable: int
    wrong: int
    needless_unknown: int
    outside_set: int
    rulings: int | None = None
    fixed: int | None = None
    broke: int | None = None


@dataclass(frozen=True)
class ErrorRate:
    """From goldens sampled at random, as a share of distinct questions."""

    panel: str
    sampled: int
    wrong: Estimate
    needless_unknown: Estimate


@dataclass(frozen=True)
class Exposure:
    run: str
    rounds: int
    rounds_touched: int
    wrong_answers: int
    labelled_answers: int


@dataclass(frozen=True)
class Unmatched:
    file: str
    line: int
    subject: str
    question: str


@dataclass(frozen=True)
class Audited(Result):
    TABLE = "findings"

    total: Tally
    by_subject: list[Tally]
    by_panel: list[Tally]
    by_kind: list[Tally]
    by_role: list[Tally]
    confusion: dict[str, dict[str, int]]
    """Rulings by what the golden expects, then by what was answered."""
    error_rates: list[ErrorRate]
    outgrown: list[Outgrown]
    """Samples that give no error rate until they are topped up."""
    exposure: list[Exposure]
    junk: Junk
    goldens: int
    labelled_by: list[str]
    unlabelled: int
    unread: list[str]
    unmatched: list[Unmatched]
    findings: list[Finding]
    suspects: list[Suspect]
    failures: list[str]
    """The thresholds that were passed."""
    problems: list[Problem]

    def summary(self) -> Iterator[str]:
        total = self.total
        if total.labelled:
            yield (
                f"Goldens cover {total.labelled:,} of {plural(total.rulings or 0, 'ruling')}. Of "
                f"those labelled: {total.wrong} wrong, {total.needless_unknown} needless UNKNOWN, "
                f"{total.outside_set} outside the set. Labelled by: {', '.join(self.labelled_by)}."
            )
        else:
            rulings = plural(total.rulings or 0, "ruling")
            yield f"No golden covers any of the {rulings}. Make some with `harness label`."
        for rate in self.error_rates:
            yield (
                f"Error rate of {rate.panel}: {percent(rate.wrong.value)} (95% interval "
                f"{span(rate.wrong.ci, '.1%')}), from {plural(rate.sampled, 'random question')}."
            )
        for sample in self.outgrown:
            yield (
                f"The workspace has outgrown a random sample, which now has {sample.labelled} of "
                f"its {sample.size} labels and gives no error rate. Top it up: "
                f"`harness label --sample {sample.size} --seed {sample.seed}`"
            )
        if not self.error_rates and not self.outgrown:
            yield "The error rate is unknown. It needs a random sample: `harness label --sample N`"
        if self.junk.questions:
            junk = plural(self.junk.questions, "junk question")
            yield f"Counted apart: {junk}, of which {self.junk.answered} got a YES or NO."
        if self.unlabelled:
            yield f"{plural(self.unlabelled, 'row')} in goldens/ still unlabelled."
        if self.unread:
            yield f"Not read, since only goldens/ itself is: {', '.join(self.unread)}."


def conclude(facts: Facts, suspects: list[Suspect], limits: AuditConfig) -> Audited:
    names = "breakdown", "roles", "confusion", "error_rates", "exposure", "findings"
    with connect(facts) as db:
        rows = {name: named_query(db, name) for name in names}
    by: dict[str, list[Tally]] = {"all": [], "subject": [], "panel": [], "kind": []}
    for row in rows["breakdown"]:
        by[row.pop("by")].append(Tally(**row))
    confusion: dict[str, dict[str, int]] = {}
    for row in rows["confusion"]:
        confusion.setdefault(row["expected"], {})[row["answer"]] = row["rulings"]
    rates = [_error_rate(row) for row in rows["error_rates"]]
    goldens = facts.goldens.all
    return Audited(
        total=by["all"][0],
        by_subject=by["subject"],
        by_panel=by["panel"],
        by_kind=by["kind"],
        by_role=[Tally(**row) for row in rows["roles"]],
        confusion=confusion,
        error_rates=rates,
        outgrown=facts.outgrown,
        exposure=[Exposure(**row) for row in rows["exposure"]],
        junk=facts.junk,
        goldens=len(goldens),
        labelled_by=sorted({golden.labelled_by or "unknown" for golden in goldens}),
        unlabelled=facts.goldens.unlabelled,
        unread=facts.goldens.unread,
        unmatched=[Unmatched(g.file, g.line, g.subject, str(g.action)) for g in facts.unmatched],
        findings=[_finding(row) for row in rows["findings"]],
        suspects=suspects,
        failures=_failures(by["all"][0], rates, limits),
        problems=facts.leaderboard.problems,
    )


def _finding(row: Row) -> Finding:
    return Finding(**{**row, "evidence": [Evidence(**item) for item in row["evidence"]]})


def _error_rate(row: Row) -> ErrorRate:
    shares = (proportion(row[name], row["sampled"]) for name in ("wrong", "needless_unknown"))
    return ErrorRate(row["panel"], row["sampled"], *shares)


def _failures(total: Tally, rates: list[ErrorRate], limits: AuditConfig) -> list[str]:
    """A gate with nothing to measure fails, because it could never fail otherwise."""
    failures = []
    if limits.max_wrong is not None and total.wrong > limits.max_wrong:
        failures.append(f"{plural(total.wrong, 'wrong ruling')}; the limit is {limits.max_wrong}.")
    if limits.max_wrong is not None and not total.labelled:
        failures.append("A limit on wrong rulings is set, but no golden covers any ruling.")
    if limits.max_error_rate is not None:
        limit = percent(limits.max_error_rate)
        failures += [
            f"{rate.panel} has an error rate of {percent(rate.wrong.value)}; the limit is {limit}."
            for rate in rates
            if rate.wrong.value > limits.max_error_rate
        ]
        if not rates:
            failures.append("A limit on the error rate is set, but no random sample gives one.")
    return failures
