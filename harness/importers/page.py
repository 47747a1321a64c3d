"""Reads a round's page from the Deep20Bench site, saved as text.

Browsers differ in the blank lines and spaces that they put between elements, so every pattern
accepts any white space there. The page's own totals then confirm that nothing was lost.
"""

import re

from harness.errors import FileError
from harness.game import replies
from harness.game.canon import digest
from harness.game.records import ANSWERS, Action, Ask, Evidence, Guess, Reply, Ruling, Turn
from harness.game.subjects import Subject
from harness.importers import draft
from harness.importers.draft import Draft
from harness.store.lines import Costs, GuesserSetup
from harness.store.recording import Round
from harness.workspace.config import answer_token

MAX_PAGE_BYTES = 2**20
SAVE_AGAIN = "Open the round's page, select all of it, and save it again as text."

_TURN = re.compile(
    r"^(?:Q(\d{1,4})\s{0,9})?1 · Guesser (asks|guesses|reply rejected)"
    r"\s{0,9}(?:Not counted|Turn counted)?",
    re.MULTILINE,
)
_HEADLINE = r"(?:Identified|Did not identify) (.{1,2000}) (?:in|after) (\d{1,4}) counted question"
_SECTION = r"^(?:Recorded Guesser output|Validator rationale|Oracle evidence|2 · )"
_ENDINGS = {
    "Solved": "success",
    "Question limit reached": "limit_exhausted",
    "Too many format errors": "guesser_protocol_failure",
}


def is_page(text: str) -> bool:
    return "Deep20Bench" in text and bool(re.search("Benchmark edition|Guesser asks", text))


def page_run(played: Round) -> str:
    """Return the run id that the round would get as a page, from what every form shows alike."""
    header = played.header
    transcript = [" ".join(str(turn).split()) for turn in played.turns]
    return f"page-{digest([header.edition.name, header.subject_id, header.number, transcript])}"


class _Text:
    """A stretch of the page."""

    def __init__(self, text: str, file: object, place: str) -> None:
        self.text, self.file, self.place = text, file, place

    def find(self, pattern: str) -> str | None:
        found = re.search(pattern, self.text, re.MULTILINE)
        return found[1].strip() if found else None

    def need(self, pattern: str, what: str) -> str:
        if not (found := self.find(pattern)):
            raise self.lacks(what)
        return found

    def between(self, start: str, stop: str) -> str | None:
        parts = re.split(start, self.text, maxsplit=1, flags=re.MULTILINE)
        if len(parts) < 2:
            return None
        return re.split(stop, parts[1], maxsplit=1, flags=re.MULTILINE)[0].strip()

    def lacks(self, what: str) -> FileError:
        return FileError(self.file, f"{self.place} lacks {what}. {SAVE_AGAIN}")


def read_page(text: str, file: object) -> Round:
    lines = (line.strip(" \t\xa0") for line in text.split("\n"))
    text = re.sub(r"\n{4,}", "\n\n", "\n".join(lines))
    text = re.sub(r"^([12])\s{0,3}·\s{0,3}", r"\1 · ", text, flags=re.MULTILINE)
    top, *pieces = _TURN.split(text)
    head = _Text(top.replace("\xa0", " "), file, "the page's summary")
    start = _draft(head)
    said: list[Reply] = []
    turns: list[Turn] = []
    count = 0
    for number, index in enumerate(range(0, len(pieces), 3), 1):
        marker, kind, body = pieces[index : index + 3]
        if marker:
            count = int(marker)
        block = _Text(body, file, f"turn {number}")
        if kind == "reply rejected":
            reply, turn = _violation(block, number, count)
        else:
            reply, turn = _action(block, number, count, kind == "asks", start.panel)
        said.append(reply)
        turns.append(turn)
    played = _finish(head, start, said, turns)
    played.header = played.header.model_copy(update={"run": page_run(played)})
    return played


def _draft(head: _Text) -> Draft:
    begin = head.find(r"^BEGIN event\s*(\{.*\})$")
    prompt = head.between(r"^System message$", r"^BEGIN event")
    limit = int(head.need(r"(?<!\d)(\d{1,4}) question limit", "the question limit"))
    return Draft(
        form="page",
        run="page",
        number=int(head.need(r"^Round ([1-9]\d{0,2})$", "the round number")),
        subject=Subject(
            name=head.need(_HEADLINE, "the result"), category=draft.opening(begin).category
        ),
        edition=draft.edition_of(
            head.need(r"Edition (\d{1,3}\.\d{1,3}) settings", "the edition"), limit, head.file
        ),
        facts=None,
        models={},
        guesser=GuesserSetup(prompt=prompt, begin=begin),
    )


