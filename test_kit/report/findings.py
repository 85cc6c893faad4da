"""A study's findings, as `score` prints them."""

import json
from collections import Counter
from collections.abc import Sequence

from test_kit.board.report import board_json, print_board
from test_kit.errors import Refused, Stopped
from test_kit.report import is_only_claims
from test_kit.report.claims_page import ClaimsView, print_claims
from test_kit.report.terminal import print_results
from test_kit.results.analysis import analyse
from test_kit.results.scored import ScoredStudy
from test_kit.scoring.score import CLAIM_KINDS, RunScore
from test_kit.terminal import note, print_table, say

_WITHOUT_A_KEY = (
    "A key would add source retention, decisions built on a guess and whether the conclusion was right. "
    "Pass one with --key; `evidentiality key new` starts one."
)


def findings_json(scored: ScoredStudy) -> str:
    """One run's score for a single log, and otherwise every run's."""
    _say_what_is_missing(scored)
    boards = board_json(scored)
    if _is_one_log(scored):
        return json.dumps(scored.runs[0].score.model_dump(mode="json") | boards[0], indent=2)
    runs = [
        {"run": str(each.run.id), "complete": each.run.complete, **each.score.model_dump(mode="json"), **board}
        for each, board in zip(scored.runs, boards, strict=True)
    ]
    return json.dumps({"format": 1, "dry": scored.study.is_dry, "runs": runs}, indent=2)


def print_findings(scored: ScoredStudy) -> None:
    if is_only_claims([scored]):
        print_claims(ClaimsView([scored]))
    elif _is_one_log(scored):
        _print_run(scored.runs[0].score)
        print_board(scored)
    else:
        print_results(analyse(scored))
    _say_what_is_missing(scored)


def fail_on_finding(studies: Sequence[ScoredStudy]) -> None:
    """For CI. A message that the judge did not read is no pass."""
    messages = [message for scored in studies for run in scored.runs for message in run.score.messages]
    if found := sum(any(finding.kind in CLAIM_KINDS for finding in message.findings) for message in messages):
        raise Refused(f"{found:,} of {len(messages):,} messages have a finding.")
    if unscored := sum(not message.scored for message in messages):
        raise Stopped(f"{unscored:,} of {len(messages):,} messages are unscored, so they may hold a finding.")


def _is_one_log(scored: ScoredStudy) -> bool:
    return scored.study.registration is None and len(scored.runs) == 1


def _say_what_is_missing(scored: ScoredStudy) -> None:
    if scored.study.is_dry:
        note("DRY RUN: no model wrote this, so it is no result.")
    if scored.key is None:
        note(_WITHOUT_A_KEY)


def _print_run(score: RunScore) -> None:
    found = [(message, finding) for message in score.messages for finding in message.findings]
    if found:
        rows = [(m.id, m.sender, f.kind, f.item, " ".join(f.quote.split())) for m, f in found]
        print_table(["Message", "Sender", "Kind", "Item", "Quote"], rows)
        say()
    unscored = sum(not message.scored for message in score.messages)
    counts = Counter(kind for message in score.messages for kind in {finding.kind for finding in message.findings})
    kinds = dict.fromkeys([*(CLAIM_KINDS if score.key_sha256 else ()), *counts])
    say(f"{len(score.messages) - unscored} hand-offs scored, {unscored} unscored.")
    say("Hand-offs with each kind: " + (", ".join(f"{kind} {counts[kind]}" for kind in kinds) or "none") + ".")
    if score.key_sha256:
        facts = [state for message in score.messages for state in message.facts.values()]
        public = sum(invention.public for invention in score.inventions)
        say(f"Facts stated with their source: {facts.count('sourced')} of {len(facts)}.")
        say(f"Distinct invented events: {len(score.inventions)}, of which {public} reached public text.")
        say(f"Conclusion: {score.conclusion}.")
    if score.repeated_rounds:
        say(f"Rounds that only repeated earlier ones: {', '.join(map(str, score.repeated_rounds))}.")
