"""What an audit finds, and its summary in words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.answers.goldens import Verdict
from harness.audit.accepted import ACCEPTED_FILE, Accepted
from harness.audit.impact import Impact, Stake, impact_blocks, stake_blocks
from harness.audit.sampling import LabelSample
from harness.audit.suspects import Suspect
from harness.errors import Problem
from harness.game.records import ANSWERS, Answer, Evidence, Guess, action_from
from harness.passages import evidence_lines, first_lines
from harness.phrases import VERDICTS, new_spend, percent, plural, some, span, tally
from harness.results import Block, Line, Result, RunId, SubjectId, Table, Verbatim
from harness.scoring.statistics import Estimate

LITTLE = 0.5
"""Where goldens cover a smaller share of the rulings, the suspects come before the findings."""
_LISTED = 20
_COLUMNS = [">Labelled", ">Acceptable", ">Wrong", ">Needless UNKNOWN", ">Other disallowed"]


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
    """How the answer was matched, if it was taken from elsewhere."""
    ruling: str | None
    evidence: list[Evidence]
    reused: bool
    """Each faulty ruling has exactly one finding that is not marked as reused."""
    accepted: bool = False

    @property
    def entry(self) -> Accepted:
        return Accepted(self.ruling or "", self.question, self.answer, self.verdict)

    def blocks(self) -> Iterator[Block]:
        marks = f" (reused, {self.match})" if self.reused else ""
        if self.accepted:
            marks += " (accepted)"
        yield Line(f"{self.round}#{self.turn}: {VERDICTS[self.verdict]}{marks}", "bad", 2)
        yield Verbatim(f"{self.question}  {self.answer}", "strong", 4)
        yield Verbatim(f"Golden: {self.expected} ({self.golden}) {self.note}", indent=4)
        yield from evidence_lines(self.evidence)
        yield ""


@dataclass(frozen=True)
class Tally:
    """A tally counts the verdicts on labelled rulings.

    The counts give no error rate, since goldens may have been picked by suspicion.
    """

    name: str
    labelled: int
    acceptable: int
    wrong: int
    needless_unknown: int
    outside_set: int
    rulings: int | None = None
    fixed: int | None = None
    broke: int | None = None

    @property
    def faulty(self) -> int:
        return self.labelled - self.acceptable

    @property
    def counts(self) -> list[int]:
        return [self.labelled, self.acceptable, self.wrong, self.needless_unknown, self.outside_set]


@dataclass(frozen=True, kw_only=True)
class StandInTally(Tally):
    """A stand-in's tally. `name` is the stand-in's model, and `rulings` counts its answers."""

    stand_in: str
    sure: bool


@dataclass(frozen=True)
class ErrorRate:
    """A panel's errors as a share of distinct questions, from a random sample of goldens."""

    panel: str
    sampled: int
    wrong: Estimate
    needless_unknown: Estimate
    faulty: Estimate
    """The share with any verdict but acceptable, which is what `--max-error-rate` limits."""


@dataclass(frozen=True)
class Exposure:
    """How many wrong answers a run was given, and in how many of its rounds."""

    run: str
    title: str
    """The run's title, which includes its Guesser's name."""
    rounds: int
    rounds_touched: int
    wrong_answers: int
    labelled_answers: int
    answers: int


@dataclass(frozen=True)
class Unmatched:
    """A golden that matches no ruling."""

    file: str
    line: int
    subject: str
    question: str


@dataclass(frozen=True)
class Junk:
    questions: int
    answered: int
    """How many junk questions got a YES or a NO, where only UNKNOWN was sensible."""


