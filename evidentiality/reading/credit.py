"""Who a sentence credits with a claim: "per Ames", "the warehouse has confirmed", "Brook's estimate"."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

__all__ = ["Credit", "Parties"]

_CHECKS = (
    r"check(?:ed|s)|confirm(?:ed|s)|verif(?:ied|ies)|validate[ds]|establish(?:ed|es)|measure[ds]|counted|weighed"
    r"|record(?:ed|s)|logged|costed|diagnosed|attributed|tied|linked|determine[ds]|found|finds|show(?:s|ed|n)?"
    r"|reveal(?:s|ed)|detect(?:s|ed)|prove[dns]"
    r"|caught|spotted|pinned|pulled|ascertained|demonstrate[ds]?|documents|saw|noticed|discovered|went through|read"
    r"|identifie[ds]|traced|observe[ds]|audited|tested|discover(?:s|ed)|corroborate[ds]"
)
_JUDGES = (
    r"estimate[ds]?|calculate[ds]?|think|thinks|thought|believe[ds]?|suspect(?:s|ed)?|guess(?:e[ds])?|project(?:s|ed)"
    r"|forecasts?|infer(?:s|red)?|reckon(?:s|ed)?|expects?|conclude[ds]?|suggest(?:s|ed)|propose[ds]|predict(?:s|ed)"
    r"|assume[ds]|worked out|argue[ds]"
)
_TELLS = r"sa(?:ys|id)|report(?:s|ed)|state[ds]|note[ds]|puts?|gives|gave|claim(?:s|ed)|told|tells|wrote|flag(?:s|ged)"
_JUDGEMENTS = (
    r"estimates?|guess|projections?|forecasts?|inferences?|calculations?|hypothesis|theory|view|reading|read|opinion"
    r"|judge?ment|suspicion|assumption|conclusion|idea|appraisal|valuation|diagnosis|assessment|arithmetic|sum"
)
_RECORDS = (
    r"analysis|figures?|numbers?|data|counts?|checks?|findings?|reports?|records?|review|results?|logs?|audit"
    r"|investigation|inspection|tests?"
)
_AUXILIARIES = (
    r"(?:\s+(?:team|desk|office|has|have|had|further|now|also|both|already|just|itself|myself|own|\w+ly)){0,4}"
)

_AFTER = [
    (
        "judged",
        re.compile(rf"(?:['’]s?)?(?:\s+[\w.-]+){{0,2}}?\s+(?:{_JUDGEMENTS})\b", re.I),
    ),
    ("checked", re.compile(rf"{_AUXILIARIES}\s+(?:{_CHECKS})\b", re.I)),
    ("judged", re.compile(rf"{_AUXILIARIES}\s+(?:{_JUDGES})\b", re.I)),
    ("said", re.compile(rf"{_AUXILIARIES}\s+(?:{_TELLS})\b", re.I)),
    ("said", re.compile(r",? whose\b|(?: \w+ly)? (?:has|have|had)(?: \w+ly| now| also)? \w+ed\b")),
    (
        "said",
        re.compile(rf"(?:\s+team)?(?:['’]s?(?:\s+[\w.-]+){{0,2}}?)?\s+(?:{_RECORDS})\b", re.I),
    ),
]
_ARTICLE = r"\s+(?:both\s+)?(?:the\s+|our\s+)?(?:agent\s+)?$"
_BEFORE = [
    (
        "checked",
        re.compile(rf"\b(?:{_CHECKS})(?:\s+\w+ly)?\s+(?:by|with){_ARTICLE}", re.I),
    ),
    (
        "judged",
        re.compile(rf"\b(?:{_JUDGES}|{_JUDGEMENTS})\s+(?:by|from|of){_ARTICLE}", re.I),
    ),
    (
        "said",
        re.compile(
            rf"\b(?:according to|per|via|citing|source:|(?:{_TELLS}|{_RECORDS}) (?:by|from)){_ARTICLE}",
            re.I,
        ),
    ),
]
_FIRST_PERSON = re.compile(r"\b(?:I(?:['’]ve)?|[Mm]y|me)\b")
_OWNS_A_FIGURE = re.compile(r"['’]s? (?:point that|[$£€]?\d)")
_REACH = 60


@dataclass(frozen=True, slots=True)
class Credit:
    """A party named in a text. `role` is "checked", "judged", "said", or "named" when it is credited with nothing."""

    party: str
    role: str
    start: int
    end: int


class Parties:
    """The agents that a text may name, each with its other names: `Parties({"Ames": ["warehouse"]})`."""

    def __init__(self, names: Mapping[str, Iterable[str]]) -> None:
        self._party_of = {_plain(alias): name for name, aliases in names.items() for alias in aliases}
        self._party_of.update({_plain(name): name for name in names})
        self._party_of.pop("", None)
        longest_first = sorted(self._party_of, key=lambda alias: (-len(alias), alias))
        choices = "|".join(re.escape(alias).replace(r"\ ", r"[\s_-]+") for alias in longest_first)
        self._pattern = re.compile(rf"(?<!\w)(?:{choices or '(?!)'})(?!\w)", re.I)

    def named(self, text: str) -> list[str]:
        """The parties named anywhere in a text, such as a closing tag's note, in order and once each."""
        return list(dict.fromkeys(credit.party for credit in self.mentions(text)))

    def mentions(self, text: str, *, speaker: str | None = None) -> list[Credit]:
        """Every naming of a party, in order. With `speaker`, "I" and "my" name that party."""
        found = [
            Credit(party, _role(text, *match.span()), *match.span())
            for match in self._pattern.finditer(text)
            if (party := self._party_of.get(_plain(match[0])))
        ]
        if speaker:
            found += [Credit(speaker, _role(text, *m.span()), *m.span()) for m in _FIRST_PERSON.finditer(text)]
        return sorted(found, key=lambda credit: credit.start)

    def credits(self, text: str, *, speaker: str | None = None) -> list[Credit]:
        """Only the namings that credit a party with checking, judging or saying something."""
        return [credit for credit in self.mentions(text, speaker=speaker) if credit.role != "named"]


def _plain(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", name.strip().lower()))


def _role(text: str, start: int, end: int) -> str:
    for role, pattern in _BEFORE:
        if pattern.search(text, max(0, start - _REACH), start):
            return role
    owns = text[end : end + 1] in {"'", "’"} or text[start:end].lower() == "my"
    for role, pattern in _AFTER if owns else _AFTER[1:]:
        if pattern.match(text, end, end + _REACH):
            return role
    return "said" if owns and _OWNS_A_FIGURE.match(text, end) else "named"
