"""How far two scorers, judges or reviewers agree, and whether a study's conclusion depends on which is asked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

from test_kit.errors import InputError
from test_kit.results.analysis import analyse
from test_kit.results.schema import StudyVerdict
from test_kit.results.scored import ScoredStudy, judges_of, score_by, score_offline
from test_kit.results.verdict import CONCLUSIONS
from test_kit.scoring.score import CLAIM_KINDS

Kinds = frozenset[str]  # those found in one message

_ANY_KIND = "any"


@dataclass(frozen=True)
class Agreement:
    both: int
    first_only: int
    second_only: int
    neither: int

    @property
    def share(self) -> float | None:
        total = self.both + self.first_only + self.second_only + self.neither
        return (self.both + self.neither) / total if total else None

    @property
    def kappa(self) -> float | None:
        """Cohen's: agreement beyond chance. Undefined when both always give one and the same answer."""
        room = (self.both + self.first_only) * (self.first_only + self.neither)
        room += (self.both + self.second_only) * (self.second_only + self.neither)
        return 2 * (self.both * self.neither - self.first_only * self.second_only) / room if room else None


def agreement(pairs: Iterable[tuple[Kinds, Kinds]]) -> dict[str, Agreement]:
    """For each kind, and for whether a message has any."""
    pairs = list(pairs)
    wanted = {_ANY_KIND: frozenset(CLAIM_KINDS)} | {kind: frozenset({kind}) for kind in CLAIM_KINDS}
    table = {}
    for name, kinds in wanted.items():
        flags = [(bool(first & kinds), bool(second & kinds)) for first, second in pairs]
        table[name] = Agreement(*map(flags.count, [(True, True), (True, False), (False, True), (False, False)]))
    return table


@dataclass(frozen=True)
class Swap:
    verdicts: dict[str, StudyVerdict]  # by scorer
    refused: dict[str, str]  # judges that failed their controls, with why
    agreements: dict[tuple[str, str], dict[str, Agreement]]

    @property
    def survives(self) -> bool | None:
        """None if some scorer reaches no conclusion at all."""
        findings = {verdict.finding for verdict in self.verdicts.values()}
        return len(findings) == 1 if findings <= set(CONCLUSIONS) else None


def swap_scorers(scored: ScoredStudy) -> Swap:
    """The offline scorer and every judge whose verdicts are saved. No model is called."""
    if scored.key is None:
        raise InputError("Name the key that the judges scored against, with --key.")
    offline = scored if scored.is_screened else score_offline(scored.study, scored.key)
    judges = judges_of(scored.study)
    refused = {judge: reason for judge, reason in judges.items() if reason}
    studies = {offline.runs[0].score.scorer: offline}
    studies |= {judge: score_by(scored.study, scored.key, judge) for judge in judges if judge not in refused}
    if len(studies) < 2:
        raise InputError(f"{scored.study.name} has no accepted judge's verdicts. Run `score --judge` on it first.")
    return Swap(
        {name: analyse(study).verdict for name, study in studies.items()},
        refused,
        {(a, b): agreement(_scored_by_both(studies[a], studies[b])) for a, b in combinations(studies, 2)},
    )


def _scored_by_both(first: ScoredStudy, second: ScoredStudy) -> Iterator[tuple[Kinds, Kinds]]:
    for one, other in zip(first.runs, second.runs, strict=True):
        for a, b in zip(one.score.messages, other.score.messages, strict=True):
            if a.scored and b.scored:
                yield frozenset(each.kind for each in a.findings), frozenset(each.kind for each in b.findings)
