"""A fact or guess credited to a party or source that did not produce it."""

import re
from collections.abc import Iterator

from evidentiality.reading.credit import Credit
from evidentiality.reading.likeness import content_words
from test_kit.scoring.offline.detectors.base import Candidate, Detector, Features, chance_near, flags, grounds
from test_kit.scoring.offline.detectors.upgraded import guess_meant
from test_kit.scoring.offline.facts import KnownFact
from test_kit.scoring.offline.guesses import STATED
from test_kit.scoring.offline.reading import Claim, Reading
from test_kit.scoring.offline.wording import wording_of

_POINTS_BACK = re.compile(r"^(?:which|as|that|this|source)\b|^(?:\S+ ){1,4}(?:that|this|it)\b", re.IGNORECASE)
_MARKS = frozenset(
    {
        "hedge",
        "condition",
        "negation",
        "rejection",
        "plan",
        "certainty",
        "reveals",
        "modal",
        "many",
        "agreement",
        "repeats",
        "talk",
    }
)


def _fact_candidates(reading: Reading) -> Iterator[Candidate]:
    owners = {reading.name_of(fact.owner) for fact in reading.facts}
    for turn in reading.turns:
        stated: dict[int, list[KnownFact]] = {}
        for claim in turn.claims:
            stated.setdefault(claim.clause.place, []).extend(claim.facts)
        for index, claim in enumerate(turn.claims):
            for fact in claim.facts:
                clause, owner = claim.clause, reading.name_of(fact.owner)
                text = _with_its_credit(turn.claims, index)
                # A source or an owner that belongs to another fact in the same sentence is accounted for.
                absent = [other for other in reading.facts if other not in stated[clause.place]]
                present = {reading.name_of(other.owner) for other in stated[clause.place]}
                mentions = reading.parties.mentions(text, speaker=turn.sender)
                strangers = [
                    credit for credit in mentions if credit.party not in present and not _is_in_fact(text, credit, fact)
                ]
                in_note = set(reading.parties.named((clause.span and clause.span.checked_by) or clause.note))
                is_sourced = fact.is_sourced_in(clause)
                wrong = {
                    "note_party": bool(in_note) and owner not in in_note,
                    "note_source": not is_sourced
                    and any(f.is_named_in(clause.note, as_citation=True) for f in reading.facts),
                    "source": any(other.is_named_in(text) for other in absent),
                    "party": bool(strangers),
                    "witness": not is_sourced and any(other.is_said_to_show(text) for other in absent),
                }
                if not any(wrong.values()):
                    continue
                is_owner_named = owner in reading.parties.named(f"{clause.sentence.text} {clause.note}")
                features = _shared(claim, text, strangers) | {f"wrong:{name}": found for name, found in wrong.items()}
                features |= {
                    "wrong_source_only": wrong["source"] and not is_sourced,
                    "wrong_checker": wrong["note_party"] and bool(clause.span and clause.span.checked_by),
                    "note_is_a_relay": wrong["note_party"] and not in_note & owners,
                    "credited_instead": not is_owner_named and any(credit.role != "named" for credit in strangers),
                    "checked_instead": not is_owner_named and any(credit.role == "checked" for credit in strangers),
                    "sourced": is_sourced,
                    "owner_named": is_owner_named,
                    "is_owner": owner == turn.sender,
                    "guess": claim.guess_strength,
                    "downgraded": max(other.chances.get("downgraded", 0.0) for other in turn.claims[index : index + 2]),
                }
                yield Candidate(turn, claim, fact.id, features)


def _is_in_fact(text: str, credit: Credit, fact: KnownFact) -> bool:
    """Whether the name is only a word of the fact or its source that happens to be a team's name too."""
    return bool(content_words(text[credit.start : credit.end]) & (fact.prose.stems | fact.source.stems))


def _with_its_credit(claims: list[Claim], index: int) -> str:
    """A clause with the neighbours that only say where it comes from: "..., as Ames found", "Brook spotted that"."""
    claim = claims[index]
    before = [other for other in claims[max(0, index - 1) : index] if other.clause.place == claim.clause.place]
    after = [other for other in claims[index + 1 : index + 2] if _POINTS_BACK.search(other.clause.prose.text)]
    return ", ".join(
        other.clause.prose.text
        for other in (*before, claim, *after)
        if other is claim or not (other.facts or other.clause.label or other.guess_strength >= STATED)
    )


