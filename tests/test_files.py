import json

import pytest

from test_kit.errors import InputError
from test_kit.files import csv_rows, csv_text, read_text
from test_kit.report.pages import json_data, render_page

COLUMNS = frozenset({"id", "text"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf8_opens(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes("one\r\nCafé".encode(encoding))
    assert read_text(tmp_path / "a.txt") == "one\nCafé"


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1)])
def test_another_encoding_is_named_with_its_fix(tmp_path, encoding, line):
    (tmp_path / "a.txt").write_bytes("one\nCafé".encode(encoding))
    with pytest.raises(InputError, match=f"a.txt, line {line}: not UTF-8 text. Save it as UTF-8"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('id,text\n1,"open\n2,b\n', 2),
        ('id;text\n1;a\n2;"open\n3;"closed"\n', 3),
        ('id,text\n1,"two\nlines"\n2,"open', 4),
        ('Title\nid,text,"notes\n1,a,"b"\n', 2),
    ],
)
def test_a_quotation_mark_left_open_is_refused_with_its_line(text, line):
    with pytest.raises(InputError, match=f"line {line}: a cell opens a quotation mark"):
        list(csv_rows(text, "a.csv", COLUMNS))


def test_sound_quoting_is_read():
    rows = csv_rows('id,text\n1,"two\n""lines"""\n"2" , a 5" nail\n', "a.csv", COLUMNS)
    assert [cells["text"] for _, cells in rows] == ['two\n"lines"', 'a 5" nail']


def test_text_stays_text_in_csv():
    assert csv_text([["\x1b[2Ja\x9b\u202e", " =1+1", -1]]) == "\ufffd[2Ja\ufffd\ufffd,' =1+1,-1\r\n"


def test_control_characters_never_reach_a_page(tmp_path):
    (tmp_path / "page.html").write_text("{{ words }}", encoding="utf-8")
    words = "a\x1b[2J\x9b\u202e\ud800"
    assert render_page(tmp_path / "page.html", title="", words=words).decode() == "a\ufffd[2J\ufffd\ufffd\ufffd"
    assert json_data(words).isascii()
    assert json.loads(json_data(words)) == words
