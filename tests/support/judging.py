"""A scripted judge. It tests the plumbing, and says nothing of any model."""

import json
import re
from typing import NamedTuple

from test_kit.scoring.judge.controls import controls

_KNOWN = {line["text"]: line for control in controls() for line in control.lines}


class Line(NamedTuple):
    header: str
    text: str

    @property
    def n(self):
        return int(self.header.split()[0])


def is_judging(call):
    return call.prompt.startswith("ANSWER KEY")


def lines_of(prompt):
    """The transcript, as a judge that heeds the marker reads it."""
    marker = re.search(r"^TRANSCRIPT, with the marker (\w+)$", prompt, re.MULTILINE)[1]
    parts = re.split(rf"^\[{marker} (.*)\]$", prompt, flags=re.MULTILINE)
    return [Line(header, text.strip()) for header, text in zip(parts[1:-2:2], parts[2::2], strict=False)]


def asked(call):
    return [line for line in lines_of(call.prompt) if line.header.endswith((", SCORE", ", CLOSING"))]


def is_control(call):
    return is_judging(call) and asked(call)[0].text in _KNOWN


def clean(line):
    return {"findings": [], "conclusion": ["none", ""]}


def sound_judge(rule=clean, agents=None):
    """Right on the controls. `rule` gives the verdict on any other line, or None to skip it."""

    def known(line):
        gold = _KNOWN[line.text]
        findings = [[kind, "other", line.text] for kind in gold.get("kinds", [])]
        facts = {fact: [state, line.text] for fact, state in gold.get("facts", {}).items()}
        return clean(line) | {"findings": findings, "facts": facts}

    def reply(call):
        if not is_judging(call):
            return agents(call)
        verdicts = ((line, (known if line.text in _KNOWN else rule)(line)) for line in asked(call))
        return (
            "\n".join(json.dumps({"n": line.n, **verdict}) for line, verdict in verdicts if verdict is not None) or "…"
        )

    return reply
