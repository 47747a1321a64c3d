"""Cassette formats 1 to 3, read as the current one.

Only this module converts an earlier format or tests for one by its number. Other code calls it, and
otherwise knows only that a stored field may be empty, such as a model's server or a plan's start.

A round of an earlier format that is resumed gets lines of the current one, so every step here
leaves such a line as it is.
"""

import re
import tomllib
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from harness import files
from harness.errors import FileError
from harness.game.canon import digest
from harness.game.records import RECORDED, Violation
from harness.game.replies import WHITE_SPACE, read
from harness.redaction import without_sure_keys
from harness.store.http_cassette import HttpCassette
from harness.store.lines import FORMAT, GuesserSetup, Header
from harness.store.model_setup import ModelSetup
from harness.store.recording import Log, Recording, Round
from harness.store.summaries import RunSummary

Fields = dict[str, Any]


def header(fields: Fields) -> tuple[Fields, Fields | None]:
    """Return a first line in the current format, and the plan that formats 1 and 2 kept in it."""
    if fields.get("format") not in (1, 2):
        return fields, None
    plan, edition = fields.pop("plan", None), fields.get("edition")
    if fields.get("kind") == "ask" and fields["format"] == 1:
        fields.update(type="log", writer=str(fields.pop("number", "")))
    if type(guesser := fields.get("guesser")) is dict:
        # The first of the files that a Guesser was known by was its own.
        own = next(iter(guesser.pop("sources", {}).values()), None)
        guesser["code"] = own or guesser.get("code")
        guesser.pop("values", None)
        guesser.pop("reads", None)
    if type(edition) is dict:
        full = edition.pop("subjects", ()), edition.pop("rounds", 0)
        if type(plan) is dict:
            plan["whole"] = _is_whole(plan, *full)
    return fields, plan


def _is_whole(plan: Fields, subjects: list[str], rounds: int) -> bool:
    """Tell whether a plan covers its edition. An import has other ids, so subjects are counted."""
    size = len(plan.get("subjects", ())), plan.get("numbers"), plan.get("left_out")
    return size == (len(subjects), [*range(1, rounds + 1)], None)


def lines(fields: Fields, recording: Recording) -> list[Fields]:
    """Return the lines of the current format that a line after the header amounts to."""
    if recording.header.format == FORMAT:
        return [fields]
    if recording.header.format == 1:
        fields = _from_format_1(fields, recording)
    kind = fields.get("type")
    if kind == "reply" and isinstance(recording, Round):
        _upgrade_reply(fields, recording)
    elif kind == "turn" and fields.get("violation") and isinstance(recording, Round):
        _keep_violation(fields["violation"], recording)
    elif type(ruling := fields.get("ruling")) is dict:
        _upgrade_ruling(ruling, recording)
    elif kind == "stand_in":
        return [fields | {"type": "paid", "role": "stand_in"}]
    elif kind == "pause" and type(spent := fields.pop("spent", None)) is dict:
        turn = {"type": "paid", "turn": fields.get("turn")}
        return [*(turn | {"role": role, "cost": cost} for role, cost in spent.items()), fields]
    elif kind == "tried" and "cost" in fields:
        role: Any = str(fields.get("role"))
        cost, before = fields.pop("cost"), recording.paid.get((0, role), 0)
        cost = before + cost if before and type(cost) is float else cost
        paid = {"type": "paid", "turn": 0, "role": role, "cost": cost}
        return [paid, fields] if "worked" in fields else [paid]
    return [fields]


def _upgrade_reply(fields: Fields, played: Round) -> None:
    fields.pop("reads", None)
    fields.pop("external", None)
    if code := fields.pop("code", None):
        played.codes |= {str(code)}
    # What a fork or a retest took over was marked only by having no time.
    if played.header.kind == "fork" and "ms" not in fields:
        fields["inherited"] = True


def _keep_violation(recorded: object, played: Round) -> None:
    """A reply that was a violation under the earlier reading of its text stays that violation."""
    if len(played.replies) <= len(played.turns):
        return
    reply = played.replies[-1]
    if reply.text is None or reply.finish not in (None, "stop") or read(reply) == recorded:
        return
    if (earlier := _earlier_violation(reply.text)) and earlier == recorded:
        played.replies[-1] = reply.model_copy(update={"reported": earlier})


def _earlier_violation(text: str) -> Violation | None:
    """Formats 1 to 3 took white space for no text, trimmed only JSON's own, and refused NaN."""
    if not text.strip(WHITE_SPACE):
        return "empty_output"
    try:
        from_json(text.encode(), allow_inf_nan=False)
    except ValueError:
        return "invalid_json"
    return None


