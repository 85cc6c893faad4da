from pathlib import Path
from typing import Any

import click

from test_kit.cli.judging import estimate_option, judge_options, judge_spec
from test_kit.cli.options import PATH, json_option, key_option


@click.command()
@click.argument("path", type=PATH)
@key_option
@judge_options
@estimate_option
@json_option
def score(path: Path, key: str | None, estimate: bool, as_json: bool, **judging: Any) -> None:
    """Score a transcript, chat log, study or bundle against a key.

    With no key, it reports what can be found without one.
    """
    from test_kit.opening import open_scored, unasked_of
    from test_kit.report.estimate import print_judging_estimate
    from test_kit.report.findings import findings_json, print_findings

    judge = judge_spec(**judging)
    if estimate:
        print_judging_estimate(unasked_of(path, key, judge) if judge else [], judge.pace.prices if judge else {})
        return
    scored = open_scored(path, key, judge)
    if as_json:
        click.echo(findings_json(scored))
    else:
        print_findings(scored)
