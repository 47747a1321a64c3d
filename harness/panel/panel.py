"""The panel of `harness.toml`: its identity, and how it gives new rulings."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from harness.errors import FileError, HarnessError, Paused, suggest
from harness.game.canon import digest
from harness.game.names import slug
from harness.game.records import Action, Evidence, Guess, Role, Ruling
from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.importers.pools import is_imported
from harness.models.budget import TRIAL_TURN
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole, read_prompt, role_of
from harness.panel.code import Case, PanelCode, code_role
from harness.panel.described import SourceSubjects
from harness.panel.prompting import built_in
from harness.store.lines import Panel, Tried
from harness.store.store import Store
from harness.workspace.config import MOVED
from harness.workspace.model_config import CodeConfig, ModelConfig, OracleConfig
from harness.workspace.workspace import CONFIG_FILE, Workspace

if TYPE_CHECKING:
    from harness.panel.adjudication import Adjudication

KEPT_PASSAGES = 200
FAN_OUT = 2
"""New roles are tried first when this many rounds will play. A single round is its own trial."""
Configs = dict[Role, ModelConfig | CodeConfig]


class ConfiguredPanel:
    """A panel as `harness.toml` describes it. It needs no key, and makes no call."""

    def __init__(
        self, workspace: Workspace, store: Store, edition: Rules, configs: Configs | None = None
    ) -> None:
        self._store, self._edition = store, edition
        if not (configs := configs or workspace.config.panel()):
            raise HarnessError(f"New rulings need a panel. Add an [oracle] table to {CONFIG_FILE}.")
        self.models: dict[Role, ModelRole] = {}
        codes: dict[CodeConfig, PanelCode] = {}
        for role, config in configs.items():
            if isinstance(config, CodeConfig):
                codes[config] = codes.get(config) or PanelCode(workspace, role, config)
                self.models[role] = code_role(workspace, role, config, codes[config])
                continue
            research = config.method if isinstance(config, OracleConfig) else None
            own = read_prompt(workspace.root, config.prompt) if config.prompt else None
            prompt = own or built_in(role, edition.qualified, research)
            self.models[role] = role_of(workspace, role, config, prompt)
        self.roles = {role: model.setup for role, model in self.models.items()}
        vouched = {setup.same_panel_as for setup in self.roles.values()} - {None}
        if len(vouched) > 1:
            raise FileError(
                workspace.root / CONFIG_FILE, "same_panel_as names two pools. Keep one."
            )
        self.same_as = next(iter(vouched), None)
        """`same_as` names the pool whose panel this is, on the user's word."""

    @cached_property
    def id(self) -> str:
        """Return the id that any release recorded these roles under, or else a new id.

        A panel is still itself after a change to a role, other than the Oracle, that never ruled.
        """
        if self.same_as:
            return self.same_as
        rules = self._edition
        identities = {role: setup.identity for role, setup in self.roles.items()}
        uses = [use for use in self._store.panels() if use.policy == rules.policy]
        taken = {use.id for use in self._store.panels() if use.policy != rules.policy}
        known = [
            (not use.ruled, use.edition != rules.name, use.roles != identities, use.id)
            for use in uses
            if use.roles.keys() == identities.keys()
            and use.roles.get("oracle") == identities.get("oracle")
            and self.can_be(use.id)
        ]
        servers = [setup.server for setup in self.roles.values()]
        made_of = ([rules.name, identities, n, *(servers if n else ())] for n in count())
        fresh = (f"{self._stem}-{digest(parts, 8)}" for parts in made_of)
        return (
            min(known)[-1] if known else next(p for p in fresh if p not in taken and self.can_be(p))
        )

    @property
    def _stem(self) -> str:
        return slug(next(iter(self.roles.values())).model.rpartition("/")[2])[:24].rstrip("-")

    def check_its_pool(self) -> str | None:
        """Refuse a `same_panel_as` that names no pool, and warn where an edit starts a new one."""
        scopes = [scope for scope in self._store.scopes() if scope.holds_under(self._edition)]
        panels = {scope.panel for scope in scopes}
        if self.same_as and self.same_as not in panels:
            raise HarnessError(
                f'same_panel_as names "{self.same_as}", which is no pool of edition '
                f"{self._edition.name}'s answers. {suggest(self.same_as, panels)}"
            )
        earlier = sorted(panel for panel in panels if panel.rpartition("-")[0] == self._stem)
        if not any(setup.code for setup in self.roles.values()) or self.id in panels or not earlier:
            return None
        which = earlier[0] if len(earlier) == 1 else "POOL"
        choices = f" POOL is one of {', '.join(earlier)}." if len(earlier) > 1 else ""
        return (
            f"The panel's code or files have changed, so it is a new panel, {self.id}. Under "
            "`record` it starts a new pool. In the old pool it is a guest, and makes scores "
            f'estimates. If it still rules the same way, add same_panel_as = "{which}" '
            f"beside its code in {CONFIG_FILE}.{choices}"
        )

    def can_be(self, panel: str) -> bool:
        """Return whether every role that has ever ruled for that panel is the same here."""
        if self.same_as:
            return panel == self.same_as
        return all(
            role in self.roles
            and use.roles[role] == self.roles[role].identity
            and use.servers[role] in (None, self.roles[role].server)
            for use in self._store.panels()
            if use.id == panel
            for role in use.ruled
        )

    def moved_from(self, panel: str) -> str | None:
        """Return the remedy if this panel differs from that one by an address alone."""
        for use in (use for use in self._store.panels() if use.id == panel):
            if use.roles == {role: setup.identity for role, setup in self.roles.items()}:
                for role in use.ruled:
                    if use.servers[role] not in (None, now := self.roles[role].server):
                        return MOVED.format(use.servers[role], now)
        return None

    def untried(self) -> list[Role]:
        """Return the roles that have never given a usable reply as they are set up now."""
        uses = self._store.panels()
        worked = {(role, use.roles[role]) for use in uses for role in (*use.ruled, *use.tried)}
        models = {role: setup for role, setup in self.roles.items() if not setup.code}
        return [role for role, setup in models.items() if (role, setup.identity) not in worked]


