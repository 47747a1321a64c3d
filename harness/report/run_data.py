"""Writes each run's rounds, and the logs, as data that the browser lays out.

Lists need only a row for each round. Evidence and prompts are most of the bytes, so they lie apart,
in files that a page loads when it shows them.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import orjson

from harness import phrases, progress
from harness.analysis.calls import guesser_calls
from harness.analysis.spending import Spending, spending_of
from harness.answers.goldens import Expected
from harness.audit.facts import Facts
from harness.audit.tables import RULING_DETAILS
from harness.errors import FileError
from harness.game import replies
from harness.game.records import Action, Guess, Reply, Ruling, Turn, spelled
from harness.report.folder import Folder
from harness.report.names import Names, question_id
from harness.report.transcript import Transcript, mistakes_in, reuse_in_words
from harness.store.lines import LogHeader, RoundHeader
from harness.store.recording import Recording, Round
from harness.store.store import Store

_ROUNDS_IN_A_FILE = 25
"""A file for each round or subject would make a report of many subjects slow to write and copy."""
_LONGEST_TEXT = 4_000
"""A page shows this many characters of a Guesser's request, reply, reasoning or memory."""
TURN_FIELDS = (
    *("n", "text", "id", "answer", "guess", "estimated", "match", "panel"),
    *("part", "note", "blamesPanel"),
)
"""The browser's names for a turn's values. Naming them in each turn would double the size."""
_NOT_LISTED = {"rationale", "model", "cost", "cost_estimated", "ms", "fills"}
"""The `RULING_DETAILS` that a page words in its own way or, in the case of `fills`, leaves out."""
Cited = dict[str, Expected]
"""The goldens that a run's transcripts cite, by `SUBJECT/TEXT`."""


def cited_goldens(facts: Facts) -> dict[str, Cited]:
    """Return the goldens that each run's transcripts cite.

    A run is read again only if its cassettes change, or one of these goldens.
    """
    covered = facts.covered
    cited: dict[str, Cited] = defaultdict(dict)
    for run, subject, action in facts.db.tuples(
        "SELECT DISTINCT run, subject, action FROM kept.turns "
        "JOIN internal.expected USING (subject, action, answer) "
        "WHERE verdict = 'wrong' OR kind = 'guess' ORDER BY ALL"
    ):
        cited[run][f"{subject}/{action}"] = covered[subject, action]
    return cited


def spending(
    store: Store, run: str, goldens: Cited, subjects: list[str], each: int | None
) -> Spending:
    """Return what the run's turns were spent on, as `explain` gives it."""
    return spending_of(
        store, run, subjects, lambda held: mistakes_in(held, _lookup(held, goldens)), each
    )


def write_runs(store: Store, cited: dict[str, Cited], names: Names, out: Folder) -> None:
    for run in progress.counted(names.with_logs, "runs written"):
        packed = store.derived(_files, run, cited[run], _calls_stamp(store, run))
        rows, *details = zlib.decompress(packed).split(b"\n")
        out.write_data(f"runs/{run}", orjson.Fragment(rows))
        for number, text in enumerate(details):
            out.write_data(f"details/{run}/{number}", orjson.Fragment(text))


def _calls_stamp(store: Store, run: str) -> list[tuple[str, int, int]]:
    """Stamp a run's saved calls, since the index watches only the cassettes beside them."""
    found = ((path, path.stat()) for path in sorted((store.folder / run).glob("*/*.http.json")))
    return [(ascii(path.name), stat.st_size, stat.st_mtime_ns) for path, stat in found]


def _files(store: Store, run: str, goldens: Cited, _calls: object) -> bytes:
    """Return compressed lines of JSON: the run's rows, then one line for each file of details.

    `_calls` is unused. It is an argument so that the cached result is dropped when saved calls
    change.
    """
    shown = _transcripts(store, run, goldens)
    rows: list[dict[str, object]] = []
    files: list[bytes] = []
    while batch := list(islice(shown, _ROUNDS_IN_A_FILE)):
        rows += [{**_row(transcript), "file": len(files)} for transcript in batch]
        texts: dict[str, int] = {}
        rounds = {transcript.round: _details(transcript, texts) for transcript in batch}
        files.append(orjson.dumps({"rounds": rounds, "texts": list(texts)}))
    return zlib.compress(b"\n".join([orjson.dumps(rows), *files]), 1)


def _transcripts(store: Store, run: str, goldens: Cited) -> Iterator[Transcript]:
    for held in store.recordings(store.paths(run)):
        shown = Transcript.of(held, _lookup(held, goldens))
        try:
            calls = guesser_calls(store, held) if isinstance(held, Round) else []
        except FileError:
            # The round itself is whole, so it is shown without its calls.
            yield replace(shown, summary=f"{shown.summary} {_unread_calls(store, held.name)}")
        else:
            yield replace(shown, calls=calls)


def _unread_calls(store: Store, name: str) -> str:
    file = store.http_path(name).relative_to(store.root).as_posix()
    return f"The Guesser's calls are not shown, because {file} could not be read."


def _lookup(held: Recording, goldens: Cited) -> Callable[[Action], Expected | None]:
    return lambda action: goldens.get(f"{held.header.subject_id}/{spelled(action)}")


def ending(reason: str | None) -> str:
    """Return the one word that lists show for how a round ended."""
    return {None: "unfinished", "success": "solved", "capped": "capped"}.get(reason, "lost")


