"""A person's later label supersedes their earlier one, and nothing else is ever dropped."""

import pytest

import harness
from harness.answers.goldens import Goldens
from harness.audit.label_queue import Item
from tests.support.rounds import WIN, asks, store

HEADER = "subject,question,answer,labelled_by,labelled_at,sample,draw\n"
EARLY, LATE = "2027-01-02T10:00:00.000Z", "2027-01-02T09:30:00-01:00"
SINGER = "Was this person a singer?"


def goldens(place, **sheets):
    for name, row in sheets.items():
        place.write(f"goldens/{name}.csv", f"{HEADER}Einstein,{row}\n")
    return Goldens(place.workspace)


@pytest.mark.parametrize("later_file", ["a", "z"])
def test_the_later_label_stands_in_any_file_and_wording(empty, later_file):
    later = {later_file: f"Was the person a singer?,NO,ann ,{LATE}"}
    found = goldens(empty, m=f"{SINGER},YES,Ann,{EARLY}", **later)
    (standing,) = found.all
    assert (standing.answers, standing.file) == (("NO",), f"goldens/{later_file}.csv")
    assert found.disputes == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"Ann,{EARLY}", f"Bob,{LATE}"),
        (f",{EARLY}", f",{LATE}"),
        (f"Ann,{EARLY}", f"Ann,{EARLY}"),
        ("Ann,", f"Ann,{LATE}"),
        ("Ann,2027-01-02", f"Ann,{LATE}"),
        ("Ann,1/2/2027 10:00", f"Ann,{LATE}"),
    ],
)
def test_labels_in_no_known_order_are_disputed(empty, first, second):
    found = goldens(empty, a=f"{SINGER},YES,{first}", b=f"{SINGER},NO,{second}")
    assert len(found.disputed) == 2


@pytest.mark.parametrize("again", ["targeted,", "random,seed 0 no. 1 of 1"])
def test_a_corrected_label_keeps_its_place_in_a_sample(empty, again):
    store(empty, [*asks((SINGER, "YES")), WIN])
    drawn = f"{SINGER},YES,Ann,{EARLY},random,seed 0 no. 1 of 1"
    goldens(empty, a=drawn, b=f"{SINGER},NO,Ann,{LATE},{again}")
    audited = harness.audit_rulings(empty.root)
    assert [(rate.sampled, rate.wrong.value) for rate in audited.error_rates] == [(1, 1)]
    assert (audited.unfinished_samples, audited.disputed) == ([], [])


def test_the_terminal_corrects_a_label_and_can_take_the_correction_back(empty):
    item = Item("albert-einstein", SINGER, "targeted")
    for answer in ("YES", "NO"):
        assert harness.save_label(empty.root, item, [answer], by="Ann").disputes == []
    assert [one.answers for one in Goldens(empty.workspace).all] == [("NO",)]
    harness.remove_label(empty.root, item, by="Ann")
    assert [one.answers for one in Goldens(empty.workspace).all] == [("YES",)]


def test_a_labellers_sheet_without_times_is_still_added_to(empty):
    empty.write("goldens/labels-ann.csv", "subject,question,answer,sample,labelled_by\n")
    harness.save_label(empty.root, Item("albert-einstein", SINGER, "targeted"), ["NO"], by="Ann")
    assert [one.labelled_at for one in Goldens(empty.workspace).all] == [None]


@pytest.mark.parametrize("sample", ["Random.", "\uff52andom"])
def test_the_word_random_counts_however_it_is_typed(empty, sample):
    assert goldens(empty, a=f"{SINGER},NO,Ann,{LATE},{sample}").all[0].random
