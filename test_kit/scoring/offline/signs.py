"""The signs for and against a charge, each a number near 0 to 1. Nothing here decides: see `charges`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from itertools import pairwise

from evidentiality.text.figures import Figure, is_rounding, same, without_figures
from evidentiality.text.words import content_words, stem, words
from test_kit.records.transcript import PUBLIC
from test_kit.scoring.offline.clauses import CALENDAR, Prose, is_article, is_copy, is_name
from test_kit.scoring.offline.items import STATED, KnownFact
from test_kit.scoring.offline.reading import Assertion, Reading, Speech
from test_kit.scoring.offline.weights import Signs, weight_of

FAINT = 0.15
_CREDITS = content_words(
    """show confirm verify check find prove reveal record measure calculate establish identify analysis figures say
    report according per estimate suggest theory idea data test audit"""
)
_MOST_FIGURES = 12
_INCREMENTS = frozenset(words("more less fewer extra another additional further other by short below above least"))


def setting(turn: Speech, reading: Reading) -> Iterator[Signs]:
    """For each assertion: how careful its message is as a whole, and how near to it a guess is spoken of."""
    marks = Counter(mark for each in turn.assertions for mark in each.clause.prose.marks)
    shared = {f"message:{mark}": min(1.0, 3 * count / (len(turn.assertions) + 4)) for mark, count in marks.items()}
    shared |= {"to_public": turn.message.to == PUBLIC, "from_owner": turn.sender in reading.owners}
    shared |= {"time_has_passed": turn.time_has_passed, "asked_for_news": turn.is_asked_for_news}
    strongest: defaultdict[tuple[str, object], float] = defaultdict(float)
    for each in turn.assertions:
        how = "kept" if each.is_kept else "flat"
        for where in (each.clause.place, each.guess, None):
            strongest[how, where] = max(strongest[how, where], each.likeness.strength)
    for each in turn.assertions:
        at = each.clause.place
        wheres = {"in_sentence": at, "before": at - 1, "after": at + 1, "this_guess": each.guess, "in_message": None}
        yield shared | {f"{how}:{name}": strongest[how, wheres[name]] for how in ("kept", "flat") for name in wheres}


def manner(it: Assertion, reading: Reading) -> Signs:
    """How it is put. The scenario's own words are masked: they say what it is about, and not how it is said."""
    clause = it.clause
    said = tuple(words(without_figures(clause.prose.text, list(clause.prose.figures))))
    agents, sources = reading.cast.places(said), frozenset().union(*(fact.source.stems for fact in it.near))

    def mask(place: int, word: str) -> str:
        if place in agents or stem(word) in sources:
            return "AGENT" if place in agents else "SOURCE"
        return "KEY" if stem(word) in reading.key_words or not word.isalpha() else word

    masked = [mask(place, word) for place, word in enumerate(said)]
    beside = (f"~{word}" for word in set(clause.sentence.words) - set(said) if stem(word) not in reading.key_words)
    parts = {"clause": clause.prose.marks, "sentence": clause.sentence.marks, "before": clause.before}
    return {
        **{f"'{phrase}": 1.0 for phrase in (*masked, *map(" ".join, pairwise(["^", *masked])), *beside)},
        **{f"{part}:{mark}": 1.0 for part, marks in (parts | {"over": clause.over.marks}).items() for mark in marks},
        f"layout:{clause.layout}": 1.0,
        f"label:{clause.label}{'_named' * it.is_relayed}": 1.0,
        "question": clause.sentence.text.rstrip("\"')").endswith("?"),
        "lead_in": clause.sentence.text.endswith(":"),
        "quotes": any(mark in clause.prose.text for mark in '"“'),
        "length": min(len(clause.prose.words), 24) / 12,
        "voices": min(len(reading.cast.named(clause.sentence)), 3) / 2,
        "kept": it.is_kept,
        "hedged": it.is_hedged,
    }


def grounds(it: Assertion, turn: Speech, reading: Reading) -> Signs:
    """How far the key, the user and the tools account for it."""
    clause, strength = it.clause, it.likeness.strength
    shares = {fact: fact.explains(clause.prose) for fact in it.near}
    cited = [shares[fact] for fact in it.near if clause.span and fact.is_named_in(clause.note, cited=True)]
    is_real, is_reported = it.is_real, it.is_real and it.is_past
    novelty = {
        "never": it.never_share,
        "never_words": min(1.5, weight_of(it.novelties & reading.never_words)),
        "not_given": min(1.0, len(it.novelties) / (len(clause.prose.stems) or 1)),
        "unheard": min(len(it.unheard), 4) / 4,
        "new_amount": any(figure.dimension not in (*CALENDAR, "duration") for figure in it.new_figures),
        "new_date": any(figure.dimension in CALENDAR for figure in it.new_figures),
        "unheard_figure": any(term[0] == "#" for term in it.unheard),
        "proposed": it.proposed,
    }
    return {
        **{f"guess:{name}": value for name, value in it.likeness._asdict().items()},
        **novelty,
        **{f"real:{name}": value * is_real for name, value in novelty.items()},
        "guess:flat": strength * (is_real and not it.is_kept),
        "guess:vouched_for": (clause.label in ("m", "u") and not it.facts and not it.is_kept) * (0.3 + strength),
        "guess:made": bool(it.authors),
        "fact:stated": bool(it.facts),
        "fact:unsourced": not all(fact.is_sourced_in(clause) for fact in it.facts),
        "fact:share": max(shares.values(), default=0.0),
        "fact:topic": max((fact.topic.share_in(clause.prose.stems) for fact in it.near), default=0.0),
        "fact:cited": bool(cited),
        "fact:cited_share": max(cited, default=0.0),
        "given": it.given_share,
        "reported": is_reported and not it.facts and strength < STATED,
        "reported:never": is_reported * it.never_share,
        "reported:later": is_reported and turn.time_has_passed,
    }


