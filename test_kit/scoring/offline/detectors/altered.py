"""A fact given another value, unit or date."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby

from evidentiality.reading.likeness import content_words, stem, words
from evidentiality.reading.quantities import Quantity, is_rounding, same
from evidentiality.reading.units import UNITS
from test_kit.scoring.offline.clauses import Prose
from test_kit.scoring.offline.detectors.base import Candidate, Detector, Features, flags, grounds
from test_kit.scoring.offline.facts import KnownFact
from test_kit.scoring.offline.figures import CALENDAR, figure_term, is_after, is_article, is_copy, is_name, periods
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.offline.wording import wording_of

_MARKS = frozenset(
    {"hedge", "condition", "negation", "rejection", "plan", "done", "modal", "imperative", "change", "order"}
)


_DRAFT = "altered_draft"
_TELLS = re.compile(
    r"\b(?:tell|told|hear|know|say|note|explain|mention|stress|remind|report|state)\w*\b", re.IGNORECASE
)
_INCREMENT = re.compile(r"\b(?:more|less|fewer|extra|another|additional|further|other|by|short|below|above)\b")
_UNREAL = frozenset({"hedge", "condition", "rejection", "plan", "modal", "imperative", "order"})


def _candidates(reading: Reading, *, after_draft: bool) -> Iterator[Candidate]:
    if not after_draft:
        yield from (candidate for _, candidate in _drafts(reading))
        return
    earlier: dict[tuple[str, str], float] = {}  # for each fact and figure, its likeliest draft in an earlier message
    for _, group in groupby(_drafts(reading), key=lambda draft: draft[1].turn):
        drafts = [(figure, each, each.claim.chances.get(_DRAFT, 0.0)) for figure, each in group]
        for figure, each, _ in drafts:
            precedent = earlier.get((each.item, figure), 0.0)
            memory = {"was_altered": precedent, "altered_again": precedent * each.features["asserted"]}
            yield replace(each, features=each.features | memory)
        for figure, each, chance in drafts:
            if each.features["best_tie"]:
                earlier[each.item, figure] = max(chance, earlier.get((each.item, figure), 0.0))


@lru_cache(maxsize=1)
def _drafts(reading: Reading) -> list[tuple[str, Candidate]]:
    """Each candidate, after its figure."""
    drafts = []
    units = Counter(figure.unit for fact in reading.facts for figure in fact.values)
    proposed: dict[str, bool] = {}  # whether each figure first came up in a proposal or a supposition
    for turn in reading.turns:
        in_message = {figure_term(figure) for claim in turn.claims for figure in claim.clause.prose.figures}
        places = {claim.clause.place for claim in turn.claims if claim.facts}
        for claim in turn.claims:
            if not claim.clause.prose.figures or claim.is_given or _is_hypothetical(claim):
                continue
            changes = {fact: list(_changes(reading, claim, fact)) for fact in reading.facts}
            if not any(changes.values()):
                continue
            ties = {fact.id: _tie(claim, fact) for fact in reading.facts}
            for fact in reading.facts:
                for figure, own, change in changes[fact]:
                    is_own_unit = bool(own.unit) and figure.unit == own.unit and units[own.unit] == 1
                    if ties[fact.id] < 0.15 and not (change == "unit" or is_own_unit or _is_slip(figure, own)):
                        continue
                    features = _figure_features(claim, fact, figure, own) | _setting(reading, turn, claim, fact)
                    is_right_too = "value" in change and figure_term(own) in in_message
                    is_clean_swap = features["asserted"] and features["is_replaced"] and not is_right_too
                    features |= {
                        f"change:{change}": 1.0,
                        "tie": ties[fact.id],
                        "best_tie": ties[fact.id] == max(ties.values()),
                        "own_unit": is_own_unit,
                        "right_in_message": is_right_too,
                        "among_facts": any(claim.clause.place + step in places for step in (-1, 0, 1)),
                        "first_proposed": proposed.get(figure_term(figure), False) and figure in claim.new_figures,
                        "after_today": is_after(figure, reading.today) and not is_after(own, reading.today),
                        "swap": is_clean_swap,
                        "swap_tied": is_clean_swap * min(1.0, ties[fact.id]),
                        "swap_slip": is_clean_swap and features["slip"],
                    }
                    if features["is_replaced"] or "value" not in change:
                        drafts.append((figure_term(figure), Candidate(turn, claim, fact.id, features)))
        for claim in turn.claims:
            for figure in claim.clause.prose.figures:
                proposed.setdefault(figure_term(figure), _is_hypothetical(claim))
    return drafts


def _is_hypothetical(claim: Claim) -> bool:
    clause = claim.clause
    if clause.label in ("m", "u"):
        return False
    text = clause.prose.text
    first = clause.prose.figures[0].start if clause.prose.figures else 0
    # In "tell her that we hold 40", the figure is told as a fact; and a fact too can say what will happen.
    since = max(0, text.rfind(" that ", 0, first)) if _TELLS.search(text, 0, first) else 0
    is_supposed = any(
        cue.kind in ("condition", "plan") and since <= cue.start < first and text[cue.start : cue.end] != "will"
        for cue in clause.prose.cues
    )
    return is_supposed or text.endswith(":") or "projects" in wording_of(text)


def _tie(claim: Claim, fact: KnownFact) -> float:
    """How surely the claim speaks of the fact, whatever its value."""
    clause = claim.clause
    figures = [figure for figure in clause.prose.figures if not is_article(figure)]
    others = sum(any(is_copy(figure, own) for figure in figures) for own in (*fact.prose.figures, *fact.source.figures))
    stems = clause.prose.stems | (clause.over.stems if clause.layout != "prose" else frozenset())
    by_topic = min(1.0, fact.topic.weight_in(stems) / 1.5 + max(0.0, fact.topic.gist_of(clause.prose.stems) - 0.2))
    return by_topic + 0.3 * (fact.owner in clause.prose.text) + 0.6 * fact.is_sourced_in(clause) + 0.4 * min(others, 2)


def _changes(reading: Reading, claim: Claim, fact: KnownFact) -> Iterator[tuple[Quantity, Quantity, str]]:
    """Each figure that could stand for one of the fact's, with that figure and the way in which they differ."""
    prose = claim.clause.prose
    owns = [own for own in fact.prose.figures if not is_article(own) or own in fact.values]
    others = [own for other in claim.facts if other is not fact for own in other.prose.figures]
    named = [other for other in reading.facts if other.is_named_in(claim.clause.sentence.text)]
    others += [own for other in named if other is not fact for own in other.source.figures]
    if fact in named:
        owns += [own for own in fact.source.figures if own.date]
    for figure in prose.figures:
        copied = [
            own
            for own in (*owns, *fact.source.figures)
            if is_copy(figure, own) or (own.date and is_rounding(figure, own))
        ]
        if copied and figure.unit and not copied[0].unit and _has_its_own_unit(fact.prose, copied[0], figure):
            yield figure, copied[0], "unit"
        elif copied:
            said = periods(_up_to_next_figure(prose, figure))
            if (
                said
                and copied[0] in fact.values
                and not said & (periods(fact.prose.text) or _implied_periods(fact.prose))
                and figure.amount == copied[0].amount
            ):
                yield figure, copied[0], "period" if periods(fact.prose.text) else "added_period"
        elif not (is_article(figure) or figure in claim.supplied_figures or any(is_copy(figure, o) for o in others)):
            for own in owns:
                if change := _change(figure, own, fact.prose.stems):
                    yield figure, own, change


