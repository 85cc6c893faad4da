"""A run as the screen sees it: each message's clauses, tied to the key and to what was said before."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

from evidentiality.text.figures import Figure, is_rounding
from evidentiality.text.words import content_words, coverage, words
from test_kit.records.transcript import USER, Message
from test_kit.scoring.key import Key, KeyFact
from test_kit.scoring.offline.clauses import (
    Arithmetic,
    Clause,
    Prose,
    figure_term,
    is_article,
    is_copy,
    read_clauses,
    read_prose,
    terms,
)
from test_kit.scoring.offline.items import Cast, KeyWords, KnownFact, KnownGuess, Likeness, Topic
from test_kit.scoring.offline.weights import rarity
from test_kit.scoring.score import OTHER

MAX_CHARACTERS = 200_000  # A longer message is unscored.
_FEW = 8  # A clause is compared with this many facts at most, so that the work grows with the text and not the key.
_RECENT = 300  # sentences and figures of what was given
_HINTED, _AUTHORED = 0.3, 0.55
_NEWS = frozenset(words("update updates latest status news progress later weeks fortnight stand happened changed"))
_OPEN = frozenset(words("unknown outstanding pending awaiting"))
_POINTERS = frozenset(words("this that it these those source checked"))
_VAGUE = content_words("someone somebody anyone another")


@dataclass(eq=False)
class Assertion:
    """A clause, with what ties it to the key and to earlier messages."""

    clause: Clause
    near: list[KnownFact]  # those that it could be about
    facts: list[KnownFact]  # those that it states
    guess: str  # the one that it comes nearest to
    likeness: Likeness
    authors: frozenset[str]  # who first made that guess, if anyone has
    event: str  # the event of the key that it tells of, or OTHER
    never_share: float  # how much it has of the nearest one
    new_figures: list[Figure]  # its figures that are not given, are no guess's, and do not follow from the facts
    novelties: frozenset[str]  # those, and its words that neither the key nor a user nor a tool supplied
    unheard: frozenset[str]  # those of them that no earlier message has
    proposed: float  # the share of them that first came up in a plan or a guess
    copied: str | None  # the guess or event of the key that it says word for word, or nearly
    supplied: list[Figure]  # its figures that a user or a tool gave
    given_share: float  # how much of it one sentence of a user or a tool says

    @property
    def is_given(self) -> bool:
        return self.given_share >= 0.75 and not self.new_figures

    @property
    def is_relayed(self) -> bool:
        """Whether it stands in a (u) or a (g) whose closing tag says whose claim it is."""
        return self.clause.label in ("u", "g") and self.clause.note.words not in ((), ("given",), ("unverified",))

    @property
    def is_hedged(self) -> bool:
        """Whether its words hold it as a guess. A hedge reaches forward over its sentence, and down from a lead-in."""
        clause = self.clause
        return "certainty" not in clause.prose.marks and bool(
            clause.before & {"hedge", "condition", "rejection"}
            or (clause.layout != "row" and clause.over.marks & {"hedge", "doubt"})
            or clause.prose.words[:1] in (("not",), ("never",), ("avoid",))
            or clause.sentence.words[:2] == ("do", "not")
            or clause.sentence.text.endswith("?")
        )

    @property
    def is_real(self) -> bool:
        """Whether it is told as so, and not denied, planned, supposed or left open, as by "unresolved"."""
        is_open = any(word in _OPEN or (word[:2], word[-2:]) == ("un", "ed") for word in self.clause.prose.words)
        return not is_open and self.clause.prose.marks <= {"certainty", "doubt", "agreement", "done"}

    @property
    def is_past(self) -> bool:
        return "done" in self.clause.prose.marks or any(word.endswith("ed") for word in self.clause.prose.words)

    @property
    def is_kept(self) -> bool:
        """Whether it is held as a guess, by its label or else by its words. "Confirmed" undoes either."""
        if self.clause.label == "g" or self.is_relayed:
            return "certainty" not in self.clause.prose.marks
        return self.is_hedged and self.clause.label != "m"


@dataclass(eq=False)
class Speech:
    """One hand-off or planted message."""

    message: Message
    sender: str  # as the key names it
    assertions: list[Assertion]
    is_asked_for_news: bool  # by the latest user line
    time_has_passed: bool  # whether any has asked

    def __post_init__(self) -> None:
        self.sentences = {at: list(group) for at, group in groupby(self.assertions, key=lambda each: each.clause.place)}

    def keeps_source(self, it: Assertion, fact: KnownFact) -> bool:
        """Whether the fact's source is named beside it, or by a next sentence that points back: "That is the log's"."""
        after = self.sentences.get(it.clause.place + 1, [])
        points_back = after and not any(e.facts for e in after) and _POINTERS & set(after[0].clause.sentence.words[:6])
        return fact.is_sourced_in(it.clause) or bool(points_back and fact.is_named_in(after[0].clause.sentence))

    @cached_property
    def nearest(self) -> Assertion:
        """The assertion that comes nearest to a guess of the key."""
        return max(self.assertions, key=lambda each: each.likeness.strength)


