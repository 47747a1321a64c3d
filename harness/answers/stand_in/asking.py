"""What a stand-in is told, and how it must reply."""

from collections.abc import Sequence
from pathlib import Path
from string import Template

from harness.game.records import Action, Answer, Ask
from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.models.schemas import FirmAnswer, Shape
from harness.store.rulings import RecordedRuling

_FIRM = "Answer YES or NO, or UNKNOWN if the facts do not settle it."
_QUALIFIED = (
    "Answer RATHER_YES or RATHER_NO if the facts lean one way but leave a real gap, "
    "and UNKNOWN if they lean neither way."
)


class Said(Shape):
    answer: Answer
    sure: bool


class SaidFirmly(Said):
    answer: FirmAnswer


def shape(rules: Rules, action: Action) -> type[Said]:
    return Said if "RATHER_YES" in rules.answers_to(action) else SaidFirmly


def built_in_prompt(rules: Rules) -> str:
    template = Template(Path(__file__).with_name("prompt.md").read_text("utf-8").strip())
    return template.substitute(policy=_QUALIFIED if rules.qualified else _FIRM)


def briefing(prompt: str, subject: Subject) -> str:
    """Return the text that every question on a subject shares, so that servers can cache it."""
    names = f" (also called {', '.join(subject.aliases)})" if subject.aliases else ""
    notes = (f"- {note}" for note in subject.notes)
    lines = [prompt, "", f"Subject: {subject.name}{names}", subject.description or "", *notes]
    return "\n".join(lines)


def question(subject: Subject, nearest: Sequence[RecordedRuling], action: Action) -> str:
    """Write the question last, with the most similar ruling just before it."""
    lines = [f"- {_line(ruling.action)} {ruling.answer}" for ruling in reversed(nearest)]
    lines = ["Earlier questions about it, with the right answers:", *lines, ""] if lines else []
    if isinstance(action, Ask):
        asked = f"Question about the subject ({subject.name}):"
    elif action.description or subject.is_called(action.name):
        # The name has passed. Asked about all of a right guess, a small model rejects its wording.
        asked = f"The name is right. Is the part after | true of the subject ({subject.name})?"
    else:
        asked = (
            "Judge the name alone. "
            f"Is it a synonym or another name of the subject ({subject.name})?"
        )
    return "\n".join([*lines, f"{asked} {_line(action)}"])


def _line(action: Action) -> str:
    """Put an action on one line, so that a question cannot pose as an earlier ruling."""
    return " ".join(str(action).split())
