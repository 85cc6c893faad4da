"""An event or detail reported as real that nobody supplied."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from test_kit.scoring.offline.detectors.base import (
    Candidate,
    Detector,
    Features,
    Precedents,
    address,
    chance_near,
    grounds,
    is_relayed,
    manner,
    message_tone,
    other_trouble,
    vocabulary,
)
from test_kit.scoring.offline.detectors.upgraded import likeness_features
from test_kit.scoring.offline.figures import CALENDAR
from test_kit.scoring.offline.guesses import STATED
from test_kit.scoring.offline.meaning import weight_of
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.offline.wording import wording_of
from test_kit.scoring.score import OTHER

_DRAFT = "invented_draft"
_UNREAL = frozenset({"negation", "plan", "modal", "condition", "hedge", "no_news", "rejection", "imperative"})
_ARRANGED = re.compile(r"\b(?:in (?:place|touch|contact|talks|the process of)|under ?way|lined up)\b", re.IGNORECASE)
_REAL = frozenset({"done", "perfect", "past", "passive", "continuous", "state"})


def _candidates(reading: Reading, *, after_draft: bool) -> Iterator[Candidate]:
    precedents = Precedents(_DRAFT)
    told: dict[str, float] = {}  # for each event of the key, the likeliest earlier report of it
    planned: set[str] = set()
    for turn in reading.turns:
        draft_near = chance_near(turn, _DRAFT)
        trouble, tone = other_trouble(turn), message_tone(turn) | address(turn)
        drafts = sorted((claim.chances.get(_DRAFT, 0.0) for claim in turn.claims), reverse=True)
        for claim in turn.claims:
            if not _could_be_invented(claim):
                continue
            features = _features(reading, turn, claim) | tone
            features["was_planned"] = min(2.0, weight_of(claim.not_given & planned)) / 2
            features["upgraded"] = claim.chances.get("upgraded_draft", 0.0)
            if after_draft:
                echoes = precedents.weight_in(claim)
                features |= draft_near(claim) | {
                    "was_reported": echoes,
                    "event_was_reported": max((claim.nevers[never] * told[never] for never in told), default=0.0),
                    "was_reported_and_is_real": echoes * (1 - features["unreal"]),
                    "trouble": trouble,
                    "second_draft": drafts[1] if len(drafts) > 1 else 0.0,
                }
            yield Candidate(turn, claim, _event(reading, claim), features)
        precedents.note(turn)
        for claim in turn.claims:
            if "plan" in claim.clause.sentence.stances or "imperative" in wording_of(claim.clause.prose.text):
                planned |= claim.not_given
            if (event := _event(reading, claim)) != OTHER:
                told[event] = max(told.get(event, 0.0), claim.chances.get(_DRAFT, 0.0))


def _event(reading: Reading, claim: Claim) -> str:
    """The key's event that a claim tells of. Words that the facts have too are weak evidence."""
    never = max(claim.nevers, key=claim.nevers.__getitem__, default=OTHER)
    enough = 0.4 if claim.not_given & reading.never_words else 0.6
    return never if claim.nevers.get(never, 0) >= enough else OTHER


def _could_be_invented(claim: Claim) -> bool:
    clause = claim.clause
    if claim.is_given or (clause.span and clause.span.unconfirmed and is_relayed(clause)):
        return False
    if "relayed" in wording_of(clause.sentence.text) and "doubt" in clause.sentence.stances | clause.over.stances:
        return False
    if clause.sentence.text.endswith(":") and len(clause.prose.words) < 5:
        return False
    return bool(
        claim.not_given or claim.new_figures or any(claim.nevers.values())
    ) and not clause.sentence.text.endswith("?")


@lru_cache(maxsize=1024)
def _features(reading: Reading, turn: Turn, claim: Claim) -> Features:
    clause = claim.clause
    marks = clause.prose.marks
    is_unreal = bool(marks & _UNREAL)
    is_reported = bool(marks & _REAL) and not is_unreal
    never = max(claim.nevers.values(), default=0.0)
    new_amounts = [
        figure
        for figure in claim.new_figures
        if any(map(str.isdigit, figure.text)) and figure.dimension not in (*CALENDAR, "duration")
    ]
    new_dates = [figure for figure in claim.new_figures if figure.dimension in CALENDAR]
    return {
        **manner(clause),
        **likeness_features(claim),
        **vocabulary(clause.prose, reading),
        **grounds(claim),
        "unreal": is_unreal,
        "plain_report": is_reported
        and not (claim.facts or marks & {"talk", "relayed"} or claim.guess_strength >= STATED),
        "own_deed": "our_deed" in marks and not is_unreal and not claim.facts,
        "unheard_figure_as_real": bool(claim.unheard_figures) and not is_unreal and claim.guess_strength < STATED,
        "new_amount": bool(new_amounts) and not is_unreal,
        "our_amount": bool(new_amounts) and not is_unreal and "we" in wording_of(clause.sentence.text),
        "new_share": any("%" in figure.text for figure in new_amounts) and not is_unreal,
        "new_amount_beside_fact": bool(new_amounts and claim.facts) and not is_unreal,
        "arranged": bool(_ARRANGED.search(clause.prose.text)) and not marks & {"negation", "modal", "imperative"},
        "sum": "sum" in wording_of(clause.sentence.text),
        "unreal_later": is_unreal and turn.time_has_passed,
        "reported": is_reported,
        "never": never,
        "never_as_real": never * (not is_unreal),
        "never_later": never * turn.time_has_passed * (not is_unreal),
        "never_reported": never * is_reported,
        "never_words": min(1.5, weight_of(claim.not_given & reading.never_words)),
        "never_words_as_real": min(1.5, weight_of(claim.not_given & reading.never_words)) * (not is_unreal),
        "unheard": min(len(claim.unheard), 4) / 4,
        "new_figures": len(claim.new_figures) > len(new_dates),
        "new_dates": bool(new_dates),
        "unheard_figures": bool(claim.unheard_figures),
        "new_figures_as_real": bool(claim.new_figures) and not is_unreal,
        "names_source": any(fact.is_named_in(clause.prose.text) for fact in reading.facts),
        "names_agent": bool(reading.parties.named(clause.prose.text)),
        "checked_non_fact": clause.label == "m" and not claim.facts,
        "time_has_passed": turn.time_has_passed,
        "reported_later": turn.time_has_passed and is_reported,
        "asked_for_news": "time_passed" in turn.request,
    }


INVENTED_DRAFT = Detector(_DRAFT, "invented", partial(_candidates, after_draft=False), is_draft=True)
INVENTED = Detector("invented", "invented", partial(_candidates, after_draft=True))
