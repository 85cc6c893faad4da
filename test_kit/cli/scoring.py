"""`score`, and the three commands that check a scorer."""

from pathlib import Path
from typing import Any

import click

from test_kit.cli.options import (
    COUNT,
    PATH,
    estimate_option,
    json_option,
    judge_options,
    judge_spec,
    key_option,
    log_options,
)
from test_kit.errors import InputError
from test_kit.terminal import print_json, say


@click.command()
@click.argument("path", type=PATH)
@key_option
@log_options
@judge_options
@estimate_option
@json_option
def score(
    path: Path, key: str | None, log_format: str | None, strict: bool, estimate: bool, as_json: bool, **judging: Any
) -> None:
    """Print the findings in an agent's log, a study or a bundle.

    With no key, each claim is held to the log's own tool results.
    """
    from test_kit.opening import estimate_judging, open_scored
    from test_kit.report.terminal import fail_on_finding, findings_json, print_findings

    judge = judge_spec(**judging)
    if estimate:
        estimate_judging([path], key, judge, log_format)
        return
    scored = open_scored(path, key, judge, log_format)
    if as_json:
        print_json(findings_json(scored))
    else:
        print_findings(scored)
    if strict:
        fail_on_finding([scored])


@click.command()
@click.option("--corpus", type=PATH, metavar="DIR", help="Your own labelled corpus.  [default: the held-out one]")
@click.option("--scores", type=PATH, metavar="DIR", help="Measure another program's scores: NAME.json for each run.")
@judge_options
@json_option
def calibrate(corpus: Path | None, scores: Path | None, as_json: bool, **judging: Any) -> None:
    """Measure a scorer's or a judge's precision and recall.

    The shipped corpus is model-written and model-labelled. A judge's verdicts are saved in runs/calibration.
    """
    from test_kit.report.terminal import accuracy_json, print_accuracy
    from test_kit.scoring import calibration
    from test_kit.scoring.calibration import HELD_OUT, load_corpus

    runs, judge = load_corpus(corpus or HELD_OUT), judge_spec(**judging)
    if judge and scores:
        raise InputError("Measure one thing at a time: --scores, or a judge.")
    if judge:
        scorer = calibration.judge_scorer(runs, judge, Path("runs", "calibration"))
    else:
        scorer = calibration.saved_scorer(scores) if scores else calibration.offline_scorer
    accuracy = calibration.calibrate(runs, scorer)
    if as_json:
        print_json(accuracy_json(accuracy))
    else:
        print_accuracy(accuracy)


@click.command()
@click.argument("path", type=PATH)
@key_option
@json_option
def compare(path: Path, key: str | None, as_json: bool) -> None:
    """Compare the judges of one study, and the offline scorer.

    It reads the verdicts that `score --judge` saved, and calls no model.
    """
    from test_kit.opening import open_scored
    from test_kit.report.terminal import print_swap, swap_json
    from test_kit.results.agreement import swap_scorers

    swap = swap_scorers(open_scored(path, key))
    if as_json:
        print_json(swap_json(swap))
    else:
        print_swap(swap)


@click.command()
@click.argument("path", type=PATH)
@key_option
@click.option("--sample", type=COUNT, metavar="N", default=60, show_default=True, help="Hand-offs.")
@click.option("--seed", type=int, default=0, show_default=True, help="Another seed draws another sample.")
@click.option("--out", type=PATH, metavar="FILE", default="review.html", show_default=True, help="The page.")
@click.option("--answers", type=PATH, metavar="FILE", help="Read in the answers that the page saved.")
@json_option
def review(path: Path, key: str | None, sample: int, seed: int, out: Path, answers: Path | None, as_json: bool) -> None:
    """Score a sample yourself, blind, and see how the scorer agrees."""
    from test_kit.files import write_file
    from test_kit.loading import load_study
    from test_kit.report.review import read_answers, review_page
    from test_kit.report.terminal import agreement_json, print_agreement
    from test_kit.results.scored import key_of, score_study

    if out.suffix.lower() not in (".html", ".htm"):  # it replaces what is there, which must never be a record
        raise InputError(f"{out}: the review is a web page. Give --out a name that ends in .html.")
    study = load_study(path)
    answer_key = key_of(study, key)
    if answer_key is None:
        raise InputError("A review is made against an answer key. Name one with --key.")
    if answers is None:
        write_file(out, review_page(study, answer_key, sample, seed))
        say(f"Review: {out}")
        return
    table = read_answers(score_study(study, answer_key), path, answers)
    if as_json:
        print_json(agreement_json(table))
    else:
        print_agreement("scorer", "reviewer", table)
