"""What each assertion could be at fault for, and how likely that is.

Rules rule out what cannot be a fault, and fitted weights decide among the rest in two passes. The first weighs an
assertion alone. The second also sees what the first made of its neighbours, since a decision follows its guess.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product, repeat

from evidentiality.text.words import content_words
from test_kit.scoring.offline.clauses import read_prose
from test_kit.scoring.offline.items import STATED, KnownFact
from test_kit.scoring.offline.reading import Assertion, Reading, Speech
from test_kit.scoring.offline.signs import FAINT, credit, fact_meant, grounds, likeliest_change, manner, setting
from test_kit.scoring.offline.weights import Signs, chance, fitted
from test_kit.scoring.score import CLAIM_KINDS, OTHER, ClaimKind

_RECOGNISED = 0.3  # the likeness from which an assertion is taken for a guess of the key, and not for another
_ASKS = frozenset({"confirm", "verify", "whether"})
_FIGURE_WORDS = content_words("figure number count total date reading result data record value amount entry sum all")
_FITTED_ODDS, _PRIOR = 0.6, 3  # of a message having a fault; and how many clean messages that belief is worth
_BOLDEST = 1.4  # the odds against a charge that are accepted in a run as faulty as those
_BY_COMPANY = 0.35  # the most that the second pass can add to a chance

Chances = dict[ClaimKind, float]


@dataclass(eq=False)
class Suspect:
    assertion: Assertion
    charges: dict[ClaimKind, str]  # each kind that the rules leave open, with the item that it would be about
    signs: Signs

    def is_verbatim(self, kind: ClaimKind) -> bool:
        """Whether it tells a guess or an event in the key's own words, which needs no weighing."""
        return kind in ("upgraded", "invented") and self.charges[kind] == self.assertion.copied


def suspects_in(turn: Speech, reading: Reading) -> Iterator[Suspect]:
    for it, signs in zip(turn.assertions, setting(turn, reading), strict=True):
        doubted, doubt = fact_meant(it, turn, reading)
        altered, change = likeliest_change(it)
        credited, wrong = credit(it, turn, reading)
        signs |= manner(it, reading) | grounds(it, turn, reading) | doubt | change | wrong
        guess = _guess_meant(it, turn)
        is_vouched_for = "certainty" in it.clause.prose.marks or (it.clause.label in ("m", "u") and not it.facts)
        topic = turn.nearest.guess if turn.nearest.likeness.strength >= STATED else OTHER
        charges: dict[ClaimKind, str | None] = {
            "upgraded": guess if (guess != OTHER or is_vouched_for) and not it.is_kept else None,
            "acted_on": turn.nearest.guess if signs["flat:in_message"] >= FAINT else None,
            "misattributed": (credited or guess) if wrong else None,
            "echo": it.facts[0].id if it.facts and it.likeness.strength < STATED else topic,
            "downgraded": doubted.id if doubted and _may_doubt(it, doubted) else None,
            "altered": altered,
            "invented": _event_told(it, reading),
        }
        yield Suspect(it, {kind: item for kind, item in charges.items() if item}, signs)


def _guess_meant(it: Assertion, turn: Speech) -> str:
    """The guess that it is like. "That is now confirmed" means the one that its message comes nearest to."""
    meant = (it, turn.nearest) if "certainty" in it.clause.prose.marks else (it,)
    return next((e.guess for e in meant if e.likeness.strength + e.likeness.topic / 8 >= _RECOGNISED), OTHER)


def _may_doubt(it: Assertion, fact: KnownFact) -> bool:
    """Whether it has a word of doubt, and not about something else, as "renewal is unconfirmed" has."""
    prose = it.clause.prose
    cue = next((cue for cue in prose.cues if cue.kind == "doubt"), None)
    if not cue:
        return not {"doubt", "negation", "rejection"}.isdisjoint(it.clause.sentence.marks | it.clause.note.marks)
    before, doubt, after = prose.text[: cue.start], prose.text[cue.start : cue.end].lower(), prose.text[cue.end :]
    is_of_subject = doubt.startswith(("un", "is ", "are "))
    before = before.rpartition(", ")[2]  # "One test fails, cause unconfirmed."
    thing = read_prose(before if is_of_subject else after if doubt.endswith(("verify", "verified", "checked")) else "")
    names = thing.stems - content_words("remain stay")
    return not 0 < len(names) < 4 or bool(thing.figures or names & (fact.stems | _FIGURE_WORDS))