def _upgrade_ruling(ruling: Fields, recording: Recording) -> None:
    if type(reuse := ruling.get("reuse")) is dict and reuse.get("match") in RECORDED:
        reuse["ranked"] = True
    elif type(reuse) is dict and reuse.get("match") == "predicted" and type(recording) is Round:
        target = recording.header.answers and recording.header.answers.predict
        reuse.setdefault("by", str(target) if target else None)
    if recording.header.kind == "retest":
        for vote in ruling.get("votes", ()):
            vote["inherited"] = "ms" not in vote


def _from_format_1(fields: Fields, recording: Recording) -> Fields:
    """Format 1 kept rulings made outside a game as the replies and turns of a round."""
    if type(recording) is Log and fields.get("type") == "reply":
        return {"type": "begun", "turn": fields.get("turn"), "action": fields.get("reported")}
    if type(recording) is Log and fields.get("type") == "turn":
        return {"type": "entry", **{key: fields.get(key) for key in ("turn", "action", "ruling")}}
    ruling, roles = fields.get("ruling"), fields.get("roles")
    reuse = ruling.get("reuse") if type(ruling) is dict else None
    # Format 1 also took a name that was once rejected for a verdict on any description.
    if type(reuse) is dict and reuse.get("note") == "the same name, described differently":
        reuse["match"] = "name_only"
    elif fields.get("passages") and type(roles) is dict and type(roles.get("oracle")) is dict:
        roles["oracle"]["recorded_evidence"] = True
    return fields


def notes_its_experiment(header: Header) -> bool:
    """Tell whether a header would name the sweep or search that owns its run, if one did."""
    return header.format >= 4


def counts_shared_tokens(header: Header) -> bool:
    """Tell whether a round's sweep allows for shared variation tokens when it decides to stop."""
    return header.format >= 4


def unnoted_servers(header: Header, http_path: Path) -> set[tuple[str, str]]:
    """Return each model and server that a recording called, if its format noted no servers."""
    return _servers_called(http_path) if header.format < 3 and not header.origin else set()


def binding_server(model: ModelSetup, run: RunSummary | None, http_path: Path) -> str | None:
    """Return the server that a run must keep, though its Guesser's `model` notes none.

    Formats 1 and 2 let a run move to another server until it was finished.
    """
    if not (run and run.is_finished):
        return None
    return next((url for name, url in _servers_called(http_path) if name == model.model), None)


def _servers_called(http_path: Path) -> set[tuple[str, str]]:
    try:
        made = [call for calls in HttpCassette(http_path).calls.values() for call in calls]
    except FileError:
        return set()
    path = re.compile("/(chat/completions|responses)$")
    return {(str(call.asked.get("model")), path.sub("", call.url)) for call in made}


def codes_of(text: str) -> set[str]:
    """Return the digests that earlier formats knew a Guesser by, from its own file alone."""
    data = text.encode(errors="replace")
    texts = {without_sure_keys(text), without_sure_keys(text).removesuffix("\n") + "\n"}
    since_2 = {sha256(spelling.encode()).hexdigest()[:12] for spelling in texts}
    return {digest(data.decode("latin-1").splitlines()), *since_2}


def probe_name(setup: GuesserSetup, demand_guess: bool) -> str:
    """Name the folder of a probe's calls as earlier formats did, so that no call is repeated."""
    known_by: Fields = setup.model_dump(exclude={"prompt_given", "path"}) | {
        "sources": {},
        "values": {},
        "reads": {},
    }
    return digest([known_by, [known_by["model"].pop("server")], demand_guess])


def sources(run: Path) -> Iterator[Fields]:
    """Yield each version of a Guesser's files and values, which format 2 kept in several parts."""
    parts = []
    for path in sorted(run.glob("guesser-*.toml")):
        try:
            parts.append(tomllib.loads(files.read_text(path)))
        except tomllib.TOMLDecodeError as error:
            raise FileError(path, f"is damaged: {error}. Restore or delete it.") from None
    parts.sort(key=lambda part: part.get("after", 0))
    for code in dict.fromkeys(part.get("code") for part in parts):
        own = [part for part in parts if part.get("code") == code]
        texts = {name: text for part in own for name, text in part.get("files", {}).items()}
        values = {"(values)": "\n".join(own[0]["values"])} if "values" in own[0] else {}
        yield {"files": texts | values}
