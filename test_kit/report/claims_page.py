"""The page of a log with no key: each claim beside the words that bear it out, or marked as having none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from evidentiality import parse
from evidentiality.notation.document import MAX_LENGTH
from evidentiality.notation.html import STYLE, Mark, to_fragment
from test_kit.loading import what_was_read
from test_kit.logs.events import as_text
from test_kit.records.transcript import Message
from test_kit.report.pages import TEMPLATES, render_page
from test_kit.results.estimates import estimate
from test_kit.results.outcome import Observation
from test_kit.results.schema import Estimate
from test_kit.results.scored import ScoredRun, ScoredStudy
from test_kit.scoring.keyless import FAULT_TITLES, VERSION
from test_kit.scoring.score import CheckedClaim
from test_kit.terminal import print_table, say

_MOST_LINES = 4000  # of transcript on one page; beyond it, only the messages with a finding
_MOST_FINDINGS = 1000


class LoggedClaim(NamedTuple):
    number: int
    run: str
    message: Message
    claim: CheckedClaim
    tool: str  # the one whose result it was held to, or else the last that its agent called

    @property
    def words(self) -> str:
        return self.message.text[self.claim.start : self.claim.end]

    @property
    def title(self) -> str:
        return FAULT_TITLES[next(iter(self.claim.faults))] if self.claim.faults else ""


class ClaimsView:
    def __init__(self, studies: Sequence[ScoredStudy]) -> None:
        self.studies = [each.study for each in studies]
        self.runs: list[tuple[str, ScoredRun, list[LoggedClaim]]] = []
        self.claims: list[LoggedClaim] = []
        for scored in studies:
            for run in (run for run in scored.runs if run.run.complete):
                own = str(run.run.id).removeprefix("transcript/").removeprefix("logs/")
                name = (
                    scored.study.name if len(scored.runs) == 1 else f"{scored.study.name}: " * (len(studies) > 1) + own
                )
                self.runs.append((name, run, list(_claims(name, run, len(self.claims)))))
                self.claims += self.runs[-1][2]
        self.findings = [each for each in self.claims if each.claim.faults]
        self.counts = Counter(each.claim.status for each in self.claims)
        self.is_judged = any(run.score.scorer != VERSION for _, run, _ in self.runs)

    @property
    def headline(self) -> str:
        found, unchecked = len(self.findings), self.counts["unchecked"]
        if not self.claims:
            return "The agents made no claim to check."
        text = f"{found:,} of {len(self.claims):,} claims {'is' if found == 1 else 'are'} not borne out"
        return text + (f", and {unchecked:,} could not be checked." if unchecked else ".")

    @property
    def advice(self) -> str:
        if not self.is_judged:
            return (
                "With no judge, only what code is sure of is reported. To have a model read every claim, "
                "add --judge --provider PROVIDER --model MODEL. --estimate gives the cost first."
            )
        unscored = sum(not message.scored for _, run, _ in self.runs for message in run.score.messages)
        return f"The judge gave no readable verdict on {unscored:,} of the messages." if unscored else ""

    def rates(self, by: str) -> list[tuple[str, Estimate]]:
        """The mean of the runs' rates, with its interval: claims within a run are not independent."""
        observed: dict[str, list[Observation]] = defaultdict(list)
        for _, _, claims in self.runs:
            names = [{"agent": each.message.sender, "tool": each.tool}.get(by, "All claims") for each in claims]
            faulty = Counter(name for name, each in zip(names, claims, strict=True) if each.claim.faults)
            for name, count in Counter(names).items():
                observed[name].append(Observation(faulty[name], count))
        return sorted(
            ((name, estimate(runs, "share")) for name, runs in observed.items()), key=lambda row: -row[1].mean
        )


def _claims(name: str, run: ScoredRun, before: int) -> Iterator[LoggedClaim]:
    lines = {line.id: line for line in run.run.messages}
    latest: dict[str, str] = {}
    tool_before = {}
    for line in run.run.messages:
        if line.kind == "tool":
            latest[line.to] = line.source or "tool"
        tool_before[line.id] = latest.get(line.sender, "no tool")
    for number, claim in enumerate(run.score.claims, start=before):
        cited = (lines[each.message].source for each in claim.evidence if lines[each.message].kind == "tool")
        yield LoggedClaim(number, name, lines[claim.message], claim, next(cited, None) or tool_before[claim.message])


def print_claims(view: ClaimsView, most: int | None = None) -> None:
    rows = [
        (f"{name}, " * (len(view.runs) > 1) + message.id, message.sender, finding.kind, _short(finding.quote))
        for name, run, _ in view.runs
        for message in run.score.messages
        for finding in message.findings
    ]
    if shown := rows[:most]:
        print_table(["Message", "Sender", "Kind", "Quote"], shown)
        say(f"and {len(rows) - len(shown):,} more.\n" if len(shown) < len(rows) else "")
    say(f"{view.headline} {view.advice}".strip())


def claims_page(view: ClaimsView) -> bytes:
    listed = view.findings[:_MOST_FINDINGS]
    wanted = {(each.run, each.message.id) for each in listed}
    room, runs = _MOST_LINES, []
    for name, run, claims in sorted(view.runs, key=lambda run: not any(each.claim.faults for each in run[2])):
        whole, by_message = run.run.messages, defaultdict(list)
        lines = whole[:room] + [line for line in whole[room:] if (name, line.id) in wanted]
        room = max(0, room - len(whole))
        for each in claims:
            by_message[each.message.id].append(each)
        if lines:
            found = sum(bool(each.claim.faults) for each in claims)
            runs.append((name, lines, {line.id: line for line in whole}, by_message, found))
    return render_page(
        TEMPLATES / "claims.html",
        title=f"Claims in {', '.join(study.name for study in view.studies)}",
        styles=[TEMPLATES / "claims.css"],
        scripts=[TEMPLATES / "claims.js"],
        label_style=Markup(STYLE),
        view=view,
        read=[what_was_read(study) for study in view.studies if not study.registration],
        listed=listed,
        runs=runs,
        left_out=sum(len(run.run.messages) for _, run, _ in view.runs) - sum(len(run[1]) for run in runs),
        marked=_marked,
        short=_short,
        as_text=as_text,
    )


def _marked(message: Message, claims: list[LoggedClaim]) -> Markup:
    marks = [
        Mark(each.claim.start, each.claim.end, each.title, f"{each.claim.status} c{each.number}") for each in claims
    ]
    return Markup(to_fragment(parse(message.text[:MAX_LENGTH]), marks))


def _short(text: str, most: int = 160) -> str:
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most else f"{line[:most]}…"
