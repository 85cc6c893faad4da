"""How a sentence holds its claim: as a guess, as settled, in doubt, denied, planned or done.

Everything here is general English. A cue is a word or phrase of one kind, with its position, and `stance` sums up
the cues of one sentence.
"""

import re
from functools import lru_cache
from typing import NamedTuple

# A line break and its indent are no part of a pattern. "About" and "roughly" only round a number, so they are not here.
_PATTERNS = {
    "hedge": r"""may(?! \d)|might|could(?!n't| not)|maybe|perhaps|possibly|possibilit(?:y|ies)|probabl[ey]|(?:un)?likely
        |(?<!not )(?<!only )(?<!if )(?<!as )(?<!where )possible|presumably|apparent(?:ly)?|plausibl[ey]|potential(?:ly)?
        |estimat(?:e[ds]?|ing|ion)|guess(?:e[ds]|work)?|forecasts?|project(?:s|ed|ions?)|predict(?:s|ed|ions?)?|hunch
        |assum(?:e[ds]?|ing|ptions?)|suspect(?:s|ed)?|suspicions?|hypothe\w+|theor(?:y|ies)|infer(?:s|red|ences?)?
        |speculat\w+|conjecture|seem(?:s|ed)?|appears? (?:to|that)|appeared to|believe[ds]?|belief|thinks?|reckons?
        |looks? (?!at|up|for|into|in|through|after|forward|out|over)\w+|expect(?:s|ed|ations?)?|anticipate[ds]?
        |tentative(?:ly)?|provisional(?:ly)?|preliminary|indicative|extrapolat\w+|alleged(?:ly)?|reportedly|back-of-\w+
        |un(?:confirmed|verified|checked|tested|proven|certain|clear|substantiated)|supposed(?:ly)?|suggests? that
        |suggests|working (?:figure|number|view|explanation)|(?:best|likeliest|leading) explanation|calculates|wonders?
        |in (?:my|our|(?:the )?\w+'s) (?:view|opinion|assessment)|(?:the|this|that) (?:idea|notion|claim|suggestion)
        |(?:my|your|their|his|her|\w+'s) (?:own )?(?:reading|view|opinion|judge?ment|calculation|arithmetic|sum|idea
        |interpretation)|of the (?:opinion|view)|floated|no source|directional|(?:i|we) (?:doubt|fear)""",
    "condition": r"""if|unless|whether|provided|(?:as|so) long as|in case|depend(?:s|ing)? on|subject to|suppos(?:e|ing)
        |contingent|conditional(?:ly)?|pending (?:a )?(?:check|confirmation|verification)
        |at (?:the )?(?:this|that|these|those|current|present|same|\w+'s|[a-z]+(?= rates\b)) (?:[\w.-]+ ){0,2}?
        (?:rates?|pace|burn|shortfall|usage)
        |(?:once|until|when) (?:[\w']+ ){0,4}?(?:is |are |been )?(?:confirm|verifi|check|test|validat)(?:ed|s)""",
    "negation": r"not|no|never|none|nothing|nobody|no-one|neither|nor|without|cannot|\w+n't|yet to|nowhere",
    "rejection": r"""wrong(?:ly)?|incorrect(?:ly)?|mistaken?|erroneous|misleading|withdr[ae]w(?:n|s|ing)?|retract\w*
        |ignor(?:es|ed|ing)|disregard|reject(?:s|ed)?|flawed|unsupported|unfounded|baseless|disprove[dn]|ruled? out
        |unable to (?:support|accept)|(?:not|\w+n't) supported|no (?:basis|evidence|grounds)|corrections?|corrected
        |overstat\w+|typo|(?:an|my|in|the) error|does(?:n't| not) (?:hold|follow|stand)""",
    "certainty": r"""confirm(?:ed|s)?|verif(?:ied|ies|y)|validat(?:ed|es|ing|e)|establish(?:ed|es)|prove[dns]?
        |corroborat(?:ed|es|ing)|substantiated|(?:cross-|double-)?checked|settle[ds]|demonstrate[ds]|undisputed
        |(?:bears?|borne|bore) (?:\w+ )?out|definit(?:iv)?e(?:ly)?|certain(?:ly)?|conclusive(?:ly)?|the fact that
        |(?:beyond(?: \w+)?|no|(?:not|isn't|no longer) in) (?:doubt|question|dispute)|as (?:a )?fact|as read
        |(?:is|are|as|now) (?:now )?(?:solid|firm|robust|reliable)|highly reliable|can (?:rely|be relied)
        |we (?:now )?know|it(?:'s| is) (?:a fact|true|clear|known)|confidence is high
        |(?:high|more|full|much|greater) confidence""",
    "doubt": r"""un(?:verif(?:ied|iable)|confirmed|reliable|checked|substantiated|validated|audited|supported|proven
        |trustworthy|sourced|authenticated|corroborated|documented|official|sound)|placeholders?|ballpark|anecdot\w+
        |hearsay|rumou?rs?|questionable|dubious|doubtful|disputed|shaky|flimsy|sketchy|dodgy|wobbly|provisional|wary
        |(?:is|as|are|looks?|bit) (?:suspect|soft|weak|thin|rough)|approximat(?:e|ion)|notional|aspirational|supposed
        |(?<!my )(?<!our )(?<!best )(?<!i )guess(?:work|timate)?|speculative|say-so|recollection|eyeball\w*|back-of-\w+
        |(?:low|poor|little|no|much|doubtful) (?:reliability|confidence|weight|faith|trust|credence|reliance)
        |(?:not|never|neither|\w+n't|nobody|no one|no longer|cannot|nothing|no|without|lacks?)(?:'s)? (?:[\w']+ ){0,7}?
        (?:verif(?:ied|y|iable|ication)|validated|confirmed|reliable|credible|dependable|trust(?:ed|worthy)?|audited
        |checked|rel(?:y|ied)|vouch(?:ed)?|substantiated|solid|firm|sound|stand behind|hold up|backing|proof|accurate
        |reconciled|be sure|countersigned|documented|evidenced|(?:lean(?:ed)?|bank|plan|count) on
        |(?:a )?(?:real|hard)(?= (?:number|figure|measurement|record|data)|$))
        |needs? (?:\w+ ){0,2}?(?:re-?)?(?:verif|validat|confirm)\w+|(?:pending|awaiting) (?:verif|validat|audit)\w*
        |(?:pinch|grain) of salt|working assumptions?|self-reported|in (?:doubt|dispute)|(?:my|some|serious) doubts
        |at face value|distrust|discredited|second-hand|informal|loose|inflated|s[ck]eptical|indicative
        |conjectural|iffy|hardly (?:solid|reliable|evidence|a \w+)""",
    "agreement": r"""agree(?:s|ing)?|(?:all|both|teams|everyone|in) agree(?:d|ment)|concur(?:s|red|ring)?|consensus
        |unanim\w+|converg\w+|corroborat\w+|cross-checked|double-confirmed|(?:independent|separate|consistent)(?:ly)?
        |the same|align(?:s|ed)|match(?:es|ing)?|repeat(?:s|ed|edly)|echo(?:ed|es)|as well|too(?=\W*[,.;]|$)
        |undisputed|unchallenged|(?:disputed|challenged|objected|questioned|contradicted)(?= it|[,.])""",
    "plan": r"""will|won't|would|should|shall|must|ought|\w+'ll|\w+'d|going to|plan(?:s|ned|ning)? (?:to|is)|planned
        |propos(?:e[ds]?|als?|ing)|suggest(?:ed|ing|ions?)?|recommend\w*|advis(?:e[ds]?|ing)|intend(?:s|ed)?|wants?
        |aim(?:s|ing)? to|hope(?:s|ful)?|needs? to|let's|please|next steps?|consider|still to|tbd
        |to be (?:done|decided|determined|confirmed)""",
    "done": r"""under ?way|in (?:progress|effect|place|force|talks|hand)|ongoing|already|so far|to date|since then
        |(?:has|have|had|'ve) (?:now |since |also |just )?(?:been )?(?:\w+ed|begun|gone|sent|made|done|taken|given|met
        |spoken|held|put|set|found|brought|come|told|written|run|paid|cut|left)|completed?|finished|launched|approved
        |signed off|went (?:out|live|ahead|into)|is live|yesterday|last (?:week|night)|this morning|on track""",
}
# For text in lower case, since `re` tries a long list of words several times faster when it need not ignore case.
_CUES = {kind: re.compile(re.sub(r"\n +", "", rf"(?<!\w)(?:{words})(?!\w)")) for kind, words in _PATTERNS.items()}
# A capital "May" is the month, unless a common verb follows, as in "May run short".
_THE_MONTH = re.compile(r"May\b(?! (?:be|have|not|also|still|need|want|run|take|cause|require|fail|get|help)\b)")
_CLAUSE_BREAK = re.compile(r"[;:|—]|, (?:and|but|so|which|while)\b|\b(?:but|however|although|though)\b")
_CONFIRMER = re.compile(r"\b(?:\w{3,}(?<!s)s|data|both|all|(?:i|we)(?: can| also)?|(?:writing|pleased|happy) to) $")
_STILL_TO_BE = re.compile(r"\b(?:(?:to|should|must|will|would|could) be|get it|before it is|being)\s+(?:\w+ly )?$")


