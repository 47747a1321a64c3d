import pytest

from harness.citations import fetching, request
from tests.citations.site import serving


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(fetching, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(request, "resolve", lambda host: ["127.0.0.1"])
    with serving() as server:
        yield server
