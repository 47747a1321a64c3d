"""Forecasts what a retest will cost, before it makes a call."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from harness.audit.retests.comparison import mean, review_effort
from harness.game.records import Ask, Ruling
from harness.panel.panel import Configs
from harness.phrases import dollars, plural
from harness.store.opinions import CandidatePanel, OpinionRequest, Opinions
from harness.store.store import Store
from harness.workspace.model_config import CodeConfig, ModelConfig, OracleConfig

# Round figures, for a candidate that has no costs of its own yet.
_TOKENS_IN, _TOKENS_OUT, _TOKENS_SEARCHED = 1000, 300, 10_000
_JUDGED_SHARE = 0.2


@dataclass(frozen=True)
class RetestForecast:
    panel: str
    edition: str
    rulings: int
    """The number of rulings that have no saved opinion yet."""
    unasked: int = 0
    """How many of those rulings are on questions that no round has asked."""
    cost: float | None = None
    basis: str | None = None

    def __str__(self) -> str:
        likely = "unknown, since it has no `prices` and no earlier rulings"
        if self.basis:
            likely = f"about {dollars(self.cost)}, going by {self.basis}"
        due = f"{plural(self.rulings, 'ruling')} to ask for"
        if self.unasked:
            due += f", {self.unasked:,} of them on questions that no round has asked"
        return f"{self.panel}, edition {self.edition}: {due}. Likely cost: {likely}."


def forecast(
    candidate: CandidatePanel,
    configs: Configs,
    due: Sequence[OpinionRequest],
    unasked: int,
    recorded: Sequence[Ruling],
    opinions: Opinions,
    store: Store,
) -> RetestForecast:
    """Forecast the cost of the `due` opinions, from the best guide that there is.

    `recorded` holds the rulings that are retested, whose costs are the last guide.
    """
    reviewing = candidate.from_evidence
    own = [entry.ruling.cost for log in opinions.logs[candidate.id] for entry in log.entries]
    costs = [ruling.cost for ruling in recorded]
    if not recorded:
        subjects = {case.subject.id for case in due}
        costs = [ruling.cost for subject in subjects for ruling in store.rulings(subject).all]
    whole = "what the recorded rulings cost" + (", search included" if reviewing else "")
    guides = {
        "its earlier rulings": mean(own),
        "its prices": _at_prices(configs, fmean(isinstance(case.action, Ask) for case in due)),
        "what the recorded reviews cost": review_effort(recorded).cost if reviewing else None,
        whole: mean([cost for cost in costs if cost is not None]),
    }
    counted = candidate.name, candidate.edition, len(due), unasked
    for basis, each in guides.items():
        if each is not None:
            return RetestForecast(*counted, round(each * len(due), 12), basis)
    return RetestForecast(*counted)


def _at_prices(configs: Configs, questions: float) -> float | None:
    """Return one ruling's likely cost at the configured prices, or None if a price is missing.

    `questions` is the share of the rulings that are on questions. The rest are on guesses.
    """
    calls = {"judge": questions * _JUDGED_SHARE, "validator": 1 - questions}
    cost = 0.0
    for role, config in configs.items():
        if share := calls.get(role, questions):
            if (per_call := _call_cost(config)) is None:
                return None
            cost += share * per_call
    return cost


def _call_cost(config: ModelConfig | CodeConfig) -> float | None:
    if isinstance(config, CodeConfig) or not (prices := config.prices):
        return None
    cost = (_TOKENS_IN * prices.input + _TOKENS_OUT * prices.output) / 1e6
    if isinstance(config, OracleConfig) and config.method != "notes":
        cost += (prices.search or 0) + _TOKENS_SEARCHED * prices.input / 1e6
    return cost
