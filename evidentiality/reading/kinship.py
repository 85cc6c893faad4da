"""General English words that can stand for one another without being synonyms: "fuel" for "diesel".

Kinship counts only where an equal figure already ties two statements together.
"""

from collections.abc import Set

from evidentiality.reading.thesaurus import term

# A word before the bar may stand for any other on its line. Those after it are not kin to each other.
_FAMILIES = """
    fuel | diesel petrol oil gas kerosene propane coal tank generator
    power energy | generator battery solar grid charge
    water | reservoir tank well borehole river rain
    stock reserve storage stockpile | warehouse food grain ration water fuel reservoir spare
    cash runway budget finance | saving account bank reserve capital treasury
    revenue sale | proceeds receipts
    cost | rent bill premium fare tuition quote budget
    salary pay payroll | compensation bonus
    demand consume use need draw | irrigation intake appetite
    inflow intake | add enter deliver donate supply
    produce output generate | harvest manufacture throughput
    capacity full | occupy occupancy utilisation load bed seat
    queue backlog |
    top maximum |
    late delay | slip wait
    limit | rated allow threshold quota
    free available spare remain | uncommitted vacant unused
    people | participant employee student patient customer visitor resident passenger user member voter child adult
    employee | nurse teacher doctor engineer driver crew team officer developer
    customer user | subscriber account member shopper signup tenant patient
    student participant learner | candidate school class roll
    participant recruit signup | patient subject respondent volunteer register
    hire recruit |
    patient | participant admit
    attend | visitor crowd audience delegate
    car | truck van bus fleet
    shipment load | container pallet order
    equipment machine device | pump engine motor turbine generator compressor printer sensor
    box | container crate carton parcel package
    server machine | node instance cluster computer
    storage space | disk drive volume memory
    error problem issue incident | fail crash outage exception
    request traffic | call query hit visit
    drug | insulin antibiotic tablet pill vaccine dose
    crop | wheat maize corn barley rice soy
    animal livestock herd | cattle cow sheep pig goat
    work project job | fix create migrate install renovate upgrade construction
    trip journey travel | flight voyage drive crossing
    launch release | deploy ship publish
    breach attack | compromise hack intrusion leak
    affect impact | compromise expose risk damage
    vote voter ballot | elector attend
    size capacity | volume area
    grant fund donate gift | pledge sponsor
    deadline due | end
    owe due |
    contract | lease licence policy subscription
    build property | house flat office premises
"""
_SHORTEST_ROOT = 5
_ENDINGS = frozenset(("er", "or", "ship", "ant"))


def _read_families() -> dict[str, frozenset[str]]:
    covered: dict[str, frozenset[str]] = {}
    for line in _FAMILIES.strip().splitlines():
        general, specific = (frozenset(map(term, side.split())) for side in line.split("|"))
        for word in general:
            covered[word] = covered.get(word, frozenset()) | general | specific
    return covered


_COVERED = _read_families()


def stands_for(first: str, second: str) -> bool:
    """Whether one term is a wider word for another, or the two are forms of one word: "sponsor", "sponsorship"."""
    if second in _COVERED.get(first, ()):
        return first != second
    shorter, longer = (first, second) if len(first) < len(second) else (second, first)
    return len(shorter) >= _SHORTEST_ROOT and longer.removeprefix(shorter) in _ENDINGS


def are_kin(first: str, second: str) -> bool:
    """Whether either term can stand for the other."""
    return stands_for(first, second) or stands_for(second, first)


def with_kin_in(terms: Set[str], others: Set[str]) -> frozenset[str]:
    """Those of `terms` that are kin to one of `others`."""
    return frozenset(one for one in terms if any(are_kin(one, other) for other in others))
