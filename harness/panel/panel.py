"""The configured panel, and what makes a panel itself."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import Template

from harness.errors import HarnessError
from harness.game.canon import digest
from harness.game.editions import Edition
from harness.game.names import slug
from harness.game.records import Action, Evidence, Role, Ruling
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole, configured, prompt_file
from harness.store.lines import ModelSetup, Panel, Research
from harness.workspace.config import OracleConfig
from harness.workspace.workspace import CONFIG_FILE, Workspace

KEPT_PASSAGES = 200


class LivePanel:
    def __init__(self, workspace: Workspace, edition: Edition) -> None:
        if not (configs := workspace.config.panel()):
            raise HarnessError(f"New rulings need a panel. Add an [oracle] table to {CONFIG_FILE}.")
        self.models: dict[Role, ModelRole] = {}
        for role, config in configs.items():
            research = config.method if isinstance(config, OracleConfig) else None
            prompt = built_in(role, edition.qualified, research)
            own = prompt_file(workspace.root, config.prompt) if config.prompt else None
            self.models[role] = configured(role, config, own or prompt)
        self.roles = {role: model.setup for role, model in self.models.items()}
        stem = slug(self.roles["oracle"].model.rpartition("/")[2])[:24].rstrip("-")
        self.id = f"{stem}-{digest([edition.name, identity(self.roles)], 8)}"
        self._store = workspace.store()
        self._passages: dict[str, Counter[Evidence]] = {}
        if workspace.config.oracle and workspace.config.oracle.recorded_evidence:
            for held in self._store.recordings():
                cited = self._passages.setdefault(held.header.subject_id, Counter())
                cited.update(e for _, _, ruling in held.ruled() for e in ruling.evidence if e.site)

    async def rule(
        self, recorder: Recorder, turn: int, action: Action, begun: Sequence[tuple[str, int]] = ()
    ) -> Ruling:
        """`begun` names recordings and turns that may have paid for part of this ruling."""
        from harness.panel.adjudication import Adjudication

        header, panels = recorder.recording.header, recorder.recording.panels
        if not panels or panels[-1].roles != self.roles:
            # A round keeps its first passages, so that a resume sends the same requests.
            most_cited = self._passages.get(header.subject_id, Counter()).most_common(KEPT_PASSAGES)
            passages = panels[0].passages if panels else tuple(item for item, _ in most_cited)
            recorder.write(Panel(turn=turn, id=self.id, roles=self.roles, passages=passages))
        for name, their_turn in begun:
            if name != header.name:
                recorder.caller.cassette.borrow(self._store.http_path(name), their_turn, turn)
        return await Adjudication(recorder.caller, self.models, panels[-1], header, turn).rule(
            action
        )


def identity(roles: dict[Role, ModelSetup]) -> dict[Role, dict[str, object]]:
    """A token cap is left out: a cut-off verdict is never used."""
    kept = {"model", "effort", "extra", "research", "prompt_version"}
    return {role: setup.model_dump(include=kept) for role, setup in roles.items()}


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
