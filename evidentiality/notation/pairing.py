"""Decides which closing tag ends which opener, and mends the text's tags so that they nest."""

import re
from collections import defaultdict
from dataclasses import dataclass

from evidentiality.notation.document import MAX_DEPTH, Label, ProblemCode
from evidentiality.notation.openers import CLEAR, POSSIBLE, UNLIKELY, rank
from evidentiality.notation.syntax import CLOSE, MISSING, OPEN, Tag

Pair = tuple[Tag, Tag]
Fault = tuple[ProblemCode, Tag, Tag | None]
"""What is wrong, the tag to point at, and the other tag involved."""

_PARAGRAPH_END = re.compile(r"\n[^\S\n]*+\n|\r[ \t]*+\r|\u2029")


@dataclass(slots=True)
class _Opener:
    tag: Tag
    rank: int
    crossed_by: Tag | None = None
    """The closing tag of an outer span that came while this one was open."""


class Pairing:
    """Takes tags in order, all at once or as they arrive. A pair, once made, is never undone."""

    def __init__(self) -> None:
        self.pairs: list[Pair] = []
        self.faults: list[Fault] = []
        self.deepest = 0
        """The most openers that waited at once."""
        self._open: list[_Opener] = []
        self._open_by_kind: defaultdict[tuple[Label, int], list[_Opener]] = defaultdict(list)
        self._crossed: defaultdict[Label, list[_Opener]] = defaultdict(list)
        self._paragraph_starts = 0
        self._searched_to = 0

    def take(self, text: str, tags: list[Tag], *, final: bool) -> list[Tag]:
        """Pair `tags`. Unless they are `final`, give back a last one that cannot be judged without the next."""
        index, count = 0, len(tags)
        while index < count:
            tag = tags[index]
            index += 1
            following = tags[index] if index < count else None
            if tag[0] != OPEN:
                if following is None and not final and not self._is_certain(tag):
                    return [tag]
                self._close(text, tag, following)
            elif following is None:
                if not final:
                    return [tag]
                self._push(text, tag, len(text))
            elif following[0] == CLOSE and following[1] == tag[1] and not (self._open and self._rivals(tag[1])):
                self.pairs.append((tag, following))
                index += 1
            else:
                self._push(text, tag, following[2])
        return []

    def unclosed(self) -> list[Tag]:
        """Report the labels that nothing closed, and return their openers. Call it once, after the last tag."""
        left = [*self._open, *(opener for openers in self._crossed.values() for opener in openers)]
        tags = [opener.tag for opener in left if opener.rank == CLEAR and opener.tag[1] != "d"]
        self.faults += [("unclosed", tag, None) for tag in tags]
        return tags

    def depth_at(self, position: int) -> int:
        """How many clear labels that start before `position` are still open."""
        return sum(opener.rank == CLEAR and opener.tag[2] < position for opener in self._open[-MAX_DEPTH:])

    def _push(self, text: str, tag: Tag, next_tag: int) -> None:
        opener = _Opener(tag, rank(text, tag[1], tag[2], tag[3], next_tag))
        self._open.append(opener)
        self.deepest = max(self.deepest, len(self._open))
        self._open_by_kind[tag[1], opener.rank].append(opener)

    def _rivals(self, label: Label) -> list[_Opener]:
        """The open openers of `label` that look most like labels, innermost last."""
        by_kind = self._open_by_kind
        return by_kind[label, CLEAR] or by_kind[label, POSSIBLE] or by_kind[label, UNLIKELY]

    def _is_certain(self, closer: Tag) -> bool:
        """Whether `closer` pairs the same way whichever tag comes next."""
        rivals = self._rivals(closer[1])
        return bool(rivals) and self._inner_rival(rivals[-1], closer[1]) is None

    def _close(self, text: str, closer: Tag, following: Tag | None) -> None:
        label = closer[1]
        closed_next = following[1] if following and following[0] != OPEN else None
        if rivals := self._rivals(label):
            opener = rivals[-1]
            if closed_next == label and len(rivals) == 1:
                opener = self._inner_rival(opener, label) or opener
            self._pair(opener, closer)
        elif self._crossed[label]:
            opener = self._crossed[label].pop()
            self.faults.append(("overlap", closer, opener.crossed_by))
            if opener.crossed_by:
                end = opener.crossed_by[2]
                self.pairs.append((opener.tag, (MISSING, label, end, end, closer[4])))
        elif (innermost := self._innermost_clear(text, closer)) and innermost.tag[1] != closed_next:
            self._pair(innermost, closer)
        else:
            self.faults.append(("unopened", closer, None))

    def _inner_rival(self, outer: _Opener, label: Label) -> _Opener | None:
        """The next tag will close `outer`, so this one is better spent on an opener inside it."""
        inner = self._open[-1]
        suits = inner.rank == CLEAR or inner.tag[1] == label
        return inner if suits and inner is not outer else None

    def _innermost_clear(self, text: str, closer: Tag) -> _Opener | None:
        """The opener that a closing tag with the wrong label was meant for. It is in the same paragraph."""
        for match in _PARAGRAPH_END.finditer(text, self._searched_to, closer[2]):
            self._paragraph_starts = match.end()
        self._searched_to = closer[2]
        last = [openers[-1] for (_, rank), openers in self._open_by_kind.items() if openers and rank == CLEAR]
        innermost = max(last, key=lambda opener: opener.tag[2], default=None)
        return innermost if innermost and innermost.tag[2] >= self._paragraph_starts else None

    def _pair(self, opener: _Opener, closer: Tag) -> None:
        while True:
            inner = self._open.pop()
            self._open_by_kind[inner.tag[1], inner.rank].pop()
            if inner is opener:
                break
            if inner.rank != UNLIKELY:
                inner.crossed_by = closer
                self._crossed[inner.tag[1]].append(inner)
        self.pairs.append((opener.tag, closer))
        if closer[0] != CLOSE:
            self.faults.append(("unclosed", opener.tag, closer))
        elif closer[1] != opener.tag[1]:
            self.faults.append(("mismatched", closer, opener.tag))


