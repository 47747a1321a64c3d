"""Chromium and Firefox behind one small interface, each saving its downloads into a real folder.

Playwright can drive only its own build of Firefox, so an installed one is driven by Marionette.
"""

import os
import shutil
import socket
import time
from contextlib import closing, contextmanager

import pytest

PATIENCE_SECONDS = 60


def program(variable, *names):
    found = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    if not found:
        pytest.skip(f"needs {names[0]}: put it on PATH, or set {variable}")
    return found


class Window:
    """A subclass gives `go`, `value`, `click`, `type` and `press_save`."""

    def __init__(self, downloads):
        self.downloads = downloads

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := condition()):
            assert time.monotonic() < deadline, self.text("main")
            time.sleep(0.05)
        return found

    def open(self, address):
        self.go("about:blank")
        self.go(address)
        self.until(lambda: self.value("document.getElementById('loading').hidden"))

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).innerText")

    def rename(self, name):
        self.click("#by")
        self.value("document.getElementById('by').select()")
        self.type(f"{name}\n")

    def download(self, action):
        """The one file that the action adds to the folder of downloads."""
        before = set(self.downloads.iterdir())
        action()

        def arrived():
            new = set(self.downloads.iterdir()) - before
            return all(path.suffix == ".csv" and path.stat().st_size for path in new) and new

        (path,) = self.until(arrived)
        return path


class Chromium(Window):
    def __init__(self, page, downloads):
        super().__init__(downloads)
        self.go, self.value, self.click = page.goto, page.evaluate, page.click
        self.type = page.keyboard.type
        self.press_save = lambda: page.keyboard.press("Control+s")


class Firefox(Window):
    def __init__(self, client, downloads):
        super().__init__(downloads)
        self._client, self.go = client, client.navigate

    def value(self, expression):
        return self._client.execute_script(f"return {expression}")

    def click(self, selector):
        self._client.find_element("css selector", selector).click()

    def type(self, text):
        self._keys().send_keys(text.replace("\n", "\ue007")).perform()

    def press_save(self):
        control = "\ue009"
        self._keys().key_down(control).send_keys("s").key_up(control).perform()

    def _keys(self):
        return self._client.actions.sequence("key", "keyboard")


@contextmanager
def chromium(browser, downloads):
    """Playwright would take the downloads and name them itself, so they are given back."""
    with closing(browser.new_page()) as page:
        target = page.context.new_cdp_session(page).send("Target.getTargetInfo")["targetInfo"]
        behaviour = {"behavior": "allow", "downloadPath": str(downloads)}
        behaviour["browserContextId"] = target["browserContextId"]
        browser.new_browser_cdp_session().send("Browser.setDownloadBehavior", behaviour)
        yield Chromium(page, downloads)


@contextmanager
def firefox(downloads):
    path = program("HARNESS_TEST_FIREFOX", "firefox", "firefox-esr")
    marionette = pytest.importorskip("marionette_driver.marionette")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    client = marionette.Marionette(
        bin=path, app="fxdesktop", port=port, headless=True, prefs=preferences, gecko_log="-"
    )
    try:
        client.start_session()
        yield Firefox(client, downloads)
    finally:
        client.cleanup()
