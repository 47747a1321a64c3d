"""Decides whether an audit passes its limits. A limit that cannot be measured fails."""

from collections.abc import Iterator, Mapping
from math import ceil
from statistics import NormalDist

from harness.audit.audited import Audited, ErrorRate
from harness.phrases import percent, plural, span
from harness.workspace.config import AuditConfig

_Z = NormalDist().inv_cdf(0.975)


def failures(audited: Audited, limits: AuditConfig, questions: Mapping[str, int]) -> list[str]:
    """Return a sentence for each reason that the audit does not pass its limits.

    `questions` counts the distinct questions that each panel ruled on.
    """
    found: list[str] = []
    if limits.max_wrong is not None:
        found += _too_many(audited, limits.max_wrong)
    if limits.max_error_rate is not None:
        found += _too_often(audited, limits.max_error_rate, questions)
    if limits.max_wrong is not None or limits.max_error_rate is not None:
        found += audited.unsettled()
    return found


def _too_many(audited: Audited, limit: int) -> Iterator[str]:
    new = [f for f in audited.findings if f.verdict == "wrong" and not (f.reused or f.accepted)]
    if len(new) > limit:
        known = audited.total.wrong - len(new)
        counted = plural(len(new), "new wrong ruling" if known else "wrong ruling")
        named = ", ".join(str(finding.ruling) for finding in new[:3])
        if len(new) > 3:
            named += ", ..."
        yield (
            f"{counted} ({named}); the limit is {limit}. "
            "To fail on new ones only, accept these: `harness audit --accept`"
        )
    if not audited.total.labelled:
        yield "A limit on wrong rulings is set, but no golden covers any ruling."


def _too_often(audited: Audited, limit: float, questions: Mapping[str, int]) -> Iterator[str]:
    if not limit:
        yield "No sample can show an error rate of 0. Give a higher limit, or use --max-wrong 0."
        return
    for sample in audited.unfinished_samples:
        yield (
            f"A random sample is partly labelled: it needs {sample.size - sample.labelled:,} more "
            f"of its {plural(sample.size, 'label')}. {sample.remedy}"
        )
    fewest = labels_needed(0, limit)
    if not audited.error_rates:
        yield (
            "A limit on the error rate is set, but no random sample gives one. It needs at least "
            f"{plural(fewest, 'label')}: {_label_command(fewest, audited.filters)}"
        )
        return
    rates = {rate.panel: rate for rate in audited.error_rates}
    # A panel that only filled a few misses could never show the limit, and would block for good.
    measurable = {panel for panel in questions if questions[panel] >= fewest} or set(rates)
    for panel, count in questions.items():
        rate = rates.get(panel)
        if rate and rate.faulty.value >= limit and limit < 1:
            found = percent(rate.faulty.value)
            yield (
                f"{panel} has an error rate of {found}, needless UNKNOWNs included; "
                f"it must be below {percent(limit)}."
            )
        elif panel in measurable:
            yield from _too_few(panel, rate, limit, count, audited.filters)


def _too_few(
    panel: str, rate: ErrorRate | None, limit: float, questions: int, filters: str
) -> Iterator[str]:
    needed = labels_needed(rate.faulty.value if rate else 0, limit)
    if rate and rate.sampled >= needed:
        return
    so_far = (
        f"{plural(rate.sampled, 'label')} put it at {span(rate.faulty.ci, '.1%')}"
        if rate
        else "none of its questions was sampled"
    )
    remedy = (
        f"Label more: {_label_command(needed, filters)}"
        if needed <= questions
        else f"It has ruled on only {plural(questions, 'question')}, so use --max-wrong instead."
    )
    yield (
        f"The sample is too small to show that {panel} errs less than {percent(limit)} of the "
        f"time: {so_far}. At this rate it needs {plural(needed, 'label')}. {remedy}"
    )


def _label_command(size: int, filters: str) -> str:
    return f"`{f'harness label --sample {size} {filters}'.strip()}`"


def labels_needed(rate: float, limit: float) -> int:
    """Return how many labels bring the top of Wilson's interval around `rate` down to `limit`.

    `limit` must be above `rate`.
    """
    if limit >= 1:
        return 1
    margin = limit - rate
    return ceil(_Z**2 * (1 - limit) * (limit / margin) / margin)
