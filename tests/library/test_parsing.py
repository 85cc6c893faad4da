import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import pytest

from evidentiality import TextTooLongError, gate, parse

FILES = sorted(Path(__file__).parent.glob("notation*.jsonl"))
CASES = [json.loads(line) for path in FILES for line in path.read_bytes().splitlines()]


def read(text):
    document = parse(text)
    return [f"{span.label}:{span.text}" for span in document.spans], [problem.code for problem in document.problems]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_notation_by_example(case):
    document = parse(case["text"])
    assert sorted({problem.code for problem in document.problems}) == case["problems"]
    if not case.get("any_spans"):
        assert [[span.label, span.text] for span in document.spans] == case["spans"]
    if "sources" in case:
        assert [span.source for span in document.spans] == case["sources"]
    if "gate" in case:
        assert gate(case["text"]).allowed == case["gate"]


@pytest.mark.parametrize(
    "text",
    [
        "( m )It holds.(/ m: log)",
        "(M) It holds. (/m:log)",
        "(m)\nIt holds.\n(/m: log)",
        "(m)It holds.(/m, log)",
        "(m)It holds.(/m - log)",
        "(m)It holds.(/m–log)",
        "(m)It holds.(/m -- log)",
        "(m)It holds.(/m log)",
        "(m)It holds.(/m:\nlog)",
        "（m）It holds.(/m，log）",
        "（ｍ）It holds.（／ｍ：log）",
        "(m)\u00a0It holds.(\u00a0/m: log)",
        "*(m)*It holds.*(/m: log)*",
        "__(m)__ It holds. __(/m: log)__",
        "***(m)***It holds.***(/m: log)***",
        "**(m)** It holds. (/m: log)",
        "(m)It holds.**(/m: log)**",
        "> 1. _(m)It holds.(/m: log)_",
        "~~~\r\n(m)It holds.(/m: log)\r\n~~~",
        "```(m)It holds.(/m: log)```",
        "It`s so: (m)It holds.(/m: log), isn`t it",
        "A stray ` here\n(m)It holds.(/m: log) and ` there",
        "Weight (g): (m)It holds.(/m: log)",
        "Depth (m) is logged. (m)It holds.(/m: log)",
        "Finding(m)It holds.(/m: log)",
        '{"reply": "(m)It holds.(/m: log)"}',
    ],
)
def test_ordinary_variations_change_nothing(text):
    assert read(text) == (["m:It holds."], [])
    assert parse(text).spans[0].source == "log"


@pytest.mark.parametrize(
    "text",
    [
        "Enter the mass (g) and the height (m).",
        "**Weight (g)**: 12",
        "**Weight** (g) is logged",
        "Weight (g)\n12\nHeight (m)\n3",
        "Area (m)² and speed (m)/s",
        "Mass [dry] (g) = 12",
        "See rule 4(b)(g) and 12(m).",
        "Under paragraph (g) of the lease, and (m) too.",
        "Choose (e) salt, (f) milk, or (g) soup.",
        "(g) soup\n(h) bread",
        "(F) Milk\n(G) Soup",
        "- (k) pens\n- (l) ink\n- (m) paper",
        "(s) one\n(t) two\n(u) three",
        "(f)milk\n(g)soup\n(h)tea",
        "(d) Open on Sundays.",
        "(d)Open on Sundays.",
        "f(g)(x) + norm(u)*2",
        'The label "(g)" marks a guess.',
        "We use (u), (m) and (g).",
        "Close it with `(/g)`, or ``(/m: a `source`)``.",
        "Write `(m)claim(/m: source)` like so.",
        "Files (/mnt/data) and (/usr/bin) and (/m/x).",
        "重量（g）为五",
        "| Mass | (g) | 12 |",
    ],
)
def test_prose_that_looks_like_a_tag(text):
    assert read(text) == ([], [])


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("(g)It is **low**(/g)", ["g:It is **low**"]),
        ("**(g)It is **low**(/g)**", ["g:It is **low**"]),
        ("(g)So **(u)**62 t**(/u)** is short.(/g)", ["g:So 62 t is short.", "u:62 t"]),
        ("(g) Given (u) 62 t (/u), we are short. (/g)", ["g:Given 62 t, we are short.", "u:62 t"]),
        ("(g)A so (g) b (/g) c(/g)", ["g:A so b c", "g:b"]),
        ("(g)(u)(m)a(/m: log)(/u)(/g)", ["g:a", "u:a", "m:a"]),
        ("(g)a(/g)(g)b(/g)", ["g:a", "g:b"]),
        ("I think (g) plot(g) is slow (/g).", ["g:plot(g) is slow"]),
        ("Weight (g) is off, so (g) it may be wet (/g).", ["g:it may be wet"]),
        ("(u)Pick (c) tea or (d) oil.(/u)", ["u:Pick (c) tea or (d) oil."]),
        ("(g)Items: (f) milk, (g) soup.(/g)", ["g:Items: (f) milk, (g) soup."]),
        ("(f) milk\n(g) soup\n\n(g) It may do. (/g)", ["g:It may do."]),
        ("库存（g）可能不足（/g）", ["g:可能不足"]),
    ],
)
def test_the_claim_of_each_span(text, spans):
    assert read(text) == (spans, [])


