"""General English words that mean the same, exclude each other, or add nothing to a claim.

A word's *term* is its stem, or the first word of its group of synonyms. Each word is in one group at most, under its
commonest sense in reports.
"""

from functools import lru_cache

from evidentiality.reading.likeness import stem

_SYNONYMS = """
    stock inventory stockpile, supplier vendor, customer client buyer, employee employ staff headcount personnel
    worker workforce, company firm business, contract agreement, salary wage, cash money fund balance, invoice bill,
    household family, doctor physician, drug medicine medication, dose dosage, child kid, student pupil, people
    individual, truck lorry, ship vessel boat, plane aircraft, car vehicle automobile, shipment consignment cargo
    freight, transport haulage, road street, house home dwelling, site location, warehouse depot, shop retailer,
    factory plant, server host, outage downtime down, error fault bug defect, attend attendance attendee turnout,
    consume consumption burn, restart reboot, deploy rollout, install fit, delete erase remove, change alter modify
    amend, create build construct, cause because result trigger blame, need require, inspect examine, meeting
    session, schedule timetable, delay postpone defer, average mean, temperature temp, quantity qty, speed velocity,
    size dimension, area region zone, document file, message email, phone telephone, participant enrol enroll,
    choose select pick, help assist, injure hurt wound, ill sick, damage harm, rain rainfall precipitation, harvest
    yield, talk speak discuss, ask request, reply respond answer response, trial study, boss manager, mistake wrong,
    refrigerate chill, owe debt, latency lag, finding conclusion, problem trouble, visitor guest, tenant renter,
    teacher instructor, lawyer attorney solicitor, owner proprietor, photo photograph picture image, tv television,
    app application, db database, config configuration, repo repository, leak leakage, crack fracture, rust corrode
    corrosion, petrol gasoline, electricity power, rubbish garbage trash waste, limit cap ceiling, target goal,
    forecast prediction predict, book reservation, move transfer relocate, borrow loan, replace replacement, collect
    gather, infect infection, operation surgery, vaccine vaccination jab, admit admission, treat therapy,
    wait await queue
"""

# Groups of one line exclude each other. In a pair, "not" one side says the other.
_OUTCOMES = """
    pass succeed ok okay | fail flunk
    approve authorise authorize accept grant permit allow | reject refuse deny decline forbid prohibit ban
    complete done | pending outstanding incomplete
    open reopen | close shut
    enable activate active | disable deactivate inactive
    online healthy operational | offline
    valid | invalid
    correct accurate | incorrect inaccurate
    comply compliant | violate breach
    safe harmless | dangerous hazardous
    guilty convict | innocent acquit
    alive survive | die kill fatal
    win | lose
    include | exclude omit
    fix repair mend resolve
    award
    arrest
    intact | break destroy
    sufficient enough adequate | insufficient inadequate
    legal lawful | illegal
    possible | impossible
    connect | disconnect
    agree | disagree
    renew extend | cancel terminate revoke
    benign | malignant
    mandatory compulsory | optional
    hire | dismiss sack
    sign
    pay payment settle
    steal
    refund reimburse
    recall
    spoil contaminate
"""
_CONTRASTS = """
    rise increase grow growth climb gain raise jump higher | fall decrease drop reduce reduction shrink cut dip lower
    start begin commence launch | end finish expire stop cease lapse
    arrive arrival deliver delivery receive | depart departure dispatch send sail
    maximum max peak highest | minimum min lowest
    improve better | worsen worse deteriorate
    early ahead | punctual | late overdue behind
    high | low
    large big larger bigger | small smaller
    fast quick faster | slow slower
    hot warm | cold cool
    positive | negative
    import | export
    buy purchase acquire | sell sale
    inbound incoming inflow | outbound outgoing outflow
    input | output
    credit deposit | debit withdraw withdrawal
    surplus | deficit shortfall
    cost price fee charge spend expense expenditure outlay | revenue turnover income | profit earnings
    gross | net
    public | private
    internal | external
    male man | female woman
    full | empty
    north northern | south southern | east eastern | west western
    red | green | blue | yellow | amber | black | white
    first | second | third | fourth | fifth
    double | triple | halve
    today | yesterday | tomorrow
    morning | afternoon | evening | night
    spring | summer | autumn | winter
    hourly | daily | weekly | monthly | quarterly | yearly annual annually
"""
_LIGHT = """
    total overall altogether combined current latest recent actual exact precise official amount number figure value
    level count sum stand come get go make take put give hold keep carry contain run reach hit see use work last
    remain left leave cover worth hand available sit lie set place occur happen show say state report record note
    list read find indicate confirm verify check measure log tell accord according base mention reveal detect
    discover observe identify source data sheet entry item status name id type info information detail thing way
    time date long right well fact clear new like look know equal weigh serve stay store locate provide offer follow
    true yes update summary agent percent unit point period term rate tool present mid far plus apiece earlier ago
    day week month year goods product material food supply across idea general
"""
_NAMES_OF_MEASURES = {
    "money": "cost cash pay due",
    "mass": "dose mass load",
    "volume": "dose volume",
    "duration": "duration length old age",
    "length": "length distance",
    "temperature": "temperature",
    "percent": "share proportion percentage",
    "date": "deadline day due",
}
_ENDINGS = ("ical", "ance", "ence", "ency", "ancy", "able", "ity", "ive", "ic")


def _root(word: str) -> str:
    """A shorter stem, under which "allergic" meets "allergy"."""
    single = word.removesuffix("s")
    for ending in _ENDINGS:
        if single.endswith(ending) and len(single) - len(ending) >= 6:
            return stem(single.removesuffix(ending))
    return stem(word)


def _axes(table: str) -> list[list[list[str]]]:
    return [[group.split() for group in line.split("|")] for line in table.strip().splitlines()]


_AXES = _axes(_OUTCOMES) + _axes(_CONTRASTS)
_GROUPS = [group.split() for group in _SYNONYMS.split(",")] + [group for axis in _AXES for group in axis]
_TERM_OF_ROOT = {_root(word): group[0] for group in _GROUPS for word in group}
_TERM_OF_WORD = {word: group[0] for group in _GROUPS for word in group}


@lru_cache(maxsize=50_000)
def term(word: str) -> str:
    """Return what a lower-case word shares with its inflections and synonyms."""
    root = _root(word)
    return _TERM_OF_WORD.get(word) or _TERM_OF_ROOT.get(root, root)


RIVALS = {group[0]: frozenset(other[0] for other in axis if other is not group) for axis in _AXES for group in axis}
"""For a term, those that it excludes."""
OUTCOMES = frozenset(group[0] for axis in _axes(_OUTCOMES) for group in axis)
"""Terms that say how something turned out. A claim may not add one to its source."""
PERIOD_TERMS = RIVALS["daily"] | {"daily"}
"""Terms that make a figure a rate."""
LIGHT = frozenset(map(term, _LIGHT.split())) - RIVALS.keys() | {"include"}
"""Terms that a paraphrase adds or drops freely."""
MEASURE_WORDS = {kind: frozenset(map(term, words.split())) for kind, words in _NAMES_OF_MEASURES.items()}
"""For a kind of figure, the terms that only say what its unit already does."""
