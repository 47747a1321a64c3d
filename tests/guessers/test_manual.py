import json
import shlex
import shutil

import pytest

from harness.game.replies import parse
from harness.guessers.program import _request, _split
from tests.guessers.test_params import VIEW
from tests.support.manual import blocks
from tests.support.place import ROOT


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_page_runs_as_written_and_prints_what_it_shows(starter):
    shutil.copy(ROOT / "examples/guesser.js", starter.root)
    outputs = []
    for language, body in blocks("guessers.md"):
        first, *rest = lines = body.splitlines()
        if language == "python":
            starter.write("my.py", body)
        elif language == "diff":
            starter.edit("my.py", *(line[1:] for line in lines))
        elif language == "sh":
            outputs += [starter.text(*shlex.split(line)[1:]) for line in lines]
        elif language == "console" and rest[0].startswith("Error"):
            assert starter.text(*shlex.split(first)[2:], status=2).splitlines() == rest
    assert len(outputs) == 2


def test_its_lines_are_those_of_the_protocol():
    (_, request), (_, replies) = blocks("guessers.md", "json")
    assert json.loads(request).keys() == {*_request(VIEW), "params", "base_url", "api_key"}
    assert [type(parse(_split(line)[0])).__name__ for line in replies.splitlines()] == [
        "Ask",
        "Guess",
    ]
