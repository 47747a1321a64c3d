import pytest

from harness.game.subjects import Subject
from harness.matching.naming import named_in

SUBJECTS = [
    Subject(name="Moon", category="thing"),
    Subject(name="Door handle", category="thing"),
    Subject(name="Umbrella", category="thing"),
    Subject(name="Link", category="video_game_character"),
    Subject(name="Albert Einstein", category="person", aliases=("Einstein",)),
    Subject(name="Chang'e", category="mythological_figure"),
    *(Subject(name=f"Other {letter}", category="thing") for letter in "abcdef"),
]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Do not shoot for the moon. Link each question to the last.", []),
        ("Ask an umbrella question first, and mind the honeymoon.", []),
        ("- Change topic.\n- Link each one.\n# Link this\nTip: Link them", []),
        ("Guess Door Handle first, and then Chang’e.", ["Chang'e", "Door handle"]),
        ("moon: big\nlink: elf\numbrella: wet", ["Link", "Moon", "Umbrella"]),
        ('{"moon": "big", "link": "elf", "umbrella": "wet"}', ["Link", "Moon", "Umbrella"]),
        ("It may be albert einstein.", ["Albert Einstein"]),
        ("Try Einstein's field early, and then Link.", ["Albert Einstein", "Link"]),
        ('return Guess("Moon", "A satellite")', ["Moon"]),
        ("Likely: moon, door handle or an umbrella", ["Door handle", "Moon", "Umbrella"]),
        ("1. moon\n2. door handle\n3. umbrella", ["Door handle", "Moon", "Umbrella"]),
    ],
)
def test_a_name_counts_and_an_ordinary_word_does_not(text, named):
    assert named_in(text, SUBJECTS) == named
