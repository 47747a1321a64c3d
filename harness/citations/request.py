"""Sends one GET, limited in time and size, to the very IP address that the guard passed."""

import asyncio
import socket
import ssl
from dataclasses import dataclass

import httpx2

from harness.citations import guard
from harness.citations.results import PageError
from harness.citations.threads import in_thread

USER_AGENT = "deep20-harness"
TIMEOUT_SECONDS = 20.0
CONNECT_SECONDS = 6.0
_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept": "text/html, text/*;q=0.9, */*;q=0.1",
    "Accept-Encoding": "gzip",
}


@dataclass(frozen=True)
class Fetched:
    status: int
    location: str | None
    """Where a redirect leads."""
    content_type: str
    body: bytes
    """The body is empty unless the status is a success. One over the limit may be cut short."""


async def get(url: httpx2.URL, allowed: guard.Allowed, tls: ssl.SSLContext, limit: int) -> Fetched:
    guard.check(url, [], allowed)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            addresses = await in_thread(lambda: resolve(url.raw_host))
            guard.check(url, addresses, allowed)
            for address in addresses[:-1]:
                try:
                    return await _get_from(address, url, tls, limit)
                except (httpx2.ConnectError, httpx2.ConnectTimeout):
                    continue
            return await _get_from(addresses[-1], url, tls, limit)
    except (TimeoutError, httpx2.TimeoutException):
        raise PageError("unreadable", "timed out", retry=True) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        reason = f"the request failed ({str(error) or type(error).__name__})"
        raise PageError("unreadable", reason, retry=True) from None


def resolve(host: bytes) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


async def _get_from(address: str, url: httpx2.URL, tls: ssl.SSLContext, limit: int) -> Fetched:
    request = httpx2.Request(
        "GET",
        url.copy_with(host=address),
        headers={"Host": url.netloc.decode(), **_HEADERS},
        extensions={"sni_hostname": guard.host_of(url), "timeout": {"connect": CONNECT_SECONDS}},
    )
    # A bare transport knows no proxies, .netrc or cookies. A shared one would reuse a connection
    # that was verified for another name at the same address.
    async with httpx2.AsyncHTTPTransport(verify=tls) as transport:
        response = await transport.handle_async_request(request)
        location = response.headers["location"] if response.has_redirect_location else None
        body = await _read(response, limit) if response.is_success else b""
        return Fetched(
            response.status_code, location, response.headers.get("content-type", ""), body
        )


async def _read(response: httpx2.Response, limit: int) -> bytes:
    # Stacked compression could burn time without ever yielding a byte to count.
    encoding = response.headers.get("content-encoding", "").lower()
    if encoding not in ("", "identity", "gzip", "deflate"):
        raise PageError("unreadable", f"compressed in a way that was not asked for ({encoding})")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)