@pytest.mark.parametrize(
    ("text", "spans", "problems"),
    [
        ("(g) It may snow.", ["g:It may snow."], ["unclosed"]),
        ("- **(g)** It may snow.", ["g:It may snow."], ["unclosed"]),
        ("Outlook: (g) It may snow.", ["g:It may snow."], ["unclosed"]),
        ("I think (g)it may snow", ["g:it may snow"], ["unclosed"]),
        ("Volume (l) is 4.\n(m) It holds.", ["m:It holds."], ["unclosed"]),
        ("(g)One\ntwo.\r\n \r\nThree.", ["g:One\ntwo."], ["unclosed"]),
        ("(g)One.\n\n(g)Two.(/g)", ["g:One.", "g:Two."], ["unclosed"]),
        ("(g)One.\n(g)Two.", ["g:One.", "g:Two."], ["unclosed", "unclosed"]),
        ("(g)One (u)two(/g) three", ["g:One two", "u:two"], ["unclosed"]),
        ("(g)One (u)two\n\nthree(/u)", ["g:One", "u:two\n\nthree"], ["unclosed"]),
        ("(m)One.(/m: count sh\n(g)Two.(/g)", ["m:One.", "g:Two."], ["unclosed"]),
        ("(m)One.(/m: sheet (page 2)", ["m:One."], ["unclosed"]),
        ("(g)One.(/g", ["g:One."], ["unclosed"]),
        ("(g)One.(/g)(/g)", ["g:One."], ["unopened"]),
        ("(g)One (/u) two.(/g)", ["g:One (/u) two."], ["unopened"]),
        ("Weight (g) is 5.(/m: log)", [], ["unopened"]),
        ("(m)One.(/g)", ["m:One."], ["mismatched"]),
        ("(m)One.(/g) (g)Two.(/m: log)", ["m:One.", "g:Two."], ["mismatched", "mismatched"]),
        ("(g)One (u)two(/g) three(/g)", ["g:One two three", "u:two"], ["mismatched"]),
        ("(m)One (g)two(/m: log) three(/g)", ["m:One two", "g:two"], ["overlap"]),
        ("(u)(/u: Dale)", ["u:"], ["empty"]),
        ("**(g)** **(/g)**", ["g:"], ["empty"]),
    ],
)
def test_faults_are_mended_and_reported(text, spans, problems):
    assert read(text) == (spans, problems)


