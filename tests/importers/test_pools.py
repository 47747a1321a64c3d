"""Which imported rounds answer as the published panel, and which editions are known."""

import json
import shutil

import pytest
import yaml

import harness
from harness.game.canon import canon, digest
from harness.importers.documents import parse_yaml
from tests.support.episodes import episode, imported, listed_run
from tests.support.place import Place

LUNA = "BX-20260728-official-M0001-010"
TRIAL = "subjects/T-0001/trials/trial-001/result.yml"
MELT = "Would it melt?"


@pytest.fixture
def official(data):
    return data / f"deep20bench/published/runs/{LUNA}/subjects/T-0001"


@pytest.fixture
def trial(data, empty):
    """Write a real trial as one of another run, with a question of its own and a change."""
    run = data / "deep20bench/raw/runs/M-0001" / LUNA

    def write(change=lambda payload, manifest: None):
        payload = parse_yaml((run / TRIAL).read_text("utf-8"), TRIAL)["payload"]
        manifest, result = json.loads((run / "manifest.json").read_bytes()), payload["result"]
        payload["identity"]["execution_id"] = "BX-other"
        result["turns"][0]["action"]["question"] = MELT
        first = next(m for m in result["guesser_conversation"] if m["role"] == "assistant")
        first["content"] = canon({"result": result["turns"][0]["action"]}).decode()
        change(payload, manifest)
        document = {"payload": payload, "integrity_hash": digest({"payload": payload}, 64)}
        empty.write(f"BX-other/{TRIAL}", yaml.safe_dump(document))
        return empty.write("BX-other/manifest.json", json.dumps(manifest)).parent

    return write


def answer(place, pool=None):
    sourcing = harness.Sourcing(edition="1.0", answers_from=pool)
    return harness.ask(place.root, [("Einstein", MELT)], sourcing).answers[0].answer


CHANGES = {
    "oracle": lambda p, m: p["result"]["models"]["oracle"].update(requested_model="other/model"),
    "prompt": lambda p, m: p["result"]["models"]["oracle"].update(prompt_version="v9"),
    "validator": lambda p, m: p["result"]["models"]["validator"].update(reasoning_effort="low"),
    "judge": lambda p, m: m["definition"]["oracle_configuration"]["judge"].update(
        model="other/judge"
    ),
    "contract": lambda p, m: m.update(oracle_contract_hash="0" * 64),
    "subject": lambda p, m: p["result"]["run"]["subject"].update(description="A violinist."),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_trial_under_other_conditions_has_a_pool_of_its_own(empty, official, trial, change):
    result = empty.json("import", trial(CHANGES[change]), official)
    [pool] = result["set_apart"]
    assert (answer(empty), answer(empty, "deep20bench-1.0")) == (None, None)
    assert answer(empty, pool) == answer(empty, "BX-other") == "NO"
    assert empty.json("import", empty.root / "BX-other")["unchanged"] == 1


def test_a_matching_trial_joins_the_published_pool_in_either_order(
    empty, official, trial, tmp_path
):
    other = Place(harness.init(tmp_path / "other", empty=True).root)
    assert "joined the pool deep20bench-1.0-" in empty.text("import", trial())
    empty.run("import", official)
    other.run("import", official)
    assert other.json("import", trial())["set_apart"] == {}
    assert answer(empty, "deep20bench-1.0") == "NO"
    assert empty.files("cassettes") == other.files("cassettes")


def test_a_trial_without_its_manifest_names_its_own_reviewers(empty, official, trial):
    lone = shutil.copy(trial() / TRIAL, empty.root)
    assert empty.json("import", official, lone)["set_apart"] == {}


def test_the_real_trials_match_the_published_runs(published, data):
    assert published.json("import", data / "deep20bench/raw")["set_apart"] == {}
    assert {scope.pool for scope in published.workspace.store().scopes()} == {"deep20bench-1.0"}


def test_a_trial_that_is_not_eligible_answers_nothing(empty, official, trial):
    mocked = trial(lambda p, m: p["result"]["outcome"].update(scoring_eligible=False))
    assert "not eligible for scoring" in empty.text("import", official, mocked)
    assert (answer(empty), empty.workspace.store().runs()) == (None, [LUNA])


def test_a_failed_episode_is_kept_without_its_answers(empty):
    document = episode()
    document["episode"].update(scoring_eligible=False, terminal_reason="infrastructure_failure")
    assert empty.json("import", empty.write("e.json", json.dumps(document)))["unscored"]
    assert empty.sql("SELECT count(*) FROM rulings") == [(0,)]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"schema_version": 4, "runtime": {"edition": {"edition_id": "1.2"}}}, "(1.2)"),
        ({"schema_version": 4}, "manifest of version 4"),
        ({"benchmark_id": "B-0002"}, "B-0002"),
    ],
)
def test_an_unknown_edition_is_refused(empty, trial, changes, said):
    def change(payload, manifest):
        manifest["schema_version"] = changes.get("schema_version", 3)
        manifest["request"]["runtime"] = changes.get("runtime", {})
        manifest["definition"]["benchmark_id"] = changes.get("benchmark_id", "B-0003")

    result = empty.json("import", trial(change), status=2)
    assert result["imported"] == 0
    assert said in result["problems"][0]["message"]


