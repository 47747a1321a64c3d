"""The layout of `--help`: what is used every day comes first, and the rest is grouped."""

from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand

FIRST_COMMANDS = {
    "init": "Make a workspace, with sample rounds that need no key.",
    "record": "Play rounds in which a panel of models answers, and keep every answer.",
    "audit": "Find the panel's mistakes.",
    "eval": "Play your Guesser on the answers that were kept.",
    "compare": "See whether one run needs fewer questions than another.",
    "report": "Read the scores, the mistakes and every round in a browser.",
}
"""The commands that describe the harness to a newcomer, in the order of their use."""
JOBS = ("Start", "Replay", "Record", "Audit the Oracle", "Iterate on a Guesser", "Publish")
_HEADINGS = {"Start": "Set up", "Replay": "Read recordings"}

_GROUPS = {
    "What is played or read": "--subject --split --edition --seed",
    "More sources of answers": "--predict --agreement --goldens --answers-from",
    "Continuing and reusing runs": "--resume --calls-from --prompt-from --note",
    "Speed": "--jobs --cluster",
    "Output": "--json --help",
}
"""An option that is in no group is an everyday one."""
_GROUP_OF = {option: title for title, options in _GROUPS.items() for option in options.split()}
_FEW_OPTIONS = 6
"""A command with no more options than this lists them under one heading."""


def write_first_commands(formatter: Any, examples: Mapping[str, str]) -> None:
    with formatter.section("Start with these"):
        for name, summary in FIRST_COMMANDS.items():
            formatter.write(f"  {name:<9}{summary}\n  {'':<9}  $ {examples[name]}\n")


def write_other_commands(formatter: Any, jobs: Mapping[str, str], commands: Any) -> None:
    """List the remaining commands under their jobs. `jobs` gives the job of each command."""
    for job in JOBS:
        names = [name for name in jobs if jobs[name] == job and name not in FIRST_COMMANDS]
        if names:
            with formatter.section(_HEADINGS.get(job, job)):
                for name in names:
                    formatter.write(f"  {name:<14}{commands[name].get_short_help_str(120)}\n")


class GroupedOptions(TyperCommand):
    """A command whose help lists its everyday options first."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        options = [param for param in self.get_params(ctx) if param.param_type_name == "option"]
        sections: dict[str, list[Any]] = {title: [] for title in ("Options", *_GROUPS)}
        for option in options:
            group = _GROUP_OF.get(max(option.opts, key=len), "Options")
            if record := option.get_help_record(ctx):
                sections[group if len(options) > _FEW_OPTIONS else "Options"].append(record)
        arguments = [
            param.get_help_record(ctx)
            for param in self.params
            if param.param_type_name == "argument" and getattr(param, "help", None)
        ]
        for title, records in {"Arguments": arguments, **sections}.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)