def _row(shown: Transcript) -> dict[str, object]:
    header = shown.header
    notes = {mark.turn: (mark.part, str(mark), int(mark.blames_panel)) for mark in shown.marks}
    turns = [(*_turn(turn, header.pool), *notes.get(turn.turn, ())) for turn in shown.turns]
    row = {"name": shown.round, "kind": header.kind, "edition": header.edition.name, "turns": turns}
    if isinstance(header, LogHeader):
        return {**row, "reason": shown.summary, "candidate": header.candidate}
    outcome = ending(shown.outcome.reason if shown.outcome else None)
    why = shown.outcome and phrases.ENDINGS[shown.outcome.code or shown.outcome.reason]
    reason = f"{why[0].upper()}{why[1:]}." if why else shown.summary
    return {
        **row,
        "number": header.number,
        "score": shown.score,
        "estimate": shown.estimate,
        "outcome": outcome,
        "reason": "" if outcome == "solved" else reason,
        "doubts": shown.doubts,
    }


def _turn(turn: Turn, pool: str | None) -> tuple[object, ...]:
    """Return the values of `TURN_FIELDS` that precede the turn's mark."""
    action, ruling = turn.action, turn.ruling
    if not (action and ruling):
        why = turn.violation and phrases.VIOLATIONS[turn.violation]
        return turn.turn, f"Malformed reply: {why}", "", "", 0, 0, "", ""
    flags = int(isinstance(action, Guess)), int(bool(ruling.estimated_by(pool)))
    source = (ruling.reuse.match, "") if ruling.reuse else ("", ruling.panel)
    return turn.turn, spelled(action), question_id(action), ruling.answer, *flags, *source


def _details(shown: Transcript, texts: dict[str, int]) -> dict[str, object]:
    """Return what only a round's own page shows.

    Rounds repeat their prompts, so each prompt is added to `texts` and given by its place there.
    """
    said = {reply.turn: reply for reply in shown.replies}
    setup = _setup(shown, shown.header) if isinstance(shown.header, RoundHeader) else {}
    return {
        "summary": shown.summary,
        "facts": shown.facts,
        "setup": {name: texts.setdefault(text, len(texts)) for name, text in setup.items() if text},
        "last": shown.last_words and shown.last_line,
        "why": {
            str(turn): reasons
            for turn in range(1, len(shown.turns) + 2)
            if (reasons := _why_it_moved(shown, turn))
        },
        "turns": [
            _grounds(turn.ruling, str(turn.action)) | _output(said.get(turn.turn), turn.action)
            for turn in shown.turns
        ],
    }


def _why_it_moved(shown: Transcript, turn: int) -> list[tuple[str, str]]:
    rest = f"…\n(For the rest: harness show {shown.round}#{turn} --raw)"
    return [
        (heading, text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + rest)
        for heading, text in shown.behind_the_move(turn)
    ]


def _setup(shown: Transcript, header: RoundHeader) -> dict[str, str | None]:
    roles = {"guesser": header.guesser.model, **(shown.panel.roles if shown.panel else {})}
    models = []
    for role, setup in roles.items():
        if not setup:
            continue
        line = f"{phrases.role_name(role)}: {setup.model}"
        if setup.effort:
            line += f", {setup.effort} effort"
        if setup.prompt_version:
            line += f", prompt {setup.prompt_version}"
        models.append(line)
    return {
        "System message": header.guesser.prompt or "Not kept.",
        "First message": shown.begin,
        "After a malformed reply": header.guesser.format_error,
        "Models": "\n".join(models),
        "Subject": header.subject.description,
    }


def _grounds(ruling: Ruling | None, question: str) -> dict[str, object]:
    """Return what `grounds` in grounds.js shows of a ruling. Empty parts are left out."""
    if not ruling:
        return {}
    reviewed = len(ruling.votes) > 1
    votes = [(phrases.role_name(v.role), v.answer, v.rationale, v.basis) for v in ruling.votes]
    fields = {
        "reuse": ruling.reuse and reuse_in_words(ruling.reuse),
        "sources": [
            (s.round, s.turn, "" if s.question == question else s.question, s.answer, s.panel)
            for s in (ruling.reuse.sources if ruling.reuse else ())
        ],
        "rationale": None if reviewed else ruling.rationale,
        "evidence": [(e.excerpt, e.url, e.host, e.kind, e.confirmed) for e in ruling.evidence],
        "omitted": ruling.evidence_omitted,
        "votes": votes if reviewed else None,
        "made": " · ".join(_how_it_was_made(ruling)),
    }
    return {name: value for name, value in fields.items() if value}


def _how_it_was_made(ruling: Ruling) -> Iterator[str]:
    """Yield a ruling's model, its cost and time, and each further detail as `name: value`."""
    if ruling.model:
        yield ruling.model
    if ruling.ms is not None:
        share = "estimated share: " if ruling.cost_estimated else ""
        yield f"{share}cost {phrases.dollars(ruling.cost)}, time {phrases.duration(ruling.ms)}"
    for name in RULING_DETAILS:
        if name not in _NOT_LISTED and (value := getattr(ruling, name)) is not None:
            yield f"{name.replace('_', ' ')}: {value}"


def _output(reply: Reply | None, action: Action | None) -> dict[str, object]:
    """Return the Guesser's own words, if they are more than its move in the standard form."""
    if not reply or (action and not reply.retried and reply.text == replies.render(action)):
        return {}
    return {"output": ([*reply.retried, reply.text], reply.canonical, reply.finish)}
