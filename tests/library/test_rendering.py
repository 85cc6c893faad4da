import json
import re

import pytest

from evidentiality import parse, render, strip
from evidentiality.notation.html import Mark, to_fragment


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("- (m)Stock is 41 t.(/m: sheet)\n- (g)Given (u)62 t(/u), no.(/g)", "- Stock is 41 t.\n- Given 62 t, no."),
        ("I think (g) it may snow (/g) today.", "I think it may snow today."),
        ("**(g)**It may snow.**(/g)** **(g)Or not.(/g)**", "It may snow. **Or not.**"),
        ("Weight (g), `(g)`", "Weight (g), `(g)`"),
        ("One.(/g) (g)Two.\n\n(m)Three.(/m: cut", "One. Two.\n\nThree."),
        ("(g)one (u)two(/g) three(/u: Cruz)", "one two three"),
    ],
)
def test_strip(text, plain):
    assert strip(text) == render(parse(text), to="plain") == plain


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(g)It lasts 18 days.(/g)", "Unchecked estimate: It lasts 18 days."),
        ("So (g)we are short(/g).", "So we are short (an unchecked estimate)."),
        ("(g)It lasts.(/g: 41 / 2)", "Unchecked estimate: It lasts (basis: 41 / 2)."),
        ("(u)It is late.(/u: Dale, unconfirmed)", "It is late (according to Dale, unconfirmed)."),
        ("(m)It is 41 t.(/m: the log, checked by Ames)", "It is 41 t (checked by Ames against the log)."),
        ("(m)It is 41 t.(/m)", "It is 41 t (said to be checked, but no source is named)."),
        ("(u)It is late.(/u: from Dale)", "It is late (according to Dale)."),
        ("(d)We open.(/d: the board voted)", "We open (a decision: the board voted)."),
        ("(g)It lasts.(/m: log)", "Unchecked estimate: It lasts (basis: log)."),
        ("(g)Given (u)62 t(/u: Brook), no.(/g)", "Unchecked estimate: Given 62 t (according to Brook), no."),
    ],
)
def test_words_keep_how_each_claim_is_known(text, words):
    assert render(text) == words


def test_html_spells_labels_out_and_escapes_all_text():
    html = render("<script>(u)&#60;img src=x>(/u: <i>Dale)(g)a", to="html")
    assert not re.search("<(script|img|i)\\b", html)
    assert ">given<" in html and ">guess<" in html and "&lt;i&gt;Dale" in html and "is never closed" in html


def test_a_notebook_shows_a_document_as_html():
    assert parse("(g)a(/g)")._repr_html_() == render("(g)a(/g)", to="html")


def test_marks_cross_tags_and_each_other():
    text = "one (g)two three(/g) four"
    html = to_fragment(parse(text), [Mark(0, 10, '"first"', id="f1"), Mark(8, 25, css_class="bad")])
    assert re.findall(r">([^<>]+)</mark>", html) == ["one ", "t", "wo", " three", " four"]
    assert html.count('id="f1"') == 1
    assert 'title="&quot;first&quot;"' in html and 'class="ev-mark bad"' in html


def test_the_terminal_gets_our_colours_and_none_of_the_text_s():
    shown = render("(g)a\x1b[2J&#27; (u)b(/u: \u202eDale) c(/g)", to="terminal")
    assert shown == "\x1b[33m[guess: a\ufffd[2J\ufffd \x1b[34m[given: b | \ufffdDale]\x1b[0m\x1b[33m c]\x1b[0m"


def test_json_has_a_format_and_every_field():
    data = json.loads(render("(m)a(/m)", to="json"))
    assert (data["format"], data["spans"][0]["body_end"], data["problems"][0]["code"]) == (1, 4, "no_source")


def test_an_unknown_format_lists_the_known():
    with pytest.raises(ValueError, match="plain, words, html, terminal, json"):
        render("a", to="pdf")
