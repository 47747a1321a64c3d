"""Reaching a server through proxies and TLS, and the advice to give when that fails."""

import os
import ssl
from functools import cache
from ipaddress import ip_address
from urllib.request import getproxies, proxy_bypass

import httpx2

from harness.errors import HarnessError
from harness.models.failures import Failure

NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
"""After one of these errors, no model has seen the request."""


def client_for(url: httpx2.URL) -> httpx2.AsyncClient:
    """Return a client that follows no redirect, so that a key reaches only its own host."""
    if is_loopback(url.host):
        return httpx2.AsyncClient(verify=url.scheme == "https" and _tls(), trust_env=False)
    try:
        return httpx2.AsyncClient(verify=_tls())
    except ImportError:
        fault = "A SOCKS proxy needs one more package: pip install socksio. Or unset"
    except (ValueError, httpx2.InvalidURL):
        fault = "A proxy's address must start with http://, https:// or socks5://. Mend or unset"
    raise HarnessError(f"{fault} {_proxy_variables('http', 'https', 'all')}.")


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


@cache
def _tls() -> ssl.SSLContext:
    """Return one shared TLS context, because loading the trust store is slow."""
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise HarnessError(
            f"SSL_CERT_FILE names {os.environ.get('SSL_CERT_FILE')}, which cannot be read as "
            f"certificates ({error.strerror}). Mend or unset that variable."
        ) from None


def _proxy_variables(*schemes: str) -> str:
    """Name the proxy variables that are set. Their values may hold a password, so none is shown."""
    names = {f"{scheme}_proxy" for scheme in schemes}
    found = sorted(name for name, value in os.environ.items() if value and name.lower() in names)
    return " and ".join(found) or "the system's proxy settings"


def proxy_advice(url: httpx2.URL) -> str | None:
    if is_loopback(url.host) or proxy_bypass(url.host) or not {url.scheme, "all"} & {*getproxies()}:
        return None
    return f"Check the proxy in {_proxy_variables(url.scheme, 'all')}"


def failure_of(url: httpx2.URL, error: BaseException | None) -> Failure:
    host, cause = url.netloc.decode(), str(error) or type(error).__name__
    if not isinstance(error, NOT_SENT):
        return Failure(f"no whole reply from {host} ({cause})", advice=proxy_advice(url) or "")
    if "certificate" in cause.lower():
        advice = "Name its issuer's certificate in SSL_CERT_FILE, or unset a stale SSL_CERT_DIR"
        return Failure(f"the certificate of {host} is not trusted ({cause})", "stop", advice)
    advice = proxy_advice(url) or "Check base_url, and that the server is running"
    return Failure(f"no connection to {host} ({cause})", "connect", advice)
