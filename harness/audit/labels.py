"""Names each labeller's own file in `goldens/`, so that two people's work merges cleanly."""

import getpass
import subprocess
from contextlib import suppress
from pathlib import Path

from harness.errors import HarnessError
from harness.game.names import slug


def labeller(root: Path, given: str = "") -> str:
    """Return the name given, or else git's `user.name`, or else the login name."""
    if name := given.strip():
        return name
    with suppress(OSError):
        asked = subprocess.run(["git", "config", "user.name"], cwd=root, capture_output=True)
        if name := asked.stdout.decode(errors="replace").strip():
            return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise HarnessError("Say who is labelling, with --by NAME.") from None


def labels_file(name: str) -> str:
    return f"goldens/labels-{slug(name)}.csv"


def others_label(root: Path, name: str) -> bool:
    """Say whether anyone but `name` has a file of labels."""
    return any(path != root / labels_file(name) for path in root.glob("goldens/labels-*.csv"))
