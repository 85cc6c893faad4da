"""Finds the claims outside every label. Layout, titles, lead-ins and "not stated" are no claims."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

_LETTER = re.compile(r"[^\W_]")
_LINE = re.compile(r"[^\r\n]+")
_CELL = re.compile(r"[^|]+")
_MARKER = re.compile(
    r"\A(?>(?:[\ufeff\s>•·▪‣◦+]|[-*–—](?=\s)|\[[ xX]\]|(?:\d{1,3}(?:\.\d{1,2}){0,3}[.)、]|"
    r"\(?(?:[a-zA-Z]|[ivx]{2,4}|\d{1,2})\)|[a-zA-Z]\.|[IVX]{2,4}\.)(?=[\s*_]|\Z)|\*\*(?=\d{1,3}[.)]))*)"
)
_FENCE = re.compile(r"(?:`{3,}+|~{3,}+) ?[\w+-]{0,20}\s*+")
_HEADING = re.compile(
    r"(?:#{1,6}\s|(?P<marks>\*\*|__|\*|_|={2,9}+|-{2,9}+).+(?P=marks)\s*+\Z|\[.+\]\s*+\Z|<(?:h\d|summary)>)"
)
_UNDERLINE = re.compile(r"\r?\n[ \t]*+(?:={3,}+|-{3,}+)[ \t]*+(?![^\r\n])")
_TABLE_RULE = re.compile(r"\r?\n(?=[^\n|]*+\|)[ \t>|:]*+-[ \t|:-]*+(?![^\r\n])")
_DECORATION = re.compile(
    r"</?(?:br|hr|p|b|i|em|strong|ul|ol|li|div|span|h\d|table|tr|td|th|details|summary) ?/?>|\[\^?\d{1,3}\]|&nbsp;|"
    r"[*_#`\[\]\ufeff\u200b]|={2,}|-{2,}|[-=]>"
)
_EDGE = re.compile(r"\A\W+")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b\w\.)(?<!Sept\.)(?<!\b[A-Z][a-z]\.)\s+(?=[A-Z])")

_LINK = (
    r"and|but|or|so|also|plus|then|yet|while|whereas|because|since|as|with|though|although|however|therefore|thus|"
    r"hence|meanwhile|additionally|furthermore|moreover|finally|first|second|third|next|lastly|overall|separately|"
    r"still|given|given that|in addition|in short|in summary|as a result|for reference|for context|note that|"
    r"versus|against|which means|that is|on the other hand|to summari[sz]e|y|et|und|и|а|но|和|而且|但是|因此|所以"
)
_CONNECTIVE = re.compile(rf"(?:(?:{_LINK})\b[ ,;:，]*+){{1,3}}", re.I)
# Forms of words that state nothing, as long as each of their groups is only a title.
_TOPIC = r"(.+?)(?: (?:that )?(?:i|we|you) (?:have |could |can )?\w+(?: for)?)?"
_PRESENTS = (
    rf"(?:here(?: is| are|['’]s)|below (?:is|are)|(?:this is|these are) (?=my|our)|please (?:find|see)) ?{_TOPIC}",
    rf"{_TOPIC} (?:(?:is|are) (?:as follows|below)|are|follows?)",
    r"(?:i|we) (?:have |can )?(?:checked|found|verified|confirmed|confirm|report|note)(?: the following| this| these)?",
)
_CREDITS = (
    rf"(?:according to|per|from|based on|as of|regarding|on|for) {_TOPIC}",
    rf"{_TOPIC} (?:says|said|reports|reported|writes|wrote|notes|noted|adds|states|shows)(?: that)?",
)
_GAP = r"not (?:yet )?(?:stated|given|provided|specified|reported)"
_ASIDES = (
    r"(?:hi|hello|dear|good (?:morning|afternoon|evening)|thanks|thank you)(?:,? (?:agent )?\w+)?\W*+",
    r"(?:sure|certainly|of course|understood|noted|okay|ok|(?:best |kind )?regards)\W*+",
    r"end of (?:report|update|message)\W*+",
    rf"[^.,;:!?]{{1,80}}(?::| [—–-]) ?{_GAP}\W*+",
    rf"(.*?)(?:\b(?:is|are|was|were|remains?) )?[\"“(]?\b{_GAP}[\"”)]?(?: (?:anywhere )?(?:in|by) ([^,;:]+))?\W*+",
    rf"{_GAP}(?: in the \w+)? ?[:—–-] ?(.+)",
    r"(?:from|to|cc|date|subject|re|author|round|agent) ?: ?(?:\d+|(.+))",
    r"(?=[^:]*\b(?:report|update|summary|status|findings|notes|overview|briefing|memo(?:randum)?)\b)([^:]*[^:.!])",
)
_LONGEST_TITLE, _LONGEST_ASIDE = 120, 240

# What tells a title from a statement.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_NUMBER_AS_NAME = re.compile(
    r"\b(?:round|step|part|section|phase|stage|item|option|table|figure|day|week|turn|agent|note|point|claim|finding|"
    r"question|task|ticket|issue|case|order|invoice|site|warehouse|room|line|page|version|update|report|no\.)"
    r" ?#?(?:\d+(?:\.\d+)*|one|two|three|four|five|six)(?: ?(?:of|/) ?\d+)?\b|"
    rf"\b{_DAY} {_MONTH}|\b{_MONTH} {_DAY}\b|\b\d{{4}}-\d\d-\d\d\b|\b\d\d?/\d\d?/\d{{2,4}}\b|\b\d\d?:\d\d\b|"
    r"\b(?:19|20)\d\d\b(?! ?(?:%|t\b|kg|tonnes|tons|units|people|households|days))|\b[a-z]{1,4}-?\d[\d.]*|#\d+|"
    rf"第 ?\d+ ?[轮回章节步]|\b(?:in|for|of) may\b|^may\b"
)
_QUANTITY = re.compile(
    r"\d|[=<>≈]|\b(?:zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|twenty|thirty|"
    r"forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|billion|half)\b"
)
_COUNTS_ITEMS = re.compile(
    r"\b(?:two|three|four|five|[2-9])(?:[ -]week (?=update|report|status|summary)| (?:\w+ )?"
    r"(?:points|notes|things|updates|findings|facts|questions|asks|requests|options|steps|caveats)\b)"
)
_AUXILIARY = re.compile(
    r"\b(?:is|are|was|were|am|be|been|has|have|had|do|does|did|will|would|shall|should|can|cannot|could|may|might|"
    r"must|no|not|never|none|nothing|nobody|we|i|they|he|she|you|because|\w+n['’]t|(?:it|that|there)['’]s|"
    r"est|sont|está|están|es|hay|ist|sind|wird|werden|hat|è|sono|é|são|zijn)\b"
)
# Verbs that seldom end a title as nouns. Each counts with -s, or bare after a plural: "Prices rise".
_VERBS = (
    r"last|remain|seem|look|appear|become|exceed|outstrip|outpace|expire|arrive|fail|fall|rise|grow|drop|end|leave|"
    r"cancel|close|confirm|require|lack|cover|suggest|threaten|loom|double|triple|halve|collapse|continue|face|beat|"
    r"meet|miss|crash|surge|soar|spike|plunge|shrink|dwindle|decline|improve|worsen|recover|resume|begin|stop|hit|"
    r"reach|lose|win|break|go|get|make|take|come|stay|show|prove|mean|say|agree|approve|reject|refuse|deny|denie|"
    r"withdraw|resign|quit|die|owe|pass|contain|affect|prevent|indicate|reveal|explain|suffice|hold|slow|stall"
)
_PREDICATE = re.compile(
    r"\b(?:ran|fell|rose|grew|went|got|broke|took|lost|won|sold|paid|sent|shut|left|gone|broken|stolen|came|began|"
    rf"withdrew|withdrawn|sank|froze|frozen|(?:{_VERBS})e?s|(?<=[^su]s )(?:{_VERBS})|"
    r"(?:runs?|running) (?:out|low|short|dry)|out of (?:stock|money|cash|time|service|order)|"
    r"(?:on|behind|over|under|at) (?:track|schedule|budget|control|risk)|"
    r"(?:critically|dangerously|nearly|almost|already|too|very|fully|definitely|certainly) \w+|"
    r"\w+s (?:the|an?|our|its|their|all))\b|"
    r"\b(?:low|high|empty|full|late|short|down|up|safe|unsafe|ready|fine|ok|okay|good|bad|clear|stable|secure|"
    r"critical|imminent|overdue|complete|done|dead|offline|healthy|(?:in)?sufficient|(?:in)?adequate|(?:un)?likely|"
    r"bankrupt|inevitable|unavailable|certain|true|false|wrong|ahead|soon|"
    r"falling|rising|failing|growing|dropping|shrinking|declining|leaking|missing)(?:$| (?:in|on|at|by|for|after)\b)"
)
_PARTICIPLE = re.compile(r"\b(?!(?:and|or|of|for|on|the|an?|my|our)\b)\w+ (\w{2,}[^e\W]ed|agreed|guaranteed)\b")
# "Sources checked" and "Action required" head a list; "Contract cancelled" reports an event.
_HEADS_A_LIST = re.compile(
    r"(?:check|us|consult|review|receiv|requir|need|request|report|provid|rais|not|cit|record|serv|propos|"
    r"recommend|suggest|estimat|updat|relat|detail|learn|consider|identifi|continu|expect|plann|bas|"
    r"count|affect|measur|involv|observ|list|inspect|examin|collect|distribut)ed"
)
_ASKS = re.compile(r"(?:\w+ (?:of|on) )?(?:what|how|where|when|who|which|whether)\b")
_SORTS_CLAIMS = re.compile(r"not (?:yet )?(?:stated|checked|confirmed|verified|established|known)")
_ORDERS = re.compile(
    r"(?:please )?(?:cancel|stop|cut|buy|sell|send|delete|halt|suspend|approve|pay|fire|evacuate|reduce|ration|shut)\b"
)
_CLAUSE_BREAK = re.compile(r"[:;,：|()]| [-–—] |[–—]")
_SENTENCE_END = re.compile(r"[!?。！？]|\w{4}\. ")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_NOT_LATIN = re.compile(r"[^\W\d_a-z\u00c0-\u024f\u1e00-\u1eff]")
_ASPECT = re.compile(r"[已将了是很没不]|です|ます|ない")


def unlabelled_claims(text: str, labelled: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The ranges of `text` that state something outside the `labelled` ranges, which come in order of their starts."""
    position = 0
    for start, end in (*labelled, (len(text), len(text))):
        if start > position and _LETTER.search(text, position, start):
            for line in _LINE.finditer(text, position, start):
                yield from _claims_in_line(text, *line.span())
        position = max(position, end)


