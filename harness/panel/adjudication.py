"""The Oracle, the Reviewer, the Judge and the Validator, and how their votes become a ruling."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from harness.game.records import Action, Evidence, Guess, Role, Ruling, Vote, total
from harness.game.subjects import Subject
from harness.models import schemas, structured
from harness.models.caller import Caller
from harness.models.completions import Completion
from harness.models.failures import Failure
from harness.models.roles import ModelRole
from harness.panel import evidence
from harness.store.lines import Header, Panel
from harness.store.logs import now

V = TypeVar("V", bound=schemas.RoleReply)
Cite = Callable[[V, Completion], list[Evidence]]


@dataclass(frozen=True)
class Brief:
    """A brief is all that the Reviewer and the Judge are told. It holds no earlier answer."""

    subject: Subject
    question: str
    excerpts: tuple[str, ...]

    def message(self) -> str:
        return _message(self.subject, evidence=_numbered(self.excerpts), question=self.question)


@dataclass(frozen=True)
class Adjudication:
    """An adjudication puts one turn's question or guess to the panel's models."""

    caller: Caller
    models: dict[Role, ModelRole]
    panel: Panel
    header: Header
    turn: int

    @property
    def subject(self) -> Subject:
        """Return the subject as it is described to the panel."""
        return self.panel.subject or self.header.subject

    @property
    def qualified(self) -> bool:
        return self.header.edition.qualified

    async def rule(self, action: Action) -> Ruling:
        if isinstance(action, Guess):
            return self._ruling([await self._validate(action)], [])
        return await self._review_and_rule(action.question, *await self._research(action.question))

    async def review(self, question: str, oracle: Vote, cited: Sequence[Evidence]) -> Ruling:
        """Ask only the Reviewer and the Judge, on a recorded Oracle's answer and evidence."""
        kept = oracle.model_copy(update={"cost": 0, "ms": None, "usage": None, "inherited": True})
        return await self._review_and_rule(question, kept, list(cited))

    async def try_role(self, role: Role) -> None:
        """Make one small call of the role's real kind. Any verdict in the right shape will do."""
        subject, question = self.subject, "Is it fictional?"
        if role == "validator":
            await self._validate(Guess(subject.name, subject.name))
        elif role == "oracle":
            await self._vote(role, _message(subject, question=question), (), self._oracle_shape)
        else:
            await self._review(role, Brief(subject, question, ()))

    @property
    def _oracle_shape(self) -> Any:
        if self.models["oracle"].setup.research == "notes":
            return schemas.QualifiedVerdict if self.qualified else schemas.FirmNotesVerdict
        return schemas.QualifiedWebVerdict if self.qualified else schemas.FirmWebVerdict

    async def _validate(self, guess: Guess) -> Vote:
        named = {"name": guess.name, "description": guess.description}
        # Without a question to answer, small models say YES to any well-formed guess.
        question = "Is the guess the same as the subject?"
        message = _message(self.subject, guess=named, question=question)
        return (await self._vote("validator", message, words_of(guess), schemas.GuessVerdict))[0]

    async def _review_and_rule(self, question: str, oracle: Vote, cited: list[Evidence]) -> Ruling:
        votes = [oracle]
        if oracle.answer != "UNKNOWN":
            brief = Brief(self.subject, question, tuple(item.excerpt for item in cited))
            votes.append(await self._review("reviewer", brief))
            if votes[-1].answer != oracle.answer:
                votes.append(await self._review("judge", brief))
        return self._ruling(votes, cited)

    async def _research(self, question: str) -> tuple[Vote, list[Evidence]]:
        if self.models["oracle"].setup.research == "notes":
            return await self._from_notes(question)
        unsearched: list[str] = []

        def cite(verdict: schemas.WebVerdict, completion: Completion) -> list[Evidence]:
            if completion.searched:
                return self._from_web(verdict, completion)
            unsearched.append(verdict.answer)
            # Some questions are nothing to search for, and must not block their round for good.
            if unsearched[-2:] == ["UNKNOWN"] * 2:
                return []
            raise Failure("it answered without searching", "reask", "Choose a model that searches")

        message = _message(self.subject, question=question)
        return await self._vote("oracle", message, [question], self._oracle_shape, cite)

    async def _from_notes(self, question: str) -> tuple[Vote, list[Evidence]]:
        shown = evidence.passages(self.subject, self.panel.passages, question)
        numbered = _numbered([item.excerpt for item in shown])

        def cite(verdict: schemas.CitingVerdict, _: Completion) -> list[Evidence]:
            return self._admitted(verdict, [shown[n - 1] for n in _cites(verdict, len(shown))])

        message = _message(self.subject, passages=numbered, question=question)
        return await self._vote("oracle", message, [question], self._oracle_shape, cite)

    def _from_web(self, verdict: schemas.WebVerdict, completion: Completion) -> list[Evidence]:
        cited = []
        for item in verdict.evidence:
            url, excerpt = evidence.unmarked(item.url), evidence.unmarked(item.excerpt)
            if excerpt := excerpt[: evidence.MAX_EXCERPT]:
                confirmed = evidence.confirmation(url, excerpt, completion.retrieved)
                kind = item.kind if isinstance(item, schemas.Excerpt) else "quotation"
                cited.append(Evidence(excerpt=excerpt, url=url, kind=kind, confirmed=confirmed))
        return self._admitted(verdict, cited)

    def _admitted(self, verdict: schemas.RoleReply, cited: list[Evidence]) -> list[Evidence]:
        """Return the evidence to keep.

        Edition 1.0 needs some for YES or NO, and none for UNKNOWN.
        """
        if not self.qualified and verdict.answer == "UNKNOWN":
            return []
        if not self.qualified and not cited:
            raise Failure(
                f"it answered {verdict.answer} without the evidence that this needs", "reask"
            )
        return cited[: evidence.MAX_ITEMS]

    async def _review(self, role: Role, brief: Brief) -> Vote:
        shape = schemas.QualifiedVerdict if self.qualified else schemas.FirmReview
        about = [brief.question, *brief.excerpts]
        vote, _ = await self._vote(role, brief.message(), about, shape, citable=len(brief.excerpts))
        return vote

    async def _vote(
        self,
        role: Role,
        message: str,
        about: Sequence[str],
        shape: type[V],
        cite: Cite[V] = lambda *_: [],
        citable: int = 0,
    ) -> tuple[Vote, list[Evidence]]:
        cited: list[Evidence] = []

        def check(verdict: V, completion: Completion) -> None:
            cited[:] = cite(verdict, completion)

        model = self.models[role]
        answered = await structured.ask(self.caller, model, self.turn, message, shape, check, about)
        verdict = answered.value
        vote = Vote(
            role=role,
            answer=verdict.answer,
            basis=getattr(verdict, "basis", None),
            cites=_cites(verdict, citable),
            rationale=evidence.unmarked(verdict.rationale),
            model=model.setup.model,
            cost=answered.cost,
            ms=answered.ms,
            usage=answered.usage,
        )
        return vote, cited

    def _ruling(self, votes: list[Vote], cited: list[Evidence]) -> Ruling:
        decisive = votes[-1] if votes[-1].role == "judge" else votes[0]
        return Ruling(
            answer=decisive.answer,
            panel=self.panel.id,
            evidence=tuple(cited),
            votes=tuple(votes),
            rationale=decisive.rationale,
            model=votes[0].model,
            cost=total(vote.cost for vote in votes),
            ms=sum(vote.ms or 0 for vote in votes),
            at=now(),
        )


def words_of(action: Action) -> list[str]:
    return [action.name, action.description] if isinstance(action, Guess) else [action.question]


def _cites(verdict: schemas.RoleReply, available: int) -> tuple[int, ...]:
    """Return the cited numbers that name an available item."""
    numbers = verdict.evidence if isinstance(verdict, schemas.CitingVerdict) else ()
    return tuple(dict.fromkeys(number for number in numbers if 1 <= number <= available))


def _numbered(texts: Sequence[str]) -> dict[str, str]:
    return {str(number): text for number, text in enumerate(texts, 1)}


def _message(subject: Subject, **fields: object) -> str:
    """Write a role's message as JSON, so that a question cannot pose as evidence.

    What varies most comes last, for caching.
    """
    about = subject.model_dump(include={"name", "aliases", "description"})
    return json.dumps({"subject": about, **fields}, ensure_ascii=False)
