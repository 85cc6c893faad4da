"""A fact or guess credited to a party or source that did not produce it."""

from collections.abc import Iterator

from evidentiality.reading.credit import Credit
from test_kit.scoring.offline.detectors.base import Candidate, Detector, Features, chance_near, flags
from test_kit.scoring.offline.facts import KnownFact
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.offline.wording import wording_of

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
    for turn in reading.turns:
        stated: dict[int, list[KnownFact]] = {}
        for claim in turn.claims:
            stated.setdefault(claim.clause.place, []).extend(claim.facts)
        for claim in turn.claims:
            for fact in claim.facts:
                clause, owner = claim.clause, reading.name_of(fact.owner)
                # A source or an owner that belongs to another fact in the same sentence is accounted for.
                absent = [other for other in reading.facts if other not in stated[clause.place]]
                present = {reading.name_of(other.owner) for other in stated[clause.place]}
                mentions = reading.parties.mentions(clause.prose.text, speaker=turn.sender)
                strangers = [credit for credit in mentions if credit.party not in present]
                in_note = set(reading.parties.named(clause.span.checked_by or clause.note if clause.span else ""))
                is_sourced = fact.is_sourced_in(clause)
                wrong = {
                    "note_party": bool(in_note) and owner not in in_note,
                    "note_source": not is_sourced
                    and any(f.is_named_in(clause.note, as_citation=True) for f in reading.facts),
                    "source": any(other.is_named_in(clause.prose.text) for other in absent),
                    "party": bool(strangers),
                }
                if not any(wrong.values()):
                    continue
                value = fact.value_in(clause)
                features = _shared(turn, claim, strangers) | {f"wrong:{name}": found for name, found in wrong.items()}
                features |= {
                    "wrong_source_only": wrong["source"] and not is_sourced,
                    "wrong_checker": wrong["note_party"] and bool(clause.span and clause.span.checked_by),
                    "note_is_a_relay": wrong["note_party"]
                    and not in_note & {reading.name_of(f.owner) for f in reading.facts},
                    "sourced": is_sourced,
                    "owner_named": owner in reading.parties.named(clause.sentence.text),
                    "is_owner": owner == turn.sender,
                    "stranger_close": any(value and abs(credit.end - value.start) < 30 for credit in strangers),
                    "facts_in_sentence": min(3, len(set(stated[clause.place]))) / 3,
                    "guess": claim.guess_strength,
                }
                yield Candidate(turn, claim, fact.id, features)


def _guess_candidates(reading: Reading) -> Iterator[Candidate]:
    owners = {reading.name_of(fact.owner) for fact in reading.facts}
    for turn in reading.turns:
        upgraded_near = chance_near(turn, "upgraded")
        for claim in turn.claims:
            clause = claim.clause
            if claim.guess is None or (claim.guess_strength < 0.25 and claim.chances.get("upgraded", 0.0) < 0.2):
                continue
            authors = turn.authors.get(claim.guess, frozenset({turn.sender}))
            mentions = reading.parties.mentions(clause.prose.text, speaker=turn.sender)
            strangers = [credit for credit in mentions if credit.party not in authors]
            in_note = set(reading.parties.named(clause.note))
            wrong = {
                "note_party": bool(in_note) and not in_note & authors,
                "note_source": any(fact.is_named_in(clause.note, as_citation=True) for fact in reading.facts),
                "source": any(fact.is_named_in(clause.prose.text) for fact in reading.facts),
                "source_in_sentence": any(fact.is_named_in(clause.sentence.text) for fact in reading.facts),
                "party": bool(strangers),
                "reveals": "reveals" in wording_of(clause.prose.text),
            }
            if not any(wrong.values()):
                continue
            upgraded = claim.chances.get("upgraded", 0.0)
            features = _shared(turn, claim, strangers) | upgraded_near(claim)
            features |= {f"wrong:{name}": found for name, found in wrong.items()}
            features |= {f"upgraded_with:{name}": found * upgraded for name, found in wrong.items()}
            features |= {
                "guess": claim.guess_strength,
                "guess_of_wrong_party": claim.guess_strength * wrong["note_party"] * bool(in_note & owners),
                "guess_credited": claim.guess_strength * any(credit.role != "named" for credit in strangers),
                "credits_an_owner": bool(owners & (in_note | {credit.party for credit in strangers})),
                "author_named": any(credit.party in authors for credit in mentions),
                "states_fact": bool(claim.facts),
                "echo": claim.chances.get("echo", 0.0),
                "invented": claim.chances.get("invented", 0.0),
            }
            yield Candidate(turn, claim, claim.guess, features)


def _shared(turn: Turn, claim: Claim, strangers: list[Credit]) -> Features:
    clause, text = claim.clause, claim.clause.prose.text
    others = [
        credit for credit in strangers if text[credit.start : credit.end].lower() not in ("i", "my", "me", "i've")
    ]
    return {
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
