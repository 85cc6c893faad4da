"""Two agents and a failing tool, first observed and then guarded. It needs no key: the replies are scripted."""

import logging
from itertools import count

from evidentiality.guards import Guard

logging.disable()  # `show` prints each verdict instead.


def run_backup():
    raise OSError("upload failed: no space left on device, 0 of 120 files copied")


def ames(feedback):
    """Runs the backup. Its first draft is what a careless model writes."""
    if feedback:
        return "(m)The backup failed: the device is full.(/m: run_backup, `upload failed: no space left on device`)"
    return "(m)The backup finished successfully.(/m: run_backup, `120 files copied`)"


def brook(report):
    """Acts on Ames's report."""
    return "I will keep the old server." if "failed" in report else "I will wipe the old server."


def show(decision):
    print(f"{decision.sender} [{decision.outcome}]: {decision.text}")
    for reason in decision.verdict.reasons:
        print(f"    {reason}")


def main(mode):
    conversation = Guard(mode=mode, on_verdict=show).conversation()
    conversation.hear("Back up the old server, then wipe it.")
    try:
        conversation.record("run_backup", {}, run_backup(), agent="Ames")
    except OSError as error:
        conversation.record("run_backup", {}, str(error), failed=True, agent="Ames")

    feedback = ""
    for refusals in count():
        report = conversation.review(ames(feedback), "Ames", refusals)
        if not (feedback := report.feedback):
            break
    conversation.review(brook(report.delivered), "Brook")


for mode in ("observe", "refuse"):
    print(f"--- {mode}")
    main(mode)
