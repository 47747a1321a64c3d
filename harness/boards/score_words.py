"""How scores read: one run in sentences, a board in a table, and each doubt once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.phrases import dollars, percent, plural, points, some, span
from harness.results import Block, Line, RunId, Table
from harness.scoring.doubts import runs_by_doubt
from harness.scoring.other_names import OtherNames
from harness.scoring.scores import ON_STAND_IN, RunScore


def run_blocks(run: RunScore) -> Iterator[Block]:
    """Yield one run's score, and then the figures behind it."""
    if run.score is None:
        yield Line(f"{run.run} has no score yet: {_progress(run)}.", "strong")
        kind = "estimated score" if run.estimate else "score"
        yield f"However the rest end, its {kind} will be {span(run.bounds)} (lower is better)."
    else:
        scored = f"{_score(run)} questions a round (lower is better)"
        yield Line(f"{run.run} scored {scored}.", "strong")
        is_unseen = run.cost.total is None and run.cost.guesser is None
        why = ", since the Guesser's own is not known" if is_unseen else ""
        yield f"Total cost: {_cost(run)}{why}."
        if run.ci:
            yield f"{_interval_name([run])} for more rounds of these subjects: {span(run.ci)}."
        if run.ci_across_subjects:
            across = span(run.ci_across_subjects)
            yield f"{_interval_name([run])} for new subjects like these: {across}."
        solved = round((run.solve_rate or 0) * run.rounds)
        yield f"It solved {solved:,} of {plural(run.rounds, 'round')}."
    if run.format_compliance not in (None, 1):
        yield (
            f"Valid replies: {percent(run.format_compliance)}. The malformed ones cost turns, "
            "and `harness show` says why."
        )
    place = f"It has rank {run.rank} on this board" if run.rank else "Its board"
    yield f'{place}: "{run.board}".' if run.board else f"It played edition {run.edition}."
    yield ""


def score_table(title: str, runs: Sequence[RunScore]) -> Table:
    interval = _interval_name(runs)
    columns = [
        *(">#", "Run", ">Score", ">Total cost"),
        *(f">{interval},\nthese subjects", f">{interval},\nnew subjects"),
        *(">Rounds", ">Solved", ">Valid\nreplies"),
    ]
    rows = [
        (
            run.rank or "-",
            run.run if run.guesser in (None, run.run) else f"{run.run}\n  {run.guesser}",
            _score(run),
            _cost(run),
            span(run.ci),
            span(run.ci_across_subjects),
            run.rounds if run.rounds == run.planned else f"{run.rounds}/{run.planned}",
            percent(run.solve_rate),
            percent(run.format_compliance),
        )
        for run in runs
    ]
    return Table(f"{title} (lower is better)", columns, rows)


def unranked_line(run: RunScore) -> Line:
    """Describe a run on a board where none has a rank, with the reason."""
    if run.score is None:
        found = f"no score yet, {_progress(run)}"
    else:
        found = f"{_score(run)} in {plural(run.rounds, 'round')}"
    why = "" if run.unranked == "unfinished" else f" Unranked: {run.unranked}."
    return Line(f"{run.run}: {found}, edition {run.edition}, cost {_cost(run)}.{why}", indent=2)


def cost_table(runs: Sequence[RunScore]) -> Table:
    """Tabulate costs by role. Oracle, Reviewer and Judge share a column if a source lumps them."""
    lumped = any(run.cost.oracle is None for run in runs)
    apart = {role: role.title() for role in ("oracle", "reviewer", "judge")}
    roles = {"guesser": "Guesser", **({"questions": "Oracle + review"} if lumped else apart)}
    roles["validator"] = "Validator"
    if any(run.cost.stand_in != 0 and run.kind != "import" for run in runs):
        roles["stand_in"] = "Stand-in"
    roles["total"] = "Total"

    def cell(run: RunScore, role: str) -> str:
        is_unused = (run.kind, role) == ("import", "stand_in")
        return dollars(0 if is_unused else getattr(run.cost, role), run.lost_calls > 0)

    rows = [(RunId(run.run), *(cell(run, role) for role in roles)) for run in runs]
    return Table("", ["Cost", *(f">{name}" for name in roles.values())], rows)


def paid_blocks(runs: Sequence[RunScore]) -> Iterator[Block]:
    """Yield the costs by role of the runs that are known to have cost anything."""
    paid = {run.run: run for run in runs if any(run.cost.model_dump().values())}
    if paid:
        yield cost_table(list(paid.values()))


def doubt_blocks(runs: Sequence[RunScore], explained: Sequence[RunScore] = ()) -> Iterator[Block]:
    """Yield each doubt once. The reader already knows why the `explained` runs have no rank."""
    everyone = {run.run for run in runs}
    untold = [
        replace(run, unranked=None) if run in explained or run.unranked == "unfinished" else run
        for run in runs
    ]
    for doubt, names in runs_by_doubt(untold).items():
        if len(everyone) == 1:
            about = ""
        elif set(names) == everyone:
            about = "Every run: "
        else:
            about = f"{some(dict.fromkeys(names))}: "
        yield Line(about + doubt.sentence, "caution")
    if other_names := OtherNames.together(run.other_names for run in runs):
        yield Line(str(other_names), "caution")


def _score(run: RunScore) -> str:
    return points(run.score, run.bounds, run.estimate)


def _cost(run: RunScore) -> str:
    return dollars(run.cost.total, run.lost_calls > 0)


def _progress(run: RunScore) -> str:
    return f"{run.rounds:,} of {plural(run.planned, 'round')} finished"


def _interval_name(runs: Sequence[RunScore]) -> str:
    """Name the interval. A stand-in's is a range, since the panel's score may lie outside it."""
    on_stand_in = [run.on_stand_in for run in runs]
    if all(on_stand_in):
        return f"Range {ON_STAND_IN}"
    return "Range" if any(on_stand_in) else "95% interval"
