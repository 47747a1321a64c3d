"""How close the command comes to the least that any program on these libraries could take."""

from benchmarks.timing import command, python, race, show
from harness import Workspace


def help_page(published: Workspace) -> None:
    """--help, beside importing typer and pydantic"""
    ours, floor = race(15, command(published, "--help"), python("-c", "import typer, pydantic"))
    show("CPU", ours.cpu, floor.cpu)


def bare_validation(published: Workspace) -> None:
    """replay, beside a script that only validates the same files with pydantic"""
    bare = python("-m", "benchmarks.bare", published.root)
    ours, floor = race(15, command(published, "replay"), bare)
    show("CPU", ours.cpu, floor.cpu)
