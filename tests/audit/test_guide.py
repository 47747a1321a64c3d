import shlex
import shutil

from tests.support.place import Place
from tests.test_docs import blocks, words


def test_the_audit_guide_runs_as_written_and_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps, output, shown = {"cd": monkeypatch.chdir, "mv": shutil.move}, "", 0
    for language, body in blocks("audit.md"):
        for program, *arguments in map(shlex.split, body.splitlines() if language == "sh" else ()):
            if program in steps:
                steps[program](*arguments)
            else:
                output = Place(".").text(*arguments, typed="q\n")
        for excerpt in body.split("\n...\n") if language == "text" else ():
            assert words(excerpt) in words(output)
            shown += 1
    assert shown >= 5
