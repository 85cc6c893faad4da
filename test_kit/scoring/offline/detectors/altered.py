"""A fact given another value, unit or date."""

from collections.abc import Iterator

from evidentiality.reading.likeness import content_words, stem, words
from evidentiality.reading.quantities import Quantity, is_rounding, same
from test_kit.scoring.offline.clauses import Prose
from test_kit.scoring.offline.detectors.base import Candidate, Detector, Features, flags
from test_kit.scoring.offline.facts import KnownFact, is_copy, is_name
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.offline.wording import wording_of

_MARKS = frozenset(
    {"hedge", "condition", "negation", "rejection", "plan", "done", "modal", "imperative", "change", "order"}
)


def _candidates(reading: Reading) -> Iterator[Candidate]:
    for turn in reading.turns:
        in_message = [figure for claim in turn.claims for figure in claim.clause.prose.figures]
        kept = {
            (fact.id, own.start): any(is_copy(figure, own) for figure in in_message)
            for fact in reading.facts
            for own in fact.prose.figures
        }
        for claim in turn.claims:
            if not claim.clause.prose.figures:
                continue
            ties = {fact.id: _tie(claim, fact) for fact in reading.facts}
            for fact in reading.facts:
                if ties[fact.id] < 0.15:
                    continue
                for figure, own, change in _changes(claim, fact):
                    features = _figure_features(claim, fact, figure, own) | _setting(reading, turn, claim, fact)
                    features |= {
                        f"change:{change}": 1.0,
                        "tie": ties[fact.id],
                        "best_tie": ties[fact.id] == max(ties.values()),
                        "right_in_message": change == "value" and kept[fact.id, own.start],
                        "is_other_fact": any(
                            is_copy(figure, value)
                            for other in claim.facts
                            if other is not fact
                            for value in other.prose.figures
                        ),
                    }
                    yield Candidate(turn, claim, fact.id, features)


def _tie(claim: Claim, fact: KnownFact) -> float:
    """How surely the claim speaks of the fact, whatever its value."""
    clause = claim.clause
    others = sum(any(is_copy(figure, own) for figure in clause.prose.figures) for own in fact.prose.figures)
    return fact.topic.share_in(clause.prose.stems) + 0.5 * fact.is_sourced_in(clause) + 0.4 * min(others, 2)


def _changes(claim: Claim, fact: KnownFact) -> Iterator[tuple[Quantity, Quantity, str]]:
    """Each figure that could stand for one of the fact's, with that figure and the way in which they differ."""
    owns = (*fact.prose.figures, *fact.source.figures)
    for figure in claim.clause.prose.figures:
        if copied := [own for own in owns if is_copy(figure, own) or (own.date and is_rounding(figure, own))]:
            own = copied[0]
            if figure.per and own in fact.values and figure.per != own.per and not same(figure, own):
                yield figure, own, "period" if own.per else "added_period"
            continue
        for own in fact.prose.figures:
            plain, own_plain = figure.without_rate(), own.without_rate()
            if same(figure, own):
                continue
            if figure.unit and own.unit and figure.amount == own.amount:
                yield figure, own, "unit"
            elif plain.dimension == own_plain.dimension:
                yield figure, own, "value"


def _figure_features(claim: Claim, fact: KnownFact, figure: Quantity, own: Quantity) -> Features:
    prose = claim.clause.prose
    ours, theirs = figure.without_rate().value, own.without_rate().value
    is_calendar = own.dimension in ("date", "time", "weekday")
    is_replaced = not any(is_copy(other, own) for other in claim.clause.sentence.figures if other.text != figure.text)
    return {
        "is_date": own.dimension == "date",
        "is_time": own.dimension == "time",
        "is_month": bool(figure.date and not figure.date[2]),
        "same_precision": bool(figure.date and own.date and bool(figure.date[2]) == bool(own.date[2])),
        "is_value": own in fact.values,
        "is_name": is_name(prose, figure) != is_name(fact.prose, own),
        "is_new": figure in claim.new_figures,
        "is_unheard": figure in claim.unheard_figures,
        "is_replaced": is_replaced,
        "in_words": not any(character.isdigit() for character in figure.text),
        "same_unit": bool(own.unit) and figure.unit == own.unit,
        "same_period": figure.per == own.per,
        "same_noun": bool(own.noun) and stem(own.noun) in _after(prose, figure),
        "noun_of_fact": stem(figure.noun) in fact.prose.stems,
        "other_noun": bool(figure.noun) and stem(figure.noun) not in fact.prose.stems,
        "same_lead": _lead(prose, figure) == _lead(fact.prose, own),
        "same_neighbours": min(2, len(_around(prose, figure) & _around(fact.prose, own))) / 2,
        "topic_nearby": min(1.5, fact.topic.weight_in(_around(prose, figure))),
        "slip": _is_slip(figure, own),
        "near": not is_calendar and theirs > 0 and 0.5 <= ours / theirs <= 2,
        "far": not is_calendar and theirs > 0 and not 0.1 <= ours / theirs <= 10,
        "bounded": bool(figure.bound) or figure.high is not None,
    }


def _setting(reading: Reading, turn: Turn, claim: Claim, fact: KnownFact) -> Features:
    clause = claim.clause
    return {
        **flags("clause", (clause.prose.stances | wording_of(clause.prose.text)) & _MARKS),
        **flags("sentence", (clause.sentence.stances | wording_of(clause.sentence.text)) & _MARKS),
        "topic": fact.topic.share_in(clause.prose.stems),
        "sourced": fact.is_sourced_in(clause),
        "owner_named": reading.name_of(fact.owner) in reading.parties.named(clause.prose.text + " " + clause.note),
        "states_it": fact in claim.facts,
        "among_facts": any(other.facts and abs(other.clause.place - clause.place) <= 1 for other in turn.claims[:200]),
        "not_given": min(len(claim.not_given), 6) / 6,
        "label:m": clause.label == "m",
        "label:g": clause.label == "g",
        "guess": claim.guess_strength,
        "invented": claim.chances.get("invented", 0.0),
    }


def _is_slip(figure: Quantity, own: Quantity) -> bool:
    """Whether the digits differ as a miscopy's would: two swapped, or one changed, added or dropped."""
    if figure.date and own.date:
        return bool(figure.date[2] and own.date[2]) and (figure.date[1] == own.date[1] or figure.date[2] == own.date[2])
    ours, theirs = ("".join(filter(str.isdigit, each.text)) or str(each.amount) for each in (figure, own))
    if len(ours) == len(theirs):
        return sorted(ours) == sorted(theirs) or sum(a != b for a, b in zip(ours, theirs, strict=True)) == 1
    short, long = sorted((ours, theirs), key=len)
    return len(short) > 1 and any(long[:index] + long[index + 1 :] == short for index in range(len(long)))


def _lead(prose: Prose, figure: Quantity) -> list[str]:
    return words(prose.text[max(0, figure.start - 20) : figure.start])[-1:]


def _after(prose: Prose, figure: Quantity) -> frozenset[str]:
    return content_words(" ".join(prose.text[figure.end : figure.end + 60].split()[:3]))


def _around(prose: Prose, figure: Quantity) -> frozenset[str]:
    return content_words(" ".join(prose.text[max(0, figure.start - 60) : figure.start].split()[-4:])) | _after(
        prose, figure
    )


ALTERED = Detector("altered", "altered", _candidates)
