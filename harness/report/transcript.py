"""One round or log, with everything that a reader needs beside each turn."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from harness import phrases
from harness.analysis.calls import GuesserCall
from harness.analysis.parts import Mark, Part, account_of, bracketed, mistaken_turns
from harness.game import replies
from harness.game.briefing import begin_message
from harness.game.records import Action, Answer, Guess, Outcome, Reply, Reuse, Ruling, Turn, total
from harness.game.state import points
from harness.passages import MARGIN, evidence_lines, source_lines, turn_line
from harness.results import Block, Line, Result, Verbatim
from harness.scoring.scores import rests_on
from harness.store.lines import Costs, LogHeader, Panel, Pause, RoundHeader
from harness.store.playback import recompute
from harness.store.quote_checks import QuoteCheck
from harness.store.recording import Log, Recording, Round
from harness.store.summaries import RoundSummary

if TYPE_CHECKING:
    from harness.answers.goldens import Expected


@dataclass(frozen=True)
class Transcript(Result):
    TABLE = "turns"

    round: str
    header: RoundHeader | LogHeader
    panel: Panel | None
    pause: Pause | None
    lost_calls: int
    turns: list[Turn]
    summary: str
    cost: Costs
    begin: str | None = None
    outcome: Outcome | None = None
    score: int | None = None
    estimate: bool = False
    ms: int | None = None
    replies: list[Reply] = field(default_factory=list)
    violations: int | None = None
    last_words: str | None = None
    """A last reply that has no turn: forfeited, or still waiting for its ruling."""
    quote_checks: list[QuoteCheck] = field(default_factory=list)
    """What `verify` found when it checked these turns' quotes."""
    doubts: list[str] = field(default_factory=list)
    """Rulings on guesses that look mistaken, and so put the outcome in doubt."""
    marks: list[Mark] = field(default_factory=list)
    """What each turn of a round was spent on."""
    parts: dict[Part, int] = field(default_factory=dict)
    calls: list[GuesserCall] = field(default_factory=list)
    """The model calls that the Guesser made through the harness."""

    @property
    def facts(self) -> dict[str, str]:
        header = self.header
        facts = {
            "Edition": f"{header.edition.name}, limit {header.edition.limit}",
            "Rulings by": header.pool or (self.panel.id if self.panel else "no panel"),
            "Malformed replies": "not kept" if self.violations is None else str(self.violations),
            "Cost": phrases.dollars(self.cost.total, self.lost_calls > 0),
            "Time": phrases.duration(self.ms),
        }
        if isinstance(header, LogHeader):
            return {name: facts[name] for name in ("Edition", "Rulings by", "Cost")}
        return {"Guesser": header.guesser.name or "not named", **facts}

    @property
    def last_line(self) -> str:
        state = "not allowed on the final turn" if self.outcome else "no ruling yet"
        return f"{phrases.one_line(self.last_words)}  [{state}]"

    def blocks(self, raw: bool = False, brief: bool = False) -> Iterator[Block]:
        """Yield the transcript.

        `raw` adds the prompt, calls, replies and memory. `brief` gives only a line for each turn.
        """
        yield from self._brief() if brief else self._full(raw)
        if self.last_words:
            yield Verbatim(f"{self.replies[-1].turn:>3}  {self.last_line}")
        if raw:
            ruled = {turn.turn for turn in self.turns}
            begun = {made.turn for made in self.calls} | {reply.turn for reply in self.replies}
            for number in sorted(begun - ruled):
                yield from self._behind(number)
        if (origin := self.header.origin) and not brief:
            yield f"\nImported ({', '.join(origin.forms)}). Data: {origin.credit}"

    def _brief(self) -> Iterator[Block]:
        yield Line(f"{self.round}: {self.summary}", "strong")
        width = max((len(turn.answer or "") for turn in self.turns), default=0)
        notes = bracketed(self.marks)
        for turn in self.turns:
            reuse = turn.ruling and turn.ruling.reuse
            said = phrases.one_line(turn.action or f"Malformed reply ({turn.violation})")
            line = f"{turn.turn:>3}  {turn.answer or '-':<{width}}  {said}"
            line += f"  ({reuse.match})" if reuse else ""
            yield Verbatim(line + notes.get(turn.turn, ""))

    def _full(self, raw: bool) -> Iterator[Block]:
        yield Verbatim(f"{self.header.subject.name}: {self.round}", "strong")
        yield self.summary
        yield from (Line(doubt, "caution") for doubt in self.doubts)
        yield Verbatim("   ".join(f"{name}: {fact}" for name, fact in self.facts.items()), "quiet")
        if raw and isinstance(self.header, RoundHeader):
            yield Line("\nSystem message", "strong")
            yield Verbatim((self.header.guesser.prompt or "not kept").rstrip(), "quiet", 2)
            yield Verbatim(str(self.begin), "quiet", 2)
        attempts = {reply.turn: (*reply.retried, reply.text) for reply in self.replies}
        notes = bracketed(self.marks)
        for turn in self.turns:
            yield from ("", Verbatim(turn_line(turn).text + notes.get(turn.turn, ""), "strong"))
            for text in attempts.get(turn.turn, ()) if raw or turn.violation else ():
                said = "(text not kept)" if text is None else f"raw: {text}"
                yield Verbatim(said, "quiet", MARGIN)
            if raw:
                yield from self._behind(turn.turn)
            if turn.ruling:
                yield from self._grounds(turn.ruling)

    def _behind(self, turn: int) -> Iterator[Block]:
        for heading, text in self.behind_the_move(turn):
            yield Verbatim(heading, indent=MARGIN)
            yield Verbatim(text, "quiet", MARGIN + 2)

    def behind_the_move(self, turn: int) -> Iterator[tuple[str, str]]:
        """Yield a move's calls, their reasoning and its memory, each with a heading."""
        for number, call in enumerate((call for call in self.calls if call.turn == turn), 1):
            name = f"Call {number}, to {call.model}"
            if call.request is not None:
                yield f"{name} ({_price_of(call)})", call.request
            if call.reasoning:
                yield f"{name}: its reasoning", call.reasoning
            if call.request is not None:
                yield f"{name}: its reply", call.reply
        for reply in self.replies:
            if reply.turn == turn and reply.memory is not None:
                yield "Memory for the next turn", json.dumps(reply.memory, ensure_ascii=False)

    def _grounds(self, ruling: Ruling) -> Iterator[Block]:
        if reuse := ruling.reuse:
            yield Line(reuse_in_words(reuse), "caution", MARGIN)
            yield from source_lines(reuse.sources, reuse.of, MARGIN + 2)
        if len(ruling.votes) > 1:
            votes = ", ".join(f"{vote.role.title()} {vote.answer}" for vote in ruling.votes)
            yield Line(f"Votes: {votes}", indent=MARGIN)
        if ruling.rationale:
            yield Verbatim(f"Why: {ruling.rationale}", indent=MARGIN)
        yield from evidence_lines(ruling.evidence, self.quote_checks)
        if omitted := ruling.evidence_omitted:
            yield Line(f"({phrases.plural(omitted, 'source')} not kept)", "quiet", MARGIN)

    @classmethod
    def of(
        cls, held: Recording, expected: Callable[[Action], Expected | None] = lambda _: None
    ) -> Transcript:
        panel = held.panels[-1] if held.panels else None
        shared = held.name, held.header, panel, held.pause, len(held.lost), turns_of(held)
        if isinstance(held, Log):
            paid = [ruling.cost for _, _, ruling in held.ruled() if not ruling.reuse]
            paid += held.paid_at(held.next_turn).values()
            return cls(*shared, _contents(held), Costs(total=total(paid)))
        header, opening, summed = held.header, held.opening, RoundSummary.of(held)
        if summed.outcome and summed.outcome.reason == "guesser_protocol_failure":
            # An import's source may not say which rule was broken, but its replies do.
            summed = replace(summed, outcome=recompute(held, header.edition))
        account = account_of(held, mistakes_in(held, expected))
        move = replies.read(held.replies[-1]) if len(held.replies) > len(held.turns) else None
        last_words = "(a question; its words were not kept)" if move == "ask" else str(move or "")
        return cls(
            *shared,
            _summary(held, summed),
            summed.costs,
            begin=header.guesser.begin or begin_message(opening.category, opening.token),
            outcome=summed.outcome,
            score=points(header.edition, summed.outcome) if summed.outcome else None,
            estimate=bool(summed.estimates),
            ms=held.end.ms if held.end else None,
            replies=held.replies,
            violations=held.violations if held.kept_its_turns else None,
            last_words=last_words or None,
            doubts=list(dict.fromkeys(_doubts(held, expected))),
            marks=account.marks,
            parts=account.parts(),
        )


