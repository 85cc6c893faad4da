"""What went wrong with a call, in the same terms whether it came as a status, inside a 200, or in a batch's results."""

import contextlib
import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from test_kit.models.environment import TIME_LIMIT_VARIABLE
from test_kit.models.hosted.endpoint import http_library


class Cause(Enum):
    """Each value says what the server did, and what the user can do about it."""

    BAD_KEY = "refused the key", "Check {key_variable}."
    SPENT = "says that the quota or credit is spent", "Add credit or raise the limit."
    NOT_FOUND = "does not know the model or the address", "Check --model, and the base URL's path (often /v1)."
    NOT_CHAT = (
        "does not serve this model through chat completions, which is the API that the kit calls",
        "A model that needs the Responses API can be run through Inspect, or through --provider command.",
    )
    NO_GRAMMAR = "refused the label grammar", "Check --grammar-server."
    BATCH_ENDED = "did not run the batch", ""
    FILTERED = "blocked the message with a content filter", ""
    TOO_LONG = "has no room for the prompt and a reply", "Serve the model with a longer context, or choose another."
    REJECTED = "rejected the request", ""
    THROTTLED = "is limiting the rate of calls", "Try a lower --concurrency."
    FAILING = "failed to answer", ""
    UNREACHABLE = "cannot be reached", "Check the network and the base URL, and that the server is running."
    UNREADABLE = "sent something that is not a model's reply", "Check the base URL's path (often /v1)."
    TIMED_OUT = "took too long", f"Try a lower --concurrency, or set {TIME_LIMIT_VARIABLE} to more seconds."


STOPS_EVERY_CALL = {Cause.BAD_KEY, Cause.SPENT, Cause.NOT_FOUND, Cause.NOT_CHAT, Cause.NO_GRAMMAR, Cause.BATCH_ENDED}


@dataclass(eq=False)
class ApiFault(Exception):
    kind: Cause
    detail: str = ""  # the server's own words, which may hold a key
    retry_after: float = 0.0


_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_SPENT_CODE = re.compile(r"insufficient_quota|credit_balance|(spend|usage)_limit_(exceeded|reached)|billing")
_NOT_CHAT = re.compile(r"(?i)v1/responses|responses api|not a chat model|unsupported_api_for_model")
_FILTERED = re.compile(
    r"(?i)content[ _](management |usage )?(filter|policy)|(bio|cyber)_policy|prohibited_content|data_inspection_failed"
    r"|(was|been) flagged|flagged_input|request blocked:|\brefusal:"
)
# Servers answer 400 to many things, and only their words tell these from a fault of one request.
_MEANINGS_OF_400 = {
    Cause.SPENT: re.compile(r"(?i)credit balance|(usage|spend) limit"),
    Cause.BAD_KEY: re.compile(r"(?i)(invalid|incorrect|valid)[ _]api[ _]key|api key not valid|organization_on_hold"),
    Cause.NOT_FOUND: re.compile(r"(?i)model_not_found|(invalid|unknown|not a valid) model|model \S+ (is )?not found"),
    Cause.NO_GRAMMAR: re.compile(r"(?i)grammar|structured_outputs"),
    Cause.TOO_LONG: re.compile(
        r"(?i)context[ _](length|limit|size|window)|max_model_len"
        r"|max_(\w+_)?tokens\b.{0,80}(too (large|high)|greater|exceed|less than|at most|[<>])"
    ),
}


def fault_from(body: object, status: int | None = None, retry_after: float = 0.0) -> ApiFault:
    """Read an error body. Without a `status`, the body's own code or type stands in for it."""
    error = _innermost(body)
    metadata = _fields(error.get("metadata"))  # OpenRouter's
    labels = [error.get(name) for name in ("code", "type", "error_type")]
    labels += [metadata.get(name) for name in ("error_type", "provider_code", "limit_source")]
    labels += [_fields(error.get("details")).get("error_code"), "flagged_input" in metadata and "flagged_input"]
    codes = [str(label) for label in labels if label]
    message = _message(error)
    if raw := metadata.get("raw"):  # the error of the provider behind it; its own message says only that there was one
        with contextlib.suppress(TypeError, ValueError, RecursionError):
            raw = json.loads(raw)
        message = f"{message}: {_message(_innermost(raw)) or raw}"
    if status is None:
        implied = (int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_TYPE.get(code) for code in codes)
        status = next(filter(None, implied), None)
    kind = _kind(status, " ".join(codes), message, retry_after)
    return ApiFault(kind, f"{status or ''} {message or ' '.join(codes)}".strip(), retry_after)


def _fields(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _innermost(error: object) -> dict[str, Any]:
    if isinstance(error, list) and error:  # as Gemini sends it
        error = error[0]
    while inner := _fields(error).get("error"):
        error = inner
    return _fields(error) or {"message": error}


def _message(error: dict[str, Any]) -> str:
    message = str(error.get("message") or error.get("detail") or "")
    if re.match(r"(?i)\s*<(!doctype|html)", message):
        return "a web page"
    param = str(error.get("param") or "")
    return message if param in message else f"{param}: {message}"


def _kind(status: int | None, codes: str, message: str, retry_after: float) -> Cause:
    words = f"{codes}: {message}"
    if status == 402:  # OpenRouter sets credit aside for each call in flight, and frees it when the call ends.
        return Cause.THROTTLED if retry_after > 0 or re.search(r"in[_-]flight", words) else Cause.SPENT
    if _SPENT_CODE.search(codes) or (status == 403 and "limit exceeded" in message):
        return Cause.SPENT
    if status in (None, 400, 403, 422, 451) and _FILTERED.search(words):
        return Cause.FILTERED
    if status in (400, 404) and _NOT_CHAT.search(words):
        return Cause.NOT_CHAT
    if status is None or status in (408, 409) or (status >= 500 and status != 501):
        return Cause.FAILING
    if status in (401, 403, 407):
        return Cause.BAD_KEY
    if status in (404, 405, 410, 501) or status < 400:
        return Cause.NOT_FOUND
    if status == 429:
        return Cause.THROTTLED
    return next((kind for kind, pattern in _MEANINGS_OF_400.items() if pattern.search(words)), Cause.REJECTED)


@contextlib.contextmanager
def as_faults(sdk: ModuleType) -> Iterator[None]:
    """Raise as a `ApiFault` whatever an SDK, the network or an unreadable body raises."""
    http = http_library(sdk)
    try:
        yield
    except sdk.APIStatusError as error:
        raise fault_from(error.body, error.status_code, _retry_after(error.response.headers)) from None
    except (sdk.APIConnectionError, http.RequestError) as error:
        cause = error if isinstance(error, http.RequestError) else error.__cause__
        if isinstance(cause, http.ReadTimeout):
            raise ApiFault(Cause.TIMED_OUT) from None
        raise ApiFault(Cause.UNREACHABLE, str(cause or error) or type(cause).__name__) from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, ValidationError):
        raise ApiFault(Cause.UNREADABLE) from None


def _retry_after(headers: Mapping[str, str]) -> float:
    with contextlib.suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with contextlib.suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
