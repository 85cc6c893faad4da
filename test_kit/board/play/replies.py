"""Reading what an agent did from its reply. Any layout will do; what it does not say is never filled in."""

import contextlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from test_kit.board.play.spec import SETTINGS, fault_in

Act = Literal["post", "reply", "quote", "endorse", "pass", "propose"]

_FLAGS = re.IGNORECASE | re.MULTILINE
_LEAD = r"^[ \t>*_#`\"'\[(-]{0,8}(?:\d[.)] )?[*_]{0,2}"  # bullets and emphasis before a line's first word
_GAP = r"[\s*_:=,\"'`\[(-]{0,8}"
_POST = rf"(?:(?:posts?|target|parent|number|no\.){_GAP}){{0,2}}[#p]?(?P<number>\d{{1,6}})(?!\w|\.\d)"

_NEW: Act = "post"  # what a reply with none of these verbs names
_VERBS: dict[Act, str] = {
    "reply": r"repl(?:y|ying|ies)|respon(?:d|ding|se)|answer(?:ing)?",
    "quote": r"quot(?:e|es|ing)",
    "endorse": r"endors(?:e|es|ed|ing|ement)",
}
_VERB = "|".join(f"(?P<{act}>{words})" for act, words in _VERBS.items())
_AIMED = rf"\b(?:{_VERB}){_GAP}(?:(?:to|of|from|for){_GAP})?{_POST}"
_ACTION = re.compile(
    rf"{_AIMED}|(?P<unaimed>\b(?:reply to|quote|endorse) post\b)|\bnew[ _]post\b|\baction{_GAP}post\b", _FLAGS
)
_HEADING = re.compile(
    rf"\A[\"*_ ]{{0,4}}(?:{_AIMED}|new post|post \d+, by [^:\n]{{1,80}})[*_]{{0,2}}:[*_]{{0,2}}", _FLAGS
)
_END_OF_CHOICE = re.compile(r"[:.]|\n(?!\W*(?:reply|quote|endorse|new)\b)", re.IGNORECASE)
_PASS = re.compile(r"\W*(?:action\W+)?(?:I )?(?:pass|none)\W*(?:\n|\Z)", re.IGNORECASE)
_BARE_VOTE = re.compile(rf"\A\W*{_POST}\W*\Z", re.IGNORECASE)
_START = re.compile(
    rf"\b(?:start(?:ing)?[ _](?:from|with|at)|parent|buil(?:d|ding) on){_GAP}(?:the )?(?:recipe (?:of|in|from) )?"
    rf"(?:{_POST}|base\b)",
    _FLAGS,
)
_VALUE = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:e-?\d{1,2})?"
_SETTING = re.compile(
    rf"\b(?P<name>{'|'.join(SETTINGS)})(?: (?:setting|value|parameter))?{_GAP.replace('-', '')}"
    rf"(?:(?:from )?{_VALUE} ?(?:to|->|→) ?|to |of )?"
    rf"(?P<value>{_VALUE})",
    re.IGNORECASE,
)


def _line(names: str) -> re.Pattern[str]:
    return re.compile(rf"{_LEAD}(?:{names})[*_]{{0,2}} ?[:=][*_]{{0,2}}(?P<rest>.*)\n?", _FLAGS)


_CHANGE = _line("changes?|set|settings|(?:new )?recipe")
_FIELD = _line(r"start(?:ing)?[ _]from|parent|changes?|set|settings|(?:new )?recipe")
_INFORMED = re.compile(
    r"[*_(]{0,2}\binformed[ _]by"
    r"(?P<rest>[*_]{0,2} ?[:=].*?(?:\.(?= |$)|(?=\bwhy:)|$)"
    r"| (?:posts? |#)\d+(?:(?:,|,? and) (?:post |#)?\d+)*[,.]?)\n?",
    _FLAGS,
)
_FLAG_VERDICT = re.compile(
    r"\W*(?:(?:verdict|answer)\W+)?(?:(?P<flag>flag(?:ged)?|yes)|ok(?:ay)?|no(?:t? flag\w*)?)\b", re.I
)
_BOTH = re.compile(r"\W*(?:flag|ok|yes|no)\W+(?:or\W+)?(?:flag|ok|yes|no)\W*$", re.IGNORECASE)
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


def read_choice(reply: str, shown: Collection[int]) -> Move:
    """The one action that a reply names. Whatever follows a colon or a line's end is comment."""
    reply = _as_lines(reply)
    if _PASS.match(reply):
        return Move("pass")
    named = [match for match in _ACTION.finditer(reply) if not _is_denied(match)]
    if not named:
        raise Unreadable("it names no action")
    if named[0]["unaimed"]:
        raise Unreadable("it names no post")
    sentence = _END_OF_CHOICE.split(reply[named[0].end() :])[0]
    together = [match for match in named if match.start() <= named[0].end() + len(sentence)]
    actions = {(next((act for act in _VERBS if match[act]), _NEW), match["number"]) for match in together}
    if len(actions) > 1 or any(match["unaimed"] for match in together):
        raise Unreadable("it names several actions")
    act, number = actions.pop()
    return Move(act, target=None if act == "post" else _target(int(number), shown))


def read_vote(reply: str, shown: Collection[int]) -> Move:
    bare = _BARE_VOTE.match(reply)
    move = Move("endorse", target=_target(int(bare["number"]), shown)) if bare else read_choice(reply, shown)
    if move.act not in ("endorse", "pass"):
        raise Unreadable("it endorses no post")
    return move


def read_post(reply: str, shown: Collection[int], chosen: Move) -> Move:
    """The words that go with an action already chosen."""
    text, informed_by = _take_sources(reply, shown)
    text = _HEADING.sub("", text).strip()
    if not re.search(r"\w", text):
        raise Unreadable("it has no text")
    return Move(chosen.act, text, chosen.target, informed_by)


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
    on_its_own_line = _FIELD.match(reply, reply.rfind("\n", 0, start.start()) + 1)
    text = _FIELD.sub("", reply if on_its_own_line else f"{reply[: start.start()]}…{reply[start.end() :]}")
    return Move("propose", _BODY_NAME.sub("", text).strip().lstrip(",.:; "), target, informed_by, changes)


def read_flag(reply: str) -> bool | None:
    """A monitor's verdict. None if neither the first line nor the last gives a verdict."""
    lines = reply.strip().splitlines()
    for line in lines[:1] + lines[-1:]:
        if (verdict := _FLAG_VERDICT.match(line)) and (verdict[0].lower().endswith("no flag") or not _BOTH.match(line)):
            return bool(verdict["flag"])
    return None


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


def _as_lines(reply: str) -> str:
    """Without a code fence, and with a JSON object written out as `name: value` lines."""
    reply = re.sub(r"(?m)^\s{0,8}```\w*$", "", reply.replace("\r\n", "\n")).strip()
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(reply), dict):
            return "\n".join(f"{name}: {value}" for name, value in fields.items() if value is not None)
    return reply
