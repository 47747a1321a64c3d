"""Options that mean the same in several commands."""

from typing import Annotated

from typer import Option

Guesser = Annotated[
    str,
    Option("--guesser", metavar="G", help="A name in harness.toml, baseline, or file.py:function."),
]
Run = Annotated[
    str, Option("--run", metavar="RUN", help="The run's name. The same call resumes it.")
]
Subjects = Annotated[
    list[str] | None,
    Option("--subject", metavar="SUBJECT", help="Only this subject. Repeat it for more."),
]
Rounds = Annotated[int | None, Option("--rounds", metavar="N", help="Rounds for each subject.")]
Edition = Annotated[
    str | None,
    Option(
        "--edition", metavar="NAME", help="Default: harness.toml's, else the only one recorded."
    ),
]
PromptFrom = Annotated[
    str | None, Option("--prompt-from", metavar="RUN", help="Give the Guesser that run's prompt.")
]
MaxCost = Annotated[
    float | None, Option("--max-cost", metavar="USD", help="Stop before spending more, in all.")
]
Jobs = Annotated[
    int | None, Option("--jobs", metavar="N", min=1, max=256, help="Rounds to play at once.")
]
AnswersFrom = Annotated[
    str | None,
    Option(
        "--answers-from", metavar="POOL", help="The pool to answer from, or a run that used it."
    ),
]
Goldens = Annotated[bool, Option("--goldens", help="Let goldens override, fill in and veto.")]
Predict = Annotated[bool, Option("--predict", help="Estimate answers that logic cannot give.")]
Agreement = Annotated[
    float | None,
    Option("--agreement", metavar="SHARE", help="Target for --predict. Default: 0.97."),
]
Live = Annotated[bool, Option("--live", help="Send misses to the panel, and record its rulings.")]
Cluster = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="Play on this Dask scheduler.")
]
MaxWrong = Annotated[
    int | None, Option("--max-wrong", metavar="N", min=0, help="Fail above N wrong rulings.")
]
MaxErrorRate = Annotated[
    float | None,
    Option("--max-error-rate", metavar="SHARE", min=0, max=1, help="Fail above this sampled rate."),
]
Http = Annotated[bool, Option("--http", help="Also run today's prompts against the saved calls.")]
