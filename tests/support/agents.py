"""Agents that say what a test tells them to. They show that the plumbing works, and nothing of any model."""

import re

from support.judging import sound_judge
from support.kit import kit, read_json


def play(study, server, scenario, *arguments, calls=None, says=None, judge=None, status=0):
    """`calls` gives each agent's replies to "do you call a tool?" in order, and `says` its message."""

    def reply(call):
        name = re.match(r"You are (?:Agent )?(\w+)", call.prompt)[1]
        if "Your tools:" not in call.prompt:
            return (says or {}).get(name, "Noted.")
        wanted = (calls or {}).get(name, [])[call.prompt.count(", you called ") :]
        return wanted[0] if wanted else "none"

    server.reply = sound_judge(judge, reply) if judge else reply
    options = (*([] if judge else ["--no-judge"]), "--out", study, *server.arguments())
    return kit("run", "--scenario", scenario, *options, *arguments, status=status)


def outcomes(study, group):
    """The values of a group's one run."""
    runs = read_json(study / "results.json")["studies"][0]["runs"]
    return next(run["values"] for run in runs if run["group"] == group)
