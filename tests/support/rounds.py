"""Rounds made up for a test, played through the real loop."""

from harness import Ask, Guess
from harness.game import loop
from harness.game.editions import EDITIONS
from harness.game.records import Evidence, Reply, Ruling
from harness.game.replies import render
from harness.game.subjects import Subject
from harness.store.cassette import Cassette
from harness.store.lines import FORMAT, End, Header, Plan
from harness.store.recording import Round

EINSTEIN = Subject(
    name="Albert Einstein", aliases=("Einstein",), category="person", description="A man"
)
WIN = (Guess("Albert Einstein", "A physicist"), "YES")
MALFORMED = ("nonsense", None)


def asks(*pairs):
    return [(Ask(question), answer) for question, answer in pairs]


def made_up(moves, run="a", number=1, edition=EDITIONS["1.0"], pool="panel-a", **changes):
    """Moves are pairs of an action (or raw text) and an answer (or whole ruling)."""
    fields = {"subject": EINSTEIN, "kind": "record"} | changes
    subject = fields["subject"].id
    plan = Plan(subjects=(subject,), numbers=(number,))
    header = Header(
        format=FORMAT, run=run, subject_id=subject, number=number, edition=edition, pool=pool,
        **{"plan": plan} | fields,
    )  # fmt: skip
    played = Round(header)

    async def guesser(view):
        said = moves[view.turn - 1][0]
        return Reply(turn=view.turn, text=said if isinstance(said, str) else render(said), cost=0)

    async def rulings(turn, action):
        given = moves[turn - 1][1]
        if isinstance(given, Ruling):
            return given
        evidence = (
            Evidence(excerpt="A fact.", url="https://example.org", confirmed="quote_found"),
        )
        return Ruling(answer=given, panel=pool, evidence=evidence, cost=0.5)

    played.add(
        End(outcome=loop.at_once(loop.play(edition, played.opening, guesser, rulings, played.add)))
    )
    return played


def store(place, moves, **fields):
    played = made_up(moves, **fields)
    return Cassette.create(place.workspace.shelf().path(played.name), played).path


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
