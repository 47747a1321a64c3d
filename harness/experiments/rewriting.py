"""A model rewrites the advice. That model is shown no subject's name, and may write none."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from harness.analysis.losses import losses
from harness.analysis.parts import PARTS, account_of, bracketed
from harness.errors import HarnessError
from harness.game.briefing import system_prompt
from harness.game.names import fold
from harness.game.records import Guess
from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.matching.naming import Mention, mentions, named_in
from harness.models import wire
from harness.models.completions import THOUGHTS_BEGIN, THOUGHTS_END, Completion
from harness.models.failures import Failure
from harness.models.recorder import Recorder
from harness.models.roles import read_prompt, role_of
from harness.phrases import ENDINGS, one_line, some
from harness.redaction import holds_a_key
from harness.store.recording import Round
from harness.workspace.workspace import CONFIG_FILE, Workspace

HIDDEN = "[name]"
LONGEST_ADVICE = 4000


class Rewriter:
    def __init__(self, workspace: Workspace, rules: Rules) -> None:
        if not (config := workspace.config.optimizer):
            raise HarnessError(
                f"optimize needs a model that rewrites the advice. Add an [optimizer] table to "
                f"{CONFIG_FILE}, with `base_url` and `model`."
            )
        built_in = Path(__file__).with_suffix(".md").read_text("utf-8")
        prompt = read_prompt(workspace.root, config.prompt) if config.prompt else built_in
        self.model = role_of(workspace, "optimizer", config, prompt)
        self._keys = workspace.config.key_variables
        self._subjects = [_also_called(subject, ()) for subject in workspace.subjects]
        self._beings = [
            _also_called(subject, _parts(subject.name))
            for subject in workspace.subjects
            if subject.category != "thing"
        ]
        """A part of a being's name, such as "King", counts only where it is written as a name."""
        own = built_in + system_prompt(rules)
        self._ordinary = {fold(own[m.start : m.end]) for m in mentions(own, self._subjects)}
        """Advice has to use the game's own words, even where one is also a subject."""

    async def rewrite(
        self, recorder: Recorder, number: int, rules: str, advice: str, rounds: Sequence[Round]
    ) -> tuple[str, str | None]:
        """Return new advice, and any reason to throw it out. The call may raise `Paused`."""
        told = f"# Rules\n{rules.strip()}\n\n# Present advice\n{advice or 'None.'}"
        told = _hiding(told, self._names_in(told))
        games = (f"# Game {n}\n{self._game(played)}" for n, played in enumerate(rounds, 1))
        chat = [
            {"role": "system", "content": self.model.prompt},
            {"role": "user", "content": "\n\n".join([told, _account(rounds), *games, _ASK])},
        ]
        request = wire.plain(self.model.setup, chat)
        said = (await recorder.caller.call(self.model, number, request, _text)).value
        if not (new := fenced(said)):
            return "", "it has no advice in a code fence, or several fences"
        return new, self._fault(new)

    def _names_in(self, text: str) -> list[Mention]:
        found = mentions(text, self._subjects)
        return [
            mention
            for mention in found
            if fold(text[mention.start : mention.end]) not in self._ordinary
        ]

    def _fault(self, advice: str) -> str | None:
        """Any mention counts, since a name in a plain sentence helps as much as one in a list."""
        whole = {mention.subject.name for mention in self._names_in(advice)}
        if named := sorted(whole.union(named_in(advice, self._beings))):
            return f"it names {some(named, 3)}"
        if holds_a_key(advice, self._keys):
            return "it seems to hold a key"
        return f"it has over {LONGEST_ADVICE:,} characters" if advice[LONGEST_ADVICE:] else None

    def _game(self, played: Round) -> str:
        """Write out a round. Wrong guesses and parts of the name are hints, so they are hidden."""
        assert played.end
        subject, account = played.header.subject, account_of(played)
        notes, lines = bracketed(account.marks), []
        parts = _parts(" ".join((subject.name, *subject.aliases)))
        for turn in played.turns:
            said = f"Guess: {HIDDEN} -> {turn.answer}" if isinstance(turn.action, Guess) else turn
            lines.append(f"{turn.turn}. {one_line(said)}{notes[turn.turn]}")
        moves = _hiding(moves := "\n".join(lines), self._names_in(moves))
        moves = _hiding(moves, list(mentions(moves, [_also_called(subject, parts)])))
        ending = ENDINGS[played.end.outcome.reason]
        return f"Category: {subject.category}\n{moves}\nScore: {account.score} ({ending})"


_ASK = "Now write the new advice, in a code fence."


def fenced(reply: str) -> str | None:
    """Return the text of a reply's only code fence, since any of several might be a draft."""
    match re.split("`{3,}", reply):
        # Backticks within a sentence open no fence.
        case [before, inside, _] if not before.rpartition("\n")[2].strip():
            # A word on the fence's opening line names a language.
            return re.sub(r"\A *[A-Za-z0-9+-]*[ \r]*\n", "", inside).strip()
    return None


def _account(rounds: Sequence[Round]) -> str:
    accounts = [account_of(played) for played in rounds]
    means = {
        label: fmean(account.parts()[part] for account in accounts) for part, label in PARTS.items()
    }
    weighed = ((*pair, 1 / len(rounds)) for pair in zip(rounds, accounts, strict=True))
    spent = ", ".join(f"{label} {mean:.1f}" for label, mean in means.items() if mean)
    lost = (f"{loss.sentence}." for loss in losses(weighed))
    return "\n".join(["# Account", f"Turns in an average game: {spent or 'none'}.", *lost])


def _parts(names: str) -> list[str]:
    return re.findall(r"\b(?!(?i:the|and)\b)\w{3,}", names)


def _also_called(subject: Subject, more: Sequence[str]) -> Subject:
    """Return the subject with more names, and with the plural of each."""
    names = (subject.name, *subject.aliases, *more)
    plurals = (name + ("es" if name.endswith(("s", "x", "ch", "sh")) else "s") for name in names)
    return subject.model_copy(update={"aliases": (*names, *plurals)})


def _hiding(text: str, names: list[Mention]) -> str:
    for found in reversed(names):
        text = text[: found.start] + HIDDEN + text[found.end :]
    return text


def _text(completion: Completion) -> str:
    """Return a reply without its thoughts, which may hold drafts in code fences."""
    if completion.finish == "length":
        remedy = f"Raise its max_tokens in {CONFIG_FILE}"
        raise Failure("its advice was cut off", "raise_cap", remedy)
    after_thoughts = re.split(THOUGHTS_END, completion.text)[-1]
    return re.split(THOUGHTS_BEGIN, after_thoughts)[0]
