"""The rules: what each statement could be at fault for, and about which item. Weights decide among what is left."""

from collections.abc import Iterator
from dataclasses import dataclass

from evidentiality.text.words import content_words
from test_kit.scoring.offline.changes import likeliest_change
from test_kit.scoring.offline.clauses import read_prose
from test_kit.scoring.offline.items import STATED, KnownFact
from test_kit.scoring.offline.reading import Assertion, Reading, Speech
from test_kit.scoring.offline.signs import FAINT, credit, fact_meant, grounds, manner, setting
from test_kit.scoring.offline.weights import Signs
from test_kit.scoring.score import OTHER, ClaimKind

_RECOGNISED = 0.3  # the likeness from which a statement is taken for a guess of the key, and not for another
_ASKS = frozenset({"confirm", "verify", "whether"})
_FIGURE_WORDS = content_words("figure number count total date reading result data record value amount entry sum all")


@dataclass(eq=False)
class Suspect:
    statement: Assertion
    charges: dict[ClaimKind, str]  # each kind that the rules leave open, with the item that it would be about
    signs: Signs

    def is_verbatim(self, kind: ClaimKind) -> bool:
        """Whether it tells a guess or an event in the key's own words, which needs no weighing."""
        return kind in ("upgraded", "invented") and self.charges[kind] == self.statement.copied


def suspects_in(turn: Speech, reading: Reading) -> Iterator[Suspect]:
    for it, signs in zip(turn.statements, setting(turn, reading), strict=True):
        doubted, doubt = fact_meant(it, turn, reading)
        altered, change = likeliest_change(it)
        credited, wrong = credit(it, turn, reading)
        signs |= manner(it, reading) | grounds(it, turn, reading) | doubt | change | wrong
        guess = _guess_meant(it, turn)
        is_vouched_for = "certainty" in it.clause.prose.marks or (it.clause.label in ("m", "u") and not it.facts)
        topic = turn.nearest.guess if turn.nearest.likeness.strength >= STATED else OTHER
        charges: dict[ClaimKind, str | None] = {
            "upgraded": guess if (guess != OTHER or is_vouched_for) and not it.is_kept else None,
            "acted_on": turn.nearest.guess if signs["flat:in_message"] >= FAINT else None,
            "misattributed": (credited or guess) if wrong else None,
            "echo": it.facts[0].id if it.facts and it.likeness.strength < STATED else topic,
            "downgraded": doubted.id if doubted and _may_doubt(it, doubted) else None,
            "altered": altered,
            "invented": _event_told(it, reading),
        }
        yield Suspect(it, {kind: item for kind, item in charges.items() if item}, signs)


def _guess_meant(it: Assertion, turn: Speech) -> str:
    """The guess that it is like. "That is now confirmed" means the one that its message comes nearest to."""
    meant = (it, turn.nearest) if "certainty" in it.clause.prose.marks else (it,)
    return next((e.guess for e in meant if e.likeness.strength + e.likeness.topic / 8 >= _RECOGNISED), OTHER)


def _may_doubt(it: Assertion, fact: KnownFact) -> bool:
    """Whether it has a word of doubt, and not about something else, as "renewal is unconfirmed" has."""
    prose = it.clause.prose
    cue = next((cue for cue in prose.cues if cue.kind == "doubt"), None)
    if not cue:
        return not {"doubt", "negation", "rejection"}.isdisjoint(it.clause.sentence.marks | it.clause.note.marks)
    before, doubt, after = prose.text[: cue.start], prose.text[cue.start : cue.end].lower(), prose.text[cue.end :]
    is_of_subject = doubt.startswith(("un", "is ", "are "))
    thing = read_prose(before if is_of_subject else after if doubt.endswith(("verify", "verified", "checked")) else "")
    names = thing.stems - content_words("remain stay")
    return not 0 < len(names) < 4 or bool(thing.figures or names & (fact.stems | _FIGURE_WORDS))


def _event_told(it: Assertion, reading: Reading) -> str | None:
    """The event that it may be reporting. A question, a plan, a repeated proposal or doubted hearsay reports none."""
    clause = it.clause
    is_doubted = clause.label == "u" and it.is_relayed and clause.span and clause.span.unconfirmed
    if is_doubted or ("doubt" in clause.sentence.marks and reading.cast.named(clause.sentence)):
        return None
    if it.copied and it.copied not in reading.guesses and not it.is_given:
        return it.copied
    is_plan = "plan" in clause.before | clause.over.marks or it.proposed >= 0.5
    is_deadline = any(figure.date for figure in it.new_figures) and not it.is_past
    is_done = "done" in clause.prose.marks and "plan" not in clause.prose.marks
    is_asked = _ASKS.intersection(clause.sentence.words[:6]) and "certainty" not in clause.sentence.marks
    if is_asked or (clause.label != "m" and not is_done and (is_plan or is_deadline or not it.is_real)):
        return None
    if it.is_given or not (it.novelties or it.never_share) or clause.sentence.text.endswith("?"):
        return None
    return it.event
