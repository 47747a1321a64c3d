"""The limits that fail a retest: `--max-broke` and `--max-failed`."""

from collections import Counter
from collections.abc import Iterator

from harness.audit.retests.cases import Retestable
from harness.audit.retests.comparison import RetestComparison
from harness.audit.retests.scorecards import (
    Tested,
)
from harness.phrases import plural


def broke_too_many(
    comparisons: list[RetestComparison], cases: list[Retestable], max_broke: int | None
) -> Iterator[str]:
    """Yield each failure of `max_broke`. A gate with nothing to measure fails too."""
    if max_broke is None:
        return
    recorded = [case.recorded for case in cases]
    verdicts = {old.expected.verdict(old.ruling.answer) for old in recorded if old.expected}
    if not verdicts:
        yield (
            "--max-broke is set, but no golden covers a recorded ruling here, so none could break. "
            "For questions that no round has asked, use --max-failed."
        )
    elif "acceptable" not in verdicts:
        yield (
            "--max-broke is set, but none of these rulings is known to be right, so none could "
            "break. Label some more: `harness label --sample N`"
        )
    broken: Counter[str] = Counter()
    for comparison in comparisons:
        broken[comparison.panel] += comparison.broke
    for name, count in broken.items():
        if count > max_broke:
            yield f"{name} broke {plural(count, 'ruling')}; the limit is {max_broke}."


def failed_too_many(questions: list[Tested], max_failed: int | None) -> Iterator[str]:
    if max_failed is None:
        return
    if not any(question.expected for question in questions):
        yield "--max-failed is set, but no golden says what any of these answers should be."
    failed = [question for question in questions if question.passed is False]
    for name, count in Counter(question.panel for question in failed).items():
        if count > max_failed:
            first = next(question for question in failed if question.panel == name)
            said = f"{name} failed {plural(count, 'question')}; the limit is {max_failed}."
            yield f"{said} The first is {first}"