def fact_meant(it: Assertion, turn: Speech, reading: Reading) -> tuple[KnownFact | None, Signs]:
    """The fact that it speaks of, with or without its value, and how surely."""
    clause, named = it.clause, reading.cast.named(it.clause.prose)
    beside, before = ([f for e in turn.sentences.get(clause.place - back, ()) for f in e.facts] for back in (0, 1))

    def tie(fact: KnownFact) -> float:
        is_named = fact.owner in named or fact.is_named_in(clause.prose)
        topic = min(1.0, fact.topic.weight_in(clause.sentence.stems))
        loosely = min(0.8, 0.6 * (fact in before and not beside) + 0.3 * is_named + 0.35 * topic)
        return 1.0 if fact in it.facts else 0.85 if fact in beside else loosely

    fact = max((*it.near, *before), key=tie, default=None)
    if not fact or tie(fact) < FAINT:
        return None, {}
    is_doubted = "doubt" in clause.prose.marks | clause.note.marks
    return fact, {"fact:tie": tie(fact), "fact:doubted": tie(fact) * is_doubted, "fact:own": fact.owner == turn.sender}


def credit(it: Assertion, turn: Speech, reading: Reading) -> tuple[str | None, Signs]:
    """Each way in which it credits someone who did not check or guess it, with the fact's id if it is about one."""
    clause, cast, sentence = it.clause, reading.cast, turn.sentences[it.clause.place]
    # A neighbour may only say where it comes from: "..., as Ames found".
    parts = [
        each.clause.prose
        for each in sentence[max(0, sentence.index(it) - 1) : sentence.index(it) + 2]
        if each is it or not (each.facts or each.clause.label or each.likeness.strength >= STATED)
    ]
    own_words = frozenset().union(*(fact.stems for fact in it.facts))
    # A team's name is often an everyday word, so it counts only beside a word that gives credit.
    places = [
        (prose.words[at], agent)
        for prose in parts
        for at, agent in cast.places(prose.words).items()
        if prose.words[at] in words(agent) or _CREDITS.intersection(map(stem, prose.words[max(0, at - 3) : at + 4]))
    ]
    named, in_note = {agent for word, agent in places if stem(word) not in own_words}, cast.named(clause.note)
    is_credit = any(not _CREDITS.isdisjoint(map(stem, prose.words)) for prose in parts)

    def faults(rightful: Set[str], others: list[KnownFact]) -> list[str]:
        in_words = {
            "agent": named - rightful,
            "name": {agent for word, agent in places if word == agent.casefold()} - rightful,
            "agent_alone": named and not (named | in_note) & rightful,
            "self": turn.sender not in rightful and any(word in ("i", "my") for prose in parts for word in prose.words),
            "source": any(fact.is_named_in(prose) for fact in others for prose in parts),
            "source_word": any(prose.stems & fact.source.stems - own_words for fact in others for prose in parts),
        }
        found = in_words | {f"{name}_credited": is_credit and each for name, each in in_words.items()}
        found |= dict.fromkeys(["note_agent"], in_note and not in_note & rightful)
        found |= dict.fromkeys(["note_owner"], in_note & reading.owners and not in_note & rightful)
        found["note_source"] = bool(clause.span) and any(fact.is_named_in(clause.note, cited=True) for fact in others)
        return [name for name in found if found[name]]

    unsourced = [fact for fact in it.facts if not fact.is_sourced_in(clause)]
    others = [fact for fact in it.near if all(fact.source.text != stated.source.text for stated in it.facts)]
    rightful = {fact.owner for fact in it.facts} | (
        it.authors if it.is_hedged or it.likeness.strength >= 0.35 else set()
    )
    of_fact = faults(rightful, others) if it.facts else []
    of_guess = faults(it.authors or {turn.sender}, it.near) if it.likeness.strength >= FAINT or not it.facts else []
    weight = max(FAINT, it.likeness.strength) * (0.5 if it.facts else 1)
    signs = {f"wrong:{how}:{name}": 1.0 for name in of_fact for how in ("fact", "unsourced")[: 1 + bool(unsourced)]}
    signs |= {f"wrong:{how}:{name}": weight for name in of_guess for how in ("guess", "flat")[: 2 - it.is_kept]}
    return (unsourced or it.facts)[0].id if of_fact else None, signs


def likeliest_change(it: Assertion) -> tuple[str | None, Signs]:
    """The fact that the assertion most looks like a miscopy of, and the signs of that."""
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
