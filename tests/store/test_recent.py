import pytest

from harness.errors import FileError
from harness.store import recent
from tests.support.rounds import WIN, asks, store


def test_a_remembered_round_is_a_copy_and_yields_to_its_file(empty):
    path = store(empty, [*asks(("Alive?", "NO")), WIN])
    name, cassettes = "a/albert-einstein/1", empty.workspace.store()
    with recent.remembering():
        first = cassettes.round(name)
        first.turns.pop()
        again = cassettes.round(name)
        assert (len(again.turns), again.turns[0] is first.turns[0]) == (2, True)
        path.write_bytes(path.read_bytes().replace(b'"answer":"NO"', b'"answer":"YES"'))
        with pytest.raises(FileError, match="was edited"):
            cassettes.round(name)
