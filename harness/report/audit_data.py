"""Writes what goldens, the audit and retests say about answers, as data for the browser.

This data is kept apart from the runs' data, so that a new label or ruling rewrites no run's files.
"""

from collections import defaultdict
from collections.abc import Iterator

from harness.audit.audited import Audited, Finding
from harness.audit.facts import Facts
from harness.audit.filters import Filters
from harness.audit.sampling import draw_label, labelled_question
from harness.game.records import ANSWERS, Guess, action_from
from harness.report.folder import Folder
from harness.report.names import question_id
from harness.store.quote_checks import QuoteCheck

SAMPLE_SIZES = (50, 100, 200, 400)
_FLAGGED = 50
"""The pages of rounds and questions flag this many suspects. Most weaker ones are right answers."""
_SEED = 0
"""`harness label --sample N` has the same seed, so either can finish the other's sample."""

# Each ruling counts once for every run that used it, and once under "" for all runs together.
_USED = (
    "WITH used AS (SELECT DISTINCT ruling, run FROM scope.turns "
    "UNION ALL SELECT ruling, '' FROM scope.rulings) "
)


def write_audit(facts: Facts, audited: Audited, out: Folder) -> None:
    db = facts.db
    uses = db.tuples(
        f"{_USED} SELECT round || '#' || turn, action, list(used.run ORDER BY used.run) "
        "FROM scope.rulings JOIN used USING (ruling) GROUP BY ALL"
    )
    rulings = {place: {"text": text, "runs": runs} for place, text, runs in uses}
    tallies = db.tuples(
        f"{_USED} SELECT used.run, subject, count(*), internal.tally(verdict) FROM scope.rulings "
        "JOIN used USING (ruling) LEFT JOIN internal.expected USING (subject, action, answer) "
        "GROUP BY 1, 2 ORDER BY 1, 2"
    )
    opinions = db.tuples(
        "SELECT round || '#' || turn, "
        "list([candidate, opinions.answer] ORDER BY made_at, candidate) "
        "FROM internal.opinions JOIN scope.rulings USING (ruling) GROUP BY 1 ORDER BY 1"
    )
    suspects = [
        {"round": s.round, "n": s.turn, "answer": s.answer, "reasons": s.reasons}
        | rulings[f"{s.round}#{s.turn}"]
        for s in audited.suspects
    ]
    remarks = {"goldens": list(_goldens(facts)), "disputes": _disputes(facts)}
    out.write_data("remarks", remarks | {"suspects": suspects[:_FLAGGED], "opinions": opinions})
    faults = list(_faults(audited, rulings))
    cards = {"faults": list(map(_with_id, faults)), "queue": list(map(_with_id, suspects))}
    out.write_data("audit", {"tallies": tallies, **cards})
    out.write_data("quotes", list(_quotes(facts)))
    out.write_data("sample", _sample(facts))


def _with_id(ruling: dict[str, object]) -> dict[str, object]:
    """Add the id of the ruling's question, by which the page gathers rulings onto one card."""
    action = action_from(str(ruling["text"]))
    return {**ruling, "id": question_id(action), "guess": isinstance(action, Guess)}


def _faults(audited: Audited, rulings: dict[str, dict[str, object]]) -> Iterator[dict[str, object]]:
    """Yield each mistake once, with the turns that reused it.

    A faulty reuse of a ruling that is not itself faulty counts as a mistake of its own.
    """
    faulty = {finding.ruling for finding in audited.findings if not finding.reused}
    groups: dict[object, list[Finding]] = defaultdict(list)
    for finding in audited.findings:
        own = finding.ruling, finding.subject, finding.question, finding.answer
        groups[finding.ruling if finding.ruling in faulty else own].append(finding)
    for group in groups.values():
        first = min(group, key=lambda finding: finding.reused)
        shown = {name: getattr(first, name) for name in ("round", "answer", "verdict", "accepted")}
        golden = {"answers": first.expected.split("|"), "note": first.note, "place": first.golden}
        ruling = rulings.get(f"{first.round}#{first.turn}", {"text": first.question})
        reuses = [(finding.round, finding.turn) for finding in group if finding.reused]
        yield {**shown, **ruling, "n": first.turn, "golden": golden, "reuses": reuses}


def _goldens(facts: Facts) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield the golden of each question that a shown round or log asked, by `SUBJECT/TEXT`."""
    asked = facts.db.tuples(
        "SELECT subject, action FROM scope.turns UNION SELECT subject, action FROM kept.stand_in "
        "UNION SELECT subject, action FROM kept.opinions ORDER BY ALL"
    )
    for subject, text in asked:
        if expected := facts.covered.get((subject, text)):
            golden = expected.goldens[0]
            by = f", labelled by {golden.labelled_by}" if golden.labelled_by else ""
            implied = f', implied by "{golden.action}"' if expected.match == "implied" else ""
            said = {"answers": expected.answers, "note": golden.note}
            verdicts = {answer: expected.verdict(answer) for answer in ANSWERS}
            faulty = {answer: v for answer, v in verdicts.items() if v != "acceptable"}
            place = f"{golden.place}{by}{implied}"
            yield f"{subject}/{text}", {**said, "place": place, "faulty": faulty}


def _disputes(facts: Facts) -> list[tuple[str, list[object]]]:
    """Return every side of each dispute that a question is part of, by `SUBJECT/ID`."""
    sides: dict[str, list[object]] = defaultdict(list)
    for dispute in facts.goldens.disputes:
        for key in dict.fromkeys(f"{g.subject}/{question_id(g.action)}" for g in dispute.goldens):
            sides[key] += [
                {"answers": g.answers, "note": g.note, "place": f'{g.place}: "{g.action}"'}
                for g in dispute.goldens
            ]
    return list(sides.items())


def _quotes(facts: Facts) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield the status of each checked quote and a sentence on it, by `ROUND#TURN#NUMBER`."""
    for place, *found in facts.db.tuples(
        "SELECT concat_ws('#', round, turn, number), url, excerpt, status, detail, checked_at "
        "FROM internal.quotes SEMI JOIN scope.turns USING (round, turn) ORDER BY 1"
    ):
        check = QuoteCheck(place, *found)
        yield place, (check.status, str(check))


def _sample(facts: Facts) -> dict[str, object]:
    """Return the questions that `label --sample` draws, with no answer and no round's name."""
    population, subjects = facts.population(Filters()), facts.workspace.subjects
    drawn = population.draw(_SEED, max(SAMPLE_SIZES))
    done = {labelled_question(golden) for golden in facts.goldens.all if golden.random}
    wordings = [population.wordings[key] for key in drawn]
    sizes = {str(size): min(size, len(drawn)) for size in SAMPLE_SIZES}
    return {
        "questions": [
            {
                "subject": key[0],
                "text": text,
                "id": question_id(action_from(text)),
                "done": key in done,
            }
            for key, text in zip(drawn, wordings, strict=True)
        ],
        "about": [(s, subjects[s].description) for s in sorted(dict(drawn)) if s in subjects],
        "draws": {
            name: [draw_label(_SEED, place + 1, size, Filters()) for place in range(size)]
            for name, size in sizes.items()
        },
    }
