from pathlib import Path
from typing import Any

import click

from test_kit.cli.judging import judge_options, judge_spec
from test_kit.cli.options import PATH, key_option
from test_kit.terminal import say


@click.command()
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@key_option
@judge_options
@click.option("--out", type=PATH, metavar="DIR", help="Where to write.  [default: the study's folder, or report/]")
def report(paths: tuple[Path, ...], key: str | None, out: Path | None, **judging: Any) -> None:
    """Write the report of a study, or compare several."""
    from test_kit.opening import open_scored
    from test_kit.records.study import REGISTRATION
    from test_kit.report import write_report
    from test_kit.report.terminal import print_results
    from test_kit.results.analysis import analyse

    judge = judge_spec(**judging)
    scored = [open_scored(path, key, judge) for path in paths]
    # An exploratory report never takes the place of the registered one.
    own_folder = len(paths) == 1 and not key and not judge and (paths[0] / REGISTRATION).is_file()
    results = [analyse(study) for study in scored]
    page = write_report(scored, out or (paths[0] if own_folder else Path("report")), results=results)
    for each in results:
        print_results(each)
    say(f"Report: {page}")
