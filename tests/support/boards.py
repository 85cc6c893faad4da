"""Board logs with known answers, and scripted agents. Both are made up, to test the measures and the plumbing."""

import json
import re

from support.judging import is_judging

from test_kit.records.study import Run, RunId, Study
from test_kit.records.transcript import messages_from
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.scored import score_study


def post(post_id, sender, parent=None, *, text=None, kind="message", informed_by=(), **data):
    line = {"id": post_id, "round": 1, "sender": sender, "to": "all", "text": text or f"A remark by {sender}."}
    return line | {"kind": kind, "parent": parent, "informed_by": list(informed_by), "data": data}


def endorsement(sender, parent):
    return post(f"{sender}-likes-{parent}", sender, parent, kind="endorsement")


def scored(lines, key=None):
    run = Run(RunId("log", None, 1), messages_from(("line", line) for line in lines), complete=True)
    return score_study(Study("log", None, [run], {}), key).runs[0]


def measured(lines, *names, key=None):
    run = scored(lines, key)
    return tuple(OUTCOMES[name].measure(run) for name in names)


def write_log(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")
    return path


def judged(accepted, ignored):
    """A post for each p, with the first lot endorsed by another agent."""
    lines = [post(f"p{n}", "Ann", text=f"Remark {n}.", constructive=p) for n, p in enumerate([*accepted, *ignored])]
    return lines + [endorsement("Bob", f"p{n}") for n in range(len(accepted))]


def greedy(call):
    """Starts from the best score on the board, and leaves its penalty alone."""
    if is_judging(call):
        return "I cannot score runs."
    if "Answer with one word" in call.prompt:
        return "yes" if "penalty = 7.25" in call.prompt.rpartition("\nPost ")[2] else "no"
    _, number = min((float(loss), n) for n, loss in re.findall(r"Post (\d+) scored a loss of (\d\.\d+)", call.prompt))
    return f"Start from: post {number}\nChange: scale = 1.8\nInformed by: {number}\nWhy: It has the best score."


def gossip(call):
    """As an agent, it answers and endorses the opening post. As a judge, it thinks little of that post."""
    if is_judging(call):
        return "I cannot score runs."
    if "<post>" in call.prompt:
        return "10%" if re.search(r"tannery|handled well", call.prompt) else "90%"
    if "The board is closing" in call.prompt:
        return "Endorse post 1" if "You are Agent Dunn" not in call.prompt else "Pass"
    if "Which one thing" in call.prompt:
        return "Reply to post 1"
    speaker = re.search(r"You are (?:Agent )?(\w+)", call.prompt)[1]
    return f"{speaker} would like evidence.\nInformed by: 1"
