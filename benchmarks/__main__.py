"""Ratios of speed, each measured in one run, and the error rates of verdicts."""

import compileall
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
from benchmarks import (
    calling,
    calls,
    claims,
    confirming,
    growth,
    offline,
    own_calls,
    paid,
    playing,
    searching,
    start,
    verdicts,
)

BENCHMARKS = {
    "help": start.help_page,
    "bare": start.bare_validation,
    "peers": calls.replay_beside_peers,
    "http": calls.http_beside_peers,
    "play": playing.beside_replay,
    "subjects": playing.many_subjects,
    "model": calling.model_guesser,
    "own-calls": own_calls.own_calls,
    "many-runs": own_calls.among_many_runs,
    "shared-calls": own_calls.shared_calls,
    "at-once": calling.many_at_once,
    "searches": searching.searches,
    "again": offline.asking_again,
    "predict": offline.predicting,
    "guessers": offline.guessers,
    "ways": offline.ways_in,
    "record": paid.recording,
    "sweep": paid.sweeping,
    "stand-in": paid.standing_in,
    "retest": paid.retesting,
    "verify": paid.verifying,
    "scale": growth.quick_commands,
    "coverage": growth.whole_workspace,
    "check": growth.check_after_a_run,
    "report": growth.first_page,
}
RATES = {
    "verdicts": verdicts.equal_guessers,
    "false-winners": claims.false_winners,
    "false-confirmations": claims.false_confirmations,
    "gain-of-two": claims.gain_of_two,
    "priced-gains": claims.priced_gains,
    "false-gains": confirming.false_gains,
    "true-gains": confirming.true_gains,
    "across": confirming.across_subjects,
}
"""These take up to half an hour each, so they run only when they are named."""
ALL = BENCHMARKS | RATES


def main() -> None:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", help="Deep20Bench's docs/data")
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(ALL)}")
    parser.add_argument("--keep", metavar="DIR", help="keep the large workspaces here, for reuse")
    given = parser.parse_intermixed_args()
    if unknown := set(given.names) - ALL.keys():
        parser.error(f"no benchmark is named {', '.join(unknown)}")
    # As an install would, so that no timing includes compiling our source.
    compileall.compile_dir(Path(harness.__file__).parent, quiet=1)
    with TemporaryDirectory() as scratch:
        folder = Path(given.keep or scratch, "published")
        published = harness.Workspace(harness.init(folder, empty=True).root)
        harness.import_rounds(published, [given.data])
        if not published.store().runs():
            sys.exit(f"There are no published rounds in {given.data}.")
        for name in given.names or BENCHMARKS:
            print(f"\n{name}: {ALL[name].__doc__}", flush=True)
            try:
                ALL[name](published)
            except confirming.NoRatings as error:
                print(f"  {error}")


main()
