"""The `audit` command."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

import click

from test_kit.cli.options import PATH, json_option, model_spec
from test_kit.errors import InputError
from test_kit.models.protocol import Provider
from test_kit.terminal import note, print_table, say

if TYPE_CHECKING:
    from test_kit.verify import Audit, FolderAudit, Reviewer

_REVIEWERS = click.Choice(["entailment", *get_args(Provider)], case_sensitive=False)


@click.command()
@click.argument("file", type=PATH)
@click.option(
    "--reviewer", "--provider", type=_REVIEWERS, help="The local entailment model, or a chat model's provider."
)
@click.option("--model", metavar="ID", help="The reviewer's model, or for `command` its command line.")
@click.option("--base-url", metavar="URL", help="Another server: Ollama, vLLM, llama.cpp, OpenRouter.")
@click.option("--author", metavar="ID", help="The model that wrote the report. A reviewer of its family is flagged.")
@click.option("--fetch", is_flag=True, help="Download sources that are URLs.")
@click.option("--offline", is_flag=True, help="Read only the copies of sources kept by an earlier audit.")
@click.option("--allow-private", is_flag=True, help="Fetch from private and loopback addresses too.")
@click.option("--allow-outside", is_flag=True, help="Read source files outside the report's folder too.")
@click.option("--save-ledger", type=PATH, metavar="FILE", help="Save the claims as .csv or .jsonl, for editing.")
@click.option("--out", type=PATH, metavar="DIR", help="For the record, page and copies.  [default: NAME.audit]")
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the reviewer's decoys.")
@json_option
def audit(file: Path, model: str | None, base_url: str | None, as_json: bool, **options: Any) -> None:
    """Check a report's claims against its sources.

    FILE is a Markdown report with citations, with [F] [O] [I] [U] [Q] tags or with labels; a CSV or JSON Lines table
    of claims; or a folder of them. With no reviewer, quotes are matched and nothing more. Exits 0 for TRUSTED, and 1
    for REJECTED, EMPTY or UNVERIFIED.
    """
    from test_kit import verify

    options["reviewer"] = _open_reviewer(options["reviewer"], model, base_url)
    result = verify.audit_folder(file, **options) if file.is_dir() else verify.audit(file, **options)

    if as_json:
        say(json.dumps(result.to_dict(), indent=2))
    elif isinstance(result, verify.Audit):
        _print_report(result)
    else:
        _print_folder(result)
    reports = [result] if isinstance(result, verify.Audit) else result.reports.values()
    for warning in dict.fromkeys(warning for report in reports for warning in report.warnings):
        note(f"Warning: {warning}")
    note(f"Page: {result.page}")
    sys.exit(0 if result.passed else 1)


def _open_reviewer(kind: str | None, model: str | None, base_url: str | None) -> "Reviewer | None":
    from test_kit import verify

    if not (kind or base_url):
        if model:
            raise InputError("--model needs --reviewer to say who runs it: entailment, or a provider.")
        return None
    if kind != "entailment":
        return verify.ModelReviewer(model_spec(cast("Provider | None", kind), model, base_url))
    if base_url:
        raise InputError("--base-url does nothing for the entailment reviewer. Use --reviewer openai or anthropic.")
    return verify.EntailmentReviewer(model=model) if model else verify.EntailmentReviewer()


def _print_report(result: "Audit") -> None:
    print_table(
        ["Id", "Tag", "Quote", "Review", "Claim"],
        (
            (
                row.claim_id,
                row.tag + ("*" if row.answers_objective else ""),
                row.match or "-",
                row.review or "-",
                row.claim + (f"\n({': '.join(filter(None, (row.url, row.detail)))})" if row.detail else ""),
            )
            for row in result.rows
        ),
    )
    say("\n* answers the objective")
    say(f"{result.verdict}: {' '.join(result.reasons)}")


def _print_folder(result: "FolderAudit") -> None:
    print_table(
        ["Report", "Verdict", "Why"],
        ((name, report.verdict, " ".join(report.reasons)) for name, report in result.reports.items()),
    )
    say()
    for title, rate in (("Quotes found", result.found), ("True and supported", result.true_and_supported)):
        say(f"{title}: {rate.mean:.0%} ({rate})" if rate else f"{title}: not measured")
    for shared in result.shared_sources:
        say(f"One shared source ({', '.join(shared.urls)}) is why {', '.join(shared.reports)} agree: {shared.claim}")
    if result.skipped:
        say(f"Skipped: {', '.join(result.skipped)}")
    say(f"{result.verdict}: the worst verdict among the reports.")