@pytest.mark.parametrize(
    ("note", "source", "checked_by", "unconfirmed"),
    [
        ("log, checked by Agent Ames", "log", "Agent Ames", False),
        ("log checked by Ames", "log", "Ames", False),
        ("log; Checked By Dr. Ames.", "log", "Dr. Ames", False),
        ("log (checked by Ames)", "log", "Ames", False),
        ("log (page 2, checked today)", "log (page 2)", "", False),
        ("log — verified by Ames on Sept 20", "log", "Ames", False),
        ("log, checked Sept 20, 2026, checked by Ames", "log", "Ames", False),
        ("log, checked 2026-09-20 by Ames and Brook", "log", "Ames and Brook", False),
        ("log, checked on the 20th of September", "log", "", False),
        ("log, checked by Agent May", "log", "Agent May", False),
        ("log, checked by Agent 2", "log", "Agent 2", False),
        ("log, checked by Ames (warehouse)", "log", "Ames", False),
        ("checked by Ames, Brook and Cruz", "", "Ames, Brook and Cruz", False),
        ("log, checked at the gate", "log", "", False),
        ("checked by Ames, log, page 2", "log, page 2", "Ames", False),
        ("checked by Ames against the log", "the log", "Ames", False),
        ("checked baggage log", "checked baggage log", "", False),
        ("list of confirmed cases", "list of confirmed cases", "", False),
        ("Agent Dale, citing Northline, unconfirmed", "Agent Dale, citing Northline", "", True),
        ("UNCONFIRMED; Dale", "Dale", "", True),
        ("Dale (unverified)", "Dale", "", True),
        ("Dale - not yet confirmed by Ames", "Dale", "", True),
        ("Dale, **unconfirmed**", "Dale", "", True),
        ("unconfirmed", "", "", True),
        ("Dale, hasn't been confirmed", "Dale", "", True),
        ("Dale, never verified by Ames", "Dale", "", True),
        ("Dale; I could not confirm it with the carrier", "Dale", "", True),
        ("log (could not be verified)", "log", "", True),
        ("Dale, but nobody has checked", "Dale", "", True),
        ("Dale, no confirmation yet", "Dale", "", True),
        ("list of flights with no checked bags", "list of flights with no checked bags", "", False),
    ],
)
def test_the_parts_of_a_note(note, source, checked_by, unconfirmed):
    (span,) = parse(f"(u)It holds.(/u: {note})").spans
    assert (span.note, span.source, span.checked_by, span.unconfirmed) == (note, source, checked_by, unconfirmed)


@pytest.mark.parametrize(
    "note",
    [
        *["checked by Agent Ames", "verified by Coordinator", "checked", "2026-09-15"],
        *["15 September 2026", "Sept. 15, checked by Ames", "checked today at 9am", "checked by Ames, Sept 15"],
        *["source", "SOURCE, checked DATE", "[source]", "{source_name}", "<name of the document>"],
        *["source, checked by X", "what you checked", "...", "?", "N/A", "none", "unknown", "not stated", "TBD"],
    ],
)
def test_a_note_that_names_no_source(note):
    assert read(f"(m)It holds.(/m: {note})")[1] == ["no_source"]


@pytest.mark.parametrize(
    "note",
    ["May invoice", "date stamp", "<https://example.org>", "get_time", "source code", "§4 of lease", "ls", "台账"],
)
def test_a_note_that_names_a_source(note):
    assert read(f"(m)It holds.(/m: {note})")[1] == []


def test_offsets_and_depth():
    text = "So (g)a (u) b (/u: Dale)(/g)"
    outer, inner = parse(text).spans
    assert (text[outer.start : outer.end], outer.depth, outer.closed) == (text[3:], 0, True)
    assert (text[inner.body_start : inner.body_end], inner.depth) == (" b ", 1)
    with pytest.raises(dataclasses.FrozenInstanceError):
        outer.label = "m"


def test_a_problem_prints_its_place_a_caret_and_the_fix():
    (problem,) = parse("Report\r\n库存 (g)It may\x1b snow.").problems
    assert str(problem).split("\n") == [
        "line 2, column 4: (g) is never closed.",
        "    库存 (g)It may\ufffd snow.",
        "         ^^^",
        "Add (/g) where the claim ends.",
    ]


def test_nesting_past_the_limit_is_one_problem():
    assert not parse("(g)a " * 64 + "(/g)" * 64).problems
    spans, problems = read("(g)a " * 2000 + "(/g)" * 2000)
    assert (len(spans), problems) == (64, ["too_deep"])


@pytest.mark.parametrize("function", [parse, gate])
def test_what_cannot_be_parsed_is_refused_clearly(function):
    with pytest.raises(TextTooLongError, match="limit is 2,000,000"):
        function("a" * 2_000_001)
    with pytest.raises(TypeError, match="Decode it first"):
        function(b"(g)a(/g)")


def test_importing_the_library_loads_only_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import evidentiality\n"
        "print(*sorted({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout.split() == ["evidentiality"]  # Lark waits for the first tag.
