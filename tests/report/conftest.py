import pytest

import harness
from harness import Ask, Guess, Sourcing
from harness.citations import fetching
from harness.game.records import Evidence, Ruling
from tests.citations.site import QUOTE, serving
from tests.report import browsers
from tests.support.place import Place
from tests.support.provider import Provider
from tests.support.rounds import WIN, asks, small_edition, store
from tests.support.stand_in import add_stand_in


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = browsers.program(
        "HARNESS_TEST_BROWSER", "chromium", "chromium-browser", "google-chrome"
    )
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


def dawdle(view, turns: int = 1):
    return Ask("Is he alive?") if len(view.history) < turns else WIN[0]


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A made-up workspace with a little of everything, and its report. Tests must not change it."""
    place = Place(harness.init(tmp_path_factory.mktemp("lab"), empty=True).root)
    with Provider() as provider, serving() as site, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_KEY", provider.key)
        patch.setattr(fetching, "PAUSE_SECONDS", 0)
        candidate = f'base_url = "{provider.url}"\nmodel = "new-oracle"\nresearch = "openrouter"'
        place.write("harness.toml", f'[panels.new.oracle]\n{candidate}\napi_key_env = "TEST_KEY"')
        edition = small_edition(place, rounds=2)

        def play(run, number, *moves):
            ruled = [(action, cite(answer, site.url)) for action, answer in moves]
            store(place, ruled, run=run, number=number, edition=edition)

        singer, alive = "Was this person a singer?", ("Is he alive?", "NO")
        play("a", 1, *asks((singer, "YES"), alive, ("Was he a physicist?", "YES")), WIN)
        play("a", 2, *asks(alive), (Guess("Albert Einstein", "A thinker"), "UNKNOWN"))
        play("b", 1, *asks((singer, "NO")), (Guess("Marie Curie", "A chemist"), "YES"))
        regions = [(f"Was he born in {part} Asia?", "NO") for part in ("East", "West", "Central")]
        play("b", 2, *asks(("Was the person a singer?", "NO"), *regions, ("In Asia?", "NO")), WIN)
        rows = f"Einstein,{singer},NO,targeted\nEinstein,Was he a physicist?,YES,random\n"
        place.write("goldens/g.csv", f"subject,question,answer,sample\n{rows}")
        provider.answer = lambda seen: "NO"
        place.run("retest", "--panel", "new")
        place.run("verify", "--allow-host", "127.0.0.1")
        add_stand_in(place, provider)
        harness.coverage(place.root, Sourcing(stand_in=True))
        harness.sweep(place.root, dawdle, {"turns": [1, 3]}, rounds=2, cap=5)
    place.run("report")
    return place


def cite(answer, url):
    excerpt = QUOTE if answer == "NO" else "Words that the page lacks"
    evidence = Evidence(excerpt=excerpt, url=url, confirmed="model_reported")
    return Ruling(answer=answer, panel="panel-a", evidence=(evidence,))


@pytest.fixture(scope="package")
def tab(browser):
    page, trouble = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    yield page, trouble
    page.close()


@pytest.fixture
def page(tab):
    """Fails its test on a console error or a request that leaves the disk."""
    page, trouble = tab
    trouble.clear()
    page.set_viewport_size({"width": 1100, "height": 720})
    yield page
    assert trouble == []
