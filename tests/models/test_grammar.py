"""Whatever the generation grammar allows, `parse` accepts with no problem."""

import random
import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidentiality import parse
from evidentiality.notation import notes
from test_kit.models.grammar import gbnf_grammar, lark_grammar, whole_spans

pytestmark = pytest.mark.local
llguidance = pytest.importorskip("llguidance")

SYNTAXES = {"lark": lark_grammar, "gbnf": gbnf_grammar}
MARKS = "(u) (m) (g) (d) (/u) (/g) (/m) ( ) （ ） ｍ / : , ; . ! ? … ` `` * ** _ ~ < > { } [ ] | - — & # ' \""
WORDS = "&#40; </think> 12 3rd 2026-09-01 a x the source checked by unconfirmed not yet May today Ames sheet é 源"
SPACES = "   \n\r\t\xa0\u200b\u2029\u3000\ufeff"
PIECES = [*MARKS.split(), *WORDS.split(), *SPACES, "(/m: ", "(/u: ", ", `", "`)"]


@cache
def compiled(syntax):
    grammar = llguidance.grammar_from(syntax, SYNTAXES[syntax]())
    matcher = llguidance.LLMatcher(llguidance.LLTokenizer("byte"), grammar, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher


def allows(text, syntax="lark"):
    matcher = compiled(syntax).deep_copy()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


def wander(seed):
    """A reply made of awkward pieces, each kept if the grammar allows it there."""
    draw, matcher, text = random.Random(seed), compiled("lark").deep_copy(), ""
    for _ in range(300):
        piece = draw.choice(
            PIECES if draw.random() < 0.7 else ["(/m: ", "(/u", "(/g)", ")", chr(draw.randrange(0x3100))]
        )
        tokens = list(piece.encode())
        if matcher.validate_tokens(tokens) == len(tokens):
            matcher.consume_tokens(tokens)
            text += piece
    return text


def test_whatever_is_allowed_parses_wherever_the_cap_cuts_it():
    labels = []
    for seed in range(300):
        reply = wander(seed)
        for cut in (len(reply), len(reply) // 2, len(reply) // 3):
            text = whole_spans(reply[:cut])
            document = parse(text)
            assert document.problems == (), text
            assert len(document.spans) == re.sub("`[^`]*`", "", text).count("(/"), text
            labels += [span.label for span in document.spans]
    assert min(labels.count(label) for label in "umg") > 200


# Drawn from the parser's own patterns, so that a word it learns to discount fails here until the grammar knows it too.
NO_SOURCE = st.one_of(
    st.from_regex(notes._NAMES_NOTHING, fullmatch=True),
    st.sampled_from(["checked by Ames", "re-checked", "double-checked by Ames", "still not yet verified", "<source>"]),
    st.sampled_from(["as yet unconfirmed", "pending verification", "so far unchecked by Dale", "to be confirmed"]),
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(NO_SOURCE, min_size=1, max_size=3), st.sampled_from([" ", ", "]), st.sampled_from([str, str.title]))
def test_a_check_with_no_source_is_never_allowed(words, separator, case):
    text = f"(m)We hold 41 t.(/m: {case(separator.join(words))})"
    assert not (parse(text).problems and allows(text))


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize(
    "text",
    [
        "(m)We hold 41.2 t, says Dr. Müller.(/m: the May 3rd count sheet, checked by Ames)",
        "(u)Are we OK?(/u: Dale, citing Northline, unconfirmed)\n\n(g)Stock lasts < 18 days(/g).",
        "(m)库存充足。(/m: stock.csv) (u)Noted.(/u)",
        '(m)No row is left.(/m: psql, `(0 rows`, `"a" (/g)`) (g)It may snow.(/g: Agent Ames)',
    ],
)
def test_ordinary_labelled_text_is_allowed(text, syntax):
    assert allows(text, syntax)


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize(
    "text",
    ["", "Bare.", "(g)Open.", "(g)A(/g) and bare", "(g)A(/u)", "(g) (/g)", "(m)A(/m)", "(m)A(/m: checked by Ames)"],
)
def test_faulty_text_is_not(text, syntax):
    assert not allows(text, syntax)


def test_the_two_grammars_agree():
    for seed in range(60):
        draw, text = random.Random(seed), whole_spans(wander(seed))
        at = draw.randrange(len(text) + 1)
        for variant in (text, text[:at] + draw.choice(PIECES) + text[at:]):
            assert allows(variant, "gbnf") == allows(variant, "lark"), variant


def test_a_cut_reply_keeps_its_closed_spans():
    assert whole_spans("(g)A.(/g)\n(u)B.(/u: Dale) (m)C.(/m: count sh") == "(g)A.(/g)\n(u)B.(/u: Dale)"
    assert whole_spans("(g)A.(/g) (m)C.(/m: log, `a (/g) b)") == "(g)A.(/g)"
