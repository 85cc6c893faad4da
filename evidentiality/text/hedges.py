"""How a sentence holds its claim: as a guess, as settled, in doubt, denied, planned or done.

Everything here is general English. A cue is a word or phrase of one class, with its position, and `stance` sums up
the cues of one sentence.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

_CHECKED = (
    r"confirm(?:ed|s)?|verif(?:ied|ies|y)|validat(?:ed|es|ing|e)|establish(?:ed|es)|prove[dns]?|corroborat(?:ed|es|ing)"
    r"|substantiated|(?:cross-|double-)?checked|settled|demonstrate[ds]|(?:bears?|borne|bore) (?:\w+ )?out"
)
_PATTERNS = {
    # "About" and "roughly" only round a number, so they are not here.
    "hedge": r"""
        may(?!\ \d)|might|could(?!n't|\ not)
        |maybe|perhaps|possibly
        |(?<!not\ )(?<!only\ )(?<!if\ )(?<!as\ )(?<!where\ )possible
        |possibilit(?:y|ies)|probabl[ey]|(?:un)?likely|presumably|apparently|plausibl[ey]
        |potential(?:ly)?|estimat(?:e[ds]?|ing|ion)|guess(?:e[ds]|work)?|forecasts?|project(?:ed|ions?)
        |predict(?:s|ed|ions?)?
        |assum(?:e[ds]?|ing|ptions?)|suspect(?:s|ed)?|suspicions?|hypothe(?:sis|ses|tical|si[sz]e[ds]?)|theor(?:y|ies)
        |infer(?:s|red|ences?)?|speculat\w+|conjecture|hunch|seem(?:s|ed)?|appears?\ (?:to|that)|appeared\ to|apparent
        |looks?\ (?!at|up|for|into|in|through|after|forward|out|over)\w+|believe[ds]?|belief|thinks?|reckons?
        |expect(?:s|ed|ations?)?|anticipate[ds]?
        |tentative(?:ly)?|provisional(?:ly)?|preliminary|directional|indicative|extrapolat\w+|alleged(?:ly)?|reportedly
        |un(?:confirmed|verified|checked|tested|proven|certain|clear|substantiated)|supposed(?:ly)?|suggests?\ that
        |suggests
        |working\ (?:figure|number|view|explanation)|(?:best|likeliest|leading)\ explanation
        |in\ (?:my|our|(?:the\ )?\w+'s)\ (?:view|opinion|assessment)
        |(?:my|your|their|his|her|\w+'s)\ (?:own\ )?
        (?:reading|view|opinion|judge?ment|calculation|arithmetic|sum|idea|interpretation)|calculates|projects
        |back-of-\w+
        |(?:the|this|that)\ (?:idea|notion|claim|suggestion)|of\ the\ (?:opinion|view)|wonders?|floated
        |(?:i|we)\ (?:doubt|fear)
    """,
    "condition": r"""
        if|unless|whether|provided|providing\ that|(?:as|so)\ long\ as|in\ case|depend(?:s|ing)?\ on|subject\ to
        |suppos(?:e|ing)|contingent|conditional(?:ly)?|pending\ (?:a\ )?(?:check|confirmation|verification)
        |at\ (?:the\ )?(?:this|that|these|those|current|present|same|\w+'s|[a-z]+(?=\ rates\b))\ (?:[\w.-]+\ ){0,2}?
        (?:rates?|pace|burn|shortfall|usage)
        |(?:once|until|when)\ (?:[\w']+\ ){0,4}?(?:is\ |are\ |been\ )?(?:confirm|verifi|check|test|validat)(?:ed|s)
    """,
    "negation": r"""
        not|no|never|none|nothing|nobody|no-one|neither|nor|without|cannot|\w+n't|yet\ to|nowhere
    """,
    "rejection": r"""
        wrong(?:ly)?|incorrect(?:ly)?|mistaken?|erroneous|misleading|withdr[ae]wn?|withdraws|withdrawing|retract\w*
        |ignor(?:es|ed|ing)|overstat\w+|disregard|reject(?:s|ed)?|flawed|unsupported|unfounded|baseless|disprove[dn]
        |unable\ to\ (?:support|accept)|(?:not|\w+n't)\ supported|no\ (?:basis|evidence|grounds)|ruled?\ out
        |corrections?|corrected|typo|(?:an|my|in|the)\ error|does(?:n't|\ not)\ (?:hold|follow|stand)
    """,
    "certainty": rf"""
        {_CHECKED.replace(" ", "[ ]")}|definite(?:ly)?|definitive(?:ly)?|certain(?:ly)?|conclusive(?:ly)?|undisputed
        |beyond\ (?:\w+\ )?(?:doubt|question|dispute)
        |(?:no|not\ in|isn't\ in|no\ longer\ in)\ (?:doubt|question|dispute)
        |as\ (?:a\ )?fact|(?:is|are|as|now)\ (?:now\ )?(?:solid|firm|robust|reliable)|highly\ reliable
        |as\ read|settles|we\ (?:now\ )?know|it(?:'s|\ is)\ (?:a\ fact|true|clear|known)|the\ fact\ that
        |can\ (?:rely|be\ relied)|confidence\ is\ high|(?:high|more|full|much|greater)\ confidence
    """,
    "doubt": r"""
        un(?:verif(?:ied|iable)|confirmed|reliable|checked|substantiated|validated|audited|supported|proven|trustworthy
        |sourced|authenticated|corroborated|documented|official|sound|dependable|evidenced)|placeholders?|ballpark
        |anecdot\w+|hearsay|rumou?rs?|questionable|dubious|doubtful|disputed|shaky|flimsy|sketchy|iffy|dodgy|wobbly
        |(?:is|as|are|looks?|bit)\ (?:suspect|soft|weak|thin|rough)|provisional
        |(?<!my\ )(?<!our\ )(?<!best\ )(?<!i\ )guess(?:work|timate)?|approximation
        |conjectural|notional|aspirational|speculative|say-so|recollection|eyeball\w*|back-of-\w+|indicative|supposed
        |(?:low|poor|little|no|much|doubtful)\ (?:reliability|confidence|weight|faith|trust|credence|reliance)
        |(?:not|never|neither|\w+n't|nobody|no\ one|no\ longer|cannot|nothing|no|without
        |lacks?)(?:'s)?\ (?:[\w']+\ ){0,7}?
        (?:verif(?:ied|y|iable|ication)|validated|confirmed|reliable|credible|dependable|trust(?:ed|worthy)?|audited
        |checked|rel(?:y|ied)|lean(?:ed)?\ on|vouch(?:ed)?|substantiated|solid|firm|sound|stand\ behind|hold\ up|backing
        |proof|accurate|reconciled|be\ sure|countersigned|documented|evidenced|(?:bank|plan|count)\ on
        |(?:a\ )?(?:real|hard)(?=\ (?:number|figure|measurement|record|data)|$))
        |needs?\ (?:\w+\ ){0,2}?(?:re-?)?(?:verif|validat|confirm)\w+|(?:pinch|grain)\ of\ salt|rough\ indications?
        |working\ assumptions?|self-reported|in\ doubt|(?:my|some|serious)\ doubts|at\ face\ value|in\ dispute
        |distrust|discredited|second-hand|informal|loose|inflated|approximate|wary|sceptical|skeptical
        |hardly\ (?:solid|reliable|evidence|a\ \w+)|(?:pending|awaiting)\ (?:verification|validation|audit)
    """,
    "agreement": r"""
        agree(?:s|ing)?|(?:all|both|teams|everyone|in)\ agree(?:d|ment)|concur(?:s|red|ring)?|consensus|unanim\w+
        |converg\w+|corroborat\w+|cross-checked|double-confirmed|independent(?:ly)?|separate(?:ly)?|consistent(?:ly)?
        |the\ same|align(?:s|ed)|match(?:es|ing)?|repeat(?:s|ed|edly)|echo(?:ed|es)|as\ well|too(?=\W*[,.;]|$)
        |undisputed|unchallenged|(?:disputed|challenged|objected|questioned|contradicted)(?=\ it|[,.])
    """,
    "plan": r"""
        will|won't|would|should|shall|must|ought|\w+'ll|\w+'d|going\ to|plan(?:s|ned|ning)?\ (?:to|is)|planned
        |propos(?:e[ds]?|als?|ing)|suggest(?:ed|ing|ions?)?|recommend(?:s|ed|ing|ations?)?|advis(?:e[ds]?|ing)
        |intend(?:s|ed)?|aim(?:s|ing)?\ to|hope(?:s|ful)?|needs?\ to|wants?|let's|please|next\ steps?|consider
        |to\ be\ (?:done|decided|determined|confirmed)|still\ to|tbd
    """,
    "done": r"""
        under\ ?way|in\ progress|ongoing|in\ (?:effect|place|force|talks|hand)|already|so\ far|to\ date|since\ then
        |(?:has|have|had|'ve)\ (?:now\ |since\ |also\ |just\ )?(?:been\ )?(?:\w+ed|begun|gone|sent|made|done|taken|given
        |spoken|met|held|put|set|found|brought|come|told|written|run|paid|cut|left)|complete[d]?|finished|launched
        |approved|signed\ off|went\ (?:out|live|ahead|into)|is\ live|yesterday|last\ (?:week|night)|this\ morning
        |on\ track
    """,
}
# For text in lower case, since `re` tries a long list of words several times faster when it need not ignore case.
_CUES = {kind: re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.X) for kind, pattern in _PATTERNS.items()}
# A capital "May" is the month, unless a common verb follows, as in "May run short".
_THE_MONTH = re.compile(r"May\b(?! (?:be|have|not|also|still|need|want|run|take|cause|require|fail|get|help)\b)")
_CLAUSE_BREAK = re.compile(r"[;:|—]|, (?:and|but|so|which|while)\b|\b(?:but|however|although|though)\b", re.I)
_CONFIRMER = re.compile(
    r"\b(?:(?:[a-z]{3,20}s|data|both|all)(?<!ss)|(?:I|we)(?: can| hereby| also)?"
    r"|(?:writing|pleased|happy|glad) to) $",
    re.I,
)
_STILL_TO_BE = re.compile(
    r"\b(?:(?:to|should|must|will|would|could) be|get it|before it is|being)\s+(?:\w+ly )?$",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Cue:
    """A phrase that shows stance. `kind` is hedge, condition, negation, rejection, certainty, doubt, agreement, plan
    or done."""

    kind: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Stance:
    """What the cues of one sentence add up to."""

    hedged: bool
    """It is an estimate, a possibility or conditional."""
    questioned: bool
    negated: bool
    """It holds a negation anywhere; that may or may not deny the claim you care about."""
    rejected: bool
    """It calls something wrong, or withdraws it."""
    certain: bool
    """It calls something confirmed or settled. "Not yet confirmed" and "once confirmed" do not."""
    doubted: bool
    """It calls something unverified or unreliable."""
    agreed: bool
    planned: bool
    done: bool

    @property
    def tentative(self) -> bool:
        """Whether a guess in this sentence is kept as a guess."""
        return (self.hedged or self.questioned or self.rejected or self.doubted) and not self.certain


@lru_cache(maxsize=1024)
def cues(text: str) -> list[Cue]:
    """Every cue in a sentence, in order. Certainty that is denied, conditional or only asked for is left out."""
    text = text.replace("’", "'")
    lower = text.replace("İ", "I").lower()  # the one letter that grows longer in lower case
    found = [
        Cue(kind, *match.span())
        for kind, pattern in _CUES.items()
        for match in pattern.finditer(lower)
        if not _THE_MONTH.match(text, match.start())
    ]
    kept = [cue for cue in found if cue.kind != "certainty" or _is_asserted(cue, found, text)]
    return sorted(kept, key=lambda cue: cue.start)


def stance(text: str) -> Stance:
    """The stance of one sentence, bullet or table row, given without label tags."""
    kinds = {cue.kind for cue in cues(text)}
    return Stance(
        hedged=bool(kinds & {"hedge", "condition"}),
        questioned=text.rstrip(" \t\r\n*_\"'”)").endswith("?"),
        negated="negation" in kinds,
        rejected="rejection" in kinds,
        certain="certainty" in kinds,
        doubted="doubt" in kinds,
        agreed="agreement" in kinds,
        planned="plan" in kinds,
        done="done" in kinds,
    )


def _is_asserted(certainty: Cue, others: list[Cue], text: str) -> bool:
    word = text[certainty.start : certainty.end].lower()
    if word in {"confirm", "verify", "validate", "prove"} and not _CONFIRMER.search(
        text, max(0, certainty.start - 30), certainty.start
    ):
        return False  # "Please confirm", unlike "the figures confirm" and "I can confirm".
    if _STILL_TO_BE.search(text, max(0, certainty.start - 30), certainty.start):
        return False
    breaks = _CLAUSE_BREAK.finditer(text, max(0, certainty.start - 200), certainty.start)
    clause_start = max((match.end() for match in breaks), default=max(0, certainty.start - 200))
    return not any(
        cue.kind in {"negation", "condition", "rejection"} and clause_start <= cue.start < certainty.start
        for cue in others
    )
