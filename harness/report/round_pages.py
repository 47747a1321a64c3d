"""The page of each round and log. It is made again only if something that it shows has changed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

import orjson

from harness import phrases, progress
from harness.answers.goldens import Expected
from harness.audit.facts import Facts
from harness.game.canon import digest
from harness.game.records import Action, Guess, Outcome, Turn
from harness.matching.wording import is_junk
from harness.report.charts import mark
from harness.report.folder import Folder
from harness.report.names import Names, question_id
from harness.report.remarks import Remarks, checked_quotes
from harness.report.rendering import macros, render
from harness.report.transcript import Transcript
from harness.scoring.comparison import Moves, moves_of
from harness.store.lines import LOGS
from harness.store.recording import Log, Recording, Round


@dataclass(frozen=True)
class Listed:
    """What the other pages need of a round or log, so that they never read its cassette."""

    name: str
    run: str
    subject: str
    outcome: str
    limit: int
    checksums: dict[str, int]
    row: bytes
    """As JSON, for the pages' scripts."""
    packed_moves: bytes

    @property
    def moves(self) -> Moves:
        return [(said, answer) for said, answer in orjson.loads(self.packed_moves)]

    @classmethod
    def unpack(cls, name: str, packed: bytes) -> "Listed":
        head, row, moves = packed.split(b"\n")
        return cls(name, **orjson.loads(head), row=row, packed_moves=moves)


class RoundPages:
    def __init__(
        self,
        facts: Facts,
        names: Names,
        remarks: dict[str, dict[int, Remarks]],
        folder: Folder,
        frame: dict[str, object],
    ) -> None:
        """`frame` is what every page shows around its content."""
        self._facts, self._store, self._folder, self._frame = facts, facts.store, folder, frame
        self._names, self._remarks = names, remarks
        self.quotes = cache(partial(checked_quotes, facts.store))

    def write(self) -> Iterator[Listed]:
        cited, shared = self._cited(), cache(self._shared)
        for name in progress.counted(self._names.rounds, "pages written"):
            folder, remarks = name.rpartition("/")[0], self._remarks.get(name, {})
            differing = (other.round for one in remarks.values() for other in one.differing)
            linked = sorted({*cited[name], *differing} & self._names.rounds.keys())
            run, _, subject = folder.partition("/")
            # All that a page takes from outside its cassette is here, or in `shared`.
            context: dict[str, object] = {
                "run_name": self._names.runs.get(run, run),
                "round_names": {other: self._names.rounds[other] for other in linked},
                "remarks": remarks,
            }
            make = partial(self._make, name, context)
            try:
                packed = self._store.listed_bytes(
                    f"page/{name}", [folder], make, context, shared(subject)
                )
                listed = Listed.unpack(name, packed)
                if not all(self._folder.keep(*file) for file in listed.checksums.items()):
                    listed = Listed.unpack(name, make())
            except _Unreadable:
                continue
            yield listed

    def _cited(self) -> dict[str, set[str]]:
        cited = defaultdict(set)
        for run in (*self._names.runs, LOGS):
            for citation in self._store.citations(run):
                cited[citation.by].add(citation.round)
        for name, source in self._facts.db.tuples(
            "SELECT round, split_part(cites, '#', 1) FROM kept.turns WHERE origin = 'copy'"
        ):
            cited[name].add(source)
        return cited

    def _shared(self, subject: str) -> str:
        goldens = [golden for golden in self._facts.goldens.all if golden.subject == subject]
        person = bool(goldens) and self._facts.workspace.subjects[subject].is_person
        shown = goldens, person, self.quotes(subject), self._frame, self._folder.index.name
        return digest(repr(shown), 24)

    def _expected(self, subject: str, action: Action) -> Expected | None:
        junk = not isinstance(action, Guess) and is_junk(action.question)
        return None if junk else self._facts.goldens.expect(subject, action)

    def _make(self, name: str, context: dict[str, object]) -> bytes:
        if not (held := next(self._store.recordings([self._store.path(name)]), None)):
            raise _Unreadable
        header, subject = held.header, held.header.subject_id
        expected = cache(partial(self._expected, subject))
        shown = Transcript.of(held, expected)
        goldens = {n: found for n, action, _ in held.ruled() if (found := expected(action))}
        turns = [_turn(turn, goldens.get(turn.turn)) for turn in shown.turns]
        quotes, grounds_of = self.quotes(subject), macros().grounds
        grounds = {n: grounds_of(ruling, quotes) for n, _, ruling in held.ruled()}
        page = f"rounds/{name}.html"
        given = {**self._frame, **self._folder.links(page), **context}
        html = render("round.html", t=shown, turns=turns, grounds=grounds, **given)
        evidence = orjson.dumps([name, {str(n): str(text) for n, text in grounds.items()}])
        written = {page: html, f"evidence/{name}.js": b"EVIDENCE.set(...%s);\n" % evidence}
        head = {
            "run": header.run,
            "subject": subject,
            "outcome": _outcome(shown.outcome) if isinstance(held, Round) else "",
            "limit": header.edition.limit,
        }
        row = {**head, **_row(held, shown), "turns": turns}
        checksums = {file: self._folder.write(file, data) for file, data in written.items()}
        moves = moves_of(held) if isinstance(held, Round) else []
        return b"\n".join(map(orjson.dumps, ({**head, "checksums": checksums}, row, moves)))


class _Unreadable(Exception):
    """The cassette was removed or damaged just now. The store has noted the problem."""


def _outcome(outcome: Outcome | None) -> str:
    if not outcome:
        return "unfinished"
    return {"success": "solved", "capped": "capped"}.get(outcome.reason, "lost")


def _row(held: Recording, shown: Transcript) -> dict[str, object]:
    row = {"name": held.name, "kind": held.header.kind, "edition": held.header.edition.name}
    if isinstance(held, Log):
        return {**row, "reason": shown.summary, "candidate": held.header.candidate}
    ending = shown.outcome and phrases.ENDINGS[shown.outcome.code or shown.outcome.reason]
    reason = f"{ending[0].upper()}{ending[1:]}." if ending else shown.summary
    return {
        **row,
        "number": held.header.number,
        "score": shown.score,
        "estimate": shown.estimate,
        "reason": "" if _outcome(shown.outcome) == "solved" else reason,
        "doubts": shown.doubts,
    }


def _turn(turn: Turn, expected: Expected | None) -> dict[str, object]:
    """Empty fields are left out, because a script holds every turn of a subject."""
    action, ruling = turn.action, turn.ruling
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
