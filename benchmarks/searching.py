"""Sheets of subjects, `--confirm` and `optimize`, at the usual size and ten times that."""

from functools import partial

from benchmarks.confirming import world_of
from benchmarks.timing import command, once, python
from harness import Workspace
from tests.support.coached import GOOD, Coached

FROM_PYTHON = """
import sys, harness
sourcing, limits = harness.Sourcing(stand_in=True), harness.Limits(max_cost=500)
harness.{call}, sourcing=sourcing, limits=limits, confirm=True)
"""
SEARCHES = {
    "sweep --guesser model --param prompt=plain.md,good.md": (
        'sweep(sys.argv[1], "model", {"prompt": ["plain.md", "good.md"]}'
    ),
    "optimize --guesser model --candidates 4": 'optimize(sys.argv[1], "model", candidates=4',
}


def searches(published: Workspace) -> None:
    """a sweep and an optimisation with --confirm, on sheets of 90 and 900 subjects, in CPU time"""
    for words, call in SEARCHES.items():
        for subjects in 90, 900:
            for way in "command", "Python":
                with world_of(published, Coached, subjects=subjects) as (place, _, server):
                    place.write("plain.md", "Play.")
                    place.write("good.md", f"Play. {GOOD}")
                    given = *words.split(), "--stand-in", "--confirm", "--max-cost", 500
                    by_command = partial(command, place.workspace, *given)
                    script = python("-c", FROM_PYTHON.format(call=call), place.root)
                    cpu, calls = once(by_command if way == "command" else script).cpu, server.seen
                each = f"{1000 * cpu / len(calls):.1f} ms for each of {len(calls):,} calls"
                print(f"  {words.split()[0]}, {subjects} subjects, {way}: {cpu:.1f} s, {each}")
