"""The panel's prompts, assembled from the files in `prompts/` for an edition's policy.

The roles that answer questions open alike, so that a server caches that part once for all three.
"""

from functools import cache
from pathlib import Path
from string import Template

from harness.game.records import Role
from harness.store.model_setup import Research


@cache
def built_in(role: Role, qualified: bool, research: Research | None) -> str:
    if role == "validator":
        policy = _part("validator-kinds") + "\n" if qualified else ""
    else:
        firm = "oracle-firm" if role == "oracle" else "review-firm"
        policy = _part("qualified" if qualified else firm)
    return Template(_part(role)).substitute(
        policy=policy,
        reading=_part("reading"),
        research=_part("research-notes" if research == "notes" else "research-web"),
    )


def _part(name: str) -> str:
    return Path(__file__).with_name("prompts").joinpath(f"{name}.md").read_text("utf-8").strip()