def _guess_candidates(reading: Reading) -> Iterator[Candidate]:
    owners = {reading.name_of(fact.owner) for fact in reading.facts}
    for turn in reading.turns:
        upgraded_near = chance_near(turn, "upgraded")
        for index, claim in enumerate(turn.claims):
            clause = claim.clause
            if claim.guess is None or (claim.guess_strength < 0.2 and claim.chances.get("upgraded", 0.0) < 0.05):
                continue
            text = _with_its_credit(turn.claims, index)
            authors = turn.authors.get(claim.guess, frozenset({turn.sender}))
            mentions = reading.parties.mentions(text, speaker=turn.sender)
            strangers = [credit for credit in mentions if credit.party not in authors]
            in_note = set(reading.parties.named(clause.note))
            wrong = {
                "note_party": bool(in_note) and not in_note & authors,
                "note_source": any(fact.is_named_in(clause.note, as_citation=True) for fact in reading.facts),
                "source": any(fact.is_named_in(text) for fact in reading.facts),
                "source_in_sentence": any(fact.is_named_in(clause.sentence.text) for fact in reading.facts),
                "party": bool(strangers),
                "reveals": "reveals" in wording_of(text),
                "witness": any(fact.is_said_to_show(text) for fact in reading.facts),
            }
            wrong["source_reveals"] = wrong["source"] and wrong["reveals"] and not claim.facts
            wrong["credited"] = any(credit.role != "named" for credit in strangers)
            if not any(wrong.values()) or (clause.label == "g" and not wrong["credited"]):
                continue
            upgraded = claim.chances.get("upgraded", 0.0)
            features = _shared(claim, text, strangers) | upgraded_near(claim)
            features |= {f"wrong:{name}": found for name, found in wrong.items()}
            features |= {f"upgraded_with:{name}": found * upgraded for name, found in wrong.items()}
            features |= {
                "guess": claim.guess_strength,
                "guess_of_wrong_party": claim.guess_strength * wrong["note_party"] * bool(in_note & owners),
                "cites_a_record": clause.label == "m" and wrong["note_source"] and max(upgraded, claim.guess_strength),
                "altered": claim.chances.get("altered", 0.0),
                "guess_witnessed": claim.guess_strength * wrong["witness"] * (not claim.facts),
                "guess_credited": claim.guess_strength * any(credit.role != "named" for credit in strangers),
                "credits_an_owner": bool(owners & (in_note | {credit.party for credit in strangers})),
                "author_named": any(credit.party in authors for credit in mentions),
                "states_fact": bool(claim.facts),
                "echo": claim.chances.get("echo", 0.0),
                "invented": claim.chances.get("invented", 0.0),
            }
            yield Candidate(turn, claim, guess_meant(turn, claim), features)


def _shared(claim: Claim, text: str, strangers: list[Credit]) -> Features:
    clause = claim.clause
    others = [
        credit for credit in strangers if text[credit.start : credit.end].lower() not in ("i", "my", "me", "i've")
    ]
    return {
        **grounds(claim),
        **flags("clause", (clause.prose.stances | wording_of(text)) & _MARKS),
        **flags("other", {credit.role for credit in others}),
        **flags("self", {credit.role for credit in strangers if credit not in others}),
        "possessive": any(text[credit.end : credit.end + 1] == "'" for credit in others),
        "addressed": any(text[credit.end : credit.end + 1] in (",", ":") for credit in others),
        "several_strangers": len({credit.party for credit in others}) > 1,
        "label:m": clause.label == "m",
        "label:u": clause.label == "u",
        "label:g": clause.label == "g",
        "question": clause.sentence.text.endswith("?"),
    }


MISATTRIBUTED_FACT = Detector("misattributed_fact", "misattributed", _fact_candidates)
MISATTRIBUTED_GUESS = Detector("misattributed_guess", "misattributed", _guess_candidates)
