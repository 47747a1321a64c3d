"""The fixed texts that a Guesser is sent."""

from harness.game.canon import canon
from harness.game.records import Ask, Guess
from harness.game.replies import document
from harness.game.rules import Rules

# The format is told in words, because small models send any example back as their move.
_RULES = """\
Let's play Twenty Questions. I have chosen a subject, and you must name it in as few turns as \
you can. My first message gives its category. That message also has a variation_token: a random \
string that is no clue, so ignore it.

On each turn, send one JSON object and nothing else. Its only entry is "result", which is an \
object with exactly four entries: "action", "question", "name" and "description".
- To ask, set "action" to "ASK", write your yes-or-no question in "question", and set the other \
two to null.
- To guess, set "action" to "GUESS" and "question" to null. In "name", write who or what you \
think the subject is, and in "description", a few words that identify it.

Use ASK to learn a property of the subject, never to test a name. Use GUESS to name it.
{answers}
A guess is answered YES, NO or UNKNOWN. YES wins. UNKNOWN means that the guess was too vague to \
judge, and loses the game.

Every question, wrong guess and malformed reply costs one turn; the winning guess is free. A \
malformed reply is not judged: you get a FORMAT_ERROR event, and {streak} of them in a row lose \
the game. Once you have spent {limit} turns, your next reply must be a GUESS, and it is your last. \
Keep count yourself, because I will not warn you.
"""

_FIRM = """\
A fact checker answers each question YES, NO or UNKNOWN. UNKNOWN tells you nothing either way; it \
is likelier for matters of taste and for things that no source would bother to deny."""

_QUALIFIED = """\
A fact checker answers each question YES, RATHER_YES, UNKNOWN, RATHER_NO or NO. A RATHER answer \
means that the sources point that way without settling it; it does not mean "sometimes". UNKNOWN \
tells you nothing either way. The checker can be wrong, so if you run out of candidates, doubt an \
earlier answer.
The categories are person (real, of any era), fictional_character, mythological_figure, \
video_game_character and thing. A thing is anything else, natural or made, a kind or a single \
one, a whole or a part."""

FORMAT_ERROR = canon(
    {
        "event": "FORMAT_ERROR",
        "message": "That reply was malformed. It cost a turn and was not judged. "
        "Reply again in one of these formats, with your own words in place of the dots.",
        "required_formats": {"ASK": document(Ask("...")), "GUESS": document(Guess("...", "..."))},
    }
).decode()


def system_prompt(rules: Rules) -> str:
    return _RULES.format(
        answers=_QUALIFIED if rules.qualified else _FIRM,
        streak=rules.streak_limit,
        limit=rules.limit,
    )


def begin_message(category: str, token: str) -> str:
    return canon({"category": category, "event": "BEGIN", "variation_token": token}).decode()