class LivePanel(ConfiguredPanel):
    def __init__(
        self, workspace: Workspace, store: Store, edition: Rules, configs: Configs | None = None
    ) -> None:
        super().__init__(workspace, store, edition, configs)
        self._subjects, self._sources = workspace.subjects, SourceSubjects(store)
        self._to_try: list[Role] | None = None
        self._trying = asyncio.Lock()
        self._passages: dict[str, Counter[Evidence]] = {}
        if any(setup.recorded_evidence for setup in self.roles.values()):
            for held in (
                recording for recording in store.recordings() if recording.header.kind != "retest"
            ):
                cited = self._passages.setdefault(held.header.subject_id, Counter())
                cited.update(e for _, _, ruling in held.ruled() for e in ruling.evidence if e.site)

    def expect(self, rounds: int) -> None:
        """Say how many rounds are about to play, which decides whether roles are tried first."""
        # It is decided once, because a sweep adds rounds while a trial is under way.
        if rounds >= FAN_OUT and self._to_try is None:
            self._to_try = self.untried()

    async def try_roles(self, recorder: Recorder) -> None:
        """Try each new role.

        The first round here pays while others wait, and a failure stops all.
        """
        async with self._trying:
            while self._to_try:
                recorder.budget.check()
                try:
                    await self._try(recorder, self._to_try[0])
                except Paused as pause:
                    recorder.budget.stop(pause)
                    raise
                del self._to_try[0]

    async def _try(self, recorder: Recorder, role: Role) -> None:
        adjudication = self.adjudication(recorder, recorder.recording.next_turn)
        await replace(adjudication, turn=TRIAL_TURN).try_role(role)
        recorder.write(Tried(role=role, worked=self.roles[role].identity))

    async def rule(
        self,
        recorder: Recorder,
        turn: int,
        action: Action,
        begun: Sequence[tuple[str, int]] = (),
        pool: str | None = None,
    ) -> Ruling:
        """`begun` names recordings and turns that may have paid for part of this ruling.

        `pool` is the one that the ruling will join.
        """
        await self.try_roles(recorder)
        adjudication = self.adjudication(recorder, turn, begun, pool)
        role: Role = "validator" if isinstance(action, Guess) else "oracle"
        if code := self.models[role].code:
            case = Case(adjudication.subject, action, self._edition.answers_to(action))
            ruling, _ = await code.rule(recorder, role, turn, case)
        else:
            ruling = await adjudication.rule(action)
        vouched = self.id == self.same_as
        return ruling.model_copy(update={"panel": adjudication.panel.id, "vouched": vouched})

    def adjudication(
        self,
        recorder: Recorder,
        turn: int,
        begun: Sequence[tuple[str, int]] = (),
        pool: str | None = None,
    ) -> "Adjudication":
        from harness.panel.adjudication import Adjudication

        header, panels = recorder.recording.header, recorder.recording.panels
        told = self._told(header.subject, pool)
        if not panels or (panels[-1].roles, panels[-1].subject) != (self.roles, told):
            # A round keeps its first passages, so that a resume sends the same requests.
            most_cited = self._passages.get(header.subject_id, Counter()).most_common(KEPT_PASSAGES)
            passages = panels[0].passages if panels else tuple(item for item, _ in most_cited)
            recorder.write(
                Panel(turn=turn, id=self.id, roles=self.roles, passages=passages, subject=told)
            )
        for name, their_turn in begun:
            if name != header.name:
                recorder.caller.cassette.borrow(self._store.http_path(name), their_turn, turn)
        return Adjudication(recorder.caller, self.models, panels[-1], header, turn)

    def _told(self, ours: Subject, pool: str | None) -> Subject | None:
        """Return the subject as an imported pool's source described it, if ours differs."""
        if not (pool and is_imported(pool) and ours.id in self._subjects):
            return None
        told = self._sources.in_pool(ours, self._subjects.versions(ours.id), pool)
        return None if told == ours else told
