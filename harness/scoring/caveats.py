"""What a reader must know before taking a gap between two runs for one between Guessers."""

from collections import defaultdict
from collections.abc import Iterator

from harness.phrases import some
from harness.scoring.named_subjects import subjects_named
from harness.scoring.sample import SHARED_LUCK, shares_luck
from harness.scoring.scores import rests_on
from harness.store.lines import AnswerSettings
from harness.store.store import Store
from harness.store.summaries import RunSummary


def caveats_of(store: Store, a: RunSummary, b: RunSummary, shared: int) -> list[str]:
    """`shared` counts the rounds that both runs planned."""
    runs_by_caveat = defaultdict(list)
    for run in a, b:
        for caveat in _own_caveats(store, run):
            runs_by_caveat[caveat].append(run.header.run)
    own = [
        f"In {'both runs' if runs[1:] else runs[0]}, {caveat}."
        for caveat, runs in runs_by_caveat.items()
    ]
    return [*_differences(a, b, shared), *own]


def _differences(a: RunSummary, b: RunSummary, shared: int) -> Iterator[str]:
    """Ways in which the runs differ other than by their Guessers."""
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
        was, now = (one[subject] for one in versions)
        # A version without notes, as of a run that cites none, agrees with any notes.
        plain = [{version.partition("+")[0] for version in one} for one in (was, now)]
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
    for (subject, _), one in run.rounds.items():
        found[subject].update(one.versions)
    return found


def _sources(run: RunSummary, other: RunSummary) -> str:
    """Playing against a run takes that run's own answers, which is no difference between them."""
    settings = run.settings or AnswerSettings()
    own = not run.settings or (settings.against == other.header.run and not other.settings)
    used = settings.model_dump(exclude={"against", "cites_notes"}, exclude_defaults=True)
    others = (name if value is True else f"{name} {value}" for name, value in used.items())
    return " and ".join(["new rulings" if own else "recordings", *others]).replace("_", "-")


def _own_caveats(store: Store, run: RunSummary) -> Iterator[str]:
    """The caveats name no run, so that one which both runs share is said once."""
    if run.mixture:
        yield f"the rounds may mix Guessers: {run.mixture}"
    if run.estimates:
        yield f"the score is an estimate: it rests on {rests_on(run.estimates)}"
    if any(played.on_users_word for played in run.rounds.values()):
        yield "some rulings count as the pool's own only on the user's word (`same_panel_as`)"
    if shares_luck(run):
        yield SHARED_LUCK
    if named := subjects_named(store, run.header.run):
        yield f"the Guesser names subjects that it played: {some(named)}"
