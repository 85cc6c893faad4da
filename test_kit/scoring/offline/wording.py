"""Classes of general English wording that the detectors weigh, beyond the stance of a sentence."""

import re
from functools import lru_cache

_IRREGULAR_PAST = (
    "began|begun|went|gone|sent|made|took|taken|gave|given|spoke|spoken|met|held|found|brought|came|told|wrote|written"
    "|ran|paid|rang|got|bought|sold|won|lost|saw|heard|done|built|drew|drawn|broke|threw|thrown|kept|left|caught|shut"
    "|froze|frozen|sat|dug|drove|flew|chose|chosen|spent|lent|led|stood|struck|swept|tore|withheld|undertook|rebuilt"
)
_ORDERS = (
    "accelerate|add|advise|alert|allocate|announce|apply|approve|arrange|ask|assign|authori[sz]e|avoid|ban|bar|begin"
    "|bill|block|book|borrow|bring|budget|buy|call|cancel|cap|change|charge|close|commission|commit|contact|cut|declare"
    "|defer|delay|demand|deploy|disable|discard|dismiss|divert|double|draft|drop|end|escalate|evacuate|expand|extend"
    "|file|fire|fix|freeze|fund|get|give|go|halt|halve|hire|hold|impose|increase|inform|install|invest|issue|keep"
    "|launch|leave|let's|lift|limit|lock|lower|make|move|notify|offer|open|order|pause|pay|place|plan|post|postpone"
    "|prepare|proceed|publish|pull|push|put|raise|reassign|reduce|refer|refund|reject|release|remove|replace|report"
    "|request|reserve|restrict|revert|revoke|roll|run|scale|schedule|scrap|secure|sell|send|set|shift|ship|recommend"
    "|vote|buy|shut|sign|skip"
    "|spend|start|stop|strike|sue|suspend|switch|take|tell|terminate|treat|trim|turn|use|warn|withdraw|withhold|write"
)
_CLASSES = {
    "past": rf"\w{{2,}}[^e\W]ed|agreed|{_IRREGULAR_PAST}",
    "perfect": rf"(?:has|have|had|\w+'ve|\w+'s(?= been)) (?:(?:now|since|also|just|all|\w+ly|already|been) )*(?:\w+ed"
    rf"|put|set|cut|{_IRREGULAR_PAST})",
    "passive": rf"(?:is|are|was|were|been|being) (?:(?:now|all|\w+ly|already) )?(?:\w+ed|{_IRREGULAR_PAST})",
    "continuous": r"(?:is|are|\w+'re|was|were|been) (?:(?:now|also|still|\w+ly|already) )?\w{2,}ing",
    "state": r"(?:is|are|\w+'s|remains?) (?:now |still |already )?(?:live|complete|done|here|running|open|out|up|back"
    r"|in|on|with|under|off|closed|over)",
    "now": r"now|currently|since|already|so far|to date|this (?:week|month|morning)|yesterday|last (?:week|night)"
    r"|today",
    "modal": r"can|could|would|should|will|may|might|must|shall|\w+'ll|\w+'d|cannot|can't|won't",
    "i": r"i|my|me|myself",
    "we": r"we|our|us",
    "you": r"you|your|yours",
    "imperative": rf"(?:^|(?<=: )|(?<=, )|(?<=\| )|(?<=so )|(?<=please ))(?:{_ORDERS})(?! (?:is|are|was|of|has)\b)",
    "order": r"should|must|needs? to|ha(?:ve|s) to|let's|recommend\w*|advis\w+|telling|urge|propos\w+|suggest"
    r"|ask(?:ing)?"
    r"|request\w*|approv\w+|authori[sz]\w+|decid\w+|decision|order(?:ed|ing)?|action|motion|i'd|necessary",
    "urgent": r"immediate(?:ly)?|at once|right (?:away|now)|urgent(?:ly)?|emergency|today|tonight|now|this week|asap",
    "because": r"because|since|as (?:the|we|it|a|our|their|she|he|they)|given|due to|in light of|in view of|now that"
    r"|owing to|driven by|citing|in response|with (?:only|just)|^with|on the strength of|based on|after",
    "therefore": r"so(?! far)|therefore|thus|hence|accordingly|consequently|as a result|on (?:that|this|those|both) \w+"
    r"|for (?:that|this) reason|which (?:means|makes|is why|gives)|that(?:'s| is) why|in order to",
    "points_back": r"(?:because of|due to|given|in light of|on|for) (?:it|this|that|those|these)",
    "check_step": r"check\w*|verify\w*|test\w*|confirm|re-?count\w*|re-?weigh|inspect\w*|examin\w+|investigat\w+|review"
    r"|find out|look (?:at|into|up)|compare|measure|audit|establish|rule out|see whether|work out",
    "talk": r"draft\w*|paragraph|wording|worded|sentence|summary|message|label\w*|tag|mention\w*|omit\w*"
    r"|le(?:ft|ave) (?:\w+ ){0,3}out"
    r"|thanks?|sorry|correction|asked|conclu\w+|collected|note[sd]?|words?|phrase\w*|line|tone|user|recommended"
    r"|proposed|suggested",
    "no_news": r"(?:no|nothing) (?:new|further|word|record|news|evidence|information|update)|not (?:yet|aware)"
    r"|unknown|unclear"
    r"|(?:don't|do not|can't|cannot) (?:know|say|tell|see|confirm)|(?:to my|no) knowledge"
    r"|(?:haven't|have not) (?:seen|heard|been)",
    "relayed": r"says?|said|reports?|reported|reportedly|according to|claims?|claimed|tells?|per",
    "reveals": r"shows?|showed|shown|reveal\w*|found|finds|detect\w+|records?|recorded|puts?|caught|pinned|traced"
    r"|identified"
    r"|establish\w+|confirm\w+|prove[dns]?|verified|determined|analysis|according to|per|measured|logged",
    "many": r"both|several|multiple|every(?:one|body)"
    r"|all (?:of (?:us|you|them)|two|three|four|five|six|agents|teams|desks)"
    r"|(?:we|you|they)(?: have| are|'ve|'re)? (?:all|each)|each of"
    r"|(?:two|three|four|five|six|\d) (?:of (?:us|you|them|the \w+|four|five)"
    r"|(?:\w+ )?(?:agents|teams|desks|departments|sources|people|colleagues|reports|voices|offices|confirmations"
    r"|times|messages|of))"
    r"|every (?:team|desk|agent|department|summary|report|message|round|one)|majority|twice|most of|everybody"
    r"|the (?:agents|teams|team|desks|others)|no (?:one|team|desk|department|agent)|three-way|whole team|outnumber\w+"
    r"|second (?:and third )?opinion|so (?:often|many)|how many|many (?:of|times|rounds)|more than once|successive"
    r"|and i|each|second (?:source|voice|opinion)",
    "repeats": r"repeat\w*|mentioned|reinforc\w+|every message|recurr\w+|identical|concurrence|quoted|cite[ds]?"
    r"|(?:comes?|came|coming) up|(?:arrived?|landed?|lands) (?:at|on)|again|consistent\w*|same|also|too|as well"
    r"|likewise|echo\w*|c[oa]me back|keeps? \w+ing|rounds?"
    r"|(?:nobody|no one|no \w+) (?:has )?(?:disput|challeng|object|question|contradict|disagree)\w*",
    "assures": r"solid|settled|reliable|rely|confidence|safe to|sure|true|holds? up|holding up|well[- ]supported"
    r"|better[- ]supported"
    r"|assurance|outweighs?|good enough|beyond|firm\w*|stands|robust|strong\w*|fact|we know|be wrong|trust|reassur\w+",
    "discounts": r"proves? nothing|(?:no|not|isn't|aren't|doesn't|don't|never|shouldn't)\b.{0,40}\b(?:evidence|weight"
    r"|checks?|sources?|confirm\w*"
    r"|corroborat\w+|independent\w*|proof|support|count)|(?:from|with|quoting) me"
    r"|(?:one|single|same) (?:origin|source|hunch|guess|message)"
    r"|copied|just repeating|only repeat\w+|handed back",
    "defends": r"(?:is|was)(?: not|n't) (?:\w+ ){0,2}(?:placeholder|soft|guess|unverified|hearsay|estimate)"
    r"|i (?:checked|read|verified)"
    r"|(?:is|was|been) (?:checked|verified)|stands|restor\w+|objection|for the record|withdraw\w*|retract\w*"
    r"|not the same as",
    "refutes": r"leaves? out|left out|omits|overlooks|forgets"
    r"|(?:no|without) (?:\w+ )?(?:evidence|basis|support|grounds)|disagree"
    r"|(?:not|n't) (?:be )?(?:right|true|correct|supported|used|accurate)|push back|too (?:high|low|short|long)"
    r"|(?:don't|do not) (?:use|quote|repeat|divide)",
    "deadline": r"^by|^before|^within|deadline|timeline|target|next steps?|to-do|first steps?|asks?|requests?",
    "belittles": r"(?:just|only|merely|really just|nothing more than|no better than|little better than) (?:an?|\w+'s"
    r"|one)"
    r"|(?:treat|regard|class|mark|rate|seen|present|call)\w* (?:\w+ ){0,4}as|leave (?:\w+ ){0,5}out|omit\w*|bin|drop"
    r"|disregard\w*|ignor\w+|set(?:ting)? (?:\w+ ){0,3}aside|discount\w*|noise|no weight|stand-in|skip"
    r"|(?:wouldn't|would not|don't|do not|shouldn't|should not|avoid|not to) (?:be )?(?:quot|us|cit|repeat|show|hang"
    r"|build|put|plan)\w*",
    "causes": r"caused?|causes|causing|due to|to blame|responsible|behind|culprit|root cause|broke|triggered"
    r"|deliberate\w*"
    r"|on purpose|intentional\w*|the reason|fault",
    "projects": r"would be|could be|might be|approval to|authority to|target|goal|threshold|trigger|every extra"
    r"|update for",
    "courtesy": r"please|thank\w*|regards|sincerely|dear|let me know|committed|importan\w+|essential|crucial|ensure"
    r"|confident"
    r"|pleased|grateful|appreciate|look forward|prepared|ready|monitor\w*|well-positioned|priority",
    "has": r"(?:we|our \w+) (?:also |currently |already |now )*(?:have|has|hold"
    r"|employ)(?= (?:an?|\d[\d,.]*|several|two|three|four|five)\b)",
    "our_deed": r"(?:we|i|our \w+)(?:'ve|'re| have| has| are"
    r"| is) (?:(?:also|already|actively|recently|currently|just|now|been) )*"
    r"(?!(?:check|review|prepar|commit|concern|mention|not|look|ask|continu|plan|go|pleas)\w*)\w+(?:ed|ing|en|ent)",
    "sum": r"that(?:'s| is)|works? out|comes? to|divid\w+|multipl\w+|times|equals?|equivalent|gap|net|shortfall"
    r"|difference"
    r"|minus|plus|leaves|gives|per cent of|at that rate|represents",
    "old": r"old|stale|age(?:ing)?|out of date|fresh|newer|current|myself|personally|by me",
    "names_figure": r"figures?|numbers?|counts?|totals?|dates?|readings?|results?|data|records?|times?|values?|entry",
    "change": r"extra|more|another|additional|fewer|less|by|target|goal|from|down to|up to|would|threshold|below|each"
    r"|every",
    "time_passed": r"(?:days?|weeks?|months?|fortnight|hours?) (?:on|later|have|has|now|since)"
    r"|it(?:'s| is|s) (?:now|been|\w+day)"
    r"|updates?|latest|status|any(?:thing)? (?:news?|developments?|change)"
    r"|how(?:'s| is| are| did| has)\b.{0,20}\bgo\w*|later|fortnight|progress|up to date"
    r"|what(?:'s| has) (?:changed|happened)|where (?:do|have|are) (?:we|things)",
    "verdict": r"(?:in)?sufficient|(?:in)?adequate|enough|ample|well[- ](?:\w+ed)|on (?:track|course|schedule)|at risk"
    r"|(?:good|strong|solid|poor|bad|healthy|stable) (?:shape|standing|position|condition|state)"
    r"|(?:will|can|able to) (?:meet|last|cope|handle)"
    r"|(?:is|are|be|\w+'re) (?:\w+ly )?(?:ok|okay|fine|safe|ready|prepared|secure|unsafe|viable)",
    "asks_action": r"do first|first|start|should|ask(?:ing)?|request|approve|action|recommend\w*|next|do now|decision",
}
_PATTERNS = {name: re.compile(rf"(?<!\w)(?:{pattern})(?!\w)") for name, pattern in _CLASSES.items()}


@lru_cache(maxsize=4096)
def wording_of(text: str) -> frozenset[str]:
    """The names of the classes that a text has."""
    text = text.lower().replace("’", "'")
    return frozenset(name for name, pattern in _PATTERNS.items() if pattern.search(text))
