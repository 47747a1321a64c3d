import json
import re
import shutil
import textwrap
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.errors import FileError
from harness.importers.page import read_page
from harness.importers.sources import RoundFile
from tests.support.place import Place

LUNA = "BX-20260728-official-M0001-010"
PAGES = ["albert-schweitzer", "stephen-king", "genghis-khan", "eyebrow"]


def test_the_published_rounds_replay(published_once):
    result = published_once.json("replay")
    assert (result["rounds"], result["turns"], result["diverged"]) == (315, 5531, [])


def test_scores_and_intervals_are_the_official_ones(published_once, data):
    runs = published_once.json("score")["runs"]
    assert [run["rank"] for run in runs] == list(range(1, 10))
    for run in runs:
        path = data / "deep20bench/published/runs" / f"{run['run']}.json"
        official = json.loads(path.read_bytes())["run"]
        interval = official["question_score_confidence_interval"]
        expected = [float(interval[name]) for name in ("estimate", "lower", "upper")]
        assert [run["score"], *run["ci"]] == pytest.approx(expected, abs=1e-6)
        assert run["solve_rate"] == pytest.approx(float(official["success_rate"]), abs=1e-4)
        compliance = float(official["contract"]["compliance_rate"])
        assert run["format_compliance"] == pytest.approx(compliance)
        assert "Patrick Heusser" in run["credit"]
    assert sum(run["cost"]["total"] for run in runs) == pytest.approx(65.81, abs=0.01)


def test_raw_trials_replay_and_an_abandoned_run_has_no_score(empty, data):
    result = empty.json("import", data / "deep20bench/raw")
    assert (result["imported"], result["skipped"], len(result["unscored"])) == (87, 2, 5)
    assert {file["message"] for file in result["skipped_files"]} == {
        "an aggregate",
        "a retired protocol",
    }
    assert empty.json("replay")["diverged"] == []
    runs = {run["run"][-9:]: run for run in empty.json("score")["runs"]}
    abandoned = runs["M0002-010"]
    assert (abandoned["score"], abandoned["rounds"], abandoned["planned"]) == (None, 12, 35)
    assert runs["M0001-010"]["score"] == pytest.approx(17.742857)
    assert runs["M0001-010"]["cost"]["judge"] == pytest.approx(0.91215)


def test_every_order_of_import_gives_the_same_cassettes(data, tmp_path):
    source = data / "deep20bench"
    forms = [
        source / f"published/runs/{LUNA}/subjects/T-0002",
        source / f"raw/runs/M-0001/{LUNA}/subjects/T-0002",
        source / "pages/albert-schweitzer.txt",
    ]
    stored = []
    for order in ([0, 1, 2], [2, 1, 0], [1, 2, 0], [2, 0, 1]):
        place = Place(harness.init(tmp_path / str(order), empty=True).root)
        for index in order:
            place.run("import", forms[index])
        stored.append(place.files())
        assert place.json("import", *forms)["unchanged"] == 11
        assert place.files() == stored[-1] == stored[0]
    played = place.workspace.round(f"{LUNA}/T-0002/2")
    assert played.replies[0].text.count("alive today") == 2
    assert [vote.answer for vote in played.turns[3].ruling.votes] == ["NO", "UNKNOWN", "NO"]
    assert played.turns[3].ruling.cost_estimated
    assert "keyboard" in played.replies[-1].text
    assert place.workspace.store().runs() == [LUNA]


def test_the_pages_replay_with_their_figures(empty, data):
    empty.run("import", data / "deep20bench/pages")
    assert empty.json("replay")["diverged"] == []
    found = empty.sql(
        "SELECT subject, edition, number, count, score, outcome, (SELECT count(violation) "
        "FROM turns WHERE turns.round = rounds.round) FROM rounds ORDER BY subject"
    )
    assert found == [
        ("albert-schweitzer", "1.0", 2, 50, 51, "guesser_protocol_failure", 1),
        ("eyebrow", "1.1", 2, 19, 19, "success", 2),
        ("genghis-khan", "1.0", 3, 50, 51, "limit_exhausted", 0),
        ("stephen-king", "1.0", 3, 50, 51, "limit_exhausted", 0),
    ]
    assert all(run["rank"] is None for run in empty.json("score")["runs"])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n\n", "\n").encode(),
        lambda text: text.replace("\n", " \n\n  ").encode(),
        lambda text: text.replace("outputRequired", "output\nRequired").encode(),
        lambda text: text.replace(" · ", "\xa0·\xa0").encode(),
    ],
    ids=["windows", "utf-16", "dense", "airy", "split-labels", "no-break-spaces"],
)
def test_a_page_saved_by_another_browser_is_the_same_round(empty, data, resave):
    for name in PAGES:
        page = data / f"deep20bench/pages/{name}.txt"
        empty.run("import", empty.write(f"{name}.txt", resave(page.read_text("utf-8"))))
        assert empty.json("import", page)["imported"] == 0
    assert empty.json("replay")["diverged"] == []