def _price_of(call: GuesserCall) -> str:
    facts = [f"cost {phrases.dollars(call.cost)}", phrases.duration(call.ms)]
    if call.input_tokens is not None and call.output_tokens is not None:
        facts.append(f"{call.input_tokens:,} tokens in and {call.output_tokens:,} out")
    if call.taken_from:
        facts.append(f"taken over from {call.taken_from}")
    return ", ".join(facts)


def mistakes_in(played: Round, expected: Callable[[Action], Expected | None]) -> list[int]:
    """Return the numbers of the turns whose answers the goldens show to be mistaken."""

    def verdict(action: Action, answer: Answer) -> str | None:
        golden = expected(action)
        return golden.verdict(answer) if golden else None

    return mistaken_turns(played, verdict)


def reuse_in_words(reuse: Reuse) -> str:
    how = [reuse.match]
    if reuse.sure is not None:
        how.append("sure" if reuse.sure else "unsure")
    if reuse.confidence is not None:
        how.append(f"confidence {phrases.percent(reuse.confidence)}")
    return f"Not a new ruling ({', '.join(how)})" + (f": {reuse.note}" if reuse.note else "")


def turns_of(held: Recording) -> list[Turn]:
    """Return a round's turns, or a log's entries in the form of turns."""
    if isinstance(held, Round):
        return held.turns
    return [
        Turn(turn=n, action=action, count=n, ruling=ruling) for n, action, ruling in held.ruled()
    ]


