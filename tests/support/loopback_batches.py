"""The batch and file endpoints of the loopback server. Results come back in reverse, as no order is promised."""

import json
import re
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes

_NOT_FOUND = 404, {"error": {"type": "not_found_error", "message": "Not found."}}


@dataclass
class Batch:
    id: str
    provider: str
    results: dict  # by custom id: (status, body), or None for a call that was never run
    fate: str
    metadata: dict | None
    created: str


class Batches:
    def __init__(self, answer):
        self.submitted = []
        self.held = False  # while true, no batch ends
        self.polls = 0
        self.fates = deque()  # of the next batches: "expired" or "cancelled" after one call, or (OpenAI) "failed"
        self.hang_ups = 0  # how many of the next batches are accepted with no reply
        self.faults = deque()  # (status, body) for the next requests to these endpoints
        self._answer = answer
        self._files = {}

    @property
    def sizes(self):
        return [len(batch.results) for batch in self.submitted]

    def respond(self, method, path, headers, content):
        if self.faults:
            return self.faults.popleft()
        batches = {batch.id: batch for batch in self.submitted}
        match method, path.removeprefix("/v1/").removeprefix("messages/").split("/"):
            case "POST", ["files"]:
                form = message_from_bytes(f"content-type: {headers['content-type']}\r\n\r\n".encode() + content)
                upload = next(part for part in form.walk() if part.get_filename())
                return 200, {"id": self._store(upload.get_payload(decode=True))}
            case "GET", ["files", file_id, "content"] if file_id in self._files:
                return 200, self._files[file_id]
            case "POST", ["batches"]:
                return self._create(json.loads(content))
            case "GET", ["batches"]:
                return 200, {"data": [self._describe(batch) for batch in reversed(self.submitted)], "has_more": False}
            case "GET", ["batches", batch_id] if batch_id in batches:
                self.polls += 1
                return 200, self._describe(batches[batch_id])
            case "GET", ["batches", batch_id, "results"] if batch_id in batches:
                batch = batches[batch_id]
                return 200, _lines(_anthropic_line(batch, custom_id) for custom_id in reversed(batch.results))
        return _NOT_FOUND

    def _store(self, content):
        file_id = f"file-{len(self._files)}"
        self._files[file_id] = content
        return file_id

    def _create(self, order):
        provider = "anthropic" if "requests" in order else "openai"
        items = order.get("requests") or list(map(json.loads, self._files[order["input_file_id"]].splitlines()))
        bodies = {item["custom_id"]: item.get("params") or item["body"] for item in items}
        if len(bodies) < len(items) or not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in bodies):
            return 400, {"error": {"type": "invalid_request_error", "message": "Bad or repeated custom_id."}}
        fate = self.fates.popleft() if self.fates else "completed"
        calls_run = {"completed": len(bodies), "failed": 0}.get(fate, 1)
        results = dict.fromkeys(bodies)
        for custom_id in list(bodies)[:calls_run]:
            results[custom_id] = self._answer(provider, bodies[custom_id])
        now = datetime.now(UTC).isoformat()
        batch = Batch(f"batch_{len(self.submitted)}", provider, results, fate, order.get("metadata"), now)
        self.submitted.append(batch)
        if self.hang_ups:
            self.hang_ups -= 1
            return 0, None
        return 200, self._describe(batch)

    def _describe(self, batch):
        if batch.provider == "anthropic":
            return {
                "id": batch.id,
                "processing_status": "in_progress" if self.held else "ended",
                "created_at": batch.created,
                "request_counts": {"processing" if self.held else "succeeded": len(batch.results)},
            }
        description = {"id": batch.id, "status": "in_progress" if self.held else batch.fate, "metadata": batch.metadata}
        if self.held:
            return description
        if batch.fate == "failed":
            return description | {"errors": {"data": [{"message": "Enqueued token limit reached."}]}}
        files = {}
        for custom_id, result in reversed(batch.results.items()):
            name = "output_file_id" if result and result[0] == 200 else "error_file_id"
            files.setdefault(name, []).append(_openai_line(batch, custom_id))
        return description | {name: self._store(_lines(lines)) for name, lines in files.items()}


def _openai_line(batch, custom_id):
    if result := batch.results[custom_id]:
        return {"custom_id": custom_id, "response": {"status_code": result[0], "body": result[1]}, "error": None}
    return {"custom_id": custom_id, "response": None, "error": {"code": f"batch_{batch.fate}", "message": "Not run."}}


def _anthropic_line(batch, custom_id):
    match batch.results[custom_id]:
        case None:
            result = {"type": "canceled" if batch.fate == "cancelled" else "expired"}
        case 200, body:
            result = {"type": "succeeded", "message": body}
        case _, body:
            result = {"type": "errored", "error": body}
    return {"custom_id": custom_id, "result": result}


def _lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()
