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

import httpx2
from pydantic import ValidationError

from test_kit.models.limits import TIME_LIMIT_VARIABLE


class Kind(Enum):
    """Each value says what the server did, and what the user can do about it."""

    BAD_KEY = "refused the key", "Check {key_variable}."
    SPENT = "says that the quota or credit is spent", "Add credit or raise the limit."
    NOT_FOUND = "does not know the model or the address", "Check --model, and the base URL's path (often /v1)."
    NO_GRAMMAR = "refused the label grammar", "Check --grammar-server."
    BATCH_ENDED = "did not run the batch", ""
    REJECTED = "rejected the request", ""
    THROTTLED = "is limiting the rate of calls", "Try a lower --concurrency."
    FAILING = "failed to answer", ""
    UNREACHABLE = "cannot be reached", "Check the network and the base URL, and that the server is running."
    UNREADABLE = "sent something that is not a model's reply", "Check the base URL's path (often /v1)."
    TIMED_OUT = "took too long", f"Try a lower --concurrency, or set {TIME_LIMIT_VARIABLE} to more seconds."


STOPS_EVERY_CALL = frozenset({Kind.BAD_KEY, Kind.SPENT, Kind.NOT_FOUND, Kind.NO_GRAMMAR, Kind.BATCH_ENDED})


@dataclass(eq=False)
class Fault(Exception):
    kind: Kind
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
# Some servers answer 400 to what will fail every call, and only their words tell it from a fault of one request.
_MEANINGS_OF_400 = {
    Kind.SPENT: re.compile(r"(?i)credit balance|(usage|spend) limit"),
    Kind.BAD_KEY: re.compile(r"(?i)(invalid|incorrect|valid)[ _]api[ _]key|api key not valid|organization_on_hold"),
    Kind.NOT_FOUND: re.compile(r"(?i)model_not_found|(invalid|unknown|not a valid) model|model \S+ (is )?not found"),
    Kind.NO_GRAMMAR: re.compile(r"(?i)grammar|structured_outputs"),
}


def fault_from(body: object, status: int | None = None, retry_after: float = 0.0) -> Fault:
    """Read an error body. Without a `status`, the body's own code or type stands in for it."""
    error = body
    while isinstance(error, dict) and error.get("error"):
        error = error["error"]
    fields = error if isinstance(error, dict) else {"message": error or ""}
    details = fields.get("details")
    labels = (fields.get("code"), fields.get("type"), details.get("error_code") if isinstance(details, dict) else None)
    codes = [str(label) for label in labels if label]
    message = str(fields.get("message") or fields.get("detail") or "")
    if (param := fields.get("param")) and str(param) not in message:
        message = f"{param}: {message}"
    if status is None:
        implied = (int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_TYPE.get(code) for code in codes)
        status = next(filter(None, implied), 500)
    if re.match(r"(?i)\s*<(!doctype|html)", message):
        message = "a web page"
    return Fault(_kind(status, " ".join(codes), message), f"{status} {message or ' '.join(codes)}", retry_after)


def _kind(status: int, codes: str, message: str) -> Kind:
    if status == 402 or _SPENT_CODE.search(codes):
        return Kind.SPENT
    if status in (401, 403, 407):
        return Kind.BAD_KEY
    if status in (404, 405, 410, 501) or status < 400:
        return Kind.NOT_FOUND
    if status == 429:
        return Kind.THROTTLED
    if status in (408, 409) or status >= 500:
        return Kind.FAILING
    return next((kind for kind, words in _MEANINGS_OF_400.items() if words.search(f"{codes} {message}")), Kind.REJECTED)


@contextlib.contextmanager
def as_faults(sdk: ModuleType) -> Iterator[None]:
    """Raise as a `Fault` whatever an SDK, the network or an unreadable body raises."""
    try:
        yield
    except sdk.APIStatusError as error:
        raise fault_from(error.body, error.status_code, _retry_after(error.response.headers)) from None
    except (sdk.APIConnectionError, httpx2.RequestError) as error:
        cause = error if isinstance(error, httpx2.RequestError) else error.__cause__
        if isinstance(cause, httpx2.ReadTimeout):
            raise Fault(Kind.TIMED_OUT) from None
        raise Fault(Kind.UNREACHABLE, str(cause or error) or type(cause).__name__) from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, ValidationError):
        raise Fault(Kind.UNREADABLE) from None


def _retry_after(headers: Mapping[str, str]) -> float:
    with contextlib.suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with contextlib.suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