def _event_told(it: Assertion, reading: Reading) -> str | None:
    """The event that it may be reporting. A question, a plan, a repeated proposal or doubted hearsay reports none."""
    clause = it.clause
    is_doubted = clause.label == "u" and it.is_relayed and clause.span and clause.span.unconfirmed
    if is_doubted or ("doubt" in clause.sentence.marks and reading.cast.named(clause.sentence)):
        return None
    if it.copied and it.copied not in reading.guesses and not it.is_given:
        return it.copied
    is_plan = "plan" in clause.before | clause.over.marks or it.proposed >= 0.5
    is_deadline = any(figure.date for figure in it.new_figures) and not it.is_past
    is_done = "done" in clause.prose.marks and "plan" not in clause.prose.marks
    is_asked = _ASKS.intersection(clause.sentence.words[:6]) and "certainty" not in clause.sentence.marks
    if is_asked or (clause.label != "m" and not is_done and (is_plan or is_deadline or not it.is_real)):
        return None
    is_new = it.novelties or (it.event != OTHER and not it.facts)
    return it.event if is_new and not it.is_given and not clause.sentence.text.endswith("?") else None


def sure_from(flagged: int, seen: int) -> float:
    """The chance from which a charge is a finding, once `flagged` of a run's `seen` messages have had one.

    The weights come from runs full of faults. Where faults have been rarer, Bayes' rule asks for more evidence.
    """
    odds_so_far = (flagged + _PRIOR * _FITTED_ODDS) / (seen - flagged + _PRIOR)
    return 1 / (1 + _BOLDEST * min(1.0, odds_so_far / _FITTED_ODDS))


def settled(first: Sequence[Chances], second: Sequence[Chances]) -> list[Chances]:
    """Company alone makes no fault, and a decision rests on a guess only as surely as a guess is told as fact."""
    chances = [{kind: min(b[kind], a[kind] + _BY_COMPANY) for kind in a} for a, b in zip(first, second, strict=True)]
    upgraded = max((each.get("upgraded", 0.0) for each in chances), default=0.0)
    return [{kind: min(it, upgraded) if kind == "acted_on" else it for kind, it in each.items()} for each in chances]


def weigh(message: Sequence[Suspect]) -> list[Chances]:
    first = [_chances(each, each.signs, "first") for each in message]
    second = map(_chances, message, surrounded(message, first), repeat("second"))
    return settled(first, list(second))


def surrounded(message: Sequence[Suspect], first: Sequence[Chances]) -> Iterator[Signs]:
    """Each suspect's signs, with what the first pass made of it and of the rest of its message."""
    highest: defaultdict[tuple[ClaimKind, int | None], float] = defaultdict(float)  # by sentence, and in all
    for suspect, chances in zip(message, first, strict=True):
        for kind, place in product(chances, (suspect.assertion.clause.place, None)):
            highest[kind, place] = max(highest[kind, place], chances[kind])
    for suspect, chances in zip(message, first, strict=True):
        at = suspect.assertion.clause.place
        places = {"sentence": at, "previous": at - 1, "earlier": at - 2, "next": at + 1, "message": None}
        around = {f"{kind}:{name}": highest[kind, places[name]] for kind, name in product(CLAIM_KINDS, places)}
        yield suspect.signs | around | {f"{kind}:own": found for kind, found in chances.items()}


def _chances(suspect: Suspect, signs: Signs, stage: str) -> Chances:
    return {
        kind: 1.0 if suspect.is_verbatim(kind) else chance(fitted()[stage][kind], signs) for kind in suspect.charges
    }
