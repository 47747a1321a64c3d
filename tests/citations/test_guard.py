"""The guard is pure: nothing here looks up a name or opens a connection."""

import pytest

from harness.citations import guard
from harness.citations.results import PageError
from harness.errors import HarnessError

NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1
    255.255.255.255 192.0.0.9 198.18.0.1 192.0.2.1 :: ::1 fe80::1 fec0::1 fd00::1 ff0e::1 ::7f00:1
    ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::808:808 2002:7f00:1:: 2001::1 2001:db8::1
"""


def refusal(address, resolved=(), allow=()):
    try:
        guard.check(guard.parse(address), resolved, guard.allowed_hosts(allow))
    except PageError as error:
        assert (error.result.status, error.result.retry) == ("refused", True)  # noqa: PT017
        return error.result.detail
    return None


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_one_address_that_is_not_public_refuses_the_host(address):
    assert "--allow-host a.test" in refusal("http://a.test/", ["8.8.8.8", address])
    assert refusal(f"http://[{address}]/" if ":" in address else f"http://{address}/")


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1", "64:ff9b::808:808"])
def test_public_addresses_pass(address):
    assert refusal("https://a.test/", [address]) is None


@pytest.mark.parametrize("host", ["2130706433", "0x7f000001", "0177.0.0.1", "127.1", "0x7f.1", "0"])
def test_other_spellings_are_refused(host):
    assert "--allow-host" in refusal(f"http://{host}/", allow=["127.0.0.1"])


@pytest.mark.parametrize(
    "address",
    [
        *("", "a.test", "file:///x", "ftp://a.test/", "http://me:pw@a.test/", "http:///x"),
        *("http://a.test:99999/", "http://a.test:0/", "http://[x/", "http://a.test/\r\nA: b"),
        "http://a.test/\ud800",
    ],
)
def test_some_addresses_cannot_be_allowed(address):
    assert "--allow-host" in refusal(address, allow=["a.test"])


@pytest.mark.parametrize(
    ("allow", "address", "passes"),
    [
        ("127.0.0.1", "http://127.0.0.1:81/", True),
        ("127.0.0.1", "http://localhost/", False),
        ("127.0.0.1", "http://127.0.0.2/", False),
        ("LocalHost", "http://LOCALHOST./", True),
        ("localhost", "http://a.localhost/", False),
        ("localhost:80", "http://localhost/", True),
        ("localhost:80", "https://localhost/", False),
        ("::1", "http://[0::1]:81/", True),
        ("[::1]:81", "http://[::1]:82/", False),
        ("bücher.test", "http://xn--bcher-kva.test/", True),
    ],
)
def test_allowing_names_one_host(allow, address, passes):
    assert (refusal(address, ["127.0.0.1"], [allow]) is None) == passes


@pytest.mark.parametrize("entry", ["", "http://a.test", "a.test/x", "*.test", "a.test:x", "a:0"])
def test_a_bad_allowed_host_is_an_error(entry):
    with pytest.raises(HarnessError, match="HOST:PORT"):
        guard.allowed_hosts([entry])
