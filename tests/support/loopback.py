"""A server on 127.0.0.1 that speaks the OpenAI and Anthropic APIs, batches included, with faults on demand.

    with Loopback(reply=lambda call: "text") as server:
        server.script(error(429), Says("cut", stop="length"))   # the next calls; after them, `reply` again
        model = open_model(server.spec("openai"))               # or pass `server.arguments("openai")` to a command
        ...
        server.calls[0].prompt

Its replies are scripted, and say nothing about any model.
"""

import hashlib
import json
import re
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.loopback_batches import Batches

from test_kit.models.protocol import ModelSpec

MODEL = "loopback-model"
PROVIDERS = ("openai", "anthropic")


@dataclass
class Call:
    """One request for a reply, made directly or in a batch."""

    provider: str
    body: dict
    headers: dict  # names in lower case
    target: str = ""
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None

    @property
    def system(self):
        system = self.body.get("system") or [m["content"] for m in self.body["messages"] if m["role"] == "system"]
        return "".join(part["text"] if isinstance(part, dict) else part for part in system)

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Says:
    """A well-formed reply. `stop` is in the provider's own words; `fields` replace those of the body."""

    text: str | None
    stop: str | None = None
    fields: dict = field(default_factory=dict)

    def body(self, call):
        read, written = len(call.system + call.prompt) // 4 + 1, len(self.text or "") // 4 + 1
        if call.provider == "openai":
            message = {"role": "assistant", "content": self.text}
            body = {
                "choices": [{"index": 0, "message": message, "finish_reason": self.stop or "stop"}],
                "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
            }
        else:
            body = {
                "content": [] if self.text is None else [{"type": "text", "text": self.text}],
                "stop_reason": self.stop or "end_turn",
                "usage": {"input_tokens": read, "output_tokens": written},
            }
        return {"id": "reply", "model": call.body["model"], **body, **self.fields}


@dataclass
class Raw:
    """Any response at all. Bytes are sent as they are, and anything else as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Raw(None, status=0)


def error(status, message="Scripted fault.", headers=None, **fields):
    """An error in the form that both APIs use. `fields` are such as type, code and param."""
    return Raw({"type": "error", "error": {"message": message, **fields}}, status, headers or {})


def digest_reply(call):
    """The same words for the same request, and others for any other."""
    digest = hashlib.sha256(json.dumps(call.body, sort_keys=True).encode()).hexdigest()[:12]
    return f"Scripted reply {digest.translate(str.maketrans('0123456789', 'ghijklmnop'))}."


class Loopback:
    """`reply` takes a `Call`, and returns text, `Says` or `Raw`. It runs in the request's own thread, and may block."""

    def __init__(self, reply=digest_reply, latency=0.0):
        self.reply = reply
        self.latency = latency
        self.calls = []
        self.most_in_flight = 0
        self.batches = Batches(self._answer_item)
        self._script = deque()
        self._in_flight = 0
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.loopback = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *responses):
        self._script.extend(responses)

    def url(self, provider="openai"):
        return self.origin + ("/v1" if provider == "openai" else "")

    def spec(self, provider="openai", **options):
        return ModelSpec(**{"provider": provider, "model": MODEL, "base_url": self.url(provider), **options})

    def arguments(self, provider="openai", model=MODEL):
        return ["--provider", provider, "--model", model, "--base-url", self.url(provider)]

    def respond(self, method, target, headers, content):
        path = target.partition("?")[0]
        provider = {"/v1/chat/completions": "openai", "/v1/messages": "anthropic"}.get(path)
        if provider:
            return self._answer(Call(provider, json.loads(content), headers, target), self.latency)
        status, body = self.batches.respond(method, path, headers, content)
        return Raw(body, status)

    def _answer_item(self, provider, body):
        response = self._answer(Call(provider, body, {}), 0)
        return response.status, response.body

    def _answer(self, call, latency):
        with self._lock:
            self.calls.append(call)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
            scripted = self._script.popleft() if self._script else None
        try:
            time.sleep(latency)
            response = self.reply(call) if scripted is None else scripted
        finally:
            with self._lock:
                self._in_flight -= 1
                call.ended = time.monotonic()
        response = Says(response) if isinstance(response, str) else response
        return Raw(response.body(call)) if isinstance(response, Says) else response


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a killed client is part of many tests
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        content = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = HANG_UP
        if len(content) == length:
            response = self.server.loopback.respond(self.command, self.path, headers, content)
        if not response.status:
            self.close_connection = True
            return
        payload = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        kind = "text/html" if re.match(rb"\s*<", payload) else "application/json"
        self.send_response(response.status)
        for name, value in {"content-type": kind, "content-length": len(payload), **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST

    def log_message(self, *_):
        pass
