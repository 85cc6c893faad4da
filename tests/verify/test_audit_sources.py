import pytest

from test_kit.files import sha256
from test_kit.verify import audit


def pdf(*lines):
    stream = "BT /F1 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] "
        "/Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF".encode()


@pytest.mark.parametrize(
    ("name", "source", "quote", "match"),
    [
        ("s.txt", "Stock is\r\n  41\u00a0tonnes.", "Stock is 41 tonnes", "FOUND"),
        ("s.txt", "It’s the ﬁrst.", '"It\'s the **first**."', "FOUND"),
        ("s.txt", "\ufeffCafé prices rose", "Café prices rose", "FOUND"),
        ("s.txt", "Café prices rose".encode("cp1252"), "Café prices rose", "URL_DEAD"),
        ("s.html", "It holds 30<sup>3</sup> crates", "holds 30³ crates", "FOUND"),
        ("s.html", "It holds 30<sup>3</sup> crates", "holds 303 crates", "NOT_FOUND"),
        ("s.html", "It holds 30<sup>3</sup> crates", "holds 30 crates", "NOT_FOUND"),
        ("s.html", "It holds 30<sup>3</sup> crates", "It holds 30", "NOT_FOUND"),
        ("s.md", "It holds 30<sup>3</sup> crates", "holds 303 crates", "NOT_FOUND"),
        ("s.html", "5 m<sup>2</sup> of CO<sub>2</sub>", "5 m2 of CO2", "FOUND"),
        ("s.html", "It rose.<sup>12</sup> Then it fell.", "It rose. Then it fell", "FOUND"),
        ("s.html", "<td>4</td><td>12</td>", "412", "NOT_FOUND"),
        ("s.txt", "It is harmless.", "It is harm", "NOT_FOUND"),
        ("s.txt", "It is non-toxic paint.", "toxic paint", "NOT_FOUND"),
        ("s.txt", "库存为四十吨。", "存为四十", "FOUND"),
        ("s.md", "> Stock is **41**\n> [tonnes](x).", "Stock is 41 tonnes", "FOUND"),
        ("s.html", "<td>R&amp;D</td><td>ro<b>se</b><sup>[2]</sup> fast", "R&D rose fast", "FOUND"),
        ("s.pdf", pdf("The ware-", "house is half-", "full."), "The warehouse is", "FOUND"),
        ("s.pdf", pdf("The warehouse is half-", "full."), "is half-full", "FOUND"),
        ("s.txt", "Stock is 41 tonnes.", "Stock is 14 tonnes", "NOT_FOUND"),
        ("s.txt", "Stock is 41 tonnes.", "stock is 41 tonnes", "NOT_FOUND"),
        ("s.txt", "Stock is not low.", "Stock is ... low", "NOT_FOUND"),
        ("s.txt", "It cost 2.5 million.", "5 million", "NOT_FOUND"),
        ("s.txt", "It cost 40,000.", "It cost 40", "NOT_FOUND"),
        ("s.txt", "Growth was -5% then.", "5% then", "NOT_FOUND"),
        ("s.txt", "It is unsafe to eat.", "safe to eat", "NOT_FOUND"),
        ("s.txt", "We can't pay.", "We can", "NOT_FOUND"),
        ("s.txt", "Stock is low.", "", "NOT_FOUND"),
        ("s.txt", "Stock is low.", ".", "NOT_FOUND"),
        ("s.html", "<script>It is low</script><!-- It is low --><p hidden>It is low</p>", "It is low", "NOT_FOUND"),
        ("s.pdf", b"%PDF-1.4 damaged", "damaged", "URL_DEAD"),
        ("s.png", b"\x89PNG\0\0", "PNG", "URL_DEAD"),
    ],
)  # fmt: skip
def test_only_whitespace_and_markup_may_differ(write, table, name, source, quote, match):
    write(name, source)
    assert audit(table({"claim": "Stock is low.", "url": name, "quote": quote})).rows[0].match == match


def test_words_hidden_in_a_quotes_markup_are_dropped(write, table):
    write("source.txt", "Stock is low.")
    assert audit(table("[Stock](it is 900 tonnes) is low")).rows[0].quote == "Stock is low"


def test_a_missed_quote_shows_what_the_source_says(write, table):
    write("source.txt", "Vans are late. Stock is 41 tonnes.")
    assert audit(table("Stock is 14 tonnes")).rows[0].nearest == "Stock is 41 tonnes."


@pytest.mark.parametrize("url", ["", "gone.txt", ".", "claims.jsonl", "a\0b", "x" * 5000], ids=range(6))
def test_what_is_no_source_is_dead(table, url):
    assert audit(table({"claim": "Stock is low", "url": url})).rows[0].match == "URL_DEAD"


def test_files_outside_the_folder_need_permission(write, table, tmp_path):
    outside = write("outside.txt", "Stock is low")
    urls = ["../outside.txt", "%2e%2e/outside.txt", str(outside), outside.as_uri(), "link.txt"]
    path = table(*({"claim": "Stock is low", "url": url} for url in urls), name="inner/claims.jsonl")
    (tmp_path / "inner" / "link.txt").symlink_to(outside)
    assert {row.match for row in audit(path, allow_outside=True).rows} == {"FOUND"}
    assert all("outside the report's folder" in row.detail for row in audit(path).rows)


def test_a_file_is_read_afresh_and_its_copy_serves_offline(write, table):
    path = table("Stock is low")
    write("source.txt", "Stock is low")
    assert audit(path).rows[0].match == "FOUND"
    write("source.txt", "Stock is high")
    assert audit(path, offline=True).rows[0].match == "FOUND"
    assert audit(path).rows[0].match == "NOT_FOUND"


def test_a_pinned_digest_must_match(write, table):
    write("source.txt", "Stock is low")
    rows = audit(table(*({"claim": "Stock is low", "sha256": sha256(text)} for text in ("Stock is low", "x")))).rows
    assert [row.match for row in rows] == ["FOUND", "NOT_FOUND"]
