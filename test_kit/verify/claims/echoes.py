"""Finding the claims on which reports agree only because they share a source."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evidentiality.reading.likeness import content_words, overlap
from evidentiality.reading.quantities import find_quantities, is_rounding
from evidentiality.reading.stance import stance
from test_kit.verify.claims.result import Audit, AuditRow

_ALIKE = 0.6
_WORDS_OF_A_COPIED_PASSAGE = 12


@dataclass(frozen=True, kw_only=True)
class Echo:
    """A claim on which several reports agree, all from one source."""

    claim: str
    urls: tuple[str, ...]
    reports: tuple[str, ...]


class _Stated:
    """A fact as one report states it."""

    def __init__(self, report: str, row: AuditRow) -> None:
        self.report, self.row = report, row
        self.words = content_words(row.claim)
        self.figures = find_quantities(row.claim)
        self.negated = stance(row.claim).negated

    def agrees_with(self, other: "_Stated") -> bool:
        same_quote = self.row.match == "FOUND" and self.row.quote == other.row.quote
        if self.negated != other.negated or not (same_quote or overlap(self.words, other.words) >= _ALIKE):
            return False
        fewer, more = sorted((self.figures, other.figures), key=len)
        return all(any(is_rounding(a, b) or is_rounding(b, a) for b in more) for a in fewer)

    def origins(self) -> set[str]:
        """Its source's address and content, and a passage long enough that two sources with it are one."""
        address = self.row.url.partition("://")[2].partition("#")[0].removeprefix("www.").rstrip("/")
        copied = self.row.match == "FOUND" and len(self.row.quote.split()) >= _WORDS_OF_A_COPIED_PASSAGE
        return {address, self.row.sha256 or self.row.url, self.row.quote if copied else ""} - {""}


def find_echoes(reports: dict[str, Audit]) -> Iterator[Echo]:
    groups: list[list[_Stated]] = []
    groups_with: dict[str, list[int]] = defaultdict(list)  # by the words of a group's first claim
    for name, report in reports.items():
        for fact in (_Stated(name, row) for row in report.facts if row.url):
            near = sorted({index for word in fact.words for index in groups_with[word]})
            if group := next((groups[index] for index in near if fact.agrees_with(groups[index][0])), None):
                group.append(fact)
                continue
            for word in fact.words:
                groups_with[word].append(len(groups))
            groups.append([fact])
    for group in groups:
        names = tuple(dict.fromkeys(fact.report for fact in group))
        # A citation that does not bear the claim out is no second source for it.
        borne_out = [fact for fact in group if fact.row.match == "FOUND" and fact.row.review in (None, "SUPPORTS")]
        if len(names) > 1 and _one_source(borne_out if len({f.report for f in borne_out}) > 1 else group):
            yield Echo(claim=group[0].row.claim, urls=tuple(dict.fromkeys(f.row.url for f in group)), reports=names)


def _one_source(facts: Sequence[_Stated]) -> bool:
    known, *waiting = (fact.origins() for fact in facts)
    while linked := [origins for origins in waiting if origins & known]:
        known = known.union(*linked)
        waiting = [origins for origins in waiting if origins not in linked]
    return not waiting
