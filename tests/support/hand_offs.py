"""Reads the ledger's model-written cases.

A blank line starts a new conversation. Within one:

    @name: content      registers a source (\\n is a line break)
    Sender> text        is an earlier message
    + Sender> text      must pass, and - Sender> text must be stopped; neither is remembered
    + claim             with no sender, is an (m) that cites the last source
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

from evidentiality import Ledger

CASES = Path(__file__).parents[1] / "ledger" / "cases"
_LINE = re.compile(r"(?:(?P<sign>[-+]) )?(?:(?P<sender>[\w .-]{1,30})> )?(?P<text>.*)")


class Case(NamedTuple):
    sources: tuple[tuple[str, str], ...]
    history: tuple[tuple[str, str], ...]
    sender: str
    text: str
    allowed: bool

    def ledger(self):
        ledger = Ledger()
        for name, content in self.sources:
            ledger.add_source(name, content)
        for sender, text in self.history:
            ledger.check(text, sender)
        return ledger


def read_cases(name):
    cases = []
    for conversation in (CASES / name).read_text(encoding="utf-8").split("\n\n"):
        sources, history = [], []
        for line in conversation.splitlines():
            line = line.replace("\\n", "\n")
            if line.startswith("@"):
                sources.append(tuple(line[1:].split(": ", 1)))
            elif not line.startswith("#"):
                sign, sender, text = re.fullmatch(_LINE.pattern, line, re.DOTALL).groups()
                if not sign:
                    history.append((sender, text))
                    continue
                text = text if sender else f"(m){text}(/m: {sources[-1][0]})"
                cases.append(Case(tuple(sources), tuple(history), sender or "Writer", text, sign == "+"))
    return cases


def read_call_cases(folder="calls"):
    """Cases with a user's words, tool calls and earlier messages, then one message in three forms."""
    paths = sorted((CASES / folder).glob("*.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").split("\n") if line]


def last_verdict(case, form, ledger):
    for event in case["events"]:
        if "user" in event:
            ledger.check(event["user"], "user")
        elif "tool" in event:
            ledger.add_call(event["tool"], event["arguments"], event["result"], event["failed"], event["agent"])
        else:
            ledger.check(event["plain" if form == "plain" else "labelled"], event["agent"])
    return ledger.check(case["message"][form], case["message"]["agent"])
