from harness.phrases import some


def test_a_long_list_is_cut_and_its_rest_counted():
    assert some("abc", 3) == "a, b, c"
    assert some(map(str, range(1202)), 2) == "0, 1 and 1,200 more"
