"""The text that a person would see on an HTML page.

`html.parser` takes quadratic time on tags that never close, so tags are found here by one pattern that cannot fail
once it has started: as in a browser, whatever is left open runs to the end of the page.
"""
# ruff: noqa: SIM905

import re
from collections import defaultdict
from html import unescape
from itertools import groupby

_MARKUP = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(?P<closes>/?)(?P<name>[a-zA-Z][^\s/>]*+)(?P<attributes>(?:[^>=]++|=\s*+(?:\"[^\"]*+\"?|'[^']*+'?)?)*+)>?"
    r"|<[!?/][^>]*+>?",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"([^\s/=]++)(?:\s*+=\s*+(\"[^\"]*+\"?|'[^']*+'?|\S*+))?")
_OVERLONG_ENTITY = re.compile(r"&#\d{20,};?")  # `unescape` raises on thousands of digits

# Their content is not markup, so only their own end tag ends them.
_END_OF_CODE = {
    name: re.compile(rf"</{name}(?=[\s/>])|\Z", re.IGNORECASE)
    for name in ("script", "style", "iframe", "noscript", "noembed", "noframes")
}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_INLINE = """a abbr b bdi bdo big cite code data dfn em font i ins kbd mark nobr q samp small span strong sub sup time
    tt u var wbr""".split()
_BLOCKS = """address article aside blockquote body caption details dialog div dl fieldset figcaption figure footer form
    h1 h2 h3 h4 h5 h6 header hr main nav ol p pre section summary table title ul""".split()
# What may part two pieces of text, from the least to the most. An element that is not listed is parted by a space.
_GAPS = (" ", "\t", "\n", "\n\n")
_GAP_ROUND = (
    dict.fromkeys(_INLINE, "")
    | dict.fromkeys(("td", "th"), "\t")
    | dict.fromkeys(("br", "tr", "li", "dt", "dd", "option"), "\n")
    | dict.fromkeys(_BLOCKS, "\n\n")
)
# End tags may be left out. A start tag ends an open element of the first kinds, unless one of the second is nearer.
_IMPLIED_ENDS = (
    dict.fromkeys(_BLOCKS, (("p",), ("button", "table", "template")))
    | dict.fromkeys(("td", "th"), (("td", "th"), ("table", "template")))
    | dict.fromkeys(("dt", "dd"), (("dt", "dd"), ("dl", "template")))
    | {"li": (("li",), ("ul", "ol", "menu", "template")), "tr": (("tr",), ("table", "template"))}
    | {"option": (("option",), ("select", "datalist", "template"))}
)
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")


def html_text(html: str) -> str:
    """The visible text of a page or a fragment, in linear time.

    Scripts, styles, templates, comments and elements hidden by an attribute are left out; style sheets are not applied.
    Blocks are parted by a blank line, rows and list items by a line end, and cells by a tab. Raised and lowered digits
    stay so: `30<sup>3</sup>` is "30³".
    """
    page, position = _Page(), 0
    while tag := _MARKUP.search(html, position):
        page.write(html[position : tag.start()])
        name, position = (tag["name"] or "").lower(), tag.end()
        if name in _END_OF_CODE:
            if not tag["closes"] and (end := _END_OF_CODE[name].search(html, position)):
                position = end.start()
        elif tag["closes"]:
            page.close(name)
        elif name:
            page.open(name, tag["attributes"])
    page.write(html[position:])
    runs = groupby(filter(None, page.pieces), key=str.isspace)
    return "".join(max(run, key=_GAPS.index) if is_gap else "".join(run) for is_gap, run in runs).strip()


class _Page:
    def __init__(self) -> None:
        self.pieces: list[str] = []  # words, and the gaps between them
        self._open = [("", "")]  # each open element's name, and the gap after it
        self._depths: defaultdict[str, list[int]] = defaultdict(list)  # by name, so that no tag searches `_open`
        self._hidden_from = 0  # the depth of the outermost hidden element, if there is one

    def open(self, name: str, written: str) -> None:
        ended, unless = _IMPLIED_ENDS.get(name, ((), ()))
        if (depth := self._nearest(*ended)) > self._nearest(*unless):
            self._close_from(depth)
        attributes = {key.lower(): value.strip("\"'") for key, value in reversed(_ATTRIBUTE.findall(written))}
        style = "".join(_decoded(attributes.get("style", "")).lower().split())
        hidden = self._hidden_from or _hides(name, attributes, style)
        is_set_apart = "display:" in style and "display:inline" not in style
        gap = "" if hidden else _GAP_ROUND.get(name, " ") or (" " if is_set_apart else "")
        self.pieces.append(gap)
        closes_itself = written.endswith("/") and (name in ("svg", "math") or self._nearest("svg", "math"))
        if name not in _VOID and not closes_itself:
            self._hidden_from = self._hidden_from or (len(self._open) if hidden else 0)
            self._depths[name].append(len(self._open))
            self._open.append((name, gap))

    def close(self, name: str) -> None:
        if depth := self._nearest(name):
            self._close_from(depth)
        elif not self._hidden_from:  # a fragment may start inside an element
            self.pieces.append(_GAP_ROUND.get(name, " "))

    def write(self, markup: str) -> None:
        if self._hidden_from or not markup:
            return
        text = _decoded(markup)
        words = text.strip() if self._nearest("pre") else " ".join(text.split())
        if self._nearest("sup") > self._nearest("sub"):
            is_word = words[:1].isalpha() and words not in ("st", "nd", "rd", "th")
            words = ("^" if is_word else "") + words.translate(_RAISED)
        elif self._nearest("sub"):
            words = words.translate(_LOWERED)
        self.pieces += [self._gap(text.removesuffix(text.lstrip())), words, self._gap(text[len(text.rstrip()) :])]

    def _gap(self, spaces: str) -> str:
        return "\n" if "\n" in spaces and self._nearest("pre") else spaces and " "

    def _nearest(self, *names: str) -> int:
        """How deep the innermost open element with one of these names is; 0 if there is none."""
        return max((self._depths[name][-1] for name in names if self._depths[name]), default=0)

    def _close_from(self, depth: int) -> None:
        while len(self._open) > depth:
            name, gap = self._open.pop()
            self._depths[name].pop()
            self.pieces.append(gap)
        if self._hidden_from >= depth:
            self._hidden_from = 0


def _hides(name: str, attributes: dict[str, str], style: str) -> bool:
    return (
        name in ("template", "datalist")
        or (name == "dialog" and "open" not in attributes)
        or "hidden" in attributes
        or attributes.get("aria-hidden", "").strip().lower() == "true"
        or any(rule in style for rule in ("display:none", "visibility:hidden", "visibility:collapse"))
    )


def _decoded(markup: str) -> str:
    return unescape(_OVERLONG_ENTITY.sub("\ufffd", markup))
