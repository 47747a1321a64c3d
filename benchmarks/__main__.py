"""Run the benchmarks: `python -m benchmarks DATA [NAME...]`. DATA is Deep20Bench's `docs/data`."""

import compileall
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
from benchmarks import calls, growth, simulations, start

BENCHMARKS = {
    "help": start.help_page,
    "bare": start.bare_validation,
    "peers": calls.replay_beside_peers,
    "http": calls.http_beside_peers,
    "record": calls.concurrent_recording,
    "scale": growth.commands,
    "report": growth.first_page,
    "intervals": simulations.compare_coverage,
    "false-winners": simulations.sweep_false_winners,
    "sweep-savings": simulations.sweep_savings,
}


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= BENCHMARKS.keys():
        sys.exit(f"{__doc__}\nNames: {', '.join(BENCHMARKS)}")
    # As an install would, so that no timing includes compiling our source.
    compileall.compile_dir(Path(harness.__file__).parent, quiet=1)
    with TemporaryDirectory() as scratch:
        published = harness.Workspace(harness.init(Path(scratch, "1x"), empty=True).root)
        if not harness.import_rounds(published, [sys.argv[1]]).imported:
            sys.exit(f"There are no published rounds in {sys.argv[1]}.")
        for name in sys.argv[2:] or BENCHMARKS:
            print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
            BENCHMARKS[name](published)


main()
