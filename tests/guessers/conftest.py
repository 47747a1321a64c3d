import linecache
import sys

import pytest

import harness
from harness.engine.spec import Changed
from tests.support.place import Place
from tests.support.rounds import WIN, asks, small_edition, store

COUNTING = '''
from harness import Ask, Guess

def play(view, n):
    """It scores n."""
    return Ask("Alive?") if len(view.history) < n else Guess("Albert Einstein", "A physicist")
'''


def cell(source):
    """The names that a notebook's cell defines."""
    name, scope = f"ipykernel_1/{hash(source)}.py", {"__name__": "__main__"}
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), scope)
    return scope


class Game(Place):
    def score(self, guesser, run="mine", **options):
        """The score, or the reason why the stored run is another's."""
        try:
            return harness.evaluate(self.workspace, guesser, run, **options).runs[0].score
        except Changed as error:
            return str(error)


@pytest.fixture
def game(empty, monkeypatch):
    """A workspace, and the current folder, in which the Guessers of `counting.py` can finish."""
    store(empty, [*asks(("Alive?", "NO")), WIN], edition=small_edition(empty, rounds=2))
    empty.write("counting.py", COUNTING)
    monkeypatch.chdir(empty.root)
    monkeypatch.syspath_prepend(empty.root)
    yield Game(empty.root)
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(empty.root)):
            del sys.modules[name]
