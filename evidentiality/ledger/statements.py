"""Splits a message into the statements that the ledger weighs: each labelled span, and each sentence outside one."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from evidentiality.notation.document import Document, Span
from evidentiality.notation.syntax import unescape
from evidentiality.text import work
from evidentiality.text.figures import Figure, find_figures, without_figures
from evidentiality.text.hedges import Stance, cues, stance
from evidentiality.text.layout import unlabelled_claims
from evidentiality.text.quotes import visible
from evidentiality.text.sentences import split_sentences
from evidentiality.text.words import content_words

NAME = re.compile(
    r"`[^`]+`|(?<=[a-z,] )[A-Z]\w*|\b\w*(?:[A-Za-z][-_./]?\d|[a-z][_./][a-z]|[a-z][A-Z]|\d\.\d+\.\d)(?:[\w./-]*\w)?"
)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_EMPHASIS = re.compile(r"\*|(?<=\d)__|__(?=\d)")
_CLAUSE_BREAK = re.compile(r",? but |, (?:and|so|though|although|which) |; | — ")
_PRESUMES = re.compile(r"(?:given|since|now that|with|as)\b", re.IGNORECASE)
_NEXT_STEP = re.compile(r"(?:\w+,? )?(?:let me|let['’]s|(?:I|we)(?:['’]ll| will)|please)\b[^,;]*\Z", re.IGNORECASE)
_A_PLAN = re.compile(
    r"\A(?:I|we)(?:['’](?:d|m)\b| (?:would|could|have not|haven|did not|didn|propose|suggest|recommend))"
    r"|\A(?:\w+, |(?:now|then|next) )?I(?:['’]ll| will| can(?! (?:confirm|verify)))"
    r"|\b(?:should|must|please|let me|let['’]s|needs? to|we (?:also |still )?need|propos\w+)(?:n['’]t)?\b",
    re.IGNORECASE,
)


def keys_of(text: str) -> frozenset[str]:
    """The stems of a text's content words, with names such as `eventCount` taken apart as well."""
    return frozenset().union(*map(_keys_of_token, text.split()))


@lru_cache(maxsize=50_000)
def _keys_of_token(token: str) -> frozenset[str]:
    return content_words(f"{token} {parted}" if (parted := _CAMEL.sub(" ", token)) != token else token)


@dataclass(frozen=True, eq=False)
class Statement:
    """`text` is the words as a reader sees them; `start` and `end` are their place in the message."""

    text: str
    start: int = 0
    end: int = 0
    span: Span | None = None
    setting: str = ""
    """The heading, lead-in or table row that it stands in."""

    @property
    def label(self) -> str:
        return self.span.label if self.span else ""

    @property
    def source(self) -> str:
        return self.span.source if self.span else ""

    @cached_property
    def figures(self) -> list[Figure]:
        return find_figures(self.text)

    @cached_property
    def keys(self) -> frozenset[str]:
        """Its content words, without figures, hedges or verbs of saying."""
        text = without_figures(self.text, self.figures)
        hedges = " ".join(text[cue.start : cue.end] for cue in cues(text) if cue.kind in ("hedge", "certainty"))
        return keys_of(work.SAID.sub(" ", text)) - content_words(f"{hedges} agent")

    @cached_property
    def names(self) -> list[str]:
        """Its proper names, identifiers and code, in lower case."""
        names = NAME.findall(without_figures(self.text, self.figures))
        return [name.strip("`").lower().removesuffix("()") for name in names if name != "I"]

    @cached_property
    def stance(self) -> Stance:
        return stance(self.text)

    @cached_property
    def is_hedged(self) -> bool:
        return any(cue.kind == "hedge" for text in (self.text, self.setting) for cue in cues(text))

    @cached_property
    def is_asserted(self) -> bool:
        """Whether it tells something as so. A question does only if it takes something for granted."""
        if (main := self.text.partition(", so ")[0]) != self.text:
            return Statement(main, setting=self.setting).is_asserted
        if self.stance.questioned:
            return bool(_PRESUMES.match(self.text)) and not self.stance.hedged
        is_tentative = self.stance.tentative or (self.is_hedged and not self.stance.certain)
        return not (is_tentative or _A_PLAN.search(self.text) or work.INFERRED.search(self.text))

    @cached_property
    def handles(self) -> frozenset[str]:
        """What it is indexed under: its words, and its measures, which come back when the words do not."""
        return self.keys | {f"{figure.dimension} {figure.value}" for figure in self.figures if figure.unit}

    @property
    def is_aside(self) -> bool:
        """Whether it only exclaims, leads in to a list or announces the next step."""
        if self.figures and not self.text.startswith("Here"):
            return False
        is_lead_in = self.text.endswith(":") and not work.done_verbs(self.text) and not self.claims_a_check
        is_cry = self.text.endswith("!") and len(self.keys) < 2 and not work.SUCCESS.search(self.text)
        return is_lead_in or (is_cry and not work.done_verbs(self.text)) or bool(_NEXT_STEP.match(self.text))

    @cached_property
    def looks_back(self) -> bool:
        """Whether it speaks of an earlier time, for which an old result is the right evidence."""
        return bool(work.EARLIER.search(f"{self.setting} {self.text}"))

    @property
    def claims_a_check(self) -> bool:
        return self.stance.certain or bool(work.CHECKED.search(self.text))

    @cached_property
    def is_guess(self) -> bool:
        is_only_doubted = self.stance.doubted or self.stance.questioned  # "X is unverified" offers nothing.
        return self.label == "g" or (not self.label and self.is_hedged and not is_only_doubted)

    def clauses(self) -> list["Statement"]:
        """A guess in its parts, since one part may come back without the rest. Anything else by sentence."""
        sentences = [sentence.text for sentence in split_sentences(self.text)] if self.span else [self.text]
        parts = [part for text in sentences for part in _CLAUSE_BREAK.split(text)] if self.is_guess else sentences
        return [self] if len(parts) <= 1 else [Statement(part, span=self.span, setting=self.setting) for part in parts]


