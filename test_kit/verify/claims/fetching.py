"""Fetching a URL that a stranger wrote: bounded in size, time and redirects, and kept off private networks."""

import contextlib
import http.client
import ipaddress
import queue
import socket
import ssl
import threading
import time
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

MAX_BYTES = 20 * 2**20
MAX_SECONDS = 30.0
MAX_REDIRECTS = 5

_PORTS = {"http": 80, "https": 443}
_REDIRECTS = {301, 302, 303, 307, 308}
_HEADERS = {"User-Agent": "evidentiality-audit", "Accept": "*/*", "Connection": "close"}
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Unavailable(Exception):
    """A source cannot be read. The message says why."""


class Fetched(NamedTuple):
    content: bytes
    content_type: str


def fetch(url: str, *, allow_private: bool = False) -> Fetched:
    """A thread does the work, since the resolver takes no timeout and a server can drip bytes for ever."""
    outcomes: queue.SimpleQueue[Fetched | Exception] = queue.SimpleQueue()
    deadline, sockets = time.monotonic() + MAX_SECONDS, list[socket.socket]()

    def follow(url: str) -> None:
        try:
            for _ in range(MAX_REDIRECTS + 1):
                with _get(url, allow_private, deadline, sockets) as response:
                    if response.status not in _REDIRECTS or not (location := response.getheader("Location")):
                        return outcomes.put(_read(response))
                url = urljoin(url, location)
            raise Unavailable(f"more than {MAX_REDIRECTS} redirects")
        except (Unavailable, OSError, http.client.HTTPException, ValueError) as error:
            return outcomes.put(error)

    threading.Thread(target=follow, args=(url,), daemon=True).start()
    try:
        outcome = outcomes.get(timeout=MAX_SECONDS)
    except queue.Empty:
        raise Unavailable(f"not fetched within {MAX_SECONDS:g} s") from None
    finally:
        for opened in sockets:
            with opened, contextlib.suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)
    if isinstance(outcome, Fetched):
        return outcome
    raise outcome if isinstance(outcome, Unavailable) else Unavailable(f"could not be fetched: {outcome}")


def _is_public(address: str) -> bool:
    """False for loopback, private, link-local and reserved addresses, also when wrapped in IPv6."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        wrapped = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        return _is_public(str(wrapped)) if wrapped else ip in _GLOBAL_IPV6 and ip.is_global
    return ip.is_global and not ip.is_multicast


def _get(url: str, allow_private: bool, deadline: float, sockets: list[socket.socket]) -> http.client.HTTPResponse:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise Unavailable("refused: only http and https URLs are fetched")
    if parts.username is not None:
        raise Unavailable("refused: the URL holds a user name or password")
    host, port = parts.hostname.encode("idna").decode(), parts.port or _PORTS[parts.scheme]
    addresses = [str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not allow_private and not all(map(_is_public, addresses)):
        raise Unavailable(f"refused: {host} is a private address (--allow-private permits it)")

    connection = http.client.HTTPConnection(host, port)
    connection.default_port = _PORTS[parts.scheme]
    with _connect(addresses, port) as plain:
        if time.monotonic() > deadline:
            raise TimeoutError
        plain.settimeout(MAX_SECONDS)
        sockets.append(plain.dup())  # by which `fetch` ends a read that is still going on
        tls = ssl.create_default_context() if parts.scheme == "https" else None
        with tls.wrap_socket(plain, server_hostname=host) if tls else plain as connection.sock:
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            connection.request("GET", quote(target, safe="%/?&=:@!$'()*+,;[]"), headers=_HEADERS)
            return connection.getresponse()


def _connect(addresses: list[str], port: int) -> socket.socket:
    """Connect to an address that was checked. Resolving the name again could give another."""
    for address in addresses[:-1]:
        with contextlib.suppress(OSError):
            return socket.create_connection((address, port), MAX_SECONDS / len(addresses))
    return socket.create_connection((addresses[-1], port), MAX_SECONDS)


def _read(response: http.client.HTTPResponse) -> Fetched:
    if response.status not in (200, 203):
        raise Unavailable(f"HTTP {response.status}")
    if (encoding := response.getheader("Content-Encoding", "identity")).lower() != "identity":
        raise Unavailable(f"sent compressed ({encoding}) though plain content was asked for")
    if (response.length or 0) > MAX_BYTES or len(content := response.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise Unavailable(f"larger than the limit of {MAX_BYTES // 2**20} MiB")
    if response.length:
        raise Unavailable("the connection closed before the end of the content")
    return Fetched(content, response.getheader("Content-Type", ""))
