"""Tells words that name a topic ("Stock on hand") from words that state something ("Stock runs low").

It goes by word lists and shape, and the lists are English. In other scripts only a very short title passes.
"""

import re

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
LONGEST = 120


def is_title(words: str) -> bool:
    if len(words) > LONGEST:
        return False
    words = _COUNTS_ITEMS.sub("x ", _NUMBER_AS_NAME.sub("x", words.lower().replace("follow-up", "sequel")))
    if _QUANTITY.search(words) or _SENTENCE_END.search(words):
        return False
    return all(_names_topic(part.strip(" ."), first=not n) for n, part in enumerate(_CLAUSE_BREAK.split(words)))


def has_verb(words: str) -> bool:
    words = words.lower()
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
