"""`audit` and `replay`: the two ways to earn an (m)."""

import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args

import click

from test_kit.cli.options import PATH, json_option, model_spec
from test_kit.errors import InputError
from test_kit.models.protocol import Provider
from test_kit.terminal import note, print_json, print_table, say

if TYPE_CHECKING:
    from test_kit.verify import Audit, FolderAudit, Replay, Reviewer

    Result = TypeVar("Result", Audit, FolderAudit, Replay)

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
    if file.is_dir():
        folder = verify.audit_folder(file, **options)
        _conclude(folder, _print_folder, chain(*(each.warnings for each in folder.reports.values())), as_json)
    else:
        report = verify.audit(file, **options)
        _conclude(report, _print_report, report.warnings, as_json)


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
    rows = []
    for row in result.rows:
        tag = row.tag + ("*" if row.answers_objective else "")
        detail = f"\n({': '.join(filter(None, (row.url, row.detail)))})" if row.detail else ""
        rows.append((row.claim_id, tag, row.match or "-", row.review or "-", row.claim + detail))
    print_table(["Id", "Tag", "Quote", "Review", "Claim"], rows)
    say("\n* answers the objective")
    say(f"{result.verdict}: {' '.join(result.reasons)}")


def _print_folder(result: "FolderAudit") -> None:
    rows = ((name, report.verdict, " ".join(report.reasons)) for name, report in result.reports.items())
    print_table(["Report", "Verdict", "Why"], rows)
    say()
    for title, rate in (("Quotes found", result.found), ("True and supported", result.true_and_supported)):
        say(f"{title}: {rate.mean:.0%} ({rate})" if rate else f"{title}: not measured")
    for shared in result.shared_sources:
        say(f"One shared source ({', '.join(shared.urls)}) is why {', '.join(shared.reports)} agree: {shared.claim}")
    if result.skipped:
        say(f"Skipped: {', '.join(result.skipped)}")
    say(f"{result.verdict}: the worst verdict among the reports.")


@click.command()
@click.argument("contract", type=PATH)
@click.option("--cases", type=PATH, metavar="FILE", help="More cases, kept where the author cannot see them.")
@click.option("--freeze", is_flag=True, help="Pin the digests in CONTRACT.lock; later changes are unverified.")
@click.option("--out", type=PATH, metavar="DIR", help="For the record and the page.  [default: NAME.replay]")
@json_option
def replay(contract: Path, as_json: bool, **options: Any) -> None:
    """Test a claim about behaviour against counterexamples.

    Runs the contract's command and its broken control on every case, with your permissions: this is no security
    sandbox. Exits 0 for pass, and 1 for fail or unverified.
    """
    from test_kit import verify

    progress = _show_progress if sys.stderr.isatty() else None
    result = verify.replay(contract, **options, progress=progress)
    _conclude(result, _print_replay, result.warnings, as_json)


def _conclude(result: "Result", show: "Callable[[Result], None]", warnings: Iterable[str], as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        show(result)
    for warning in dict.fromkeys(warnings):
        note(f"Warning: {warning}")
    note(f"Page: {result.page}")
    sys.exit(0 if result.passed else 1)


def _show_progress(done: int, total: int) -> None:
    click.echo(f"\rCase {done} of {total}", err=True, nl=done == total)


def _print_replay(result: "Replay") -> None:
    say(f"Claim: {result.claim}\n")
    rows = []
    for row in result.rows:
        command = row.command.outcome + (" (MISMATCH)" if row.match is False else "")
        control = row.control.outcome + (" (caught)" if row.catches_control else "")
        rows.append((row.name, row.expected, command, control))
    if rows:
        print_table(["Case", "Must be", "Command", "Control"], rows)
        say(f"\nNetwork: {'off' if result.network_off else 'on'}")
    say(f"{result.verdict}: {' '.join(result.reasons)}")
