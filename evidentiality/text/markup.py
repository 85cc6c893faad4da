"""The text that a person would see on an HTML page.

`html.parser` takes quadratic time on tags that never close, so tags are found here by one pattern that cannot fail
once it has started: as in a browser, whatever is left open runs to the end of the page.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

_MARKUP = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(?P<closes>/?)(?P<name>[a-zA-Z][^\s/>]*+)(?P<attributes>(?:[^>=]++|=\s*+(?:\"[^\"]*+\"?|'[^']*+'?)?)*+)>?"
    r"|<[!?/][^>]*+>?",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"([^\s/=]++)(?:\s*+=\s*+(\"[^\"]*+\"?|'[^']*+'?|\S*+))?")
_SPACES = re.compile(r"\s+")
_OVERLONG_ENTITY = re.compile(r"&#\d{20,};?")  # `unescape` raises on thousands of digits

# Their content is not markup, so only their own end tag ends them.
_END_OF_CODE = {
    name: re.compile(rf"</{name}(?=[\s/>])|\Z", re.IGNORECASE)
    for name in ("script", "style", "iframe", "noscript", "noembed", "noframes")
}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_INLINE = {
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "dfn", "em", "font", "i", "ins", "kbd", "mark",
    "nobr", "q", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
}  # fmt: skip
_BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "details", "dialog", "div", "dl", "fieldset",
    "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "main", "nav", "ol",
    "p", "pre", "section", "summary", "table", "title", "ul",
}  # fmt: skip
# What may part two pieces of text, from the least to the most. An element that is not listed is parted by a space.
_GAPS = ("", " ", "\t", "\n", "\n\n")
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
_SHIFTED = {
    "sup": str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"),
    "sub": str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋"),
}


def html_text(html: str) -> str:
    """The visible text of a page or a fragment, in linear time.

    Scripts, styles, templates, comments and elements hidden by an attribute are left out; style sheets are not applied.
    Blocks are parted by a blank line, rows and list items by a line end, and cells by a tab. Raised and lowered digits
    stay so: `30<sup>3</sup>` is "30³".
    """
    page = _Page()
    for token in _tokens(html):
        if isinstance(token, str):
            page.write(token)
        elif token.closes:
            page.close(token.name)
        else:
            page.open(token)
    return "".join(page.pieces)


class _HtmlTag(NamedTuple):
    name: str
    closes: bool
    attributes: str


class _OpenElement(NamedTuple):
    name: str
    hidden: bool
    gap: str
    shift: str  # "sup" or "sub" inside either


def _tokens(html: str) -> Iterator[str | _HtmlTag]:
    position = 0
    while found := _MARKUP.search(html, position):
        yield html[position : found.start()]
        position = found.end()
        name = (found["name"] or "").lower()
        if name in _END_OF_CODE:
            if not found["closes"] and (end := _END_OF_CODE[name].search(html, position)):
                position = end.start()
        elif name:
            yield _HtmlTag(name, bool(found["closes"]), found["attributes"])
    yield html[position:]


class _Page:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._gap = ""
        self._open = [_OpenElement("", hidden=False, gap="", shift="")]
        self._depths: defaultdict[str, list[int]] = defaultdict(list)  # by name, so that no tag searches `_open`

    def open(self, tag: _HtmlTag) -> None:
        ended, unless = _IMPLIED_ENDS.get(tag.name, ((), ()))
        if (depth := self._nearest(*ended)) > self._nearest(*unless):
            self._close_from(depth)
        parent = self._open[-1]
        attributes = {name.lower(): value.strip("\"'") for name, value in reversed(_ATTRIBUTE.findall(tag.attributes))}
        style = "".join(_decoded(attributes.get("style", "")).lower().split())
        hidden = parent.hidden or _hides(tag.name, attributes, style)
        gap = "" if hidden else _GAP_ROUND.get(tag.name, " ")
        if not hidden and "display:" in style and "display:inline" not in style:
            gap = gap or " "
        self._widen(gap)
        closes_itself = tag.attributes.endswith("/") and (tag.name in ("svg", "math") or self._nearest("svg", "math"))
        if tag.name not in _VOID and not closes_itself:
            self._depths[tag.name].append(len(self._open))
            self._open.append(_OpenElement(tag.name, hidden, gap, tag.name if tag.name in _SHIFTED else parent.shift))

    def close(self, name: str) -> None:
        if depth := self._nearest(name):
            self._close_from(depth)
        elif not self._open[-1].hidden:  # a fragment may start inside an element
            self._widen(_GAP_ROUND.get(name, " "))

    def write(self, markup: str) -> None:
        element = self._open[-1]
        if element.hidden or not markup:
            return
        text = _decoded(markup)
        self._space(text[: len(text) - len(text.lstrip())])
        if words := text.strip():
            words = words if self._nearest("pre") else _SPACES.sub(" ", words)
            if element.shift == "sup" and words[0].isalpha() and words not in ("st", "nd", "rd", "th"):
                words = f"^{words}"
            self.pieces += [self._gap if self.pieces else "", words.translate(_SHIFTED.get(element.shift, {}))]
            self._gap = ""
        self._space(text[len(text.rstrip()) :])

    def _space(self, spaces: str) -> None:
        if spaces:
            self._widen("\n" if "\n" in spaces and self._nearest("pre") else " ")

    def _nearest(self, *names: str) -> int:
        """How deep the innermost open element with one of these names is; 0 if there is none."""
        return max((self._depths[name][-1] for name in names if self._depths[name]), default=0)

    def _close_from(self, depth: int) -> None:
        while len(self._open) > depth:
            element = self._open.pop()
            self._depths[element.name].pop()
            self._widen(element.gap)

    def _widen(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=_GAPS.index)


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
