import csv
from collections import Counter, defaultdict

import pytest

from harness.baseline import CANDIDATES
from harness.game.editions import TARGETS
from harness.game.names import fold, slug
from harness.workspace.subjects import PACKAGE, bundled_subjects

PACK = PACKAGE / "pack" / "subjects.csv"
COLUMNS = ["name", "category", "description", "aliases", "notes", "split"]
CATEGORIES = [
    "fictional_character",
    "mythological_figure",
    "person",
    "thing",
    "video_game_character",
]
SPLITS = {"train": 30, "dev": 15, "test": 15}


@pytest.fixture(scope="module")
def rows():
    with PACK.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def items(cell):
    return cell.split(" | ") if cell else []


def names(row):
    return [row["name"], *items(row["aliases"])]


def letters(name):
    """Stricter than `fold`, so that "Pac-Man" and "Pacman" are one name."""
    return "".join(filter(str.isalnum, fold(name)))


def test_the_file_is_plain_csv_sorted_by_category_and_name(rows):
    assert b"\r" not in PACK.read_bytes()
    assert all(list(row) == COLUMNS for row in rows)
    assert rows == sorted(rows, key=lambda row: (row["category"], fold(row["name"])))


def test_every_category_is_split_alike(rows):
    assert Counter((row["category"], row["split"]) for row in rows) == {
        (category, split): size for category in CATEGORIES for split, size in SPLITS.items()
    }


def test_no_name_belongs_to_two_subjects(rows):
    owners = defaultdict(set)
    for number, row in enumerate(rows):
        for name in names(row):
            owners[letters(name)].add(number)
    assert [name for name, numbers in owners.items() if len(numbers) > 1] == []


def test_no_subject_is_in_deep20bench_the_starter_or_the_baseline(rows):
    starter = [name for subject in bundled_subjects() for name in (subject.name, *subject.aliases)]
    assert set(TARGETS.values()) <= set(starter), "The starter holds Deep20Bench's aliases."
    baseline = [name for candidates in CANDIDATES.values() for name in candidates]
    taken = {letters(name) for name in (*starter, *baseline)}
    assert [name for row in rows for name in names(row) if letters(name) in taken] == []


def test_ids_need_no_digest(rows):
    for row in rows:
        assert slug(row["name"]) == fold(row["name"]).replace(" ", "-")


def test_every_subject_has_a_description_and_three_or_four_notes(rows):
    for row in rows:
        notes = items(row["notes"])
        assert len(notes) in (3, 4), row["name"]
        assert all(text.endswith(".") for text in (row["description"], *notes)), row["name"]


def test_no_text_is_padded_badly_separated_or_a_spreadsheet_formula(rows):
    for row in rows:
        for text in (*names(row), row["description"], *items(row["notes"])):
            assert text == " ".join(text.split())
            assert text[:1].isalnum(), row["name"]
            assert "|" not in text
