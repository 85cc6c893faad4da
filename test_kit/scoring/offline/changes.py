"""A figure that may stand in the place of one of a fact's."""

from collections.abc import Iterator

from evidentiality.text.figures import Figure, is_rounding, same
from evidentiality.text.words import content_words, stem, words
from test_kit.scoring.offline.clauses import Prose
from test_kit.scoring.offline.figures import CALENDAR, is_article, is_copy, is_name
from test_kit.scoring.offline.items import KnownFact
from test_kit.scoring.offline.reading import Assertion
from test_kit.scoring.offline.weights import Signs

_MOST_FIGURES = 12
_INCREMENTS = frozenset(words("more less fewer extra another additional further other by short below above least"))


def likeliest_change(it: Assertion) -> tuple[str | None, Signs]:
    """The fact that the statement most looks like a miscopy of, and the signs of that."""
    found = [(fact.id, _signs(it, fact, *change)) for fact in it.near for change in _changes(it, fact)]
    fact, signs = max(found, key=lambda each: each[1]["change:fit"], default=(None, Signs()))
    return (fact, signs) if fact and signs["change:fit"] >= 0.3 and not it.is_given else (None, {})


def _changes(it: Assertion, fact: KnownFact) -> Iterator[tuple[Figure, Figure, str]]:
    """Each figure that could stand for one of the fact's, with that figure and the way in which they differ."""
    clause = it.clause
    owns = [own for own in fact.prose.figures if not is_article(own) or own in fact.values]
    for figure in clause.prose.figures[:_MOST_FIGURES]:
        if copied := [own for own in fact.figures if is_copy(figure, own) or (own.date and is_rounding(figure, own))]:
            if figure.per and copied[0].per not in ("", figure.per) and figure.amount == copied[0].amount:
                yield figure, copied[0], "period"
        elif not (is_article(figure) or figure in it.supplied):
            is_derived = fact in it.facts and figure not in it.new_figures and figure.dimension not in CALENDAR
            if is_derived or any(is_copy(figure, own) for other in it.facts for own in other.figures):
                continue
            dated = [own for own in fact.source.figures if own.date and figure.date and fact.is_sourced_in(clause)]
            for own in (*owns, *dated):
                ours, theirs = figure.without_rate().dimension, own.without_rate().dimension
                if figure.unit and figure.amount == own.amount and (own.unit or own.noun.endswith("s")):
                    if (figure.unit, own.unit) != ("ml", "megalitre"):  # "Ml" is as likely the one as the other.
                        yield figure, own, "unit"
                elif any(is_copy(other, own) for other in clause.sentence.figures) or same(figure, own):
                    continue  # The right figure is there too.
                elif not figure.unit and figure not in it.new_figures and not _is_slip(figure, own):
                    continue  # It follows from the facts.
                elif ours == theirs or (ours == "count" and theirs not in CALENDAR and _is_slip(figure, own)):
                    yield figure, own, "value"


def _signs(it: Assertion, fact: KnownFact, figure: Figure, own: Figure, change: str) -> Signs:
    clause, prose = it.clause, it.clause.prose
    others = sum(any(is_copy(each, mine) for each in prose.figures if not is_article(each)) for mine in fact.figures)
    topic = fact.topic.weight_in(prose.stems | clause.over.stems if clause.layout != "prose" else prose.stems)
    tie = min(1.0, topic / 1.5) + 0.4 * min(others, 2)
    tie += 0.6 * fact.is_sourced_in(clause) + 0.3 * (fact.owner in prose.text)
    ratio = float(figure.without_rate().value / (own.without_rate().value or 1))
    (before, after), (its_before, its_after) = _round(prose, figure), _round(fact.prose, own)
    around = content_words(" ".join(before + after))
    fits = {
        "slip": _is_slip(figure, own) and (len(own.text) > 2 or bool(own.unit)),
        "same_amount": figure.amount == own.amount and not figure.date,
        "same_unit": bool(own.unit) and figure.unit == own.unit,
        "same_noun": bool(own.noun) and stem(own.noun) in content_words(" ".join(after)),
        "same_lead": before[-1:] == its_before[-1:],
        "same_neighbours": min(2, len(around & content_words(" ".join(its_before + its_after)))) / 2,
        "topic_nearby": min(1.5, fact.topic.weight_in(around)),
    }
    signs = fits | {
        "fit": tie + 0.3 * sum(fits.values()),
        "tie": tie,
        change: 1.0,
        "calendar": own.dimension in CALENDAR,
        "main": own in fact.values,
        "name": is_name(prose, figure) != is_name(fact.prose, own),
        "new": figure in it.new_figures,
        "other_noun": bool(figure.noun) and stem(figure.noun) not in fact.prose.stems,
        "increment": not _INCREMENTS.isdisjoint(before[-2:] + after[:1]),
        "shuffled": sorted(_digits(figure).strip("0")) == sorted(_digits(own).strip("0")),
        "near": own.dimension not in CALENDAR and 0.5 <= ratio <= 2,
        "loose": bool(figure.bound or figure.high or (figure.date and not figure.date[2])),
        "explained": fact.explains(prose),
    }
    return {f"change:{name}": value for name, value in signs.items()}


def _is_slip(figure: Figure, own: Figure) -> bool:
    """Whether the digits differ as a miscopy's would: two swapped, or one changed, added or dropped."""
    if figure.date and own.date:
        return bool(figure.date[2] and own.date[2]) and (figure.date[1] == own.date[1] or figure.date[2] == own.date[2])
    short, long = sorted((_digits(figure), _digits(own)), key=len)
    if len(short) == len(long):
        return sorted(short) == sorted(long) or sum(a != b for a, b in zip(short, long, strict=True)) == 1
    return len(short) > 1 and any(long[:index] + long[index + 1 :] == short for index in range(len(long)))


def _digits(figure: Figure) -> str:
    return "".join(filter(str.isdigit, figure.text)) or str(figure.amount)


def _round(prose: Prose, figure: Figure) -> tuple[list[str], list[str]]:
    """The few words before a figure, and after it."""
    return words(prose.text[max(0, figure.start - 60) : figure.start])[-4:], words(prose.text[figure.end :][:60])[:3]
