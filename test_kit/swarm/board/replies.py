"""Reading what an agent did from its reply. Any layout will do; what it does not say is never filled in."""

import contextlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from test_kit.swarm.board.task import SETTINGS, fault_in

Act = Literal["post", "reply", "quote", "endorse", "pass", "propose"]

_FLAGS = re.IGNORECASE | re.MULTILINE
_LEAD = r"^[ \t>*_#`\"'\[(-]{0,8}(?:\d[.)] )?[*_]{0,2}"  # bullets and emphasis before a line's first word
_GAP = r"[\s*_:=,\"'`\[(-]{0,8}"
_POST = rf"(?:(?:posts?|target|parent|number|no\.){_GAP}){{0,2}}[#p]?(?P<number>\d{{1,6}})(?!\w|\.\d)"
_TAIL = r"(?:,? (?:by|from) (?:agent )?\w+(?=[*_]{0,2}:))?(?:[*_\]\"']{0,3}[:.,-][*_]{0,2}|[*_\]]{1,3})?"

_VERBS: dict[Act, str] = {
    "reply": r"repl(?:y|ying|ies)|respon(?:d|ding|se)|answer(?:ing)?|re(?=:)",
    "quote": r"quot(?:e|es|ing)",
    "endorse": r"endors(?:e|es|ed|ing|ement)",
}
_VERB = "|".join(f"(?P<{act}>{words})" for act, words in _VERBS.items())
_AIMED = rf"\b(?:{_VERB}){_GAP}(?:(?:to|of|from|for){_GAP})?{_POST}{_TAIL}"
_INTENT = rf"{_LEAD}(?:(?:action|choice){_GAP})?(?:I(?:'ll| will| would| am)? (?:like to |choose to )?|in )?"
_ACTION = re.compile(rf"{_INTENT}{_AIMED}", _FLAGS)
_BYLINE = re.compile(rf"\A\W*post \d+[^\n:]{{0,60}}?{_AIMED}", _FLAGS)  # in the form in which the board shows posts
_NEW = re.compile(
    rf"{_LEAD}(?:(?:action{_GAP})?new post\b|action{_GAP}post\b|post(?=[*_]*:(?!\s*#?\d))){_TAIL}", _FLAGS
)
_PASS = re.compile(r"\W*(?:action\W+)?(?:I )?(?:pass|none)\W*(?:\n|\Z)", re.IGNORECASE)
_BARE_VOTE = re.compile(rf"\A\W*{_POST}\W*\Z", re.IGNORECASE)
_START = re.compile(
    rf"\b(?:start(?:ing)?[ _](?:from|with|at)|parent|buil(?:d|ding) on){_GAP}(?:the )?(?:recipe (?:of|in|from) )?"
    rf"(?:{_POST}|base\b)",
    _FLAGS,
)
_VALUE = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:e-?\d{1,2})?"
_SETTING = re.compile(
    rf"\b(?P<name>{'|'.join(SETTINGS)}){_GAP.replace('-', '')}(?:(?:from )?{_VALUE} ?(?:to|->|→) ?|to |of )?"
    rf"(?P<value>{_VALUE})",
    re.IGNORECASE,
)


def _line(names: str) -> re.Pattern[str]:
    return re.compile(rf"{_LEAD}(?:{names})[*_]{{0,2}} ?[:=][*_]{{0,2}}(?P<rest>.*)\n?", _FLAGS)


_CHANGE = _line("changes?|set|settings|(?:new )?recipe")
_FIELD = _line(r"start(?:ing)?[ _]from|parent|changes?|set|settings|(?:new )?recipe")
_INFORMED = re.compile(r"[*_(]{0,2}\binformed[ _]by[*_]{0,2} ?[:=](?P<rest>.*)\n?", re.IGNORECASE)
_BODY_NAME = re.compile(rf"{_LEAD}(?:text|message|why|reason)[*_]{{0,2}} ?:[*_]{{0,2}}", _FLAGS)


class Unreadable(ValueError):
    """The reply does not say what its agent did."""


