import pytest

from test_kit.errors import InputError
from test_kit.verify import audit

HEADER = "claim_id,tag,claim,url,quote\n"


@pytest.mark.parametrize(
    "report",
    [
        '[F] Stock is low. "only 4 tonnes left" ([source](s.txt))',
        '- **[F]** Stock is low. [Stock report](s.txt "only 4 tonnes left")',
        '1. [F] Stock is low (source: s.txt, quote: "only 4 tonnes left").',
        "[F] Stock is\nlow. — “only 4 tonnes left” s.txt",
        "[F] Stock is low. [s](s.txt)\n> only 4 tonnes left",
        '- [F] Stock is low.\n  - Source: `s.txt`\n  - Quote: "only 4 tonnes left"',
        '[F] Stock is low.[^a]\n\n[^a]: s.txt "only 4 tonnes left"',
        '[F] Stock is low [1].\n\n## References\n1. [Stock report](s.txt): "only 4 tonnes left"',
        '[F] Stock is low. "only 4 tonnes left" [1]\n\n[1]: s.txt',
        'Stock is low [F][1].\n\nSources:\n[1] s.txt "only 4 tonnes left"',
        'Stock is low. [F] (s.txt: "only 4 tonnes left")',
        '|Tag|Claim|Source|Quote|\n|-|-|-|-|\n|[F]|Stock is low.|s.txt|"only 4 tonnes left"|',
        '\ufeff```\n[F] An example.\n```\r\nUse `[F]` for facts.\r\n\r\n[F] Stock is low. [s.txt] "only 4 tonnes left"',
        "[F] Stock is low. 'only 4 tonnes left' (s.txt)",
        "[F] Stock is low. (s.txt: ‘only 4 tonnes left’)",
        '[F] Stock is low. "only 4 tonnes left" (s.txt, p. 2)',
        '[F] Stock is low. "only 4 tonnes left" (s.txt:12-14)',
        '(m)Stock is low.(/m: s.txt, "only 4 tonnes left", checked by Ames)',
        "(m)Stock is low.(/m: s.txt, `only 4 tonnes left`)",
    ],
)
def test_ways_to_cite(write, report):
    write("s.txt", "There are only 4 tonnes left.")
    (row,) = audit(write("report.md", report)).rows
    assert (row.claim.rstrip("."), row.url, row.quote, row.match) == (
        "Stock is low",
        "s.txt",
        "only 4 tonnes left",
        "FOUND",
    )


@pytest.mark.parametrize("cited", ["(`May count.txt`)", "[count](May count.txt)", "(source: <May count.txt>)"])
def test_a_file_name_with_spaces(write, cited):
    write("May count.txt", "There are only 4 tonnes left.")
    (row,) = audit(write("report.md", f'[F] Stock is low. "only 4 tonnes left" {cited}')).rows
    assert (row.claim, row.match) == ("Stock is low.", "FOUND")


def test_apostrophes_are_no_quote(write):
    claim = "In the '90s, the co-op's vans were the drivers' own."
    (row,) = audit(write("report.md", f"[F] {claim} (s.txt)")).rows
    assert (row.claim, row.quote) == (claim, claim.rstrip("."))


def test_a_json_source_is_read_without_its_escapes(write):
    write("s.json", '{"note": "Jars cost \\u00a32\\neach", "more": "and lids"}')
    report = '[F] Cheap. "Jars cost £2 each" (s.json)\n\n[F] Lids. "each and lids" (s.json)'
    assert [row.match for row in audit(write("report.md", report)).rows] == ["FOUND", "NOT_FOUND"]


def test_a_table_saved_in_another_folder_still_finds_its_sources(write, tmp_path):
    write("work/s.txt", "There are only 4 tonnes left.")
    audit(write("work/report.md", '[F] Low. "only 4 tonnes left" (s.txt)'), save_ledger=tmp_path / "saved.csv")
    assert [(row.url, row.match) for row in audit(tmp_path / "saved.csv").rows] == [("work/s.txt", "FOUND")]


def test_a_paragraph_of_statements(write):
    report = "Key: [F] fact, [I] inference.\n# Background\n[F] Vans are old.\n# Result\n"
    report += "We looked. [F] Stock is low. [I] Order more [F2]. [U] Prices vary. [Q] When?"
    rows = audit(write("report.md", report)).rows
    assert [(row.claim_id, row.claim, row.answers_objective, row.cites) for row in rows] == [
        ("F1", "Vans are old.", False, ()),
        ("F2", "Stock is low.", True, ()),
        ("I1", "Order more.", False, ("F2",)),
        ("U1", "Prices vary.", False, ()),
        ("Q1", "When?", False, ()),
    ]


