import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.citations.extraction import read_html, read_page
from harness.citations.matching import find_quotes
from harness.citations.results import PageError

FOUND = [
    ("<b>E</b>in&shy;stein&nbsp;was\n bo\u200brn<script>x</script> here", "einstein was BORN here"),
    ("<table><tr><th>Born</th><td>1162</td></tr></table>", "Born | 1162"),
    ("He said “it’s so”—twice, 1879–1955.", 'He said "it\'s so" - twice, 1879 - 1955'),
    ("A cat[1][a] that[citation needed] eats", "A cat that[23] eats"),
    ("In 1879<sup><a href=#n>2</a></sup> a cat<sup>3</sup> ate", "In 1879 a cat ate"),
    ("Einstein[a](1879–1955) was", "Einstein (1879-1955) was"),
    ("A cat ate", "A cat<sup>3</sup> ate¹"),
    ("The 19<sup>th</sup> is 5 km<sup>2</sup> of H<sub>2</sub>O", "[T]he 19th is 5km² of H2O"),
    ("A tabby cat &amp; a dog", "A **tabby** [cat](http://a.test/Cat_(pet)) &amp; a _dog_"),
    ("Garfield, who does not like Mondays, became a star", "Garfield […] became a star..."),
    ("It is not red. It is big and red.", "It is ... red"),
    ("It is not. Birds fly.", "Birds fly"),
    ("It was &minus;5 °C", "It was -5°C"),
    ("爱因斯坦于1879年出生在德国。", "1879 年出生在德"),
    ("แมวเป็นสัตว์เลี้ยง", "เป็นสัตว์"),
    ("Lambare\u0301ne\u0301's ﬁrst", "Lambaréné"),
]
NOT_FOUND = [
    ("He was born in 1879", "He was born in 187"),
    ("It is 1.5 m", "It is 15 m"),
    ("It is 1.5 m", "It is 1"),
    ("It is 1.5 m", "5 m"),
    ("It is .5 m", "It is 5 m"),
    ("It is 1,500 m", "500 m"),
    ("It is −5 degrees", "It is 5 degrees"),
    ("It is 5 degrees", "It is -5 degrees"),
    ("It made -$5", "It made $5"),
    ("气温是-5度", "气温是5度"),
    ("It is 10<sup>6</sup> m", "It is 106 m"),
    ("It is 10<sup>6</sup> m", "It is 10⁹ m"),
    ("It is 10<sup>-6</sup> m", "It is 10⁶ m"),
    ("It is 10<sup>6</sup> m", "It is 10 m"),
    ("It is not a cat", "It is a cat"),
    ("It is a cat", "It is [not] a cat"),
    ("It is not a cat", "It is ... a cat"),
    ("It is, however, not really a cat", "It is [...] a cat"),
    ("It isn't a cat", "It ... a cat"),
    ("Not all birds fly", "all birds fly"),
    ("Penguins can’t", "Penguins can"),
    ("Penguins do not", "Penguins do"),
    ("He is notable", "He is not able"),
    ("It is unsafe", "safe"),
    ("किताबें", "किताब"),
    ("他不是医生", "他…是医生"),
    ("one two three four", "three four ... one two"),
    ("one two " + "word " * 300 + "three", "one two ... three"),
    ("<style>a cat</style><!-- a cat -->", "a cat"),
    ("a cat", " ... "),
]


def result(html, quote):
    return find_quotes(read_html(html).text, [quote])[0]


def test_differences_of_form_are_found():
    assert [case for case in FOUND if result(*case).status != "found"] == []


def test_differences_of_meaning_are_not():
    assert [case for case in NOT_FOUND if result(*case).status == "found"] == []


def test_near_shows_the_sentence_of_the_page():
    page = "<h1>Life</h1>It rained. He was <i>born</i> in Ulm in 1879.[1] He left."
    near = result(page, "He was born in Ulm in 1878")
    assert (near.status, near.detail) == ("near", "He was born in Ulm in 1879.[1]")
    assert result(page, "He was a cat that ate lasagna").status == "absent"


def test_an_endless_sentence_is_cut_around_the_match():
    detail = result("so " * 900 + "he was born in Ulm " + "so " * 900, "he was born in Rome").detail
    assert "he was born in Ulm" in detail
    assert len(detail) < 700


@pytest.mark.parametrize(
    ("text", "charset", "header", "meta"),
    [
        ("Кошка спит", "cp1251", "; charset=windows-1251", ""),
        ("猫が寝る", "shift_jis", "", "<meta charset=Shift_JIS>"),
        ("Café œuf", "cp1252", "; charset=iso-8859-1", ""),
        ("Café œuf", "utf-16", "", ""),
        ("Café œuf", "utf-8", "", ""),
        ("Café œuf", "utf-8", "; charset=nonsense", ""),
    ],
)
def test_charsets(text, charset, header, meta):
    assert read_page(f"{meta}<p>{text}".encode(charset), f"text/html{header}").text == text


def test_hostile_input_ends():
    assert result("a " * 20_000, "a ... " * 500 + "b").status != "found"
    assert result("a cat", "a " * 9000).status == "unreadable"
    with pytest.raises(PageError, match="nested"):
        read_html("<div>" * 50_000)


words = st.lists(st.sampled_from(["cat", "dog", "ate", "Ulm", "été", "42"]), min_size=2, max_size=9)
gaps = st.sampled_from([" ", "\n ", "&nbsp;", "[1] ", " <i></i>", "<br>", ", ", " – ", "” “"])


@given(words, st.data())
def test_any_dress_of_the_same_words_is_found(words, data):
    page = "".join(f"<b>{word[0]}</b>&shy;{word[1:]}{data.draw(gaps)}" for word in words)
    assert result(page, " ".join(words).upper()).status == "found"


@given(words, words, st.sampled_from(["not", "never", "isn’t"]), st.sampled_from([" ", " … "]))
def test_a_negation_is_never_dropped_or_added(before, after, negation, gap):
    before, after = " ".join(["first", *before]), " ".join([*after, "last"])
    assert result(f"{before} {negation} {after}", before + gap + after).status != "found"
    assert result(f"{before} {after}", f"{before} {negation} {after}").status != "found"


numbers = st.sampled_from(["1", "5", "15", "1.5", "-1.5", "-15", ".5", "1,500", "1 500", "500"])


@given(numbers, numbers)
def test_only_the_same_number_is_found(one, other):
    for quote in (f"It is {other}", f"{other} wide"):
        assert (result(f"It is {one} wide.", quote).status == "found") == (one == other)


scraps = st.lists(st.sampled_from([*"a1 .[]()<>&#;*-…¹猫\n\0\ud800", "<sup>", "</p>", "not"]))


@given(scraps.map("".join), scraps.map("".join))
def test_any_text_gives_a_result(page, quote):
    assert result(page, quote).status in ("found", "near", "absent")
