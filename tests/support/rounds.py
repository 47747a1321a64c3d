"""Rounds made up for a test, played through the state machine."""

from harness import Ask, Guess
from harness.game.editions import EDITIONS
from harness.game.records import Evidence, Reply, Ruling, Turn
from harness.game.replies import render
from harness.game.state import RoundState
from harness.store.lines import FORMAT, End, RoundHeader
from harness.store.recording import Round
from harness.workspace.subjects import bundled_subjects

EINSTEIN = bundled_subjects()["albert-einstein"]
WIN = (Guess("Albert Einstein", "A physicist"), "YES")
EVIDENCE = Evidence(excerpt="A fact.", url="https://example.org", confirmed="quote_found")
MALFORMED = ("nonsense", None)


def asks(*pairs):
    return [(Ask(question), answer) for question, answer in pairs]


def made_up(moves, run="a", number=1, edition=EDITIONS["1.0"].rules, pool="panel-a", **changes):
    """Moves are pairs of an action (or raw text) and an answer (or whole ruling)."""
    fields = {"subject": EINSTEIN, "kind": "record"} | changes
    subject = fields["subject"].id
    plan = fields.pop("plan", None)
    header = RoundHeader(
        format=FORMAT, run=run, subject_id=subject, number=number, edition=edition, pool=pool,
        **fields,
    )  # fmt: skip
    played = Round(header, plan=plan)

    state = RoundState(edition, played.opening)
    for number, (said, given) in enumerate(moves, 1):
        if state.outcome:
            break
        played.add(Reply(turn=number, text=said if isinstance(said, str) else render(said), cost=0))
        event = state.submit(played.replies[-1])
        if state.pending:
            made = {"panel": pool, "evidence": (EVIDENCE,), "cost": 0.5}
            event = state.apply(
                given if isinstance(given, Ruling) else Ruling(answer=given, **made)
            )
        if isinstance(event, Turn):
            played.add(event)
    played.add(End(outcome=state.outcome))
    return played


def store(place, moves, **fields):
    played = made_up(moves, **fields)
    return place.workspace.store().create(played).path


def scripted(*moves):
    """A Guesser that makes these moves, then names Einstein."""

    def guess(view):
        move = [*moves, WIN[0]][min(len(view.history), len(moves))]
        return Ask(move) if isinstance(move, str) else move

    return guess


def guesser_file(place, *questions, name="guesser.py"):
    source = (
        "from harness import Ask, Guess\n\ndef guess(view):\n"
        f"    moves = [*map(Ask, {list(questions)!r}), {WIN[0]!r}]\n"
        "    return moves[min(len(view.history), len(moves) - 1)]\n"
    )
    return f"{place.write(name, source)}:guess"


def small_edition(place, rounds=1):
    """Make the default edition one of Einstein alone, so that a short run is ranked."""
    config = (place.root / "harness.toml").read_text("utf-8").replace('edition = "1.0"', "")
    table = f'[editions.small]\nlimit = 6\nsubjects = ["Einstein"]\nrounds = {rounds}\n'
    place.write("harness.toml", f'edition = "small"\n{config}\n{table}')
    return place.workspace.rules()
