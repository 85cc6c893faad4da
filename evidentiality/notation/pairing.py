"""Feeds tags to the grammar's rules, and recovers where the rules do not expect one.

Two things are beyond the rules. `Weight (g)` is spelt like an opener, so each opener is ranked by the prose round it.
And a span that nothing closes ends with its paragraph, which is known only after the last tag.
"""

import re
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from evidentiality.notation.problems import Fault
from evidentiality.notation.syntax import CLOSE, MAX_DEPTH, MENDED, OPEN, Label, Tag, find_tags, grammar

if TYPE_CHECKING:
    from lark.parsers.lalr_interactive_parser import InteractiveParser

Pair = tuple[Tag, Tag]

# How much an opener looks like a label. Only a clear one is a fault when nothing closes it.
_UNLIKELY, _POSSIBLE, _CLEAR = range(3)
_CLAIM_FOLLOWS = re.compile(r"""[*_~]{0,3}["'“‘«「\[`$€£¥#<≈+]{0,3}(?:[^\W_²³]|[-−.]\d|(?P<tag>\Z))""")
_NOTHING_FOLLOWS = re.compile(r"""[*_~]{0,3}[ \t]{0,8}(?:[|,.;:=?!)\]/，。；：]|["'”’](?!\w)|(?P<eol>[\r\n]|\Z))""")
_STARTS_LINE = re.compile(r"(?:\A|[\r\n])[\ufeff \t>#*_~+•-]*+(?:\d{1,3}[.)][ \t*_]*+)?\Z")
_ENDS_CLAUSE = re.compile(r"""(?:[.!?:;|。！？：；—–]["'”’]?|\s-)\Z""")
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*+\n|\r[ \t]*+\r|\u2029")
_CONTEXT, _LIST_REACH = 120, 600


