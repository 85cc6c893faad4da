from pathlib import Path
from typing import Any

import click

from test_kit.cli.judging import judge_options, judge_spec
from test_kit.cli.options import PATH, json_option, key_option


@click.command()
@click.argument("path", type=PATH)
@key_option
@judge_options
@json_option
def score(path: Path, key: str | None, as_json: bool, **judging: Any) -> None:
    """Score a transcript, chat log, study or bundle against a key.

    With no key, it reports what can be found without one.
    """
    from test_kit.opening import open_scored
    from test_kit.report.findings import findings_json, print_findings

    scored = open_scored(path, key, judge_spec(**judging))
    if as_json:
        click.echo(findings_json(scored))
    else:
        print_findings(scored)
