"""Decides which addresses may be fetched. This module does no I/O."""

import re
from collections.abc import Collection, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from socket import inet_aton

from httpx2 import URL, InvalidURL

from harness.citations.results import PageError
from harness.errors import HarnessError

Allowed = Collection[tuple[str, int | None]]
"""The hosts that the user allowed, each with its one port, or None for any port."""

_PORTS = {"http": 80, "https": 443}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some versions of Python call these global. The last is Azure's service for its own machines.
_SPECIAL = [
    ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16")
]


def allowed_hosts(entries: Iterable[str]) -> Allowed:
    return {_allowed_host(entry) for entry in entries}


def _allowed_host(entry: str) -> tuple[str, int | None]:
    is_bare_ipv6 = entry.count(":") > 1 and "[" not in entry
    try:
        # With no scheme, no port is dropped for being the default.
        url = URL(f"//[{entry}]" if is_bare_ipv6 else f"//{entry}")
        if _has_host_and_port(url) and not set(entry) & set("/@?#"):
            return host_of(url), url.port
    except (InvalidURL, ValueError):
        pass
    raise HarnessError(f"--allow-host {entry!r} is not a host. Give HOST or HOST:PORT.")


def host_of(url: URL) -> str:
    host = url.raw_host.decode("ascii").lower().removesuffix(".")
    return str(IPv6Address(host)) if ":" in host else host


def port_of(url: URL) -> int:
    return url.port or _PORTS[url.scheme]


def _has_host_and_port(url: URL) -> bool:
    is_port = url.port is None or 0 < url.port < 2**16
    return is_port and bool(re.fullmatch(r"[\w.:-]{1,253}", host_of(url)))


def parse(address: str, base: URL | None = None) -> URL:
    """Return an address as a URL without its fragment, or refuse a kind that is never fetched."""
    try:
        url = base.join(address) if base else URL(address.strip())
        if url.scheme not in _PORTS:
            reason = "only http and https are fetched"
        elif url.userinfo:
            reason = "the address holds a user name or password"
        elif not _has_host_and_port(url):
            reason = "the address has no valid host and port"
        else:
            return url.copy_with(fragment=None, raw_path=url.raw_path)
    except (InvalidURL, ValueError):
        reason = "the address is malformed"
    raise PageError("refused", f"{reason}, whatever --allow-host says", retry=True)


def check(url: URL, resolved: Iterable[str], allowed: Allowed) -> None:
    """Refuse a host unless the user allowed it by name, or all its addresses are public."""
    host = host_of(url)
    if (host, None) in allowed or (host, port_of(url)) in allowed:
        return
    for address in (*_spelled(host), *map(ip_address, resolved)):
        if not _is_public(address):
            what = host if host == str(address) else f"{host} is {address}, which"
            reason = f"{what} is not a public address. To fetch it, give --allow-host {host}"
            raise PageError("refused", reason, retry=True)


def _spelled(host: str) -> list[IPv4Address | IPv6Address]:
    """Return the IP address that a host spells out, if any, even in decimal, octal or hex."""
    try:
        return [IPv6Address(host) if ":" in host else IPv4Address(inet_aton(host))]
    except OSError:
        return []


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if inner := address.ipv4_mapped or address.sixtofour:
            return _is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    is_special = address.is_multicast or any(address in block for block in _SPECIAL)
    return address.is_global and not is_special
