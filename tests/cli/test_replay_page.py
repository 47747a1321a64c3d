from tests.support.manual import follow, unprinted


def test_the_page_on_replay_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [unprinted(*shown) for shown in follow("replay.md", monkeypatch)] == [[]]
