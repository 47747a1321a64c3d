"""How often a stand-in agrees with the panel, and so which of its answers may stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from math import inf

from harness.answers.pools import Pools
from harness.answers.stand_in.model import StandIn
from harness.answers.stand_in.saved import SavedAnswer
from harness.game.records import DIRECTION, Answer, is_flip, total
from harness.phrases import dollars, percent, span
from harness.results import Block, Table
from harness.scoring.statistics import Estimate, proportion
from harness.store.lines import LOGS

PUBLISHED_FLIPS = 0.011
"""Deep20Bench's panel flips this often against itself, on questions asked exactly twice."""
_PUBLISHED_WEIGHT = 200
"""The published rate weighs as much as this many pairs, since a few may show no flip at all."""

Trial = tuple[SavedAnswer, Answer]
"""A trial pairs the stand-in's answer with the panel's."""


@dataclass(frozen=True)
class Agreement:
    """Agreement is counted by direction, so RATHER_YES agrees with YES."""

    questions: int
    agreement: Estimate | None
    flips: Estimate | None

    @classmethod
    def of(cls, pairs: Sequence[tuple[Answer, Answer]]) -> "Agreement":
        hits = sum(DIRECTION[a] == DIRECTION[b] for a, b in pairs), sum(starmap(is_flip, pairs))
        agreement, flips = (proportion(n, len(pairs)) if pairs else None for n in hits)
        return cls(len(pairs), agreement, flips)


@dataclass(frozen=True)
class Fidelity:
    """A stand-in's measurement on one workspace's pool."""

    model: str
    all: Agreement
    sure: Agreement
    unsure: Agreement
    standing: Agreement
    """`standing` covers the answers that would not go to the panel under `--live`."""
    panel: Agreement
    """`panel` is the panel against itself, on questions asked twice, so about as rare as misses."""
    least_support: float | None
    """A sure answer stands with this much support from its neighbours. With None, none stands."""
    cost: float | None
    """`cost` is the average cost of one answer."""

    @property
    def rule(self) -> str:
        if self.least_support is None:
            return "Under --live, all goes to the panel: nothing shows that it flips seldom enough."
        backed = ", if the nearest rulings support it enough" if self.least_support > -1 else ""
        return f"Under --live, an answer that it is sure of stands{backed}."

    def blocks(self) -> Iterator[Block]:
        groups = {
            "All its answers": self.all,
            "  sure": self.sure,
            "  unsure": self.unsure,
            "  those that stand under --live": self.standing,
            "The panel against itself": self.panel,
        }
        rows = [
            (name, f"{group.questions:,}", _share(group.agreement), _share(group.flips))
            for name, group in groups.items()
        ]
        title = f"The stand-in, {self.model}, against the panel, with 95% intervals"
        yield Table(title, ["", ">Questions", ">Same direction", ">Flips"], rows)
        yield f"One answer costs {dollars(self.cost)} on average. {self.rule}"


def _share(estimate: Estimate | None) -> str:
    return f"{percent(estimate.value)} ({span(estimate.ci, '.1%')})" if estimate else "-"


def stands(saved: SavedAnswer, least_support: float | None) -> bool:
    """Return whether an answer stands. UNKNOWN never flips, so no measurement vouches for it."""
    needed = inf if least_support is None else least_support
    return saved.sure and saved.answer != "UNKNOWN" and saved.support >= needed


def fidelity_of(stand_in: StandIn, pools: Pools) -> Fidelity | None:
    """Measure the stand-in on the answers that `coverage --stand-in` drew, if there are any."""
    trials: list[Trial] = []
    twice: list[tuple[Answer, Answer]] = []
    for subject in pools.store.subfolders(LOGS):
        saved = stand_in.saved(subject).values() if subject in pools.workspace.subjects else ()
        if measured := {answer.about: answer for answer in saved if answer.about}:
            for same in pools[subject].questions.values():
                for ruling in same:
                    if ruling.id in measured:
                        trials.append((measured[ruling.id], ruling.answer))
                if len(in_games := [ruling for ruling in same if ruling.scope.in_game]) == 2:
                    twice.append((in_games[0].answer, in_games[1].answer))
    if not trials:
        return None
    panel = Agreement.of(twice)
    flipped = panel.flips.value * panel.questions if panel.flips else 0
    allowed = (flipped + PUBLISHED_FLIPS * _PUBLISHED_WEIGHT) / (len(twice) + _PUBLISHED_WEIGHT)
    least = least_support([trial for trial in trials if stands(trial[0], -1)], allowed)
    cost = total(saved.cost for saved, _ in trials)
    return Fidelity(
        model=stand_in.model.setup.model,
        all=_agreement(trials),
        sure=_agreement([trial for trial in trials if trial[0].sure]),
        unsure=_agreement([trial for trial in trials if not trial[0].sure]),
        standing=_agreement([trial for trial in trials if stands(trial[0], least)]),
        panel=panel,
        least_support=least,
        cost=None if cost is None else cost / len(trials),
    )


def _agreement(trials: Sequence[Trial]) -> Agreement:
    return Agreement.of([(saved.answer, recorded) for saved, recorded in trials])


def least_support(sure: Sequence[Trial], allowed: float) -> float | None:
    """Return the lowest support at which standing answers should flip no more than `allowed`.

    Cutting just above the flips that were seen would fit their accidents. So the chance of a flip
    is a logistic curve over support, averaged over its posterior on a grid.
    """
    import numpy as np

    if not sure:
        return None
    ordered = sorted(sure, key=lambda trial: -trial[0].support)
    support = np.array([saved.support for saved, _ in ordered])
    flipped = np.array([is_flip(saved.answer, said) for saved, said in ordered])
    level, slope = (axis.reshape(-1, 1) for axis in np.mgrid[-10:2:0.25, -6:0.1:0.5])
    # Before any data: a sure answer flips under 1% of the time, and less with more support.
    log_weight = -(((level + 5.5) / 2) ** 2 + ((slope + 1.5) / 1.5) ** 2).ravel() / 2
    risk = 1 / (1 + np.exp(-(level + slope * support)))
    log_weight += np.log(np.where(flipped, risk, 1 - risk)).sum(axis=1)
    expected = np.average(risk, axis=0, weights=np.exp(log_weight - log_weight.max()))
    within = np.cumsum(expected) / np.arange(1, len(sure) + 1) <= allowed
    if within[-1]:
        return -1.0
    # Answers of equal support stand or fall together.
    above = support[support > support[np.argmin(within)]]
    return float(above[-1]) if len(above) else None
