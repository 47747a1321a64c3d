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


@pytest.mark.parametrize(
    ("names", "text", "is_named"),
    [
        ("ライオン キリン パンダ", "答えはライオン、キリン、パンダのどれかです。", True),
        ("ライオン キリン パンダ", "答えはﾗｲｵﾝとキリンまたはハ\u309aンタ\u3099です。", True),
        ("狮子 长颈鹿 熊猫", "答案是狮子、长颈鹿或者熊猫之一。", True),
        ("สิงโต ยีราฟ แพนด้า", "คำตอบคือสิงโตหรือยีราฟหรือแพนด้า", True),
        ("사자 기린 판다", "정답은 사자나 기린 또는 판다입니다.", True),
        ("Lion Giraffe Panda", "答えはLionかGiraffeかPandaです。", True),
        ("Лев Жираф Панда", "Это лев, жираф или панда.", True),
        ("パン ペン カメ", "パンダ、ペンギン、カメラのように分類します。", False),
        ("水 火 书", "请提高提问的水平。每个问题都要把范围缩小一半。不要浪费火力。", False),
    ],
)
def test_a_list_is_found_in_a_script_without_spaces(names, text, is_named):
    own = [Subject(name=name, category="thing") for name in names.split()]
    assert named_in(text, [*own, *SUBJECTS]) == (sorted(names.split()) if is_named else [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("アインシュタイン", "答えはアインシュタインです。"),
        ("קליאופטרה", "אולי קליאופטרה"),
    ],
)
def test_a_person_is_named_in_a_script_without_capitals(name, text):
    assert named_in(text, [Subject(name=name, category="person"), *SUBJECTS]) == [name]
    assert named_in(text, [Subject(name=name, category="thing"), *SUBJECTS]) == []
