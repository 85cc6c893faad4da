from pathlib import Path

import click

from test_kit.cli.options import PATH, key_option
from test_kit.terminal import say


@click.command()
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@key_option
@click.option("--out", type=PATH, metavar="DIR", help="Where to write.  [default: the study's folder, or report/]")
def report(paths: tuple[Path, ...], key: str | None, out: Path | None) -> None:
    """Write the report of a study, or compare several."""
    from test_kit.records.load import load_study
    from test_kit.records.study import REGISTRATION
    from test_kit.report import write_report
    from test_kit.report.terminal import print_results
    from test_kit.results.analysis import analyse
    from test_kit.results.scored import key_of, score_study

    scored = [score_study(study, key_of(study, key)) for study in map(load_study, paths)]
    own_folder = len(paths) == 1 and not key and (paths[0] / REGISTRATION).is_file()
    page = write_report(scored, out or (paths[0] if own_folder else Path("report")))
    for study in scored:
        print_results(analyse(study))
    say(f"Report: {page}")
