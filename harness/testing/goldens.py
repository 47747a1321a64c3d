"""One test for each golden, from the opinions that `retest` saved."""

import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import pytest

from harness.answers.goldens import Golden, Goldens
from harness.audit.filters import Filters
from harness.audit.retests.questions import subject_of
from harness.audit.retests.scorecards import Tested, golden_name
from harness.commands.retest import Retested, retest
from harness.errors import HarnessError
from harness.game.names import slug
from harness.game.records import Answer
from harness.phrases import inert, tally
from harness.workspace.workspace import Workspace

_OPTIONS = {"panel": str, "split": str, "edition": str, "repeat": int}


class GoldenAnswers:
    """One golden and a panel's answers to it, which are looked up only once a test runs."""

    def __init__(self, golden: Golden, saved: "SavedAnswers") -> None:
        self.subject, self.question = subject_of(golden), str(golden.action)
        self.expected = golden.answers
        self._golden, self._saved = golden, saved

    def __repr__(self) -> str:
        return f"<golden {golden_name(self._golden)}>"

    @property
    def answers(self) -> tuple[Answer, ...]:
        """The panel's answers, one for each repeat that is saved."""
        found = self._saved.find(self._golden)
        return found.answers if found else ()

    @property
    def fault(self) -> str | None:
        """Why the golden is not met. A missing answer never meets one."""
        try:
            return self._saved.fault(self._golden)
        except HarnessError as error:
            return str(error)

    @property
    def passed(self) -> bool:
        return not self.fault

    def __bool__(self) -> bool:
        """Be false for a golden that is not met, or `assert golden` could never fail."""
        return self.passed

    def check(self) -> None:
        """Fail the test unless every answer is saved and acceptable."""
        if fault := self.fault:
            pytest.fail(inert(fault), pytrace=False)


def id_of(golden: Golden) -> str:
    """Return a test's id. The id holds no line number, which would change as rows are added."""
    if golden.case:
        return f"{PurePosixPath(golden.file).stem}--{golden.case}"
    return f"{golden.subject}--{slug(str(golden.action))}"


class SavedAnswers:
    """The goldens of one marker. If `live` is set, the panel is asked for what is not saved."""

    def __init__(
        self, workspace: Workspace, subjects: Sequence[Any], options: Mapping[str, Any], live: bool
    ) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        if not all(isinstance(name, str) for name in subjects) or not all(
            type(value) is _OPTIONS.get(name) for name, value in given.items()
        ):
            example = '("Thor", panel="strict", split="dev", edition="1.1", repeat=3)'
            raise HarnessError(f"The goldens marker takes subjects and options, as in {example}.")
        self._workspace, self._live = workspace, live
        self._subjects, self._options = subjects, given
        self._all = Goldens(workspace)
        if self._all.unread:
            raise HarnessError(f"{self._all.unread[0]} could not be read. See `harness audit`.")
        filters = Filters.of(workspace, (), subjects, given.get("split"))
        self.goldens = [golden for golden in self._all.all if filters.has(subject_of(golden))]
        if not self.goldens:
            raise HarnessError("No golden is there to test. Put a sheet or a suite in goldens/.")

    def find(self, golden: Golden) -> Tested | None:
        return self._tested.get((subject_of(golden), golden_name(golden)))

    def fault(self, golden: Golden) -> str | None:
        if golden in self._all.disputed:
            dispute = next(found for found in self._all.disputes if golden in found.goldens)
            return f"Goldens contradict each other. {dispute}"
        if not (found := self.find(golden)):
            return f"{golden.place} cannot be asked. Left out: {tally(self._result.skipped)}."
        if not golden.accepts.issuperset(found.answers):
            said = f"{found.panel} answered {', '.join(found.answers)}"
            wanted = f"{golden.place} expects {'|'.join(golden.answers)}"
            why = found.rationale or "No rationale was given."
            return f'{found.subject}: "{found.question}": {said}, but {wanted}.\n{why}'
        if not found.finished:
            paused = "".join(f" Unfinished: {why}" for why in self._result.paused)
            return (
                f'{found.subject}: "{found.question}": the answer of {found.panel}, as it is set '
                f"up now, is not saved. Run `{self._command}`, and commit cassettes/.{paused}"
            )
        return None

    @property
    def _command(self) -> str:
        words = [word for subject in self._subjects for word in ("--subject", subject)]
        words += [word for name, value in self._options.items() for word in (f"--{name}", value)]
        return shlex.join(["harness", "retest", *map(str, words)])

    @cached_property
    def _result(self) -> Retested:
        options = dict(self._options)
        panels = [options.pop("panel")] if "panel" in options else []
        subjects, dry_run = list(self._subjects), not self._live
        return retest(self._workspace, panels, subjects=subjects, dry_run=dry_run, **options)

    @cached_property
    def _tested(self) -> dict[tuple[str, str], Tested]:
        questions = self._result.questions
        return {(found.subject, name): found for found in questions for name in found.goldens}
