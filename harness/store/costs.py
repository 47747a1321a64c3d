"""What a round cost, by role. An unknown part makes every sum over it unknown."""

from collections import defaultdict
from collections.abc import Iterable

from harness.game.records import Role, total
from harness.store.lines import Costs
from harness.store.recording import Round


def round_costs(played: Round) -> Costs:
    if played.header.origin:
        last = played.end or played.pause
        return (last and last.costs) or Costs()
    paid: dict[Role, list[float | None]] = defaultdict(list)
    paid["guesser"] = [reply.cost for reply in played.replies]
    for _, _, ruling in played.ruled():
        for vote in ruling.votes:
            paid[vote.role].append(vote.cost)
    for pause in filter(None, (*played.abandoned, played.pause)):
        for role, cost in pause.spent.items():
            paid[role].append(cost)
    return Costs(
        **{role: total(paid[role]) for role in ("guesser", "oracle", "reviewer", "judge")},
        questions=total(paid["oracle"] + paid["reviewer"] + paid["judge"]),
        validator=total(paid["validator"]),
        total=total(cost for costs in paid.values() for cost in costs),
    )


def add_costs(parts: Iterable[Costs]) -> Costs:
    rows = list(parts)
    return Costs(**{role: total(getattr(row, role) for row in rows) for role in Costs.model_fields})
