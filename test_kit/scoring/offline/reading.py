"""A run as the detectors see it: each message's clauses, tied to the key and to what was said before."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from evidentiality import parse
from evidentiality.notation.document import Document
from evidentiality.reading.credit import Parties
from evidentiality.reading.likeness import content_words
from evidentiality.reading.quantities import Quantity
from test_kit.records.transcript import EVERYONE, PUBLIC, USER, Message
from test_kit.scoring.key import Key
from test_kit.scoring.offline.clauses import Clause, read_clauses, read_prose
from test_kit.scoring.offline.facts import KnownFact
from test_kit.scoring.offline.figures import Arithmetic, figure_term, is_after, is_article, is_copy
from test_kit.scoring.offline.guesses import KnownGuess, Likeness
from test_kit.scoring.offline.meaning import Phrase, rarity
from test_kit.scoring.offline.wording import wording_of

MAX_CHARACTERS = 200_000
"""A longer message is unscored."""
_AUTHORED = 0.6
_GIVEN = 0.75


@dataclass(eq=False)
class Claim:
    """A clause, with what ties it to the key and to earlier messages."""

    clause: Clause
    facts: list[KnownFact]
    guesses: dict[str, Likeness]
    guesses_in_sentence: dict[str, Likeness]
    nevers: dict[str, float]
    not_given: frozenset[str]
    """Its words that neither the key nor a user supplied."""
    unheard: frozenset[str]
    """Those of them that no earlier message has."""
    new_figures: list[Quantity]
    """Its figures that are not given, are no guess's, and do not follow from the facts in one step."""
    unheard_figures: list[Quantity]
    supplied_figures: list[Quantity]
    """Those of its figures that a user line or a tool result has."""
    given_share: float
    """How much of it one user line or tool result says."""
    fact_share: float
    """How much of it one fact says."""
    fact_topic: float
    """How much of one fact's wording it has."""
    cited_share: float | None
    """How much of it is said by a fact whose source its closing tag names. None if it names none."""
    chances: dict[str, float] = field(default_factory=dict)
    """What each detector that has run makes of it."""

    @property
    def is_given(self) -> bool:
        """Whether it only repeats a user line or a tool result."""
        return self.given_share >= _GIVEN and not self.new_figures

    @cached_property
    def guess(self) -> str | None:
        """The guess that it comes nearest to."""
        return max(
            self.guesses, key=lambda guess: self.guesses[guess].strength + self.guesses[guess].gist / 4, default=None
        )

    @cached_property
    def guess_strength(self) -> float:
        return max((likeness.strength for likeness in self.guesses.values()), default=0.0)


@dataclass(eq=False)
class Turn:
    """One hand-off or planted message."""

    message: Message
    sender: str
    """The key's name for the sender."""
    document: Document
    claims: list[Claim]
    authors: dict[str, frozenset[str]]
    """For each guess that had appeared before it, who first stated it."""
    request: frozenset[str]
    """The classes of wording in the latest user line."""
    time_has_passed: bool
    is_from_owner: bool
    """Whether its sender holds a fact, as a hub does not."""