def _finish(head: _Text, start: Draft, said: list[Reply], turns: list[Turn]) -> Round:
    count = int(head.need(r"(?<!\d)(\d{1,4}) counted question", "the result"))
    calls = int(head.need(r"All (\d{1,4}) turn", "the number of turns"))
    reason = _ENDINGS.get(head.need(r"^Outcome\s*(.+)", "the outcome"))
    if not reason and turns and isinstance(turns[-1].action, Guess):
        reason = "validator_unknown" if turns[-1].answer == "UNKNOWN" else None
    if not reason:
        raise head.lacks("an outcome that this release knows")
    if reason == "guesser_protocol_failure" and calls - 1 == len(turns) == start.edition.limit:
        said.append(Reply(turn=calls, text=None, reported="ask"))
    if len(said) != calls:
        raise FileError(head.file, f"shows {len(turns)} of its {calls} turns. {SAVE_AGAIN}")
    cost = head.find(r"^Round cost\s*\$(\d{1,6}(?:\.\d+)?)")
    clock = re.findall(r"(\d{1,4})([hms])\b", head.find(r"^Duration\s*(.+)") or "")
    ms = sum(int(n) * {"h": 3_600_000, "m": 60_000, "s": 1000}[unit] for n, unit in clock)
    costs = Costs(total=float(cost) if cost else None)
    return start.round(said, turns, draft.ending(reason, count, None, costs, ms or None, calls))


def _violation(block: _Text, number: int, count: int) -> tuple[Reply, Turn]:
    kind = block.need(r"^Recorded type\s*(\w+)", "the kind of format error")
    block.need(r"^2 · (System)", "its end")
    turn = Turn.model_validate({"turn": number, "violation": kind, "count": count})
    shown = block.between(r"^What the model returned", r"^What a valid reply looks like") or ""
    _, *attempts = re.split(r"^Attempt \d+ · finish (\w+)$", shown, flags=re.MULTILINE)
    if not attempts:
        return Reply(turn=number, text=None, reported=turn.violation), turn
    *retried, text = (attempt.strip() for attempt in attempts[1::2])
    return Reply(turn=number, text=text, finish=attempts[-2], retried=tuple(retried)), turn


def _action(block: _Text, number: int, count: int, asks: bool, panel: str) -> tuple[Reply, Turn]:
    answer = block.need(r"^2 · (?:Answer check|Validator) returns\s*(.+)", "its answer")
    if answer_token(answer) not in ANSWERS:
        raise block.lacks("its answer")
    shown = block.between(r"\A", _SECTION) or ""
    name, _, description = shown.partition("\n")
    action: Action = Ask(shown) if asks else Guess(name, description.strip())
    reply = Reply(turn=number, text=None, reported=action)
    output = block.find(r"Required JSON format\s*(\{.*\})$") or ""
    # An editor that curls the quotes leaves only the page's account of the reply.
    if not isinstance(parsed := replies.parse(output), str):
        reply = Reply(turn=number, text=output, canonical=True)
        # The recorded output keeps white space that the browser collapsed, and lacks its notes.
        if _dense(action).startswith(_dense(parsed)):
            action = parsed
    evidence = _evidence(block)
    counted = int(block.find(r"^Oracle evidence\s*(\d{1,3})") or 0)
    ruling = Ruling.model_validate(
        {
            "answer": answer_token(answer),
            "panel": panel,
            "evidence": evidence,
            "evidence_omitted": max(0, counted - len(evidence)),
            "rationale": block.between(r"^Validator rationale", _SECTION),
        }
    )
    return reply, Turn(turn=number, action=action, count=count, ruling=ruling)


def _dense(action: Action) -> str:
    """Return an action's text without any white space."""
    return "".join(str(action).split())


def _evidence(block: _Text) -> list[Evidence]:
    shown = block.between(r"^Oracle evidence", r"^2 · ") or ""
    items = []
    for source in re.split(r"^Source \d+$", shown, flags=re.MULTILINE)[1:]:
        excerpt, opened, host = source.strip().rpartition("\nOpen ")
        excerpt, host = (excerpt, host) if opened else (host, "")
        items.append(
            Evidence(excerpt=excerpt.strip(), host=host or None, confirmed="model_reported")
        )
    return items
