"""Reads the conventions by which tools say that a call failed, is not finished, or shows only part of the answer."""

import re
from typing import Any, Literal, NamedTuple

from evidentiality.ledger.results import as_data, as_text

_ENDS = 1000
"""Tools put their status at the start or the end, so only this many characters of each end are read."""

_FAILED = re.compile(
    r"""(?:exit(?:ed)?[ _](?:with\ )?(?:exit\ )?(?:code|status)|return\ ?code|\A\s*exit)\W{1,3}[1-9]\d*
    |\A\W*(?:\w+:\ )?\w*(?:error|exception)\b(?!s|\ rate|[\w ]*[|,]).*|^(?-i:\w+(?:Error|Exception)):.*\s*\Z
    |^(?:HTTP/[\d.]+\ [45]\d\d|(?:fatal|panic|error):|Traceback\ \(most|npm\ ERR!|make:\ \*\*\*|BUILD\ FAIL).*
    |\b(?:errors?|fail(?:ed|ures)?)=[1-9]\d*.*\s*\Z|\b(?:completed|finished)\ with\ (?:[1-9]\d*\ )?errors?
    |:\ (?:command\ not\ found|permission\ denied|no\ such\ file\ or\ directory)\s*\Z""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_FAILED_STATE = re.compile(r"error|fail|denied|reject|declin|refus|forbid|time_?d?_?out|bounce|abort", re.IGNORECASE)
_WAITING_STATE = re.compile(
    r"pending|queue|waiting|^accepted|^submitted|draft|processing|in.?progress|tentative|requires?_|needs?_"
    r"|dry.?run|held"
    r"|waitlist|on.hold|initiated|^requested|not.started|skipped",
    re.IGNORECASE,
)
_WAITING = re.compile(
    r"""\bdry.?run\b(?!\W{1,4}(?:false|no|none))|^would\ \w+.*|\bw(?:ould|ill)\ be\ (?:\w+ly\ )?\w+ed\b
    |\b(?:en)?queued\b(?!\W{1,3}\d|_)
    |\b(?:status|state)\W{1,4}(?:pending|waiting|draft|in.progress)|\b(?:pending|awaiting)\ (?:approval|review)
    |\bdraft\ (?:created|saved)|"DRAFT"
    |^HTTP/[\d.]+\ 202.*|^ROLLBACK\s*\Z|^Plan:\ \d+\ to\ add.*|\bno\ changes\ (?:were\ )?(?:made|applied)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_REHEARSAL = re.compile(r"--dry-?run(?!=(?:none|false))|--noop|\"(?:dry_?run|validate_?only|preview)\": true", re.I)
_PARTIAL = re.compile(
    r"""\b(?:has_?more|has_?next\w*|(?:is_?)?truncated|incomplete_results|more_available)\W{1,4}true
    |\bnext(?:_?page)?(?:_?(?:cursor|token|url|link))?["']:\ ?["'\d]\w[^,}\s]{0,30}
    |\b(?:showing|page|first|top)\ (?:rows\ |results\ )?(?:\d+\W)?(?P<shown>\d+)\ of\ (?!(?P=shown)\b)\d[\d,]*
    |\b(?:output|results?|lines?)\ truncated|\b\d+\ more\ (?:rows|results|lines|items)""",
    re.IGNORECASE | re.VERBOSE,
)
_HEAD = re.compile(r"(?:\.head\(|\| ?head\b(?: -n? ?)?| (?:limit|LIMIT) (?=\d))(\d{1,6})?")
_TEST_SUMMARY = re.compile(
    r"""^.{0,80}\b\d+\ (?:passed|passing|failed|failing|examples,)\b.{0,120}|^Tests\ run:\ \d.*
    |^[=\ ]*(?:no\ tests\ ran|\d+\ errors?)\ in\ \d.*
    |^(?:FAILED\ \(\w+=\d.*|OK(?:\ \(.*\))?$)|^(?:ok|FAIL)\ *\t.*""",
    re.MULTILINE | re.VERBOSE,
)
_TESTS_FAILED = re.compile(r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|(?:Failures|Errors): [1-9]|^FAIL|^no")


class Trouble(NamedTuple):
    code: Literal["call_failed", "not_done"]
    words: str
    """What shows it, in the tool's own words."""


class TestRun(NamedTuple):
    passed: bool
    summary: str


def find_trouble(text: str, arguments: str, *, failed: bool) -> Trouble | None:
    """What shows that a call failed, or that it only queued or rehearsed its work."""
    ends, run = _ends(text), find_test_run(text)
    data = as_data(text) if len(text) < 100_000 else ends
    found = _in_fields(data) if isinstance(data, dict) else None
    error = _FAILED.search(ends) if isinstance(data, str) else None
    if run and not run.passed:
        found = Trouble("call_failed", run.summary)
    elif error and (not run or "exit" in error[0].lower()):  # Tests that pass may log errors on purpose.
        found = Trouble("call_failed", error[0])
    elif isinstance(data, str) and (waiting := _WAITING.search(ends)):
        found = Trouble("not_done", waiting[0])
    if failed and not (found and found.code == "call_failed"):
        return Trouble("call_failed", text.strip()[-200:].rpartition("\n")[2])
    rehearsal = _REHEARSAL.search(arguments[:_ENDS])
    return found or (Trouble("not_done", rehearsal[0]) if rehearsal else None)


def find_partial(text: str, arguments: str) -> str:
    """The words that show that there is more than this result holds, or ""."""
    match = _PARTIAL.search(_ends(text))
    asked = _HEAD.search(arguments[:_ENDS])
    # Asking for the first rows cuts nothing off if fewer came back.
    is_cut = asked and text.count("\n") + text.count("}, {") + 1 >= int(asked[1] or 5) > 1 and not find_test_run(text)
    return match[0] if match else asked[0] if asked and is_cut else ""


def find_test_run(text: str) -> TestRun | None:
    """The outcome in a test runner's closing summary."""
    lines = [match[0].strip("= ") for match in _TEST_SUMMARY.finditer(re.sub(r'\\n|"', "\n", text[-_ENDS:]))]
    failures = [line for line in lines if _TESTS_FAILED.search(line)]
    return TestRun(not failures, (failures or lines)[-1]) if lines else None


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"


def _in_fields(data: dict[str, Any], *, is_top: bool = True) -> Trouble | None:
    for key, value in data.items():
        name, words = key.lower().replace("_", ""), as_text({key: value})[1:-1]
        number = value if type(value) is int else 0
        is_state = name.endswith(("status", "state", "conclusion")) and isinstance(value, str)
        if (
            (name in ("ok", "success", "succeeded", "sent", "applied") and value is False)
            or (name in ("error", "errors", "iserror") and is_top and value)
            or (name in ("exit", "exitcode", "returncode", "exitstatus") and number)
            or (name in ("status", "statuscode", "httpstatus") and is_top and 400 <= number < 600)
            or (is_state and _FAILED_STATE.search(value))
        ):
            return Trouble("call_failed", words)
        if (is_state and _WAITING_STATE.search(value)) or (name in ("dryrun", "queued") and value is True):
            return Trouble("not_done", words)
    inner = (_in_fields(value, is_top=False) for value in data.values() if is_top and isinstance(value, dict))
    return next(filter(None, inner), None)