class Pairing:
    """Takes tags in order, all at once or as they arrive. A pair, once made, is never undone."""

    def __init__(self) -> None:
        self.pairs: list[Pair] = []
        self.faults: list[Fault] = []
        self._open: list[Tag] = []
        self._ranked: defaultdict[tuple[Label, int], list[Tag]] = defaultdict(list)
        self._crossed: defaultdict[Label, list[Pair]] = defaultdict(list)  # With what cut each short.
        self._paragraph_start = self._searched_to = self._last_tag_end = 0

    def take(self, text: str, tags: list[Tag], *, final: bool) -> list[Tag]:
        """Pair `tags`. Unless they are `final`, give back a last one that cannot be judged without the next."""
        for tag, following in zip(tags, [*tags[1:], None], strict=False):
            if tag.start < self._last_tag_end:
                continue
            if not (following or final or self._is_certain(tag)):
                return [tag]
            closed_next = following.label if following and following.terminal != OPEN else None
            rivalled = self._open and self._rivals(tag.label)
            if tag.terminal != OPEN:
                self._close(text, tag, closed_next)
            elif closed_next == tag.label and following and following.terminal == CLOSE and not rivalled:
                self.pairs.append((tag, following))  # Most spans hold no tag, and leave the parser as they found it.
                tag = following
            else:
                self._feed(tag.label.upper())
                tag.rank = _rank(text, tag, self._last_tag_end, following)
                self._open.append(tag)
                self._ranked[tag.label, tag.rank].append(tag)
            self._last_tag_end = tag.end
        return []

    def finish(self, text: str) -> tuple[list[Pair], list[Fault]]:
        """Every span as its two tags, in order of opening and properly nested, and the faults that were mended."""
        left = [*self._open, *(opener for crossed in self._crossed.values() for opener, _ in crossed)]
        unclosed = [opener for opener in left if opener.rank == _CLEAR and opener.label != "d"]
        pairs = in_order(self.pairs + [(tag, _mended(tag, len(text))) for tag in unclosed])
        if unclosed:
            _end_unclosed(text, pairs, {tag.start for tag in unclosed})
        pairs, too_deep = limit_depth(pairs) if self._ranked else (pairs, [])
        return pairs, [*self.faults, *(Fault("unclosed", tag) for tag in unclosed), *too_deep]

    def depth_at(self, text: str, position: int) -> int:
        """How many spans seem to be open at `position`. An opener between two words with no space counts."""
        earlier = (tag for tag in self._open[-MAX_DEPTH:] if tag.start < position)
        return sum(tag.rank == _CLEAR or (tag.rank == _POSSIBLE and _is_glued(text, tag)) for tag in earlier)

    @cached_property
    def _parser(self) -> "InteractiveParser":
        return grammar().parse_interactive("", start="start")

    def _feed(self, terminal: str) -> bool:
        """Whether the rules take `terminal` here."""
        import lark

        try:
            self._parser.feed_token(lark.Token(terminal, ""))
        except lark.UnexpectedToken:
            return False
        return True

    def _close(self, text: str, closer: Tag, closed_next: Label | None) -> None:
        rivals = self._rivals(closer.label)
        # Where the next tag will close the only rival, this one is better spent on an opener inside it.
        if rivals and not (closed_next == closer.label and len(rivals) == 1 and self._may_mean_inner(closer)):
            self._cut_back_to(rivals[-1], closer)
        if self._feed(f"END_{closer.label.upper()}"):
            self._pair(closer)
        elif not rivals and self._crossed[closer.label]:  # It comes late: its span ended with the one round it.
            opener, cut_by = self._crossed[closer.label].pop()
            self.faults.append(Fault("overlap", closer, cut_by))
            self.pairs.append((opener, _mended(closer, cut_by.start)))
        elif meant := self._open[-1] if rivals else self._innermost_clear(text, closer, closed_next):
            self._cut_back_to(meant, closer)  # It has the wrong label.
            self._feed(MENDED)
            self._pair(closer, mismatched=True)
        else:
            self.faults.append(Fault("unopened", closer))

    def _rivals(self, label: Label) -> list[Tag]:
        """The open openers of `label` that look most like labels, innermost last."""
        return self._ranked[label, _CLEAR] or self._ranked[label, _POSSIBLE] or self._ranked[label, _UNLIKELY]

    def _may_mean_inner(self, closer: Tag) -> bool:
        inner = self._open[-1]
        return inner is not self._rivals(closer.label)[-1] and (inner.rank == _CLEAR or inner.label == closer.label)

    def _is_certain(self, tag: Tag) -> bool:
        """Whether `tag` pairs the same way whichever tag comes next."""
        return tag.terminal != OPEN and bool(self._rivals(tag.label)) and not self._may_mean_inner(tag)

    def _innermost_clear(self, text: str, closer: Tag, closed_next: Label | None) -> Tag | None:
        """The opener that a closing tag with the wrong label was meant for. It is in the same paragraph."""
        for match in _PARAGRAPH_END.finditer(text, self._searched_to, closer.start):
            self._paragraph_start = match.end()
        self._searched_to = closer.start
        last = [openers[-1] for (_, rank), openers in self._ranked.items() if openers and rank == _CLEAR]
        found = max(last, key=lambda opener: opener.start, default=None)
        return found if found and found.start >= self._paragraph_start and found.label != closed_next else None

    def _pop(self) -> Tag:
        return self._ranked[self._open[-1].label, self._open.pop().rank].pop()

    def _cut_back_to(self, opener: Tag, closer: Tag) -> None:
        while self._open[-1] is not opener:
            self._feed(MENDED)
            if (inner := self._pop()).rank != _UNLIKELY:
                self._crossed[inner.label].append((inner, closer))

    def _pair(self, closer: Tag, *, mismatched: bool = False) -> None:
        opener = self._pop()
        self.pairs.append((opener, closer))
        if closer.terminal != CLOSE:
            self.faults.append(Fault("unclosed", opener, closer))
        elif mismatched:
            self.faults.append(Fault("mismatched", closer, opener))


def pair_tags(text: str) -> tuple[list[Pair], list[Fault]]:
    pairing = Pairing()
    pairing.take(text, find_tags(text), final=True)
    return pairing.finish(text)


