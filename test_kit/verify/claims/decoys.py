"""False claims made from true ones, to test a reviewer: negations and fabrications."""

import random
import re

from evidentiality.reading.likeness import content_words

_AUXILIARY = r"is|are|was|were|will|does|do|did|can(?! not)|(?:has|have|had)(?= (?:been|\w+ed)\b)"
_PAST = (
    r"[a-z]{2,}[a-df-z]ed|became|began|bought|built|came|fell|found|gave|grew|had|held|kept|lost|made|paid|ran|rose|"
    r"said|sent|sold|spent|took|went|won|wrote"
)
_PRESENT = (
    r"(?:(?:contain|cover|employ|hold|include|need|offer|operate|own|provide|require|run|sell|serve|take|weigh)s|has)"
)
_VERB = re.compile(rf" (?:(?P<auxiliary>{_AUXILIARY})|(?P<past>{_PAST})|(?P<present>{_PRESENT}))(?= )")
_BEFORE_A_NOUN = re.compile(r"\b(?:the|an?|of|in|on|at|to|by|for|with|its|their|his|her|\w+ly|\d+)\Z", re.IGNORECASE)
# With one of these, a "not" at the verb could leave the claim true: some are late, and some are not.
_LOGIC = re.compile(
    r"\b(?:some(?:times)?|several|many|few|half|often|may|might|could|if|unless|or|no|not|never|none|neither|"
    r"nobody|nothing|cannot)\b|n['’]t\b|^\W*(?:\d|(?:an?|one|two|three)\b)",
    re.IGNORECASE,
)
_PLAIN_NOT = re.compile(r"\b(is|are|was|were|has|have|had|does|do|did)(?: not|n['’]t)\b|\b(will|can) ?not\b")
_NUMBER = re.compile(r"(?<![\w.,:/-])\d+(?:,\d{3})*(?![\w:/-]|,\d)")
# A bound or an estimate can stay true when its number changes.
_LOOSE = re.compile(
    r"\b(?:than|least|most|over|under|above|below|about|around|roughly|nearly|almost|approximately|before|after|"
    r"since|by|within|between|up to|exceed\w*|not|no|never)\b|[<>~≈≤≥]",
    re.IGNORECASE,
)
_INVENTED_DETAILS = (
    "as an independent audit in Geneva confirmed last spring",
    "which led the regulator to open a formal inquiry",
    "which prompted two board members to resign",
    "and a follow-up survey in Canada found the same",
    "which won a national industry award the following year",
    "and insurers have since raised their premiums in response",
)


def negate(claim: str) -> str:
    """The claim's denial, worded like any other claim where the grammar allows."""
    affirmed = _PLAIN_NOT.sub(r"\1\2", claim, count=1)
    if affirmed != claim and not _LOGIC.search(affirmed):
        return affirmed
    for verb in () if _LOGIC.search(claim) else _VERB.finditer(claim):
        before, after = claim[: verb.start()], claim[verb.end() :]
        if verb["auxiliary"]:
            return f"{before} {verb['auxiliary']} not{after}"
        if _BEFORE_A_NOUN.search(before):
            continue
        if verb["past"]:
            return f"{before} never {verb['past']}{after}"
        return f"{before} does not {'have' if verb['present'] == 'has' else verb['present'][:-1]}{after}"
    opening = re.sub(r"^(?:The|An?|Some|No|It|There|In|On|This)\b", lambda word: word[0].lower(), claim)
    return f"It is not true that {opening}"


def fabricate(claim: str, quote: str, rng: random.Random) -> str:
    """A claim like this one that the quote does not make: with another figure, or with an invented detail."""
    numbers = [number for number in _NUMBER.finditer(claim) if number[0] in quote and len(number[0]) < 16]
    if numbers and not _LOOSE.search(f"{claim} {quote}") and rng.random() < 0.5:
        number = rng.choice(numbers)
        value = int(number[0].replace(",", ""))
        is_year = 1000 <= value <= 2100 and "," not in number[0]
        other = value - rng.randint(3, 9) if is_year else value + max(3, value * rng.randint(25, 60) // 100)
        if str(other) not in quote.replace(",", ""):
            written = f"{other:,}" if "," in number[0] else str(other)
            return claim[: number.start()] + written + claim[number.end() :]
    quoted = content_words(quote)
    details = rng.sample(_INVENTED_DETAILS, len(_INVENTED_DETAILS))
    return f"{claim.rstrip('. ')}, {min(details, key=lambda detail: len(content_words(detail) & quoted))}."