def pair_tags(text: str, tags: list[Tag]) -> tuple[list[Pair], list[Fault]]:
    """Every span as its two tags, in order of opening and properly nested, and the faults that were mended."""
    pairing = Pairing()
    pairing.take(text, tags, final=True)
    unclosed = pairing.unclosed()
    if not unclosed and pairing.deepest < MAX_DEPTH:
        return sorted(pairing.pairs, key=opens_at), pairing.faults
    pairs, too_deep = limit_depth(_end_unclosed(text, pairing.pairs, unclosed))
    return pairs, pairing.faults + too_deep


def opens_at(pair: Pair) -> int:
    return pair[0][2]


def limit_depth(pairs: list[Pair]) -> tuple[list[Pair], list[Fault]]:
    """Leave out the spans that lie too deep, with one fault for them all."""
    kept: list[Pair] = []
    faults: list[Fault] = []
    ends: list[int] = []
    for opener, closer in pairs:
        while ends and ends[-1] <= opener[2]:
            ends.pop()
        if len(ends) < MAX_DEPTH:
            ends.append(closer[2])
            kept.append((opener, closer))
        elif not faults:
            faults.append(("too_deep", opener, None))
    return kept, faults


def _end_unclosed(text: str, pairs: list[Pair], unclosed: list[Tag]) -> list[Pair]:
    """End each unclosed span with its paragraph, or sooner where it would cross a span or repeat its own label."""
    closers = dict(pairs)
    openers = sorted([*closers, *unclosed], key=lambda tag: tag[2])
    ends: dict[Tag, int] = {}
    enclosing: list[Tag] = []
    paragraph_end = 0
    for opener in openers:
        start = opener[2]
        while enclosing and ends[enclosing[-1]] <= start:
            enclosing.pop()
        loose = _loose(enclosing, closers)
        if opener in closers:
            ends[opener] = closers[opener][2]
            cut = [outer for outer in loose if ends[outer] < closers[opener][3]]
        else:
            labels = [outer[1] for outer in loose]
            cut = loose[labels.index(opener[1]) :] if opener[1] in labels else []
        for outer in cut:
            ends[outer] = start
            enclosing.pop()
        if opener not in closers:
            if paragraph_end <= start:
                match = _PARAGRAPH_END.search(text, start)
                paragraph_end = match.start() if match else len(text)
            ends[opener] = min(paragraph_end, ends[enclosing[-1]]) if enclosing else paragraph_end
        enclosing.append(opener)
    return [(opener, closers.get(opener) or _missing(text, opener, ends[opener])) for opener in openers]


def _loose(enclosing: list[Tag], closers: dict[Tag, Tag]) -> list[Tag]:
    """The unclosed spans at the inner end of `enclosing`: one for each label at most."""
    first = len(enclosing)
    while first and enclosing[first - 1] not in closers:
        first -= 1
    return enclosing[first:]


def _missing(text: str, opener: Tag, end: int) -> Tag:
    if end > opener[3] and text[end - 1] == "\r":
        end -= 1
    return (MISSING, opener[1], end, end, "")
