"""Two runs are compared under the rule of any experiment that set them against each other."""

from collections.abc import Collection

from harness.experiments.confirmation import confirmation_rule
from harness.experiments.plans import ConfirmPlan, SweepPlan
from harness.experiments.standings import sweep_rule
from harness.scoring.comparing import StoppingRule, paired_under
from harness.scoring.comparison import Comparison
from harness.store.plans import RoundKey
from harness.store.store import Store


def paired(store: Store, first: str, second: str, only: Collection[RoundKey] = ()) -> Comparison:
    """Compare two runs. No rule applies to a choice of rounds that is given as `only`."""
    rule = None if only else stopping_rule(store, first, second)
    return paired_under(store, first, second, rule, only)


def stopping_rule(store: Store, a: str, b: str) -> StoppingRule | None:
    """Return the strictest rule of any experiment that set two runs against each other."""
    rules = [
        confirmation_rule(plan, store)
        for plan in ConfirmPlan.saved(store.root, store.problems)
        if {a, b} == set(plan.runs)
    ]
    rules += [
        sweep_rule(plan, store, a, b)
        for plan in SweepPlan.saved(store.root, store.problems)
        if a != b and {a, b} <= {*plan.variants, plan.against}
    ]
    return min(filter(None, rules), key=lambda rule: rule.tail, default=None)
