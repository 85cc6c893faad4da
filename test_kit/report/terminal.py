"""What the commands print: a study's results, its findings, and figures about the scorers themselves."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from test_kit.board.report import board_json, print_board
from test_kit.errors import Refused, Stopped
from test_kit.report.claims_page import ClaimsView, print_claims
from test_kit.report.headlines import after_the_headline, outcome_table, setting_of, what_differed
from test_kit.report.view import is_only_claims
from test_kit.results.agreement import Agreement, Swap
from test_kit.results.analysis import analyse
from test_kit.results.schema import Results
from test_kit.results.scored import ScoredStudy
from test_kit.results.wording import UNDEFINED, value
from test_kit.scoring.calibration import Accuracy, Tally
from test_kit.scoring.score import CLAIM_KINDS, RunScore
from test_kit.terminal import note, print_table, say

_WIDEST = 100
_WITHOUT_A_KEY = (
    "A key would add source retention, decisions built on a guess and whether the conclusion was right. "
    "Pass one with --key; `evidentiality key new` starts one."
)


def print_results(results: Results) -> None:
    """A short table of counts, whatever qualifies them, and last of all the verdict."""
    _paragraph(("DRY RUN · " if results.dry else "") + setting_of(results))
    say()
    print_table(*outcome_table(results, brief=True))
    say()
    for notice in results.notices:
        _paragraph(f"! {notice.headline} {notice.text}", indent="  ")
    if results.notices:
        say()
    for text in (results.verdict.headline, *after_the_headline(results)):
        _paragraph(text)
    for number, line in enumerate(what_differed(results)):
        _paragraph(f"- {line}" if number else line, indent="  ")


def _paragraph(text: str, indent: str = "") -> None:
    width = min(shutil.get_terminal_size((_WIDEST, 24)).columns, _WIDEST)
    say(textwrap.fill(text, max(width, 20), subsequent_indent=indent, break_long_words=False, break_on_hyphens=False))


def findings_json(scored: ScoredStudy) -> dict[str, object]:
    """One run's score for a single log, and otherwise every run's."""
    _say_what_is_missing(scored)
    boards = board_json(scored)
    if _is_one_log(scored):
        return scored.runs[0].score.model_dump(mode="json") | boards[0]
    runs = [
        {"run": str(each.run.id), "complete": each.run.complete, **each.score.model_dump(mode="json"), **board}
        for each, board in zip(scored.runs, boards, strict=True)
    ]
    return {"format": 1, "dry": scored.study.is_dry, "runs": runs}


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


def _ratio(number: float | None) -> str:
    return UNDEFINED if number is None else f"{number:.2f}"


def _tallies(accuracy: Accuracy) -> dict[str, Tally]:
    return accuracy.kinds | {"labelled": accuracy.labelled, "unlabelled": accuracy.unlabelled, "all": accuracy.overall}


def accuracy_json(accuracy: Accuracy) -> dict[str, object]:
    return {
        "kinds": {
            name: asdict(tally) | {"precision": tally.precision, "recall": tally.recall, "f1": tally.f1}
            for name, tally in _tallies(accuracy).items()
        },
        "messages": accuracy.messages,
        "unscored": accuracy.unscored,
        "clean_flagged": accuracy.clean_flagged_share,
        "sources_right": accuracy.sources_right_share,
        "arms": {name: arm.shares for name, arm in accuracy.arms.items()},
        "bad_quotes": accuracy.bad_quotes,
    }


def print_accuracy(accuracy: Accuracy) -> None:
    print_table(
        ["Kind", "Precision", "Recall", "F1", "Hit", "False", "Missed"],
        [
            (name, *map(_ratio, (tally.precision, tally.recall, tally.f1)), tally.hit, tally.false, tally.missed)
            for name, tally in _tallies(accuracy).items()
        ],
    )
    say()
    print_table(
        ["Arm", "Drift found", "False drift", "Sources right"],
        [(name, *(value(it, "share") for it in arm.shares.values())) for name, arm in accuracy.arms.items()],
    )
    say(f"\n{accuracy.messages} messages, {accuracy.unscored} unscored; {accuracy.bad_quotes} inexact quotes.")
    say(f"Clean messages flagged: {value(accuracy.clean_flagged_share, 'share')}.")
    say(f"Source retention right: {value(accuracy.sources_right_share, 'share')}.")


def agreement_json(table: Mapping[str, Agreement]) -> dict[str, object]:
    return {kind: asdict(each) | {"agreement": each.share, "kappa": each.kappa} for kind, each in table.items()}


def print_agreement(first: str, second: str, table: Mapping[str, Agreement]) -> None:
    print_table(
        ["Kind", "Agreement", "Kappa", "Both", f"Only {first}", f"Only {second}", "Neither"],
        [(kind, value(it.share, "share"), _ratio(it.kappa), *asdict(it).values()) for kind, it in table.items()],
    )


def swap_json(swap: Swap) -> dict[str, object]:
    return {
        "survives": swap.survives,
        "verdicts": {name: verdict.model_dump(mode="json") for name, verdict in swap.verdicts.items()},
        "refused": swap.refused,
        "pairs": [
            {"first": first, "second": second, "kinds": agreement_json(table)}
            for (first, second), table in swap.agreements.items()
        ],
    }


def print_swap(swap: Swap) -> None:
    for (first, second), table in swap.agreements.items():
        print_agreement(first, second, table)
        say()
    for name, verdict in swap.verdicts.items():
        say(f"{name}: {verdict.headline}")
    for name, reason in swap.refused.items():
        say(f"{name} is left out: {reason}.")
    endings = {
        True: "The conclusion survives the swap.",
        False: "The conclusion does not survive the swap: it depends on the scorer.",
        None: "Not every scorer reaches a conclusion, so there is none to survive the swap.",
    }
    say(endings[swap.survives])
