"""The single-file download, and which imported runs are ranked."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import files
from harness.importers import dataset
from tests.support.episodes import episode, listed_run

LUNA = "BX-20260728-official-M0001-010"


def assembled(run_file):
    """A published run in the download's layout."""
    document = json.loads(run_file.read_bytes())
    subjects = []
    for folder in sorted(run_file.with_suffix("").glob("subjects/T-*/")):
        episodes = [json.loads(path.read_bytes()) for path in sorted(folder.glob("episodes/*"))]
        trials = [{key: one[key] for key in ("trial_id", "episode")} for one in episodes]
        subjects.append({"target_id": folder.name, "trials": trials})
    return document["run"] | {"subjects": subjects}


def download(**runs):
    return json.dumps({"schema_version": 9, "active_cohort": {}, **runs})


@pytest.fixture(scope="module")
def luna(data):
    return assembled(data / f"deep20bench/published/runs/{LUNA}.json")


def test_the_download_gives_the_same_cassettes_as_the_episodes(empty, published_once, luna):
    padding = " " * files.MAX_FILE_BYTES
    empty.run("import", empty.write("data (1).json", download(official_runs=[luna]) + padding))
    assert empty.files("cassettes") == published_once.files(f"cassettes/{LUNA}")
    assert empty.json("score")["runs"][0]["rank"] == 1


def test_only_an_official_published_run_is_ranked(empty, data, luna):
    def rank():
        (run,) = empty.json("score")["runs"]
        assert run["score"] == pytest.approx(17.742857)
        assert ("not published" in empty.text("score")) == (run["rank"] is None)
        return run["rank"]

    empty.run("import", data / f"deep20bench/raw/runs/M-0001/{LUNA}")
    assert rank() is None
    assert empty.json("ask", "Einstein", "Was this person born before 1900?")["answers"][0][
        "answer"
    ]
    empty.run("import", empty.write("d.json", download(lab_runs=[luna])))
    assert rank() is None
    empty.run("import", empty.write("d.json", download(official_runs=[luna])))
    assert rank() == 1


def test_a_clone_ranks_only_what_it_published(empty, data):
    clone, source = empty.root / "clone", data / "deep20bench"
    for run in (source / "raw/runs").glob("*/*"):
        shutil.copytree(run, clone / "runs" / run.parent.name / run.name)
    shutil.copytree(source / f"published/runs/{LUNA}", clone / f"docs/data/runs/{LUNA}")
    shutil.copy(source / f"published/runs/{LUNA}.json", clone / "docs/data/runs")
    empty.write("clone/docs/data/deep20bench-v9.json", download(official_runs=[listed_run()]))
    empty.run("import", clone)
    runs = empty.json("score")["runs"]
    assert [(run["run"] == LUNA, run["rank"]) for run in runs if run["score"]] == [
        (True, 1),
        (False, None),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_download_is_found_in_a_folder_and_names_its_edition(empty, encoding):
    run = listed_run(rounds=2) | {"max_questions": 40}
    text = download(schema_version=10, active_cohort={"edition_id": "1.1"}, official_runs=[run])
    result = empty.json(
        "import", empty.write("in/deep20bench-v10.json", text.encode(encoding)).parent
    )
    assert (result["imported"], result["skipped"]) == (1, 1)
    (run,) = empty.json("score")["runs"]
    assert (run["edition"], run["guesser"], run["score"]) == ("1.1", "Model One", None)


def test_a_download_is_imported_from_its_address(empty):
    empty.write(
        "site/all.json", download(official_runs=[listed_run()]) + " " * files.MAX_FILE_BYTES
    )
    handler = partial(SimpleHTTPRequestHandler, directory=empty.root / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        result = empty.json("import", f"http://127.0.0.1:{server.server_port}/all.json")
        server.shutdown()
    assert result["imported"] == 1


def test_each_bad_run_or_trial_is_named_and_the_rest_is_imported(empty):
    bad_trial = listed_run("BX-2")
    bad_trial["subjects"][0]["trials"][0]["episode"] = episode()["episode"] | {"turns": 3}
    runs = [None, bad_trial, listed_run("BX-3") | {"iterations": 0}, listed_run()]
    result = empty.json("import", empty.write("d.json", download(official_runs=runs)), status=2)
    assert result["imported"] == 1
    assert [problem["file"].partition(", ")[2] for problem in result["problems"]] == [
        "official_runs[0]",
        "BX-2 T-0099 trial-001",
        "official_runs[2]",
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (download(official_runs=[listed_run()])[:-50], "not valid JSON"),
        (download(official_runs=[listed_run()], schema_version=11), "Upgrade deep20-harness"),
        (download(official_runs="all"), "official_runs"),
    ],
    ids=["cut off", "newer", "misshapen"],
)
def test_a_bad_download_is_refused_and_other_sources_go_on(empty, text, complaint):
    sources = empty.write("in/a.json", text), empty.write("in/b.json", json.dumps(episode()))
    for given in (sources, [empty.root / "in"]):
        result = empty.json("import", *given, status=2)
        assert result["imported"] + result["unchanged"] == 1
        assert complaint in result["problems"][0]["message"]


def test_a_download_past_the_limit_is_refused(empty):
    with empty.write("d.json", download()).open("r+b") as file:
        file.truncate(dataset.MAX_BYTES + 1)
    assert "limit of 256 MB" in empty.text("import", empty.root / "d.json", status=2)
