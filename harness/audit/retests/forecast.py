"""What a retest is likely to cost, before it makes a call."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from harness.audit.retests.cases import Retestable
from harness.audit.retests.comparison import mean, review_effort
from harness.game.records import Ask
from harness.panel.panel import Configs
from harness.phrases import dollars, plural
from harness.store.opinions import Candidate, Opinions
from harness.workspace.model_config import ModelConfig, OracleConfig

# Round figures, for a candidate that has no costs of its own yet.
_TOKENS_IN, _TOKENS_OUT, _TOKENS_SEARCHED = 1000, 300, 10_000
_JUDGED_SHARE = 0.2


@dataclass(frozen=True)
class Forecast:
    panel: str
    rulings: int
    """Those that have no saved opinion."""
    cost: float | None = None
    basis: str | None = None

    def __str__(self) -> str:
        likely = f"about {dollars(self.cost)}, going by {self.basis}" if self.basis else "unknown"
        return f"{self.panel}: {plural(self.rulings, 'ruling')} to ask for. Likely cost: {likely}."


def forecast(
    candidate: Candidate, configs: Configs, cases: Sequence[Retestable], opinions: Opinions
) -> Forecast:
    recorded, reviewing = [one.recorded.ruling for one in cases], candidate.from_evidence
    own = [entry.ruling.cost for log in opinions.logs[candidate.id] for entry in log.entries]
    whole = "what the recorded rulings cost" + ", search included" * reviewing
    guides = {
        "its earlier rulings": mean(own),
        "its prices": _at_prices(configs, fmean(isinstance(c.case.action, Ask) for c in cases)),
        "what the recorded reviews cost": review_effort(recorded).cost if reviewing else None,
        whole: mean([ruling.cost for ruling in recorded if ruling.cost is not None]),
    }
    for basis, each in guides.items():
        if each is not None:
            return Forecast(candidate.name, len(cases), round(each * len(cases), 12), basis)
    return Forecast(candidate.name, len(cases))


def _at_prices(configs: Configs, questions: float) -> float | None:
    """`questions` is their share of the rulings. The rest are guesses."""
    calls = {"judge": questions * _JUDGED_SHARE, "validator": 1 - questions}
    cost = 0.0
    for role, config in configs.items():
        if share := calls.get(role, questions):
            if (one := _call_cost(config)) is None:
                return None
            cost += share * one
    return cost


def _call_cost(config: ModelConfig) -> float | None:
    if not (prices := config.prices):
        return None
    cost = (_TOKENS_IN * prices.input + _TOKENS_OUT * prices.output) / 1e6
    if isinstance(config, OracleConfig) and config.method != "notes":
        cost += (prices.search or 0) + _TOKENS_SEARCHED * prices.input / 1e6
    return cost
