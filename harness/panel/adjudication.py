"""The Oracle, the Reviewer, the Judge and the Validator, and how their votes become a ruling."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar, cast

from pydantic import ValidationError

from harness.game.records import Action, Evidence, Guess, Role, Ruling, Vote, total
from harness.game.subjects import Subject
from harness.models import schemas, wire
from harness.models.caller import Caller
from harness.models.completions import Completion
from harness.models.failures import Failure
from harness.models.roles import ModelRole
from harness.panel import evidence
from harness.store.lines import Header, Panel
from harness.validation import describe

V = TypeVar("V", bound=schemas.RoleReply)
Cite = Callable[[V, Completion], list[Evidence]]


@dataclass(frozen=True)
class Brief:
    """All that the Reviewer and the Judge are told. It has no room for an earlier answer."""

    subject: Subject
    question: str
    excerpts: tuple[str, ...]

    def message(self) -> str:
        return _message(self.subject, evidence=_numbered(self.excerpts), question=self.question)


@dataclass(frozen=True)
class Adjudication:
    """One turn before the panel."""

    caller: Caller
    models: dict[Role, ModelRole]
    panel: Panel
    header: Header
    turn: int

    @property
    def qualified(self) -> bool:
        return self.header.edition.qualified

    async def rule(self, action: Action) -> Ruling:
        if isinstance(action, Guess):
            guess = {"name": action.name, "description": action.description}
            # Without a question to answer, small models say YES to any well-formed guess.
            question = "Is the guess the same as the subject?"
            message = _message(self.header.subject, guess=guess, question=question)
            vote, _ = await self._vote("validator", message, schemas.GuessVerdict, lambda *_: [])
            return self._ruling([vote], [])
        oracle, cited = await self._research(action.question)
        votes = [oracle]
        if oracle.answer != "UNKNOWN":
            brief = Brief(
                self.header.subject, action.question, tuple(item.excerpt for item in cited)
            )
            votes.append(await self._review("reviewer", brief))
            if votes[-1].answer != oracle.answer:
                votes.append(await self._review("judge", brief))
        return self._ruling(votes, cited)

    async def _research(self, question: str) -> tuple[Vote, list[Evidence]]:
        if self.models["oracle"].setup.research != "notes":
            web: type[schemas.WebVerdict] = (
                schemas.QualifiedWebVerdict if self.qualified else schemas.FirmWebVerdict
            )
            return await self._vote(
                "oracle", _message(self.header.subject, question=question), web, self._from_web
            )
        shown = evidence.passages(self.header.subject, self.panel.passages, question)
        numbered = _numbered([item.excerpt for item in shown])

        def cite(verdict: schemas.CitingVerdict, _: Completion) -> list[Evidence]:
            return self._admitted(verdict, [shown[n - 1] for n in _cites(verdict, len(shown))])

        shape: type[schemas.CitingVerdict] = (
            schemas.QualifiedVerdict if self.qualified else schemas.FirmNotesVerdict
        )
        message = _message(self.header.subject, passages=numbered, question=question)
        return await self._vote("oracle", message, shape, cite)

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
        """Edition 1.0 wants evidence with YES and NO, and none with UNKNOWN."""
        if not self.qualified and verdict.answer == "UNKNOWN":
            return []
        if not self.qualified and not cited:
            raise Failure(f"it answered {verdict.answer} without the evidence that this needs")
        return cited[: evidence.MAX_ITEMS]

    async def _review(self, role: Role, brief: Brief) -> Vote:
        shape = schemas.QualifiedVerdict if self.qualified else schemas.FirmReview
        vote, _ = await self._vote(role, brief.message(), shape, lambda *_: [], len(brief.excerpts))
        return vote

    async def _vote(
        self, role: Role, message: str, shape: type[V], cite: Cite[V], citable: int = 0
    ) -> tuple[Vote, list[Evidence]]:
        def accept(completion: Completion) -> tuple[V, list[Evidence]]:
            verdict = _verdict(completion, shape)
            return verdict, cite(verdict, completion)

        model = self.models[role]
        chat = [{"role": "system", "content": model.prompt}, {"role": "user", "content": message}]
        request = wire.build(model.setup, chat, schemas.strict(shape, f"{role}_verdict"))
        answered = await self.caller.call(model, self.turn, request, accept)
        verdict, cited = answered.value
        vote = Vote(
            role=role,
            answer=verdict.answer,
            basis=getattr(verdict, "basis", None),
            cites=_cites(verdict, citable),
            rationale=evidence.unmarked(verdict.rationale),
            model=model.setup.model,
            cost=answered.cost,
            ms=answered.ms,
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
            at=datetime.now(UTC).replace(microsecond=0),
        )


def _verdict(completion: Completion, shape: type[V]) -> V:
    if completion.refusal:
        raise Failure(f"it refused: {completion.refusal}")
    if completion.finish == "length":
        raise Failure("its verdict was cut off; raise its max_tokens")
    if completion.finish != "stop":
        raise Failure(f"its verdict ended with {completion.finish}")
    try:
        return cast(V, shape.model_validate_json(completion.text))
    except ValidationError as error:
        raise Failure(f"its verdict breaks the schema: {describe(error)}") from None


def _cites(verdict: schemas.RoleReply, available: int) -> tuple[int, ...]:
    """The cited numbers that name something."""
    numbers = verdict.evidence if isinstance(verdict, schemas.CitingVerdict) else ()
    return tuple(dict.fromkeys(number for number in numbers if 1 <= number <= available))


def _numbered(texts: Sequence[str]) -> dict[str, str]:
    return {str(number): text for number, text in enumerate(texts, 1)}


def _message(subject: Subject, **fields: object) -> str:
    """JSON keeps a question from posing as evidence. What varies most comes last, for caching."""
    about = subject.model_dump(include={"name", "aliases", "description"})
    return json.dumps({"subject": about, **fields}, ensure_ascii=False)
