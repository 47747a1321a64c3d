"""Lines on a terminal. Whatever a model wrote is printed, never obeyed."""

import typer

from harness.phrases import inert


def say(text: object = "", *, colour: str | None = None, bold: bool = False) -> None:
    typer.secho(inert(text), fg=colour, bold=bold or None)


def warn(text: object) -> None:
    typer.echo(inert(text), err=True)