def test_a_lone_trial_with_five_answers_is_of_no_known_edition(empty, trial):
    def change(payload, manifest):
        payload["result"]["guesser_conversation"][0]["content"] += " Or RATHER_YES."

    lone = shutil.copy(trial(change) / TRIAL, empty.root)
    assert "does not say its edition" in empty.text("import", lone, status=2)


def test_an_episode_takes_the_edition_of_its_run_file(empty):
    run = {"document_type": "run", "edition_id": "1.2", "run": listed_run()}
    empty.write("runs/BX-1.json", json.dumps(run))
    empty.write("runs/BX-1/subjects/T-0099/episodes/trial-001.json", json.dumps(episode()))
    assert "(1.2)" in empty.text("import", empty.root / "runs", status=2)


@pytest.mark.parametrize(
    ("kind", "text", "finish"),
    [
        ("invalid_json", "\n", "stop"),
        ("invalid_action", '\xa0{"result": NaN}', "stop"),
        ("empty_output", "{", "error"),
    ],
)
def test_a_violation_replays_as_the_benchmark_read_it(empty, kind, text, finish):
    document = episode()
    rejected = [{"attempt_number": 1, "finish_reason": finish, "text": text}]
    document["episode"]["turns"][0] = {
        "turn_type": "contract_violation",
        "turn_number": 1,
        "counted_questions": 1,
        "violation_kind": kind,
        "rejected_outputs": rejected,
    }
    empty.run("import", empty.write("e.json", json.dumps(document)))
    assert empty.json("replay")["diverged"] == []


def test_a_live_ruling_in_an_imported_pool_is_told_the_sources_subject(live, provider):
    ours = 'name = "Grace Hopper"\ncategory = "person"\ndescription = "Ours."\n'
    live.write("subjects/grace-hopper.toml", ours)
    imported(live)
    live.run("ask", "Grace Hopper", "Was she an admiral?", "--live")
    assert {seen.brief["subject"]["description"] for seen in provider.seen} == {
        "A pioneer of compilers."
    }
    assert live.json("replay", "--http")["diverged"] == []
    live.write("goldens/g.csv", "subject,question,answer\nGrace Hopper,Was she an admiral?,YES\n")
    live.run("retest")
    assert provider.seen[-1].brief["subject"]["description"] == "A pioneer of compilers."
    live.edit("subjects/grace-hopper.toml", "Ours.", "A grasshopper.")
    live.run("ask", "Grace Hopper", "Is it green?", "--live")
    assert provider.seen[-1].brief["subject"]["description"] == "A grasshopper."
