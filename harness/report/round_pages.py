"""The pages of rounds and logs. A folder's are made again only if something they show changes."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial

import orjson

from harness import phrases, progress
from harness.answers.goldens import Expected
from harness.audit.facts import Facts
from harness.game.records import Turn, spelled
from harness.report.charts import mark
from harness.report.folder import Folder, links
from harness.report.names import Names, question_id
from harness.report.remarks import Remarks
from harness.report.rendering import macros, render
from harness.report.transcript import Transcript
from harness.store.quote_checks import Cited, QuoteCheck, quote_checks
from harness.store.recording import Log, Recording
from harness.store.store import Store


@dataclass
class _Shown:
    """All that the pages of one folder show, beside its cassettes."""

    frame: dict[str, object]
    index: str
    run_name: str
    remarks: dict[str, dict[int, Remarks]] = field(default_factory=dict)
    """By round, for each round that has a page."""
    round_names: dict[str, str] = field(default_factory=dict)
    """The names of the rounds that the pages link to."""
    expected: dict[str, Expected] = field(default_factory=dict)
    quotes: dict[Cited, QuoteCheck] = field(default_factory=dict)


def write_rounds(
    facts: Facts,
    names: Names,
    remarks: dict[str, dict[int, Remarks]],
    out: Folder,
    frame: dict[str, object],
) -> None:
    """Write each round's page and evidence, and for each subject a script with its rounds."""
    shown: dict[str, _Shown] = {}
    for name in names.rounds:
        run, folder = name.partition("/")[0], name.rpartition("/")[0]
        own = shown.setdefault(folder, _Shown(frame, out.index.name, names.runs.get(run, run)))
        own.remarks[name] = remarks.get(name, {})
    rows: dict[str, list[str]] = defaultdict(list)
    for folder, own in progress.counted(
        dict(_filled(shown, facts, names)).items(), "folders drawn"
    ):
        run, subject = folder.split("/")
        pages, listed = orjson.loads(
            zlib.decompress(facts.store.derived(_pages, run, subject, own))
        )
        rows[subject] += listed
        for page, text in pages.items():
            out.write(page, text.encode())
    for subject, listed in rows.items():
        out.write(f"subjects/{subject}.js", f"addRecordings([{','.join(listed)}]);\n".encode())


def _filled(shown: dict[str, _Shown], facts: Facts, names: Names) -> Iterator[tuple[str, _Shown]]:
    mentions = {row["folder"]: row for row in facts.db.named("mentions")}
    checks = cache(partial(quote_checks, facts.store))
    for folder, own in shown.items():
        subject, found = folder.partition("/")[2], mentions.get(folder, {})
        remarks = (one for turns in own.remarks.values() for one in turns.values())
        differing = (other.round for one in remarks for other in one.differing)
        linked = {*(found.get("sources") or ()), *differing} & names.rounds.keys()
        own.round_names = {name: names.rounds[name] for name in sorted(linked)}
        own.expected = {text: facts.covered[subject, text] for text in found.get("covered") or ()}
        own.quotes = {
            cited: checks(subject)[cited] for cited in map(tuple, found.get("quotes") or ())
        }
        yield folder, own


def _pages(store: Store, run: str, subject: str, shown: _Shown) -> bytes:
    """The files by name, and each round's row for the scripts. Pages repeat, so they pack well."""
    pages, rows = {}, []
    for held in store.recordings(map(store.path, shown.remarks)):
        name = held.name
        transcript = Transcript.of(held, lambda action: shown.expected.get(spelled(action)))
        turns = [_turn(turn, shown.expected) for turn in transcript.turns]
        grounds = {n: macros().grounds(ruling, shown.quotes) for n, _, ruling in held.ruled()}
        page = f"rounds/{name}.html"
        context = {**vars(shown), **shown.frame, **links(shown.index, page)}
        context |= {"t": transcript, "turns": turns, "remarks": shown.remarks[name]}
        pages[page] = render("round.html", **context, grounds=grounds)
        evidence = orjson.dumps([name, {str(n): str(text) for n, text in grounds.items()}])
        pages[f"evidence/{name}.js"] = f"EVIDENCE.set(...{evidence.decode()});\n"
        row = {"run": run, "subject": subject, **_row(held, transcript), "turns": turns}
        rows.append(orjson.dumps(row).decode())
    return zlib.compress(orjson.dumps([pages, rows]), 1)


def ending(reason: str | None) -> str:
    """How a round ended, in the one word that lists show."""
    return {None: "unfinished", "success": "solved", "capped": "capped"}.get(reason, "lost")


def _row(held: Recording, shown: Transcript) -> dict[str, object]:
    row = {"name": held.name, "kind": held.header.kind, "edition": held.header.edition.name}
    if isinstance(held, Log):
        return {**row, "outcome": "", "reason": shown.summary, "candidate": held.header.candidate}
    outcome = ending(shown.outcome.reason if shown.outcome else None)
    why = shown.outcome and phrases.ENDINGS[shown.outcome.code or shown.outcome.reason]
    reason = f"{why[0].upper()}{why[1:]}." if why else shown.summary
    return {
        **row,
        "number": held.header.number,
        "score": shown.score,
        "estimate": shown.estimate,
        "outcome": outcome,
        "reason": "" if outcome == "solved" else reason,
        "doubts": shown.doubts,
    }


def _turn(turn: Turn, covered: dict[str, Expected]) -> dict[str, object]:
    """Empty fields are left out, because a script holds every turn of a subject."""
    action, ruling = turn.action, turn.ruling
    expected = covered.get(spelled(action)) if action else None
    verdict = expected.verdict(ruling.answer) if expected and ruling else None
    fields: dict[str, object] = {"n": turn.turn, **mark(turn, verdict)._asdict()}
    if action and ruling:
        fields |= {
            "id": question_id(action),
            "answer": ruling.answer,
            "panel": ruling.panel,
            "match": ruling.reuse and ruling.reuse.match,
            "verdict": verdict,
        }
    if expected:
        golden = expected.goldens[0]
        by = f", labelled by {golden.labelled_by}" if golden.labelled_by else ""
        implied = f', implied by "{golden.action}"' if expected.match == "implied" else ""
        place = f"{golden.place}{by}{implied}"
        fields["golden"] = {"answers": expected.answers, "note": golden.note, "place": place}
    return {name: value for name, value in fields.items() if value}
