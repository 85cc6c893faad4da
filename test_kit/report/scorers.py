"""Figures about the scorers themselves, for the terminal and as JSON."""

from collections.abc import Mapping
from dataclasses import asdict

from test_kit.results.agreement import Agreement, Swap
from test_kit.results.wording import UNDEFINED, value
from test_kit.scoring.calibration import Accuracy, Tally
from test_kit.terminal import print_table, say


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
