"""Opening a workspace's report in the browser."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def visit(page, place, name="../index.html"):
    page.goto(f"{(place.root / 'report/index_files').as_uri()}/{name}")


def settle(page):
    """Wait until the page has loaded all the data that it asks for."""
    page.evaluate("""async () => {
        for (let known; known !== requested.size; await new Promise(requestAnimationFrame)) {
            known = requested.size;
            await Promise.allSettled(requested.values());
        }
    }""")
