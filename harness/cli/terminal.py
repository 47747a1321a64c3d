"""Lines on a terminal. Whatever a model wrote is printed, never obeyed."""

import re

import typer

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: object) -> str:
    """Text with its control and direction characters spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: object = "", *, colour: str | None = None, bold: bool = False) -> None:
    typer.secho(inert(text), fg=colour, bold=bold or None)


def warn(text: object) -> None:
    typer.echo(inert(text), err=True)
