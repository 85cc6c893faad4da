"""Resolution is mocked, and connections reach this file's own loopback server or nothing, whatever the guard does."""

import contextlib
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from test_kit.files import sha256
from test_kit.verify import audit
from test_kit.verify.claims import fetching

PUBLIC = "93.184.216.34"
PAGE = b"<p>The ferry <b>runs</b> nightly.</p>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        redirects = {"/moved": "/page", "/loop": "/loop", "/inward": "http://inside.test/", "/file": "file:///x.txt"}
        with contextlib.suppress(OSError):
            if self.path in redirects:
                self.wfile.write(f"HTTP/1.0 302 Found\r\nLocation: {redirects[self.path]}\r\n\r\n".encode())
            elif self.path.startswith("/drip"):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n" + (b"\r\n" + PAGE if self.path == "/drip-body" else b"X: "))
                for _ in range(200):
                    self.wfile.write(b" ")
                    time.sleep(0.05)
            else:
                self.wfile.write(
                    {
                        "/page": b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + PAGE,
                        "/latin": b"HTTP/1.0 200 OK\r\nContent-Type: text/html; charset=latin-1\r\n\r\n\xe9" + PAGE,
                        "/big": b"HTTP/1.0 200 OK\r\n\r\n" + PAGE * 100,
                        "/cut": b"HTTP/1.0 200 OK\r\nContent-Length: 500\r\n\r\n" + PAGE,
                    }.get(self.path, b"HTTP/1.0 404 Not Found\r\n\r\n" + PAGE)
                )


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(autouse=True)
def network(server, monkeypatch):
    state = SimpleNamespace(names={"public.test": [PUBLIC], "inside.test": ["10.0.0.1"]}, dialled=[])
    connect = socket.socket.connect

    def to_our_server(self, address):
        state.dialled.append(address[0])
        connect(self, server.server_address)

    def resolve(host, port, *_, **__):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (ip, port)) for ip in state.names.get(host, [host])]

    monkeypatch.setattr(socket.socket, "connect", to_our_server)
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return state


@pytest.fixture
def row(table):
    def audited(url, sha256="", **options):
        return audit(table({"quote": "The ferry runs nightly", "url": url, "sha256": sha256}), **options).rows[0]

    return audited


def test_nothing_is_fetched_unasked(row, network):
    assert row("http://public.test/page").match == "NOT_FETCHED"
    assert network.dialled == []


def test_a_fetched_source_replays_from_its_copy(row, network, tmp_path):
    assert row("http://public.test/moved#part", fetch=True).match == "FOUND"
    again = row("http://public.test/moved")
    assert (again.match, again.origin, again.sha256) == ("FOUND", "copy", sha256(PAGE))
    assert row("http://public.test/moved", sha256(PAGE), fetch=True).origin == "copy"
    assert network.dialled == [PUBLIC, PUBLIC]

    (tmp_path / "claims.audit" / "sources" / sha256(PAGE)).write_bytes(PAGE + b"!")
    assert "altered" in row("http://public.test/moved").detail


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.1.2.3", "192.168.0.9", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.9",
     "::1", "fd12::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"],
)  # fmt: skip
def test_a_name_with_any_private_address_is_refused(row, network, address):
    network.names["mixed.test"] = [PUBLIC, address]
    assert "private address" in row("http://mixed.test/page", fetch=True).detail
    assert network.dialled == []


def test_a_redirect_inward_is_refused(row, network):
    assert "private address" in row("http://public.test/inward", fetch=True).detail
    assert network.dialled == [PUBLIC]


def test_a_page_is_read_in_the_encoding_that_its_server_names(row):
    assert row("http://public.test/latin", fetch=True).match == "FOUND"


def test_private_addresses_can_be_allowed(row):
    assert row("http://127.0.0.1/page", fetch=True, allow_private=True).match == "FOUND"


@pytest.mark.parametrize(
    ("url", "detail"),
    [
        ("http://public.test/gone", "HTTP 404"),
        ("http://public.test/loop", "more than 5 redirects"),
        ("http://public.test/file", "only http and https"),
        ("http://public.test/big", "larger than the limit"),
        ("http://public.test/cut", "closed before the end"),
        ("http://me:pw@public.test/page", "user name"),
        ("ftp://public.test/page", "only http and https"),
        ("http://[broken/", "could not be fetched"),
    ],
)
def test_a_source_out_of_bounds_is_dead(row, monkeypatch, url, detail):
    monkeypatch.setattr(fetching, "MAX_BYTES", 1000)
    result = row(url, fetch=True)
    assert result.match == "URL_DEAD"
    assert detail in result.detail


@pytest.mark.parametrize("path", ["drip-header", "drip-body"])
def test_a_dripping_server_meets_the_deadline(row, monkeypatch, path):
    monkeypatch.setattr(fetching, "MAX_SECONDS", 0.3)
    assert row(f"http://public.test/{path}", fetch=True).detail == "not fetched within 0.3 s"
