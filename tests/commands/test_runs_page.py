"""`docs/runs.md`, run on the rounds that it shows."""

import re
import shlex

from tests.support.place import ROOT


def test_the_page_prints_what_it_shows(published):
    page = (ROOT / "docs/runs.md").read_text("utf-8")
    examples = re.findall(r"```sh\n([^`]*)```\n\n```text\n(.*?)```", page, re.DOTALL)
    assert len(examples) == page.count("```sh")
    for commands, shown in examples:
        status = 2 if shown.startswith("Error") else 0
        lines = commands.splitlines()
        outputs = [published.text(*shlex.split(line)[1:], status=status) for line in lines]
        printed = {" ".join(line.split()) for line in outputs[-1].splitlines()}
        assert {" ".join(line.split()) for line in shown.splitlines()} - printed <= {"..."}
