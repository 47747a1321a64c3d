"""A round's transcript."""

from collections.abc import Iterable

from rich.text import Text

from harness.cli.names import named
from harness.cli.tables import ANSWER_STYLES, indented, text
from harness.cli.terminal import say
from harness.game.records import Evidence, Guess, Reply, Reuse, Ruling, Turn
from harness.phrases import CONFIRMATIONS, VIOLATIONS, one_line, plural
from harness.report.transcript import Transcript
from harness.store.lines import RoundHeader
from harness.store.quote_checks import Cited, QuoteCheck

_MARGIN = 7


def present_transcript(transcript: Transcript, *, raw: bool) -> None:
    _present_summary(transcript)
    if raw and isinstance(transcript.header, RoundHeader):
        say("\nSystem message", bold=True)
        indented((transcript.header.guesser.prompt or "not kept").rstrip(), 2, "dim")
        indented(transcript.begin, 2, "dim")
    replies = {reply.turn: reply for reply in transcript.replies}
    for turn in transcript.turns:
        say()
        present_turn(turn)
        if turn.turn in replies and (raw or turn.violation):
            _present_reply(replies[turn.turn])
        if turn.ruling:
            present_ruling(turn.ruling, transcript.quote_checks)
    if transcript.last_words:
        say()
        indented(_last_words(transcript), 0)
    if origin := transcript.header.origin:
        say(f"\nImported ({', '.join(origin.forms)}). Data: {origin.credit}")


def present_brief(transcript: Transcript) -> None:
    """Lines are never folded, so that each turn is one line for grep and diff."""
    say(f"{named(transcript.round)}: {transcript.summary}", bold=True)
    width = max((len(turn.answer or "") for turn in transcript.turns), default=0)
    for turn in transcript.turns:
        reuse = turn.ruling and turn.ruling.reuse
        said = one_line(turn.action or f"Malformed reply ({turn.violation})")
        line = f"{turn.turn:>3}  {turn.answer or '-':<{width}}  {said}"
        say(f"{line}  ({reuse.match})" if reuse else line)
    if transcript.last_words:
        say(_last_words(transcript))


def _last_words(transcript: Transcript) -> str:
    state = "not allowed on the final turn" if transcript.outcome else "no ruling yet"
    return f"{transcript.replies[-1].turn:>3}  {one_line(transcript.last_words)}  [{state}]"


def _present_summary(transcript: Transcript) -> None:
    header = transcript.header
    say(f"{header.subject.name}: {transcript.round}", bold=True)
    say(transcript.summary)
    for doubt in transcript.doubts:
        say(doubt, colour="yellow")
    facts = transcript.facts
    indented("   ".join(f"{name}: {value}" for name, value in facts.items()), 0, "dim")


def present_turn(turn: Turn) -> None:
    why = turn.violation and f"Malformed reply: {VIOLATIONS[turn.violation]} ({turn.violation})"
    said = text(turn.action or why, "bold")
    answer = turn.answer or "FORMAT_ERROR"
    line = Text.assemble(
        f"{turn.turn:>3}  ", said, "  ", (answer, ANSWER_STYLES.get(answer, "cyan"))
    )
    if isinstance(turn.action, Guess) and turn.count < turn.turn:
        line.append("  not counted", "dim")
    indented(line, 0)


def _present_reply(reply: Reply) -> None:
    for attempt in (*reply.retried, reply.text):
        indented("(text not kept)" if attempt is None else f"raw: {attempt}", _MARGIN, "dim")


def present_ruling(ruling: Ruling, checks: Iterable[QuoteCheck] = ()) -> None:
    if ruling.reuse:
        _present_reuse(ruling.reuse)
    if len(ruling.votes) > 1:
        votes = ", ".join(f"{vote.role.title()} {vote.answer}" for vote in ruling.votes)
        indented(f"Votes: {votes}", _MARGIN, "cyan")
    if ruling.rationale:
        indented(f"Why: {ruling.rationale}", _MARGIN)
    present_evidence(ruling.evidence, checks)
    if ruling.evidence_omitted:
        indented(f"({plural(ruling.evidence_omitted, 'source')} not kept)", _MARGIN, "dim")


def present_evidence(evidence: Iterable[Evidence], checks: Iterable[QuoteCheck] = ()) -> None:
    checked: dict[Cited, QuoteCheck] = {(one.url, one.excerpt): one for one in checks}
    for number, item in enumerate(evidence, 1):
        quoted = f'"{item.excerpt}"' if item.kind == "quotation" else f"Summary: {item.excerpt}"
        indented(f"[{number}] {quoted}", _MARGIN)
        where = item.url or item.host or "the subject's notes"
        indented(f"{where} ({CONFIRMATIONS[item.confirmed]})", _MARGIN + 4, "dim")
        if check := checked.get((item.url, item.excerpt)):
            indented(check, _MARGIN + 4, "green" if check.status == "found" else "yellow")


def _present_reuse(reuse: Reuse) -> None:
    confidence = "" if reuse.confidence is None else f", confidence {reuse.confidence:.1%}"
    note = f": {reuse.note}" if reuse.note else ""
    indented(f"Not a new ruling ({reuse.match}{confidence}){note}", _MARGIN, "magenta")
    for source in reuse.sources:
        said = f"{source.question} {source.answer}"
        indented(f"from {named(source.round)}, turn {source.turn}: {said}", _MARGIN + 2, "dim")
    if reuse.of:
        indented(some_sources(len(reuse.sources), reuse.of), _MARGIN + 2, "dim")


def some_sources(shown: int, of: int) -> str:
    return f"These are {shown} of {of:,} sources. `harness search --sources` lists rulings in full."
