"""Fetching a URL that a stranger wrote: bounded in size, time and redirects, and kept off private networks."""

import contextlib
import http.client
import ipaddress
import queue
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, urljoin, urlsplit

MAX_BYTES = 20 * 2**20
MAX_SECONDS = 30.0
MAX_REDIRECTS = 5

_PORTS = {"http": 80, "https": 443}
_REDIRECTS = {301, 302, 303, 307, 308}
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Unavailable(Exception):
    """A source cannot be read. The message says why."""


@dataclass(frozen=True)
class Fetched:
    content: bytes
    content_type: str


def fetch(url: str, *, allow_private: bool = False) -> Fetched:
    deadline = time.monotonic() + MAX_SECONDS
    try:
        for _ in range(MAX_REDIRECTS + 1):
            with _get(url, allow_private, deadline) as response:
                location = response.getheader("Location")
                if response.status not in _REDIRECTS or not location:
                    return _read(response, deadline)
            url = urljoin(url, location)
    except (OSError, http.client.HTTPException, ValueError) as error:
        if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
            raise Unavailable(f"not fetched within {MAX_SECONDS:g} s") from None
        raise Unavailable(f"could not be fetched: {error}") from None
    raise Unavailable(f"more than {MAX_REDIRECTS} redirects")


def is_public(address: str) -> bool:
    """False for loopback, private, link-local and reserved addresses, also when wrapped in IPv6."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        wrapped = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if wrapped:
            return is_public(str(wrapped))
        if ip not in _GLOBAL_IPV6:
            return False
    return ip.is_global and not ip.is_multicast


@contextlib.contextmanager
def _get(url: str, allow_private: bool, deadline: float) -> Iterator[http.client.HTTPResponse]:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise Unavailable("refused: only http and https URLs are fetched")
    if parts.username is not None:
        raise Unavailable("refused: the URL holds a user name or password")
    host, port = parts.hostname.encode("idna").decode(), parts.port or _PORTS[parts.scheme]
    addresses = _resolve(host, port, deadline)
    if not allow_private and not all(map(is_public, addresses)):
        raise Unavailable(f"refused: {host} is a private address (--allow-private permits it)")

    connection = http.client.HTTPConnection(host, port)
    connection.default_port = _PORTS[parts.scheme]
    with _connect(addresses, port, deadline) as plain, _cut_off(plain, deadline), contextlib.closing(connection):
        secure = parts.scheme == "https"
        connection.sock = ssl.create_default_context().wrap_socket(plain, server_hostname=host) if secure else plain
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        headers = {"User-Agent": "evidentiality-audit", "Accept": "*/*", "Connection": "close"}
        connection.request("GET", quote(target, safe="%/?&=:@!$'()*+,;[]"), headers=headers)
        with connection.getresponse() as response:
            yield response


def _time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _resolve(host: str, port: int, deadline: float) -> list[str]:
    """The resolver takes no timeout, so it runs in a thread that can be left behind."""
    answers: queue.SimpleQueue[list[str]] = queue.SimpleQueue()

    def look_up() -> None:
        try:
            answers.put([str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)])
        except (OSError, ValueError):
            answers.put([])

    threading.Thread(target=look_up, daemon=True).start()
    try:
        addresses = answers.get(timeout=_time_left(deadline))
    except queue.Empty:
        raise TimeoutError from None
    if not addresses:
        raise Unavailable(f"no such host: {host}")
    return addresses


def _connect(addresses: list[str], port: int, deadline: float) -> socket.socket:
    """Connect to an address that was checked. Resolving the name again could give another."""
    for address in addresses[:-1]:
        with contextlib.suppress(OSError):
            connected = socket.create_connection((address, port), _time_left(deadline) / len(addresses))
            connected.settimeout(MAX_SECONDS)
            return connected
    return socket.create_connection((addresses[-1], port), _time_left(deadline))


@contextlib.contextmanager
def _cut_off(connected: socket.socket, deadline: float) -> Iterator[None]:
    """Shut the socket at the deadline. A timeout on each read would let a server drip bytes for ever."""
    with connected.dup() as handle:

        def shut() -> None:
            with contextlib.suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(_time_left(deadline), shut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _read(response: http.client.HTTPResponse, deadline: float) -> Fetched:
    if response.status not in (200, 203):
        raise Unavailable(f"HTTP {response.status}")
    if (encoding := response.getheader("Content-Encoding", "identity")).lower() != "identity":
        raise Unavailable(f"sent compressed ({encoding}) though plain content was asked for")
    too_large = Unavailable(f"larger than the limit of {MAX_BYTES // 2**20} MiB")
    if (response.length or 0) > MAX_BYTES:
        raise too_large
    content = response.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise too_large
    _time_left(deadline)  # a body that was cut off looks like one that ended
    if response.length:
        raise Unavailable("the connection closed before the end of the content")
    return Fetched(content, response.getheader("Content-Type", ""))
