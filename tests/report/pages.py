"""Opening a workspace's report in the browser."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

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


@contextmanager
def hosted(folder):
    """The address of a static host on loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}"
        finally:
            host.shutdown()
