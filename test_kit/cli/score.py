from pathlib import Path
from typing import Any

import click

from test_kit.cli.judging import estimate_option, judge_options, judge_spec
from test_kit.cli.options import PATH, json_option, key_option, log_options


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
    from test_kit.opening import open_scored, unasked_of
    from test_kit.report.estimate import print_judging_estimate
    from test_kit.report.findings import fail_on_finding, findings_json, print_findings

    judge = judge_spec(**judging)
    if estimate:
        print_judging_estimate(
            unasked_of(path, key, judge, log_format) if judge else [], judge.pace.prices if judge else {}
        )
        return
    scored = open_scored(path, key, judge, log_format)
    if as_json:
        click.echo(findings_json(scored))
    else:
        print_findings(scored)
    if strict:
        fail_on_finding([scored])
