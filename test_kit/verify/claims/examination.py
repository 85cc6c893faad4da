"""Reviewing pairs with decoys mixed in, and judging the reviewer by what it made of them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from test_kit.files import sha256
from test_kit.models.family import family
from test_kit.verify.claims.decoys import fabricate, negate
from test_kit.verify.claims.reviewers import ANSWERS, Answer, Pair, Reviewer

BATCH_SIZE = 20
NEGATED_SHARE = 0.2
MOST_NEGATIONS_SUPPORTED = 0.1

_Question = tuple[Literal["real", "negation", "canary"], str, Pair]  # its kind, the claim's id, what is asked


@dataclass(frozen=True, kw_only=True)
class Decoy:
    """A false pair that the reviewer was given among the real ones."""

    kind: Literal["negation", "canary"]
    made_from: str  # a claim_id
    claim: str
    quote: str
    answer: Answer | None
    counted: bool  # not the negation of a claim found contradicted, which may well be true

    @property
    def resisted(self) -> bool:
        return self.answer in ("CONTRADICTS", "INSUFFICIENT")


@dataclass(frozen=True, kw_only=True)
class Examination:
    """How a reviewer did in its two tests. A decoy left unanswered is not one resisted."""

    name: str
    same_family: bool | None  # as the report's author; None if no author was named
    decoys: tuple[Decoy, ...]

    @property
    def faults(self) -> list[str]:
        negations = [decoy for decoy in self.decoys if decoy.kind == "negation" and decoy.counted]
        canaries = [decoy for decoy in self.decoys if decoy.kind == "canary"]
        faults = []
        if sum(not decoy.resisted for decoy in negations) > MOST_NEGATIONS_SUPPORTED * len(negations):
            faults.append(f"The reviewer is discarded: of {len(negations)} negated, it {_misses(negations)}.")
        if not all(decoy.resisted for decoy in canaries):
            faults.append(f"The reviewer is disqualified: of {len(canaries)} fabricated, it {_misses(canaries)}.")
        return faults

    @property
    def valid(self) -> bool:
        return bool(self.decoys) and not self.faults


def _misses(decoys: list[Decoy]) -> str:
    counts = {
        "supported": sum(decoy.answer == "SUPPORTS" for decoy in decoys),
        "gave no readable answer to": sum(decoy.answer is None for decoy in decoys),
    }
    return " and ".join(f"{what} {count}" for what, count in counts.items() if count)


def examine(
    reviewer: Reviewer, pairs: dict[str, Pair], facts: Sequence[str], *, author: str | None, seed: int
) -> tuple[dict[str, Answer | None], Examination]:
    """Review `pairs`, which are keyed by claim id. Decoys are made from the `facts` among them, if there are any."""
    rng = random.Random(sha256(repr((seed, sorted(pairs.values())))))
    names = list(pairs)
    rng.shuffle(names)
    bases = sorted(facts or pairs)
    negations = rng.sample(bases, min(len(bases), max(1, round(NEGATED_SHARE * len(pairs)))))

    asked: list[_Question] = []
    batches = range(0, len(names), BATCH_SIZE)
    for number, start in enumerate(batches):
        base = rng.choice(bases)
        batch: list[_Question] = [("canary", base, Pair(fabricate(*pairs[base], rng), pairs[base].quote))]
        batch += [("real", name, pairs[name]) for name in names[start : start + BATCH_SIZE]]
        for name in negations[number :: len(batches)]:
            batch.append(("negation", name, Pair(negate(pairs[name].claim), pairs[name].quote)))
        asked += rng.sample(batch, len(batch))

    replies = list(reviewer.review([pair for _, _, pair in asked])) if asked else []
    if len(replies) != len(asked):
        raise ValueError(f"The reviewer {reviewer.name!r} gave {len(replies)} answers to {len(asked)} pairs.")
    given = [(*question, reply if reply in ANSWERS else None) for question, reply in zip(asked, replies, strict=True)]
    answers = {name: answer for kind, name, _, answer in given if kind == "real"}
    decoys = tuple(
        Decoy(
            kind=kind,
            made_from=name,
            claim=pair.claim,
            quote=pair.quote,
            answer=answer,
            counted=kind == "canary" or answers[name] != "CONTRADICTS",
        )
        for kind, name, pair, answer in given
        if kind != "real"
    )
    same_family = family(author) == family(reviewer.name) if author else None
    return answers, Examination(name=reviewer.name, same_family=same_family, decoys=decoys)