def _claims_in_line(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """`text[start:end]` is a line, or the part of one that is before, between or after labels."""
    line = text[start:end]
    starts_line = start == 0 or text[start - 1] in "\r\n"
    leads_in = end < len(text) and text[end] not in "\r\n"
    if "|" not in line:
        underlined = starts_line and not leads_in and bool(_UNDERLINE.match(text, end))
        judge = _is_claim_cached if len(line) <= _LONGEST_ASIDE else _is_claim
        yield from [(start, end)] if judge(line, starts_line, leads_in, underlined) else []
        return
    is_header, names_row = starts_line and _TABLE_RULE.match(text, end), starts_line
    for cell in _CELL.finditer(text, start, end):
        if not (words := _words(cell[0])):
            continue
        if is_header:
            is_claim = len(words.split()) > 3 and _has_verb(words.lower()) and not words.endswith("?")
        elif leads_in and cell.end() == end:
            is_claim = _is_claim(cell[0], starts_line=False, leads_in=True, underlined=False)
        else:
            is_claim = _is_value(words, names_row=names_row, before_label=leads_in)
        names_row = names_row and words.isdecimal()
        if is_claim:
            yield cell.span()


def _is_claim(line: str, starts_line: bool, leads_in: bool, underlined: bool) -> bool:
    line = _MARKER.sub("", line) if starts_line else line
    words = _words(line)
    if not words or _FENCE.fullmatch(line):
        return False
    if len(words) > _LONGEST_ASIDE:
        return True
    if starts_line and (underlined or _HEADING.match(line)) and _is_title(_words(_MARKER.sub("", words))):
        return False
    *sentences, last = _SENTENCE_BREAK.split(words)
    return not (all(map(_is_aside, sentences)) and (_is_lead_in(last, leads_in) or _is_aside(last)))


# Agents repeat their headings and lead-ins in every message.
_is_claim_cached = lru_cache(maxsize=1024)(_is_claim)


def _is_value(cell: str, *, names_row: bool, before_label: bool) -> bool:
    """Whether a cell says something. Those that number or name the row do not."""
    if len(cell) > _LONGEST_ASIDE:
        return True
    is_name = (names_row or (before_label and not _has_verb(cell.lower()))) and _is_title(cell)
    is_number = names_row and cell.isdecimal() and len(cell) <= 2
    return not (is_name or is_number or cell.lower() in ("n/a", "na", "unknown") or _is_aside(cell))


def _words(line: str) -> str:
    return _EDGE.sub("", " ".join(_DECORATION.sub(" ", line).split()))


def _is_lead_in(words: str, before_label: bool) -> bool:
    bare = words.rstrip(' :：—–-→,("“')
    ending = words[len(bare) :].strip()[:1]
    if before_label and (_CONNECTIVE.fullmatch(words) or _fits(_CREDITS, bare)):
        return True
    is_pointing = ending in (":", "：") or (before_label and ending in ("—", "–", "-", "→"))
    return is_pointing and (_is_title(bare) or _fits(_PRESENTS + _CREDITS, bare))


def _is_aside(words: str) -> bool:
    """Whether a sentence that stands by itself states nothing about the world."""
    return _fits(_ASIDES, words) or _fits(_PRESENTS, words.rstrip(".!"))


def _fits(forms: tuple[str, ...], words: str) -> bool:
    matches = filter(None, (re.fullmatch(form, words, re.I) for form in forms))
    return any(all(map(_is_title, filter(None, match.groups()))) for match in matches)


def _is_title(words: str) -> bool:
    """Whether `words` only name a topic. A date or "Round 3" may be in a title, but no quantity."""
    if len(words) > _LONGEST_TITLE:
        return False
    words = _COUNTS_ITEMS.sub("x ", _NUMBER_AS_NAME.sub("x", words.lower().replace("follow-up", "sequel")))
    if _QUANTITY.search(words) or _SENTENCE_END.search(words):
        return False
    return all(_names_topic(part.strip(" ."), first=not n) for n, part in enumerate(_CLAUSE_BREAK.split(words)))


def _has_verb(words: str) -> bool:
    return not _ASKS.match(words) and bool(_AUXILIARY.search(words) or _PREDICATE.search(words))


def _names_topic(words: str, *, first: bool) -> bool:
    count = len(words.split())
    if _NOT_LATIN.search(words):
        return count <= 2 and len(_UNSPACED.findall(words)) <= 6 and not _ASPECT.search(words)
    if _ASKS.match(words) or _SORTS_CLAIMS.fullmatch(words):
        return count <= 7
    if count == 1 and first:
        return not _AUXILIARY.match(words) and words not in ("false", "wrong")
    if count > 8 or _AUXILIARY.search(words) or _ORDERS.match(words) or _PREDICATE.search(words, 1 if first else 0):
        return False
    return all(_HEADS_A_LIST.fullmatch(participle) for participle in _PARTICIPLE.findall(words))
