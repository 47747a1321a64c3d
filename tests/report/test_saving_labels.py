"""Saving labels again and again loses none, with the real downloads of Chromium and Firefox."""

import shutil
from itertools import count

import pytest

import harness
from harness.answers.goldens import Goldens
from harness.workspace.sheets import read_sheet
from tests.report import browsers
from tests.report.pages import hosted
from tests.support.place import Place
from tests.support.rounds import WIN, asks, store


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def window(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    if request.param == "firefox":
        opened = browsers.firefox(downloads)
    else:
        opened = browsers.chromium(request.getfixturevalue("browser"), downloads)
    with opened as found:
        yield found


@pytest.fixture
def place(starter):
    shutil.rmtree(starter.root / "goldens")
    (starter.root / "goldens").mkdir()
    starter.run("report")
    return starter


def address(place, page):
    return (place.root / f"report/index_files/{page}.html").as_uri()


def save(window, place):
    """Press the key, and do as the page then says."""
    path = window.download(window.press_save)
    assert f"downloaded {path.name}. Add it to" in window.text("#saved")
    assert not (place.root / "goldens" / path.name).exists()
    return shutil.copy(path, place.root / "goldens" / path.name)


def rows(path, *columns):
    return [tuple(row[name] for name in columns) for row in read_sheet(path, columns)]


def test_a_second_save_keeps_edits_to_the_first_and_each_labels_author(window, place):
    window.open(address(place, "sample"))
    window.type("lAnn\nyy")
    assert "2 labels not saved yet" in window.text("#saved")
    first = save(window, place)
    by_hand = 'Thor,Is the figure a king?,NO,,Ann,,"added by hand",\n'
    first.write_text(first.read_text("utf-8").replace('"YES"', '"NO"', 1) + by_hand, "utf-8")
    window.open(address(place, "sample"))
    window.type("lu")
    window.rename("Bob")
    window.type("n")
    second = save(window, place)
    assert rows(second, "answer", "labelled_by") == [("UNKNOWN", "Ann"), ("NO", "Bob")]
    goldens = Goldens(place.workspace)
    assert [one.answers[0] for one in goldens.all] == ["NO", "YES", "NO", "UNKNOWN", "NO"]
    assert [bool(one.labelled_at) for one in goldens.all] == [True, True, False, True, True]
    assert goldens.disputes == []
    assert "Every label on this page is saved" in window.text("#saved")


def test_a_saved_label_is_corrected_even_after_its_card_has_gone(window, place):
    window.open(address(place, "audit"))
    window.rename("Ann")
    window.type("n")
    save(window, place)
    place.run("report")
    window.open(address(place, "audit"))
    assert "Guess: Sherlock Holmes" not in window.text("#suspects-list .said")
    window.click("#mine summary")
    window.until(lambda: "Saved in labels-ann-" in window.text("#mine"))
    window.click("#mine [value=YES]")
    assert "Not saved yet" in window.text("#mine .status")
    save(window, place)
    (golden,) = Goldens(place.workspace).all
    assert (golden.action.name, golden.answers) == ("Sherlock Holmes", ("YES",))
    assert place.json("audit")["total"]["wrong"] == 18


def test_a_lost_sheet_is_downloaded_again_under_a_new_name(window, place):
    window.open(address(place, "sample"))
    window.rename("Ann")
    window.type("yn")
    lost = window.download(window.press_save)
    window.click("#mine summary")
    again = window.download(lambda: window.click("#sheets button"))
    assert again.read_bytes() == lost.read_bytes()
    assert again.name in window.text("#saved")


def test_audit_and_sample_each_keep_and_save_their_own_labels(window, place):
    for page, keys in [("audit", "y"), ("sample", "nn")]:
        window.open(address(place, page))
        window.rename("Ann")
        window.type(keys)
    for page, saved in [("audit", [("targeted",)]), ("sample", [("random",)] * 2)]:
        window.open(address(place, page))
        assert rows(save(window, place), "sample") == saved


def test_another_workspace_at_the_same_address_has_its_own_labels(window, place, tmp_path):
    other = Place(harness.init(tmp_path / "other" / place.root.name).root)
    shutil.rmtree(other.root / "goldens")
    (other.root / "goldens").mkdir()

    visits = count()

    def publish(workspace):
        workspace.run("report", "--out", tmp_path / "site")
        # The page itself is fetched anew, as after a reload.
        window.open(f"{host}/index_files/sample.html?{next(visits)}")

    with hosted(tmp_path / "site") as host:
        publish(place)
        window.rename("Ann")
        window.type("yy")
        publish(other)
        assert window.text("#save") == "Save"
        window.type("ln")
        assert rows(save(window, other), "answer") == [("NO",)]
        assert "2 unsaved labels for another workspace" in window.text("#strays")
        publish(place)
        assert window.text("#save") == "Save 2 labels"
        publish(other)
        strays = window.download(lambda: window.click("#strays button"))
        assert rows(strays, "answer") == [("YES",)] * 2
        # That download may have been cancelled, and the first workspace's page may be gone.
        window.click("#mine summary")
        assert "2 labels for another workspace" in window.text("#sheets")
        again = window.download(lambda: window.click("#sheets li:first-child button"))
        assert rows(again, "answer") == [("YES",)] * 2


def test_a_workspace_made_anew_in_anothers_place_does_not_save_its_labels(window, place):
    window.open(address(place, "sample"))
    window.rename("Ann")
    window.type("yy")
    shutil.rmtree(place.root)
    harness.init(place.root, empty=True)
    store(place, [*asks(("Is he tall?", "NO")), WIN])
    place.run("report")
    window.open(address(place, "sample"))
    window.type("ln")
    assert rows(save(window, place), "subject") == [("albert-einstein",)]
    place.run("audit")
