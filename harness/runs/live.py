"""The configured panel as a source of new rulings."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from harness.game.editions import Edition
from harness.game.records import Action, Evidence, Ruling
from harness.models.roles import panel_id, panel_players
from harness.runs.seat import Seat
from harness.runs.spending import tape_path
from harness.store.lines import Panel
from harness.workspace.workspace import Workspace

KEPT_PASSAGES = 200


class LivePanel:
    def __init__(self, workspace: Workspace, edition: Edition) -> None:
        self.players = panel_players(workspace, edition)
        self.roles = {role: player.setup for role, player in self.players.items()}
        self.id = panel_id(edition, self.roles)
        self._shelf = workspace.shelf()
        oracle = workspace.config.oracle
        self._passages = (
            _recorded_evidence(workspace) if oracle and oracle.recorded_evidence else {}
        )

    async def __call__(
        self, seat: Seat, turn: int, action: Action, begun: Sequence[tuple[str, int]] = ()
    ) -> Ruling:
        """`begun` names rounds and turns that may have paid for part of this ruling."""
        from harness.panel.adjudication import Adjudication

        header, panels = seat.round.header, seat.round.panels
        if not panels or panels[-1].roles != self.roles:
            # A round keeps its first passages, so that a resume sends the same requests.
            passages = panels[0].passages if panels else self._passages.get(header.subject_id, ())
            seat.write(Panel(turn=turn, id=self.id, roles=self.roles, passages=passages))
        for name, their_turn in begun:
            if name != seat.round.name:
                seat.caller.cassette.borrow(tape_path(self._shelf.path(name)), their_turn, turn)
        qualified = header.edition.qualified
        hearing = Adjudication(
            seat.caller, self.players, panels[-1], header.subject, qualified, turn
        )
        return await hearing.rule(action)


def _recorded_evidence(workspace: Workspace) -> dict[str, tuple[Evidence, ...]]:
    """For each subject, the web excerpts that rulings have cited most."""
    cited: dict[str, Counter[Evidence]] = defaultdict(Counter)
    for played in workspace.shelf().rounds():
        for _, _, ruling in played.ruled():
            cited[played.header.subject_id].update(e for e in ruling.evidence if e.url or e.host)
    return {
        subject: tuple(item for item, _ in counts.most_common(KEPT_PASSAGES))
        for subject, counts in cited.items()
    }