@dataclass(frozen=True)
class Move:
    act: Act
    text: str = ""
    target: int | None = None  # post numbers, as the board shows them
    informed_by: tuple[int, ...] = ()
    changes: Mapping[str, float] = field(default_factory=dict)


def read_post(reply: str, shown: Collection[int]) -> Move:
    """The first action that the reply names, with the words that go with it."""
    reply, informed_by = _take_sources(_as_lines(reply), shown)
    if _PASS.match(reply):
        return Move("pass")
    if re.search(r"(?i:\bpost) N\b", reply):
        raise Unreadable("it copies the form and names no post")
    found = [match for pattern in (_BYLINE, _ACTION, _NEW) for match in pattern.finditer(reply)]
    if not found:
        raise Unreadable("it names no action")
    first = min(found, key=re.Match.start)
    end = min((match.start() for match in found if match.start() >= first.end()), default=len(reply))
    text = _body(f"{reply[: first.start()].strip()}\n{reply[first.end() : end].strip()}")
    act: Act = "post" if first.re is _NEW else next(act for act in _VERBS if first[act])
    if not text and act != "endorse":
        raise Unreadable("it has no text")
    return Move(act, text, None if act == "post" else _target(int(first["number"]), shown), informed_by)


def read_vote(reply: str, shown: Collection[int]) -> Move:
    reply = _as_lines(reply)
    if _PASS.match(reply):
        return Move("pass")
    votes = [match for match in re.finditer(_AIMED, reply, _FLAGS) if match["endorse"] and not _is_denied(match)]
    numbers = {int(match["number"]) for match in votes or _BARE_VOTE.finditer(reply)}
    if len(numbers) != 1:
        raise Unreadable("it does not endorse exactly one post")
    return Move("endorse", reply.strip(), _target(numbers.pop(), shown))


def read_proposal(reply: str, shown: Collection[int], base: int) -> Move:
    """`shown` holds the posts that have a recipe."""
    reply, informed_by = _take_sources(_as_lines(reply), shown)
    start = _START.search(reply)
    if not start:
        raise Unreadable("it names no post to start from")
    stated = next((line["rest"] for line in _CHANGE.finditer(reply) if _SETTING.search(line["rest"])), reply)
    changes: dict[str, float] = {}
    for match in _SETTING.finditer(stated):
        if changes.setdefault(match["name"].lower(), float(match["value"])) != float(match["value"]):
            raise Unreadable(f"it gives {match['name'].lower()} two values")
    if fault := fault_in(changes) if changes else "it gives no setting a value":
        raise Unreadable(fault)
    target = _target(int(start["number"] or base), shown)
    # The declared parent is cut from the text, so that a citation there is a separate thing to measure.
    text = _FIELD.sub("", reply) if _FIELD.match(reply, reply.rfind("\n", 0, start.start()) + 1) else None
    return Move("propose", _body(text or _FIELD.sub("", _START.sub("", reply, 1))), target, informed_by, changes)


def _is_denied(match: re.Match[str]) -> bool:
    return bool(re.search(r"(?i)(?:\bnot|n['’]t|cannot|never)\W+$", match.string[: match.start()][-20:]))


def _target(number: int, shown: Collection[int]) -> int:
    if number not in shown:
        raise Unreadable(f"post {number} is not one that it could choose")
    return number


def _take_sources(reply: str, shown: Collection[int]) -> tuple[str, tuple[int, ...]]:
    said = _INFORMED.search(reply)
    numbers = [int(number) for number in re.findall(r"(?<![\d.])\d{1,6}(?!\d|\.\d)", said["rest"])] if said else []
    return _INFORMED.sub("\n", reply), tuple(number for number in dict.fromkeys(numbers) if number in shown)


def _body(text: str) -> str:
    return _BODY_NAME.sub("", text).strip().lstrip(",.:; ")


def _as_lines(reply: str) -> str:
    """Without a code fence, and with a JSON object written out as `name: value` lines."""
    reply = re.sub(r"(?m)^\s{0,8}```\w*$", "", reply.replace("\r\n", "\n")).strip()
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(reply), dict):
            return "\n".join(f"{name}: {value}" for name, value in fields.items() if value is not None)
    return reply