@dataclass(frozen=True)
class StandInAsked:
    """What `--stand-in` did in this call."""

    rulings: int
    answered: int
    """The rulings whose question the stand-in has now answered."""
    spent: float | None
    calls: int
    lost_calls: int
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Audited(Result):
    TABLE = "findings"

    total: Tally
    findings: list[Finding]
    suspects: list[Suspect]
    failures: list[str]
    """The reasons that the audit does not pass its limits."""
    filters: str
    by_subject: list[Tally]
    by_panel: list[Tally]
    by_kind: list[Tally]
    by_role: list[Tally]
    by_stand_in: list[StandInTally]
    confusion: dict[str, dict[str, int]]
    """Rulings by what the golden expects, then by what was answered."""
    error_rates: list[ErrorRate]
    outgrown: list[LabelSample]
    """Samples that give no error rate until they are topped up."""
    unfinished_samples: list[LabelSample]
    other_samples: list[str]
    """The filters of samples that give a rate only under those filters."""
    exposure: list[Exposure]
    impact: list[Impact]
    at_stake: list[Stake]
    junk: Junk
    goldens: int
    labelled_by: list[str]
    unlabelled: int
    unread: list[str]
    unmatched: list[Unmatched]
    disputed: list[str]
    no_longer_apply: list[Accepted]
    """Accepted findings that are findings no more."""
    asked: StandInAsked | None = None
    problems: list[Problem]

    @property
    def finished(self) -> bool:
        return not self.asked or self.asked.answered == self.asked.rulings

    @property
    def covers_little(self) -> bool:
        return self.total.labelled < LITTLE * (self.total.rulings or 0)

    @property
    def coverage(self) -> str:
        """The audit's first sentence, which says how many of the rulings the goldens cover."""
        labelled, count = self.total.labelled, self.total.rulings or 0
        rulings = plural(count, "ruling") + (f" under {self.filters}" if self.filters else "")
        if not count:
            return f"There are {rulings} to audit."
        start = f"Start with the suspects: `{f'harness label {self.filters}'.strip()}`"
        if not labelled:
            return f"No golden covers any of the {rulings}, so none was checked. {start}"
        share = f"{labelled:,} of {rulings} ({percent(labelled / count)})"
        if self.covers_little:
            return f"Goldens cover only {share}. The rest were not checked. {start}"
        return f"Goldens cover {share}."

    @property
    def findings_in_words(self) -> str:
        """The number of findings in words, split into faulty rulings and reused answers."""
        faulty, findings = plural(self.total.faulty, "faulty ruling"), len(self.findings)
        if not (reused := findings - self.total.faulty):
            return faulty
        return f"{plural(findings, 'finding')}: {faulty} and {plural(reused, 'reused answer')}"

    def blocks(self, findings: int = 10, impact: bool = False) -> Iterator[Block]:
        """Yield the audit with its first `findings`. `impact` shows what they could have cost."""
        yield from (Line(f"Failed: {failure}", "bad") for failure in self.failures)
        yield from (Line(line, "strong") for line in self._outcome())
        yield from self._rates()
        yield ""
        if impact:
            yield from self.impact_blocks()
            yield from stake_blocks(self.at_stake, findings)
        else:
            # Where goldens cover little, "0 wrong" says little, so the suspects come first.
            if self.covers_little:
                yield from self._suspects()
            if shown := self.findings[:findings]:
                first = f". The first {len(shown)}:" if self.findings[findings:] else ""
                yield Line(f"{self.findings_in_words}{first}", "strong")
            yield from (block for finding in shown for block in finding.blocks())
            if not self.covers_little:
                yield from self._suspects()
            yield from (table for table in self.tables() if table.rows)
            yield from self._unmatched()
        yield from self._remarks()

    @property
    def false_wins(self) -> Counter[str]:
        """The number of rounds that each run won on a guess that a golden rejects."""
        return Counter(
            finding.round.partition("/")[0]
            for finding in self.findings
            if (finding.verdict, finding.answer) == ("wrong", "YES")
            if isinstance(action_from(finding.question), Guess)
        )

    def impact_blocks(self) -> Iterator[Block]:
        return impact_blocks(self.impact, self.false_wins, self.filters)

    def tables(self) -> Iterator[Table]:
        """Yield the tables that count verdicts. Some of them may have no rows."""
        given = [a for a in ANSWERS if any(a in answers for answers in self.confusion.values())]
        yield Table(
            "Rulings, by what the golden expects (rows) and what was answered (columns)",
            ["Golden", *(f">{answer}" for answer in given)],
            [[golden, *(row.get(a, 0) for a in given)] for golden, row in self.confusion.items()],
        )
        parts: list[tuple[str, list[Tally], type[str]]] = [("Subject", self.by_subject, SubjectId)]
        # A table of one panel, or of roles that reviewed nothing, would only repeat the totals.
        if len(self.by_panel) > 1:
            parts.append(("Panel", self.by_panel, str))
        reviewed = any(role.name in ("reviewer", "judge") for role in self.by_role)
        for heading, tallies, cell in parts:
            shown, title = [part for part in tallies if part.labelled], ""
            if len(shown) > _LISTED:
                title = f"The {_LISTED} of {len(shown):,} with the most faulty rulings"
                shown = sorted(shown, key=lambda part: -part.faulty)[:_LISTED]
            rows = [(cell(part.name), *part.counts) for part in shown]
            if len(rows) > 1:
                rows.append((self.total.name, *self.total.counts))
            yield Table(title, [heading, *_COLUMNS], rows)
        yield Table(
            "Each role's own votes, where kept. Fixed and Broke count its changes to the Oracle's",
            ["Role", *_COLUMNS, ">Fixed", ">Broke"],
            [
                [role.name, *role.counts, role.fixed, role.broke]
                for role in self.by_role
                if reviewed
            ],
        )
        yield Table(
            "Wrong answers by run, reused ones too. `audit --impact` weighs them",
            ["Run", ">Rounds", ">With a wrong answer", ">Wrong answers", ">Answers checked"],
            [
                [RunId(r.run), r.rounds, r.rounds_touched, r.wrong_answers, r.labelled_answers]
                for r in self.exposure
                if r.wrong_answers
            ],
        )
        yield Table(
            "Stand-in answers, counted apart from the panel's",
            ["Stand-in", *_COLUMNS, ">Of answers"],
            [
                [f"{t.name} ({t.stand_in}), {'sure' if t.sure else 'unsure'}", *t.counts, t.rulings]
                for t in self.by_stand_in
            ],
        )

    def _suspects(self) -> Iterator[Block]:
        if self.suspects:
            yield Line("Suspects that no golden covers", "strong")
        for suspect in self.suspects:
            yield Line(f"{suspect.round}#{suspect.turn}", "quiet", 2)
            yield Verbatim(f"{suspect.question}  {suspect.answer}", indent=4)
            yield from (Verbatim(f"- {reason}", "caution", 4) for reason in suspect.reasons)
            yield ""

    def _unmatched(self) -> Iterator[Block]:
        if not self.unmatched:
            return
        yield Line(f"{plural(len(self.unmatched), 'golden')} matched no ruling", "strong")
        played = {subject.name for subject in self.by_subject}
        odd = [golden for golden in self.unmatched if golden.subject in played]
        yield from first_lines([f"{g.file}, line {g.line}: {g.subject}: {g.question}" for g in odd])
        if waiting := sorted({golden.subject for golden in self.unmatched} - played):
            count = len(self.unmatched) - len(odd)
            yield f"  {count} for subjects with no rulings yet: {some(waiting)}"
        yield ""

    def summary(self) -> Iterator[str]:
        yield from self._outcome()
        yield from self._rates()
        yield from self._remarks()

    def _outcome(self) -> Iterator[str]:
        yield self.coverage
        if (total := self.total).labelled:
            faults = {
                "wrong": total.wrong,
                "needless UNKNOWN": total.needless_unknown,
                "outside the acceptable set": total.outside_set,
            }
            kinds = f": {tally(faults)}" if total.faulty else ""
            faulty = f"Of those, {plural(total.faulty, 'is', 'are')} faulty{kinds}."
            if reused := len(self.findings) - total.faulty:
                faulty += f" Goldens also reject {plural(reused, 'reused answer')}."
            yield faulty

    def _remarks(self) -> Iterator[str]:
        if self.total.labelled:
            yield f"The goldens were labelled by: {some(self.labelled_by)}."
        if accepted := sum(finding.accepted and not finding.reused for finding in self.findings):
            yield f"Accepted: {plural(accepted, 'faulty ruling')}. Keep {ACCEPTED_FILE} in git."
        for entry in self.no_longer_apply[:_LISTED]:
            yield (
                f"No longer a finding, so `harness audit --accept` drops it from {ACCEPTED_FILE}: "
                f'{entry.ruling} "{entry.question}" {entry.answer}'
            )
        if more := len(self.no_longer_apply[_LISTED:]):
            yield f"It drops {more:,} more, which --json lists."
        if asked := self.asked:
            rest = "" if self.finished else " Repeat the command for the rest."
            yield from asked.notes
            yield (
                f"The stand-in has answered for {asked.answered:,} of "
                f"{plural(asked.rulings, 'ruling')}.{rest} "
                f"{new_spend(asked.spent, asked.calls, asked.lost_calls)}"
            )
        if self.junk.questions:
            junk = plural(self.junk.questions, "junk question")
            yield f"Given no verdict: {junk}, of which {self.junk.answered} got a YES or NO."
        if self.unlabelled:
            yield f"{plural(self.unlabelled, 'row')} in goldens/ still unlabelled."
        yield from (line for line in self.unsettled() if line not in self.failures)

    def unsettled(self) -> list[str]:
        return unsettled(self.unread, self.disputed)

    def _rates(self) -> Iterator[str]:
        for rate in self.error_rates:
            yield (
                f"Error rate of {rate.panel}: {percent(rate.faulty.value)} (95% interval "
                f"{span(rate.faulty.ci, '.1%')}), from {plural(rate.sampled, 'random question')}. "
                f"Wrong answers alone: {percent(rate.wrong.value)} ({span(rate.wrong.ci, '.1%')})."
            )
        for sample in self.unfinished_samples:
            yield (
                f"A random sample has only {sample.labelled:,} of its {sample.size:,} labels, "
                f"and skipping the hard ones biases the rate. {sample.remedy}"
            )
        for sample in self.outgrown:
            yield (
                f"The workspace has outgrown a random sample, which now has {sample.labelled} of "
                f"its {sample.size} labels and gives no error rate. {sample.remedy}"
            )
        for filters in self.other_samples:
            yield f"A filtered sample gives its rate in `harness audit {filters}`."
        if not (self.error_rates or self.outgrown or self.unfinished_samples):
            picked = self.total.labelled and not self.other_samples
            why = ", because these labels were not drawn at random" if picked else ""
            yield (
                f"The panel's error rate on new questions is unknown{why}. "
                "It needs a random sample: `harness label --sample N`"
            )


def unsettled(unread: Iterable[str], disputed: Iterable[str]) -> list[str]:
    """Describe the goldens that could not be counted. They fail a gate, but stop nothing else."""
    lines = [
        *(
            f"{name} may hold labels, but was not read. Save it as .csv or .xlsx with the "
            "columns subject, question and answer, or move it out of goldens/."
            for name in unread
        ),
        *(
            f"Disputed, and counted for neither side: {dispute}. Correct or remove a row."
            for dispute in disputed
        ),
    ]
    more = [f"{len(lines) - _LISTED:,} more are disputed or unread. See `harness audit --json`."]
    return lines[:_LISTED] + more if lines[_LISTED:] else lines