def test_trailing_tags_and_several_sources(write):
    report = "Stock is low [F][1][2]. Order more [I][1].\n\n[1]: https://a.test/x_(y)\n[2]: b.txt"
    assert [(row.claim_id, row.claim, row.url, row.cites) for row in audit(write("report.md", report)).rows] == [
        ("F1", "Stock is low.", "https://a.test/x_(y)", ()),
        ("F1.2", "Stock is low.", "b.txt", ()),
        ("I1", "Order more.", "", ("F1",)),
    ]


@pytest.mark.parametrize(
    "legend",
    [
        "| Tag | Meaning |\n|-|-|\n| [F] | Fact: backed by a source |\n| [O] | Observation: seen by us |\n"
        "| [I] | Inference |\n| [U] | Uncertainty |\n| [Q] | Open question |",
        "| Mark | Use |\n|-|-|\n| **[F]** | Checked against a source |\n| **[I]** | Our reasoning |",
        "| Kind | Tag | Rule |\n|-|-|-|\n| Fact | [F] | Needs a quote |\n| Guess | [I] | Names its facts |",
        "## Legend\n- [F] checked against a source\n- [I] our own reasoning",
        "[F] Fact (has a source)\n\n[I] Inference — follows from facts",
        "Key: [F] = sourced fact, [I] = our reasoning.",
        "Each claim is tagged [F], [O], [I], [U] or [Q] as it applies.",
    ],
)
def test_a_legend_holds_no_claims(write, legend):
    rows = audit(
        write("r.md", f"# Stock\n\n{legend}\n\n## Findings\n[F] Stock is low. (s.txt)\n\n[U] Prices vary.")
    ).rows
    assert [(row.claim_id, row.claim) for row in rows] == [("F1", "Stock is low."), ("U1", "Prices vary.")]


@pytest.mark.parametrize(
    "opening",
    [
        "- [F] Stock is high.\n- [I] Order less.",
        "[F] Fact: stock is high.",
        "## Key findings\n[F] Stock is high. [I] Wait.",
    ],
)
def test_a_fact_with_no_source_is_not_taken_for_a_legend(write, opening):
    facts = audit(write("r.md", f"{opening}\n\n## More\n[F] Vans are late. (s.txt)")).facts
    assert [row.url for row in facts] == ["", "s.txt"]


@pytest.mark.parametrize("asked", ["- [Q1] What does it cost?", "- [Q] What does it cost?", "What does it cost? [Q1]"])
@pytest.mark.parametrize(
    "mention",
    ["Cost is open (see [Q1]).", "[Q1] is the main gap.", "We return to it in [Q1].", "See [Q1] and [F1] below."],
)
def test_an_id_may_be_mentioned_before_its_statement(write, mention, asked):
    rows = audit(write("r.md", f"{mention}\n\n[F1] Stock is low. (s.txt)\n\n{asked}")).rows
    assert [(row.claim_id, row.claim) for row in rows] == [("F1", "Stock is low."), ("Q1", "What does it cost?")]


@pytest.mark.parametrize(
    ("sentence", "pairs"),
    [
        ('[Ames](a.txt) says "rice" while [Dale](b.txt) says "beans and oil".', ["a rice", "b beans and oil"]),
        ('We hold "rice" ([one](a.txt)) and "beans and oil" ([two](b.txt)).', ["a rice", "b beans and oil"]),
        ('[Ames](a.txt) is silent, but [Dale](b.txt) says "beans".', ["b beans"]),
        ('[Ames](a.txt) reported that we hold "rice", unlike [Dale](b.txt).', ["a rice"]),
        ('[Acme](a.txt) reported "beans" ([filing](b.txt)).', ["b beans"]),
        ('[Acme](a.txt) has grown. "beans" ([filing](b.txt))', ["b beans"]),
        ('[Acme](a.txt) holds "beans", according to [the filing](b.txt).', ["b beans"]),
        (
            'Vans run ([one](a.txt)), and we hold "beans" ([two](b.txt)).',
            ['a Vans run, and we hold "beans"', "b beans"],
        ),
        ('We hold "rice" ([one](a.txt), [two](b.txt)).', ["a rice", "b rice"]),
        ('We hold ["rice"](a.txt) and ["beans"](b.txt).', ["a rice", "b beans"]),
    ],
)
@pytest.mark.parametrize("tag", ["[F] ", ""])
def test_each_quote_goes_with_its_own_link(write, tag, sentence, pairs):
    assert [f"{row.url[0]} {row.quote}" for row in audit(write("r.md", tag + sentence)).rows] == pairs