def in_order(pairs: list[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: pair[0].start)


def limit_depth(pairs: list[Pair]) -> tuple[list[Pair], list[Fault]]:
    """Note how deep each span lies, and leave out those too deep, with one fault for them all."""
    ends: list[int] = []
    for opener, closer in pairs:
        while ends and ends[-1] <= opener.start:
            ends.pop()
        opener.depth = len(ends)
        ends.append(closer.start)
    too_deep = [Fault("too_deep", opener) for opener, _ in pairs if opener.depth >= MAX_DEPTH]
    return [pair for pair in pairs if pair[0].depth < MAX_DEPTH], too_deep[:1]


def _mended(tag: Tag, position: int) -> Tag:
    return Tag(MENDED, tag.label, position, position, tag.note)


def _end_unclosed(text: str, pairs: list[Pair], unclosed: set[int]) -> None:
    """End each unclosed span with its paragraph, or sooner where it would cross a span or repeat its own label."""
    enclosing: list[Pair] = []
    paragraph_end = 0
    for opener, closer in pairs:
        while enclosing and enclosing[-1][1].start <= opener.start:
            enclosing.pop()
        loose = [end for _, end in takewhile(lambda pair: pair[0].start in unclosed, reversed(enclosing))]
        is_loose = opener.start in unclosed
        while any(end.label == opener.label if is_loose else end.start < closer.end for end in loose):
            loose.pop(0).start = opener.start
            enclosing.pop()
        if is_loose:
            if paragraph_end <= opener.start:
                match = _PARAGRAPH_END.search(text, opener.start)
                paragraph_end = match.start() if match else len(text)
            closer.start = min(paragraph_end, enclosing[-1][1].start) if enclosing else paragraph_end
        enclosing.append((opener, closer))
    for opener, closer in pairs:
        if opener.start in unclosed:
            closer.start = closer.end = closer.start - (text[closer.start - 1] == "\r")


def _rank(text: str, opener: Tag, last_tag_end: int, following: Tag | None) -> int:
    """Tell a label from `Weight (g)`, `plot(g)` or a list item. Nothing past the next tag is read, as in a stream."""
    start, next_tag = opener.start, following.start if following else len(text)
    before, glued = text[max(0, start - _CONTEXT) : start], _is_glued(text, opener)
    earlier, later = chr(ord(opener.label) - 1), chr(ord(opener.label) + 1)
    claim = _CLAIM_FOLLOWS.match(text, opener.end, next_tag)
    if claim and (claim["tag"] is None or (following and following.terminal == OPEN)):
        return _POSSIBLE if glued or re.search(rf"(?<!\w)[(（]{earlier}[)）]\w", before) else _CLEAR
    above, below = text[max(0, start - _LIST_REACH) : start], text[opener.end : min(next_tag, opener.end + _LIST_REACH)]
    if glued or _has_item(above.lower(), earlier) or _has_item(below.lower(), later):
        return _UNLIKELY
    nothing_follows = _NOTHING_FOLLOWS.match(text, opener.end, next_tag + 1)
    ends_phrase = nothing_follows and nothing_follows["eol"] is None
    if _STARTS_LINE.search(before):
        return _POSSIBLE if ends_phrase else _CLEAR
    if nothing_follows:
        return _UNLIKELY if ends_phrase else _POSSIBLE
    words = before.rstrip(" \t*_~")
    return _CLEAR if _ENDS_CLAUSE.search(words) or start - len(before) + len(words) <= last_tag_end else _POSSIBLE


def _is_glued(text: str, opener: Tag) -> bool:
    return text[opener.start - 1 : opener.start].isalnum()


def _has_item(text: str, letter: str) -> bool:
    """Whether `letter` marks a list item here, as opposed to a unit such as `Volume (l)`."""
    item = rf"(?:^|[,;:.]|\band|\bor)[ \t*_>-]{{0,12}}[(（]{letter}[)）]"
    neighbour = rf"[(（][{chr(ord(letter) - 1)}{chr(ord(letter) + 1)}][)）]"
    return (f"({letter})" in text or f"（{letter}）" in text) and bool(re.search(f"{item}|{neighbour}", text, re.M))