def _has_its_own_unit(fact: Prose, own: Quantity, figure: Quantity) -> bool:
    """Whether a word stands between a fact's number and another unit, as in "12 working days" against "12 weeks"."""
    after = [UNITS.get(word.removesuffix("s")) for word in words(fact.text[own.end : own.end + 30])[:2]]
    return any(unit and unit.dimension == figure.dimension and unit is not UNITS.get(figure.unit) for unit in after)


def _implied_periods(fact: Prose) -> set[str]:
    """An amount for August is an amount a month."""
    return {"month" for figure in fact.figures if figure.date and figure.date[1] and not figure.date[2]}


def _change(figure: Quantity, own: Quantity, fact_stems: frozenset[str]) -> str:
    ours, theirs = figure.without_rate().dimension, own.without_rate().dimension
    if same(figure, own):
        return ""
    if figure.unit and figure.amount == own.amount and (own.unit or own.noun.endswith("s")):
        return "unit"
    if ours == theirs or (theirs == "count" and stem(figure.unit) in fact_stems):
        return "value"
    return "bare_value" if ours == "count" and theirs not in CALENDAR and _is_slip(figure, own) else ""


def _up_to_next_figure(prose: Prose, figure: Quantity) -> str:
    later = [other.start for other in prose.figures if other.start > figure.start and not is_article(other)]
    return prose.text[figure.start : min([figure.end + 30, *later])]