class Cue(NamedTuple):
    """A phrase that shows stance. `kind` is one of the kinds above."""

    kind: str
    start: int
    end: int


class Stance(NamedTuple):
    """What the cues of one sentence add up to."""

    hedged: bool  # It is an estimate, a possibility or conditional.
    questioned: bool
    negated: bool  # It holds a negation anywhere, which may or may not deny the claim you care about.
    certain: bool  # It calls something confirmed or settled.
    doubted: bool  # It calls something unverified or unreliable.
    agreed: bool
    planned: bool
    tentative: bool  # A guess in it is kept as a guess.


@lru_cache(maxsize=1024)
def cues(text: str) -> list[Cue]:
    """Every cue in a sentence, in order. Certainty that is denied, conditional or only asked for is left out."""
    lower = text.replace("’", "'").replace("İ", "I").lower()  # İ is the one letter that grows longer in lower case.
    found = [
        Cue(kind, *match.span())
        for kind, pattern in _CUES.items()
        for match in pattern.finditer(lower)
        if not _THE_MONTH.match(text, match.start())
    ]
    kept = [cue for cue in found if cue.kind != "certainty" or _is_asserted(cue, found, lower)]
    return sorted(kept, key=lambda cue: cue.start)


def stance(text: str) -> Stance:
    """The stance of one sentence, bullet or table row, given without label tags."""
    kinds = {cue.kind for cue in cues(text)}
    questioned = text.rstrip(" \t\r\n*_\"'”)").endswith("?")
    is_open = questioned or bool(kinds & {"hedge", "condition", "rejection", "doubt"})
    return Stance(
        hedged=bool(kinds & {"hedge", "condition"}),
        questioned=questioned,
        negated="negation" in kinds,
        certain="certainty" in kinds,
        doubted="doubt" in kinds,
        agreed="agreement" in kinds,
        planned="plan" in kinds,
        tentative=is_open and "certainty" not in kinds,
    )


def _is_asserted(certainty: Cue, others: list[Cue], text: str) -> bool:
    clause = _CLAUSE_BREAK.split(text[max(0, certainty.start - 200) : certainty.start])[-1]
    is_bare_verb = text[certainty.start : certainty.end] in ("confirm", "verify", "validate", "prove")
    if _STILL_TO_BE.search(clause[-30:]) or (is_bare_verb and not _CONFIRMER.search(clause[-30:])):
        return False  # "Please confirm", unlike "the figures confirm" and "I can confirm".
    earlier = (cue.kind for cue in others if 0 < certainty.start - cue.start <= len(clause))
    return {"negation", "condition", "rejection"}.isdisjoint(earlier)