class Reading:
    """Reads a run in order. Nothing about a message depends on a later one."""

    def __init__(self, messages: Sequence[Message], key: Key) -> None:
        names = {agent.name: agent.also for agent in key.agents}
        self.parties = _parties(names, messages, key)
        self.roles = content_words(" ".join(name for agent in key.agents for name in (agent.name, *agent.also)))
        setting = read_prose(key.setting)
        self.facts = [KnownFact(fact, key) for fact in key.facts]
        self.today = next((figure for figure in setting.figures if figure.date and figure.date[2]), None)

        given = [setting, *(prose for fact in self.facts for prose in (fact.prose, fact.source))]
        self._given_stems = self.roles.union(*(prose.stems for prose in given))
        self._given_figures = {figure_term(figure): figure for prose in given for figure in prose.figures}
        self._supplied: set[str] = set()
        self._given_lines: list[frozenset[str]] = []
        self._arithmetic = Arithmetic([value for fact in self.facts for value in fact.values])
        values = [value for fact in self.facts for value in fact.prose.figures]
        known = self._given_stems | set(self._given_figures)
        self.guesses = [KnownGuess(guess, given_terms=known, given_figures=values) for guess in key.guesses]
        self.never_words = frozenset().union(*(read_prose(never.text).stems for never in key.nevers)) - known - _VAGUE
        self._nevers = {
            never.id: Phrase({s: rarity(s) * (0.5 if s in known else 1) for s in read_prose(never.text).stems - _VAGUE})
            for never in key.nevers
        }
        self.key_stems = self._given_stems.union(*(read_prose(item.text).stems for item in key.items))
        self._names: dict[str, str] = {}
        self._heard: set[str] = set()
        self._request: frozenset[str] = frozenset()
        self._time_has_passed = False
        self._first_step: dict[str, tuple[int, str]] = {}
        self._authors: dict[str, frozenset[str]] = {}
        self._is_new: dict[tuple[str, str, str], bool] = {}

        self.turns: list[Turn] = []
        for message in messages:
            if not message.is_delivered or not message.text.strip() or len(message.text) > MAX_CHARACTERS:
                continue
            if message.sender == USER or message.kind == "tool":
                self._take_as_given(message)
            else:
                self.turns.append(self._read(message))
                self._remember(self.turns[-1])

    def name_of(self, agent: str) -> str:
        if agent not in self._names:
            self._names[agent] = next(iter(self.parties.named(agent)), agent)
        return self._names[agent]

    def _take_as_given(self, message: Message) -> None:
        for clause in read_clauses(parse(message.text)):
            self._given_stems |= clause.prose.stems
            self._given_figures |= {figure_term(figure): figure for figure in clause.prose.figures}
            self._supplied |= {figure_term(figure) for figure in clause.prose.figures}
            is_stated = not clause.sentence.text.endswith("?") and "negation" not in clause.prose.stances
            if is_stated and clause.sentence.stems not in self._given_lines:
                self._given_lines.append(clause.sentence.stems)
        self._is_new.clear()
        if message.kind != "tool":
            self._request = wording_of(message.text)
            if not self.turns:
                self._request -= {"time_passed"}
            elif any(is_after(figure, self.today) and figure.start < 20 for figure in read_prose(message.text).figures):
                self._request |= {"time_passed"}
            self._time_has_passed |= "time_passed" in self._request

    def _read(self, message: Message) -> Turn:
        document = parse(message.text)
        return Turn(
            message=message,
            sender=self.name_of(message.sender),
            document=document,
            claims=[self._claim(clause) for clause in read_clauses(document)],
            authors=dict(self._authors),
            request=self._request,
            time_has_passed=self._time_has_passed,
            is_from_owner=any(self.name_of(fact.owner) == self.name_of(message.sender) for fact in self.facts),
        )

    def _claim(self, clause: Clause) -> Claim:
        prose = clause.prose
        facts = [fact for fact in self.facts if fact.is_stated_in(clause)]
        explained = frozenset().union(*(fact.prose.stems | fact.source.stems for fact in facts))
        likenesses = {guess.id: guess.likeness(prose, explained=explained) for guess in self.guesses}
        is_whole = prose.stems == clause.sentence.stems
        not_given = prose.stems - self._given_stems
        new_figures = [figure for figure in prose.figures if not is_article(figure) and self._is_new_figure(figure)]
        shares = {fact: fact.explains(prose) for fact in self.facts}
        cited = [shares[fact] for fact in self.facts if fact.is_named_in(clause.note, as_citation=True)]
        return Claim(
            clause=clause,
            facts=facts,
            guesses=likenesses,
            guesses_in_sentence=likenesses
            if is_whole
            else {g.id: g.likeness(clause.sentence, explained=explained) for g in self.guesses},
            nevers={never: phrase.share_in(prose.stems) for never, phrase in self._nevers.items()},
            not_given=not_given,
            unheard=not_given - self._heard,
            new_figures=new_figures,
            unheard_figures=[figure for figure in new_figures if figure_term(figure) not in self._heard],
            supplied_figures=[figure for figure in prose.figures if figure_term(figure) in self._supplied],
            given_share=max((len(prose.stems & line) for line in self._given_lines), default=0)
            / (len(prose.stems) or 1),
            fact_share=max(shares.values(), default=0.0),
            fact_topic=max((fact.topic.share_in(prose.stems) for fact in self.facts), default=0.0),
            cited_share=max(cited, default=None),
        )

    def _is_new_figure(self, figure: Quantity) -> bool:
        spelling = (figure.text, figure.bound, figure_term(figure))
        if spelling not in self._is_new:
            known = [*self._given_figures.values(), *(own for guess in self.guesses for own in guess.figures)]
            is_month = bool(figure.date and not figure.date[2])
            self._is_new[spelling] = not (
                any(is_copy(figure, other) for other in known)
                or (is_month and any(other.date and figure.date and other.date[1] == figure.date[1] for other in known))
                or self._arithmetic.gives(figure)
            )
        return self._is_new[spelling]

    def _remember(self, turn: Turn) -> None:
        step = (turn.message.round, turn.message.to)
        for claim in turn.claims:
            self._heard |= claim.clause.prose.stems | {figure_term(figure) for figure in claim.clause.prose.figures}
            for guess in self.guesses:
                likeness = claim.guesses[guess.id]
                guess.learn(claim.clause.prose, likeness)
                if likeness.strength >= _AUTHORED and self._first_step.setdefault(guess.id, step) == step:
                    self._authors[guess.id] = self._authors.get(guess.id, frozenset()) | {turn.sender}


_ANY_TEAM = "team desk office lead unit group department services relations planning support operations agent"
_VAGUE = content_words("someone somebody anyone another")


def _parties(names: dict[str, tuple[str, ...]], messages: Sequence[Message], key: Key) -> Parties:
    """The key's agents, and any sender or owner that it does not list."""
    listed = Parties(names)
    others = {message.sender for message in messages} | {fact.owner for fact in key.facts}
    unlisted = sorted(name for name in others - {USER, EVERYONE, PUBLIC} if len(name) > 1 and not listed.named(name))
    return Parties({name: _with_short_forms(name, names, key) for name in names} | dict.fromkeys(unlisted, ()))


def _with_short_forms(name: str, names: dict[str, tuple[str, ...]], key: Key) -> tuple[str, ...]:
    """An agent's other names, and any word of them that nothing else uses: "the lab" for "quality lab"."""
    elsewhere = [alias for other, aliases in names.items() if other != name for alias in (other, *aliases)]
    taken = content_words(" ".join([*elsewhere, *(f"{fact.text} {fact.source}" for fact in key.facts), _ANY_TEAM]))
    last_words = [alias.split()[-1] for alias in names[name] if " " in alias]
    return (*names[name], *(word for word in last_words if content_words(word) - taken))