def test_in_an_ordinary_report_each_sentence_with_a_citation_is_a_fact(write):
    report = """# Stock ![logo](logo.png)

We looked at the depot, as [set out below](#method). Dr. Ames found "only 4 tonnes. No more" ([count](a.txt)). That is
low. [The fleet log](b.txt) says "two vans are off the road". Demand rose.[1] Prices fell. [^p] Nobody knows why.

Rent is due. "rent is due in May" (source: c.txt)

The lease is short:

> it ends in June — [lease](d.txt)

- [Our other reports](https://a.test/)

## Sources

1. https://a.test/demand
- The [annual review](https://a.test/review) has more.

[^p]: e.txt "prices fell by 2%"
"""
    assert [(row.claim, row.url, row.quote) for row in audit(write("r.md", report)).facts] == [
        ('Dr. Ames found "only 4 tonnes. No more".', "a.txt", "only 4 tonnes. No more"),
        ('The fleet log says "two vans are off the road".', "b.txt", "two vans are off the road"),
        ("Demand rose.", "https://a.test/demand", "Demand rose"),
        ("Prices fell.", "e.txt", "prices fell by 2%"),
        ("Rent is due.", "c.txt", "rent is due in May"),
        ("The lease is short", "d.txt", "it ends in June"),
    ]


def test_a_labelled_document(write):
    write("s.txt", "Stock is 4 tonnes today.")
    text = "(g)As (m)Stock is 4 tonnes(/m: s.txt), order more.(/g) "
    text += "(u)Vans are late.(/u: Dale, unconfirmed) (m)All is well.(/m)"
    assert [(row.tag, row.match, row.cites) for row in audit(write("note.txt", text)).rows] == [
        ("I", None, ("F1",)),
        ("F", "FOUND", ()),
        ("U", None, ()),
        ("F", "URL_DEAD", ()),
    ]


@pytest.mark.parametrize("name", ["saved.csv", "saved.jsonl"])
def test_a_saved_table_reads_back_and_is_never_overwritten(write, tmp_path, name):
    report = write("report.md", '[F] =2+2 is four, I say. [s](s.txt) "four"\n\n[I] Sums work (from F1).')
    first = audit(report, save_ledger=tmp_path / name)
    assert audit(tmp_path / name).rows == first.rows
    with pytest.raises(InputError, match="already exists"):
        audit(report, save_ledger=tmp_path / name)
    if name.endswith("csv"):
        assert "'=2+2" in (tmp_path / name).read_text(encoding="utf-8")


def test_a_spreadsheets_table(write):
    write("s.txt", "Stock is low")
    text = "\ufeffClaim ID;Tag;Claim;URL;Quote;Answers objective\r\n1;[f];Low.;s.txt;Stock is low;TRUE\r\n;;;;;\r\n"
    rows = audit(write("l.CSV", text + "2;Fact;Low.;s.txt;is low;\r\n3;I;Order 2 vans.;1;;")).rows
    assert [(row.match, row.answers_objective, row.cites) for row in rows] == [
        ("FOUND", True, ()),
        ("FOUND", False, ()),
        (None, False, ("1",)),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("l.csv", "id,claim\n1,x", "needs the columns"),
        ("l.csv", HEADER + "1,X,a,b,c", "line 2: `tag`"),
        ("l.csv", HEADER + "1,F,a,b,c\n1,F,a,b,c", "line 3: the id '1' is used twice"),
        ("l.csv", HEADER + '1,F,a,b,c\n2,F,a,b,"c\n3,F,a,b,c', "line 3: a cell opens a quotation mark"),
        ("l.csv", HEADER + '1,F,a,b,"c\n2,F,a,b,c\n3,F,a,b,a nail of 5"\n', "line 2: a cell opens a quotation mark"),
        ("l.csv", HEADER, "no claims found"),
        ("l.jsonl", "[1]", "not a JSON object"),
        ("l.jsonl", '{"format": 2}', "newer"),
        ("l.jsonl", '{"claim_id": 1, "tag": "F", "claim": "a", "sha256": "abc"}', "64 hex digits"),
        ("r.md", "Only prose.", "no claims found"),
        ("r.md", "(m)Stock is low.", "line 1"),
    ],
)
def test_bad_input_is_explained(write, name, content, message):
    with pytest.raises(InputError, match=message):
        audit(write(name, content))
