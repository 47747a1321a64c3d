"""Options that mean the same in several commands."""

from typing import Annotated, Any

from typer import Option

Declared = tuple[Any, object]
"""A parameter's type and default."""
Guesser = Annotated[
    str,
    Option("--guesser", metavar="G", help="A name in harness.toml, baseline, or file.py:function."),
]


def flag(name: str, text: str) -> Declared:
    return Annotated[bool, Option(name, help=text)], False


def value(kind: Any, usage: str, text: str, **bounds: Any) -> Declared:
    name, metavar = usage.split()
    return Annotated[kind | None, Option(name, metavar=metavar, help=text, **bounds)], None


SHARED = {
    "as_json": flag("--json", "Print one JSON document."),
    "subjects": value(list[str], "--subject SUBJECT", "Only this subject. Repeat it for more."),
    "split": value(str, "--split NAME", "Only the subjects of this split, such as dev."),
    "resume": flag(
        "--resume", "Go on with a run without checking that its function or program is unchanged."
    ),
    "only_runs": value(list[str], "--run RUN", "Only this run's rulings. Repeat it for more."),
    "only_edition": value(str, "--edition NAME", "Only this edition's rulings."),
    "seed": value(int, "--seed N", "Chooses the sample. Default: 0."),
    "rounds": value(int, "--rounds N", "Rounds for each subject."),
    "edition": value(str, "--edition NAME", "Default: harness.toml's, else the only one recorded."),
    "prompt_from": value(str, "--prompt-from RUN", "Give the Guesser that run's prompt."),
    "against": value(str, "--against RUN", "Use RUN's rounds, and prefer the answers that it got."),
    "answers_from": value(str, "--answers-from POOL", "A pool, or a run that used it."),
    "goldens": flag("--goldens", "Let goldens correct recorded answers and fill misses."),
    "predict": flag("--predict", "Estimate answers that logic cannot give."),
    "agreement": value(float, "--agreement SHARE", "Target for --predict. Default: 0.97."),
    "stand_in": flag("--stand-in", "Let the model in [stand_in] answer misses."),
    "note": value(str, "--note TEXT", "A note on the run, which `harness runs` shows."),
    "live": flag("--live", "Send misses to the panel, and record its rulings."),
    "max_cost": value(float, "--max-cost USD", "Stop before spending more, over all repeats."),
    "only_max_cost": value(float, "--max-cost USD", "Stop before this start spends more."),
    "jobs": value(int, "--jobs N", "Rounds to play at once.", min=1, max=4096),
    "cluster": value(str, "--cluster ADDRESS", "Play on this Dask scheduler."),
    "http": flag("--http", "Also run today's prompts against the saved calls."),
    "max_wrong": value(int, "--max-wrong N", "Fail above N wrong rulings.", min=0),
    "max_error_rate": value(float, "--max-error-rate SHARE", "Fail above this rate.", min=0, max=1),
    "out": value(str, "--out PATH", "A folder or .html file. Default: report/."),
}
SOURCES = "stand_in live predict agreement goldens answers_from"
LIMITS = "max_cost jobs"
LIMITS_OF_ONE_START = "only_max_cost jobs"