@given(cut=st.tuples(st.integers(0, 15000), st.integers(1, 15000)), patch=st.text(max_size=5))
def test_a_mangled_page_is_a_round_or_an_error_that_names_it(data, cut, patch):
    text = (data / "deep20bench/pages/eyebrow.txt").read_text("utf-8")
    text = text[: cut[0]] + patch + text[sum(cut) :]
    try:
        outcome = len(RoundFile("page.txt", partial(read_page, text, "page.txt")).read().turns)
    except FileError as error:
        outcome = error.problem.file
    assert outcome in (20, "page.txt")


def test_a_lone_episode_of_edition_1_1_keeps_its_reused_answer(empty, data):
    empty.run("import", data / "deep20bench/edition-1.1")
    (run,) = empty.json("score")["runs"]
    assert (run["edition"], run["score"], run["rank"]) == ("1.1", 4, None)
    assert run["answers"] == {"exact": 1, "new": 4}
    (said,) = empty.json("ask", "Einstein", "Is the person male?")["answers"]
    assert said["sources"][0]["round"].endswith("/albert-einstein/1")


def test_a_truncated_trial_is_named(empty, data):
    trial = data / f"deep20bench/raw/runs/M-0001/{LUNA}/subjects/T-0001/trials/trial-001/result.yml"
    lines = trial.read_bytes().splitlines(keepends=True)
    cut = empty.write("cut/result.yml", b"".join(lines[:-30]))
    assert "cut off or edited" in empty.text("import", cut, status=2)
    assert empty.json("import", shutil.copy(trial, cut))["imported"] == 1


def test_a_run_is_imported_from_its_address(empty, published_once, data):
    handler = partial(SimpleHTTPRequestHandler, directory=data / "deep20bench/published")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}/runs"
        empty.run("import", f"{site}/{LUNA}.json")
        missing = empty.text("import", f"{site}/none.json", status=2)
        server.shutdown()
    assert empty.files("cassettes") == published_once.files(f"cassettes/{LUNA}")
    assert "none.json: cannot be fetched" in missing


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\n".join(textwrap.fill(line, 72) for line in text.split("\n")),
        lambda text: re.sub(r"(?ms)^Source \d+$.*?^(?=2 ·)", "", text),
        lambda text: re.sub(r'(Required JSON format\s*\{)"result"', r"\1“result”", text),
    ],
    ids=["wrapped", "evidence closed", "curly quotes"],
)
def test_two_saves_of_a_page_lose_nothing(empty, data, resave, step):
    good = data / "deep20bench/pages/eyebrow.txt"
    other = empty.write("other.txt", resave(good.read_text("utf-8")))
    assert other.read_bytes() != good.read_bytes()
    for file in (other, good)[::step]:
        empty.run("import", file)
        empty.run("replay")
    assert empty.sql("SELECT count(*) FROM evidence") == [(7,)]
    assert empty.json("replay")["not_reparsed"] == 0


def test_a_run_file_without_its_episodes_says_so(empty, data):
    run = next((data / "deep20bench/published/runs").glob("*.json"))
    assert "without its rounds" in empty.text("import", empty.write("r.json", run.read_bytes()))


def test_a_failed_trial_has_no_invented_count(empty, data):
    name = empty.json("import", data / "deep20bench/raw")["unscored"][0]
    assert "its turns were not kept" in empty.text("show", name)
    assert empty.sql("SELECT DISTINCT count FROM rounds WHERE outcome IS NULL") == [(None,)]


def test_a_round_keeps_its_guessers_tokens(data, empty):
    file = min((data / "deep20bench/published").rglob("trial-001.json"))
    counted = json.loads(file.read_bytes())["episode"]["telemetry"]["guesser"]
    empty.run("import", file)
    (played,) = empty.workspace.store().rounds()
    used = played.end.usage
    assert used.input_tokens + used.output_tokens == counted["total_tokens"]
    assert used.cached_tokens == counted["cached_input_tokens"]
