from pathlib import Path
from typing import Any

import click

from test_kit.cli.options import PATH, estimate_option, judge_options, judge_spec, key_option, log_options
from test_kit.terminal import say


@click.command()
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@key_option
@log_options
@judge_options
@estimate_option
@click.option("--out", type=PATH, metavar="DIR", help="Where to write.  [default: the study's folder, or report/]")
def report(
    paths: tuple[Path, ...], key: str | None, log_format: str | None, strict: bool, out: Path | None, **judging: Any
) -> None:
    """Write a page of the claims in agents' logs, or the report of a study, or compare several."""
    from test_kit.opening import estimate_judging, open_scored
    from test_kit.records.study import REGISTRATION
    from test_kit.report.claims_page import ClaimsView, print_claims
    from test_kit.report.terminal import fail_on_finding, print_results
    from test_kit.report.view import is_only_claims
    from test_kit.report.writing import CLAIMS, write_report
    from test_kit.results.analysis import analyse

    only_estimate, judge = judging.pop("estimate"), judge_spec(**judging)
    if only_estimate:
        estimate_judging(paths, key, judge, log_format)
        return
    scored = [open_scored(path, key, judge, log_format) for path in paths]
    # An exploratory report never takes the place of the registered one.
    own_folder = len(paths) == 1 and not key and not judge and (paths[0] / REGISTRATION).is_file()
    results = [analyse(study) for study in scored]
    page = write_report(scored, out or (paths[0] if own_folder else Path("report")), results=results)
    if is_only_claims(scored):
        print_claims(ClaimsView(scored), most=20)
    else:
        for each in results:
            print_results(each)
        if any(study.has_claims_page for study in scored):
            say(f"Claims: {page.with_name(CLAIMS)}")
    say(f"Report: {page}")
    if strict:
        fail_on_finding(scored)
