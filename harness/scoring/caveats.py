"""Caveats say why a gap between two runs may not be a gap between their Guessers."""

from collections import defaultdict
from collections.abc import Iterator

from harness.scoring.doubts import ON_USERS_WORD, SHARED_LUCK, Doubt, names_its_subjects
from harness.scoring.named_subjects import subjects_named
from harness.scoring.sample import shares_luck
from harness.scoring.scores import rests_on
from harness.store.lines import AnswerSettings
from harness.store.store import Store
from harness.store.summaries import RunSummary


def caveats_of(store: Store, a: RunSummary, b: RunSummary, shared: int) -> list[str]:
    """List the caveats of a comparison. `shared` counts the rounds that are compared."""
    runs_by_doubt = defaultdict(list)
    for run in a, b:
        for doubt in _own_doubts(store, run):
            runs_by_doubt[doubt].append(run.header.run)
    own = [
        doubt.within("both runs" if runs[1:] else runs[0]) for doubt, runs in runs_by_doubt.items()
    ]
    return [*_differences(a, b, shared), *own]


def _differences(a: RunSummary, b: RunSummary, shared: int) -> Iterator[str]:
    """Yield the ways in which the runs differ, other than by their Guessers."""
    if a.panels != b.panels:
        names = (", ".join(sorted(run.panels)) or "none" for run in (a, b))
        yield "The panels differ: {} against {}.".format(*names)
    if (first := _sources(a, b)) != (second := _sources(b, a)):
        yield (
            f"{a.header.run} was answered by {first}, and {b.header.run} by {second}. "
            "Some of the gap may come from that. To rule it out, play both the same way."
        )
    versions = _versions(a), _versions(b)
    for subject in sorted(versions[0].keys() & versions[1].keys()):
        was, now = (by_subject[subject] for by_subject in versions)
        # A version without notes, as of a run that cites none, agrees with any notes.
        plain = [{version.partition("+")[0] for version in side} for side in (was, now)]
        is_same = was & (now | plain[1]) or now & plain[0]
        if not (is_same or a.header.origin or b.header.origin):
            yield f"The file of {subject} changed between the two runs."
            break
    if a.header.base_seed != b.header.base_seed:
        yield f"The base seeds differ: {a.header.base_seed} against {b.header.base_seed}."
    if max(len(a.planned), len(b.planned)) > shared:
        yield f"Only the {shared} rounds that both runs planned are compared."


def _versions(run: RunSummary) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for (subject, _), played in run.rounds.items():
        found[subject].update(played.versions)
    return found


def _sources(run: RunSummary, other: RunSummary) -> str:
    """Playing against a run takes that run's own answers, which is no difference between them."""
    settings = run.settings or AnswerSettings()
    own = not run.settings or (settings.against == other.header.run and not other.settings)
    used = settings.model_dump(exclude={"against", "cites_notes"}, exclude_defaults=True)
    others = (name if value is True else f"{name} {value}" for name, value in used.items())
    return " and ".join(["new rulings" if own else "recordings", *others]).replace("_", "-")


def _own_doubts(store: Store, run: RunSummary) -> Iterator[Doubt]:
    if run.mixture:
        yield Doubt("mixed", f"The rounds may mix Guessers: {run.mixture}.")
    if run.estimates:
        yield Doubt("estimate", f"The score is an estimate: it rests on {rests_on(run.estimates)}.")
    if any(played.on_users_word for played in run.rounds.values()):
        yield ON_USERS_WORD
    if shares_luck(run) and len({subject for subject, _ in run.planned}) > 1:
        yield SHARED_LUCK
    if named := subjects_named(store, run.header.run):
        yield names_its_subjects(named)