def _contents(log: Log) -> str:
    header, count = log.header, len(log.entries)
    if header.candidate:
        return f"{phrases.plural(count, 'second opinion')} by {header.candidate}."
    if header.kind == "verify":
        return "A log of quote checks. Each shows beside the ruling that it is about."
    kept = header.kept_from
    whence = f"kept from {kept}, which was removed" if kept else "made outside any game"
    matches = {entry.ruling.reuse and entry.ruling.reuse.match for entry in log.entries}
    if matches == {"stand_in"}:
        return f"{phrases.plural(count, 'answer')} by a stand-in, {whence}."
    return f"{phrases.plural(count, 'answer' if any(matches) else 'ruling')} {whence}."


def _summary(played: Round, summed: RoundSummary) -> str:
    counted = phrases.plural(played.count, "counted question")
    if not (outcome := summed.outcome):
        when = f"after {counted}" if played.kept_its_turns else "(its turns were not kept)"
        return f"Unfinished {when}: {played.pause.message if played.pause else 'cut off'}"
    counted += (
        f" (an estimate, resting on {rests_on(summed.estimates)})" if summed.estimates else ""
    )
    if outcome.reason == "success":
        missed = f" Moves that got no answer add {outcome.misses}." if outcome.misses else ""
        return f"Solved in {counted}.{missed}"
    why = phrases.ENDINGS[outcome.code or outcome.reason]
    rule = "" if outcome.reason == "capped" else ", the limit plus one"
    scored = points(played.header.edition, outcome)
    return f"Not solved after {counted}: {why}. Scored as {scored}{rule}."


def _doubts(played: Round, expected: Callable[[Action], Expected | None]) -> Iterator[str]:
    """Yield a sentence for each ruling on a guess that looks mistaken.

    A golden decides where there is one. Otherwise the guess is compared with the subject's names.
    """
    subject = played.header.subject
    for _, guess, ruling in played.ruled():
        if not isinstance(guess, Guess):
            continue
        said, answer = f'"{phrases.one_line(guess.name)}"', ruling.answer
        if golden := expected(guess):
            if golden.verdict(answer) == "acceptable":
                continue
            if answer == "YES":
                yield f"The accepted guess was {said}, which a golden rejects."
            elif golden.answers == ("YES",):
                yield f"A correct guess, {said}, was ruled {answer}. A golden says YES."
        elif answer != "YES" and subject.is_called(guess.name):
            yield f"The guess {said} is the subject's correct name, yet it was ruled {answer}."
        elif answer == "YES" and not subject.is_evoked(guess):
            yield f"The accepted guess was {said}, which is not a known name of {subject.name}."
