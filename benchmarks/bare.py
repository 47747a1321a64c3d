"""The floor for replay: validate every line against the cassette's own models, and no more."""

import sys
from pathlib import Path

from harness.store.lines import LINE_TYPES

for path in Path(sys.argv[1], "cassettes").rglob("*.jsonl"):
    for line in path.read_bytes().splitlines():
        kind = line[len(b'{"type":"') : line.index(b'",')].decode()
        LINE_TYPES[kind].model_validate_json(line, extra="ignore")
