"""Each doubt about a score is worded here, without a run's name, so that runs can share it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harness.phrases import plural, role_name, some
from harness.scoring.scores import RunScore


@dataclass(frozen=True)
class Doubt:
    badge: str
    """The badge is short enough to stand beside a run's name."""
    sentence: str
    """The sentence gives the whole doubt, and names no run."""

    def within(self, place: str) -> str:
        """Return the sentence as it reads of one place, such as "both runs"."""
        return f"In {place}, {self.sentence[0].lower()}{self.sentence[1:]}"


STAND_IN = Doubt(
    "stand-in",
    "A stand-in gave some answers, so the range beside the score holds only for the stand-in. "
    "The score with the panel often lies outside it.",
)


SHARED_LUCK = Doubt(
    "shared luck",
    "The subjects shared their luck: round 1 of each had the same random token or seed, and so on. "
    "So N rounds of each subject count as only N samples, which widens any interval.",
)
ON_USERS_WORD = Doubt(
    "on the user's word",
    "Some rulings count as the pool's own only on the user's word (`same_panel_as`).",
)


def names_its_subjects(subjects: Sequence[str], who: str = "Guesser") -> Doubt:
    return Doubt(
        "has subjects' names",
        f"The {who}'s own code or prompt names subjects that it played ({some(subjects, 6)}), so "
        "the score says little about any others.",
    )


def doubts_about(run: RunScore) -> Iterator[Doubt]:
    if run.unranked:
        yield Doubt("unranked", f"Unranked: {run.unranked}.")
    if run.extras:
        extras = plural(run.extras, "other round")
        yield Doubt("has extra rounds", f"This score leaves out the run's {extras}.")
    if run.on_stand_in:
        yield STAND_IN
    if run.score is not None and not run.ci and len(run.subjects) > 1:
        needs = "An interval needs two rounds of each subject."
        yield Doubt("no interval", f"{needs} {SHARED_LUCK.sentence}")
    elif run.ci and run.shares_luck:
        yield SHARED_LUCK
    yield from doubts_about_play(run)


def doubts_about_play(run: RunScore) -> Iterator[Doubt]:
    """Yield the doubts about the Guesser and its answers, but not about the rank or interval."""
    if run.on_users_word:
        yield ON_USERS_WORD
    if run.names_subjects:
        yield names_its_subjects(run.names_subjects)
    if run.cost_note:
        yield Doubt("may have cost more", f"The cost may be higher: {run.cost_note}.")
    for role, hosts in run.backends.items():
        if len(hosts) > 1:
            yield Doubt(
                f"{role_name(role)} on several hosts",
                f"The {role_name(role)} was spread over {', '.join(hosts)}. These may differ; "
                "`backend` in harness.toml pins one.",
            )
    if run.expected_wrong:
        yield Doubt(
            "predicted answers",
            f"About {run.expected_wrong:.1f} of the predicted answers should be wrong.",
        )


def runs_by_doubt(
    runs: Sequence[RunScore], doubts: Callable[[RunScore], Iterator[Doubt]] = doubts_about
) -> dict[Doubt, list[str]]:
    """Return each doubt once, with the runs that it is about."""
    found = defaultdict(list)
    for run in runs:
        for doubt in doubts(run):
            found[doubt].append(run.run)
    return dict(found)