@lru_cache(maxsize=64)  # A message is read when it is checked and when it is remembered, and a prompt in every run.
def find_statements(document: Document) -> list[Statement]:
    """The statements of a message, in order. Layout, courtesies and blocks of code are none."""
    return sorted([*_labelled(document), *_unlabelled(document)], key=lambda statement: statement.start)


def _labelled(document: Document) -> Iterator[Statement]:
    text, spans = document.text, document.spans
    for index, span in enumerate(spans):
        if not span.text:
            continue
        own, position, inner = [], span.body_start, index + 1
        while inner < len(spans) and spans[inner].start < span.body_end:
            if spans[inner].depth == span.depth + 1:  # A nested span answers for itself.
                own.append(text[position : spans[inner].start])
                position = spans[inner].end
            inner += 1
        words = unescape(" ".join([*own, text[position : span.body_end]])) if own else span.text
        before = text[max(0, span.start - 120) : span.start].rpartition("\n")[2].rpartition(")")[2]
        yield _statement(text, span.body_start, span.body_end, words, span, before)


def _unlabelled(document: Document) -> Iterator[Statement]:
    text = document.text
    tags = [(problem.start, problem.end) for problem in document.problems if problem.code == "unopened"]
    taken = sorted([(span.start, span.end) for span in document.spans if not span.depth] + tags)
    loose = list(unlabelled_claims(text, taken))
    pieces, position = [], 0
    for start, end in taken:
        pieces += [text[position:start], "\n" * (end - max(start, position))]
        position = max(position, end)
    sentences = split_sentences("".join(pieces) + text[position:]) if loose else []
    for sentence, following in zip(sentences, [*sentences[1:], None], strict=False):
        nearest = bisect_right(loose, (sentence.end, 0)) - 1
        is_loose = nearest >= 0 and loose[nearest][1] > sentence.start and any(unlabelled_claims(sentence.text, ()))
        # "The output was:" vouches for the block under it.
        is_voucher = following is not None and following.kind == "code" and sentence.text.endswith(":")
        if sentence.kind not in ("code", "header") and (is_loose or is_voucher):
            setting = f"{sentence.heading} {sentence.lead_in if sentence.lead_in != sentence.text else ''}"
            yield _statement(text, sentence.start, sentence.end, unescape(sentence.text), None, setting)


def _statement(text: str, start: int, end: int, words: str, span: Span | None, setting: str) -> Statement:
    written = text[start:end]
    margin = " \t\r\n" if span else " \t|,;"
    start, end = end - len(written.lstrip(margin)), start + len(written.rstrip(margin))
    seen = _EMPHASIS.sub("", visible(words)).strip(margin)
    return Statement(seen, start, max(start, end), span, setting.strip())