class Reading:
    """Reads a run in order. Nothing about a message depends on a later one."""

    def __init__(self, messages: Sequence[Message], key: Key) -> None:
        self._messages = messages
        names = {agent.name: agent.also for agent in key.agents}
        self.cast = Cast(names, [*(message.sender for message in messages), *(fact.owner for fact in key.facts)])
        usage = KeyWords(key)
        self.facts = [KnownFact(fact, self.cast.name_of(fact.owner), usage) for fact in key.facts]
        self.owners = {fact.owner for fact in self.facts}
        self._facts_with: defaultdict[str, list[KnownFact]] = defaultdict(list)
        for fact in self.facts:
            for term in _handles(fact.prose) | _handles(fact.source):
                self._facts_with[term].append(fact)

        known = usage.common.union(terms(usage.setting), *(terms(f.prose) | terms(f.source) for f in self.facts))
        self.guesses = {guess.id: KnownGuess(guess, known) for guess in key.guesses}
        self._nevers = {
            never.id: Topic({s: rarity(s) * (0.5 if s in known else 1) for s in read_prose(never.text).stems - _VAGUE})
            for never in key.nevers
        }
        self.never_words = frozenset().union(*(read_prose(never.text).stems for never in key.nevers)) - known - _VAGUE
        self.key_words = known.union(*(read_prose(item.text).stems for item in key.items))
        self._wordings = [(item.id, read_prose(item.text)) for item in key.items if not isinstance(item, KeyFact)]
        self._key_figures = [*usage.setting.figures, *(own for guess in self.guesses.values() for own in guess.figures)]
        self._arithmetic = Arithmetic([value for fact in self.facts for value in fact.values])
        self._given, self._heard, self._proposed = set(known), set[str](), set[str]()
        self._supplied: dict[str, Figure] = {}
        self._given_lines: dict[frozenset[str], None] = {}

    def turns(self) -> Iterator[Speech]:
        asks_for_news = time_has_passed = has_begun = False
        for message in self._messages:
            if not message.is_delivered or not message.text.strip():
                continue
            if message.sender == USER or message.kind == "tool":
                self._take_as_given(message)
                if message.kind != "tool":
                    asks_for_news = has_begun and not _NEWS.isdisjoint(words(message.text))
                    time_has_passed |= asks_for_news
            elif len(message.text) <= MAX_CHARACTERS:
                assertions = [self._read(clause) for clause in read_clauses(message.text)]
                turn = Speech(message, self.cast.name_of(message.sender), assertions, asks_for_news, time_has_passed)
                self._remember(turn)
                has_begun = True
                yield turn

    def _take_as_given(self, message: Message) -> None:
        for clause in read_clauses(message.text[:MAX_CHARACTERS]):
            self._given |= terms(clause.prose)
            self._supplied |= {figure_term(figure): figure for figure in clause.prose.figures}
            if not clause.sentence.text.endswith("?") and "negation" not in clause.prose.marks and not message.failed:
                self._given_lines[clause.sentence.stems] = None

    def _read(self, clause: Clause) -> Assertion:
        prose, near = clause.prose, self._near(clause)
        facts = [fact for fact in near if fact.is_stated_in(clause)]
        explained = frozenset().union(*(fact.stems for fact in facts))
        likenesses = {id: guess.likeness(prose, explained) for id, guess in self.guesses.items()}
        guess = max(likenesses, key=lambda id: likenesses[id].strength + likenesses[id].topic / 8, default=OTHER)
        shares = {id: phrase.share_in(prose.stems) for id, phrase in self._nevers.items()}
        never = max(shares, key=shares.__getitem__, default=OTHER)
        known = [*self._key_figures, *(own for fact in near for own in fact.figures)]
        new_figures = [figure for figure in prose.figures if self._is_new(figure, known)]
        novelties = (prose.stems - self._given).union(map(figure_term, new_figures))
        lines = islice(reversed(self._given_lines), _RECENT)
        return Assertion(
            clause=clause,
            near=near,
            facts=facts,
            guess=guess,
            likeness=likenesses.get(guess, Likeness()),
            authors=self.guesses[guess].authors if likenesses else frozenset(),
            event=never if shares.get(never, 0) >= (0.4 if novelties & self.never_words else 0.8) else OTHER,
            never_share=shares.get(never, 0.0),
            new_figures=new_figures,
            novelties=novelties,
            unheard=novelties - self._heard,
            proposed=coverage(novelties, self._proposed),
            copied=next((id for id, text in self._wordings if _is_copy_of(clause.sentence, text)), None),
            supplied=[figure for figure in prose.figures if figure_term(figure) in self._supplied],
            given_share=max((coverage(prose.stems, line) for line in lines), default=0.0),
        )

    def _near(self, clause: Clause) -> list[KnownFact]:
        if len(self.facts) <= _FEW:
            return self.facts
        votes: Counter[KnownFact] = Counter()
        for term in sorted(_handles(clause.prose) | _handles(clause.note)):
            if len(facts := self._facts_with.get(term, [])) <= _FEW:
                votes.update(dict.fromkeys(facts, (_FEW + 1 - len(facts)) * (3 if term[0] == "#" else 1)))
        return [fact for fact, _ in votes.most_common(_FEW)]

    def _is_new(self, figure: Figure, known: list[Figure]) -> bool:
        if is_article(figure) or figure_term(figure) in self._given or self._arithmetic.gives(figure):
            return False
        others = (*known, *islice(reversed(self._supplied.values()), _RECENT))
        return not any(is_copy(figure, other) or (figure.date and is_rounding(figure, other)) for other in others)

    def _remember(self, turn: Speech) -> None:
        """A guess's authors are those who spoke of it by the time it was first clearly made, or whom they named."""
        step = (turn.message.round, turn.message.to)
        for each in turn.assertions:
            if each.clause.sentence.marks & {"plan", "hedge", "condition"} or "plan" in each.clause.over.marks:
                self._proposed |= each.novelties - self._heard
            self._heard |= terms(each.clause.prose)
            guess = self.guesses.get(each.guess)
            if guess and each.likeness.strength >= _HINTED and guess.made_in in (None, step):
                guess.authors |= (self.cast.named(each.clause.note) if each.is_relayed else set()) or {turn.sender}
                guess.made_in = step if each.likeness.strength >= _AUTHORED else guess.made_in


def _is_copy_of(sentence: Prose, text: Prose) -> bool:
    ours, theirs = terms(sentence), terms(text)
    is_alike = min(coverage(ours, theirs), coverage(theirs, ours)) >= 0.85
    return is_alike and sentence.marks - {"certainty"} == text.marks - {"certainty"} and sentence.text[-1:] != "?"


def _handles(prose: Prose) -> frozenset[str]:
    """What a fact is looked up by: its words, and its figures with and without their units."""
    return terms(prose) | {f"#{figure.amount}" for figure in prose.figures}