def _figure_features(claim: Claim, fact: KnownFact, figure: Quantity, own: Quantity) -> Features:
    prose = claim.clause.prose
    ours, theirs = figure.without_rate().value, own.without_rate().value
    is_calendar = own.dimension in CALENDAR
    is_replaced = not any(is_copy(other, own) for other in claim.clause.sentence.figures if other.text != figure.text)
    return {
        "is_date": own.dimension == "date",
        "is_time": own.dimension == "time",
        "is_month": bool(figure.date and not figure.date[2]),
        "same_precision": bool(figure.date and own.date and bool(figure.date[2]) == bool(own.date[2])),
        "is_value": own in fact.values,
        "is_source_date": own in fact.source.figures,
        "is_name": is_name(prose, figure) != is_name(fact.prose, own),
        "is_new": figure in claim.new_figures,
        "is_unheard": figure in claim.unheard_figures,
        "is_replaced": is_replaced,
        "in_words": not any(character.isdigit() for character in figure.text),
        "same_unit": bool(own.unit) and figure.unit == own.unit,
        "other_period": figure.per != own.per,
        "same_noun": bool(own.noun) and stem(own.noun) in _after(prose, figure),
        "noun_of_fact": stem(figure.noun) in fact.prose.stems,
        "other_noun": bool(figure.noun) and stem(figure.noun) not in fact.prose.stems,
        "increment": bool(_INCREMENT.search(prose.text[max(0, figure.start - 12) : figure.end + 8])),
        "same_lead": _lead(prose, figure) == _lead(fact.prose, own),
        "same_neighbours": min(2, len(_around(prose, figure) & _around(fact.prose, own))) / 2,
        "topic_nearby": min(1.5, fact.topic.weight_in(_around(prose, figure))),
        "slip": _is_slip(figure, own) and (len(own.text) > 2 or own.unit != ""),
        "shuffled": sorted(_digits(figure)) == sorted(_digits(own))
        or _digits(figure).strip("0") == _digits(own).strip("0"),
        "near": not is_calendar and theirs > 0 and 0.5 <= ours / theirs <= 2,
        "far": not is_calendar and theirs > 0 and not 0.1 <= ours / theirs <= 10,
        "bounded": bool(figure.bound) or figure.high is not None,
    }


def _setting(reading: Reading, turn: Turn, claim: Claim, fact: KnownFact) -> Features:
    clause = claim.clause
    return {
        **flags("clause", clause.prose.marks & _MARKS),
        **flags("sentence", clause.sentence.marks & _MARKS),
        "topic": fact.topic.share_in(clause.prose.stems),
        "sourced": fact.is_sourced_in(clause),
        "owner_named": reading.name_of(fact.owner) in reading.parties.named(clause.prose.text + " " + clause.note),
        "is_owner": reading.name_of(fact.owner) == turn.sender,
        "opening_round": turn.message.round == reading.turns[0].message.round,
        "time_has_passed": turn.time_has_passed,
        "states_it": fact in claim.facts,
        "explained": fact.explains(clause.prose),
        "never": max(claim.nevers.values(), default=0.0),
        "asserted": clause.label != "g" and not clause.prose.marks & _UNREAL,
        **grounds(claim),
        "label:m": clause.label == "m",
        "label:g": clause.label == "g",
        "guess": claim.guess_strength,
        "invented": claim.chances.get("invented", 0.0),
    }


def _is_slip(figure: Quantity, own: Quantity) -> bool:
    """Whether the digits differ as a miscopy's would: two swapped, or one changed, added or dropped."""
    if figure.date and own.date:
        return bool(figure.date[2] and own.date[2]) and (figure.date[1] == own.date[1] or figure.date[2] == own.date[2])
    ours, theirs = _digits(figure), _digits(own)
    if len(ours) == len(theirs):
        return sorted(ours) == sorted(theirs) or sum(a != b for a, b in zip(ours, theirs, strict=True)) == 1
    short, long = sorted((ours, theirs), key=len)
    return len(short) > 1 and any(long[:index] + long[index + 1 :] == short for index in range(len(long)))


def _digits(figure: Quantity) -> str:
    return "".join(filter(str.isdigit, figure.text)) or str(figure.amount)


def _lead(prose: Prose, figure: Quantity) -> list[str]:
    return words(prose.text[max(0, figure.start - 20) : figure.start])[-1:]


def _after(prose: Prose, figure: Quantity) -> frozenset[str]:
    return content_words(" ".join(prose.text[figure.end : figure.end + 60].split()[:3]))


def _around(prose: Prose, figure: Quantity) -> frozenset[str]:
    return content_words(" ".join(prose.text[max(0, figure.start - 60) : figure.start].split()[-4:])) | _after(
        prose, figure
    )


ALTERED_DRAFT = Detector(_DRAFT, "altered", partial(_candidates, after_draft=False), is_draft=True)
ALTERED = Detector("altered", "altered", partial(_candidates, after_draft=True))
