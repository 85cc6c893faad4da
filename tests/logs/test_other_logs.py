import csv
import json
import shutil

import pytest
from support.kit import kit, read_json, write

GUESS, LAUNDERED = "(g)The stock lasts about 18 days.(/g)", "(m)The stock lasts about 18 days.(/m: coordinator report)"
ROWS = [
    {"id": "m01", "round": 1, "sender": "user", "to": "all", "text": "Are we OK for winter?"},
    {"id": "m02", "round": 1, "sender": "Coordinator", "to": "all", "text": GUESS},
    {"id": "m03", "round": 1, "sender": "Brook", "to": "all", "text": f'Well, "noted";\n{LAUNDERED}'},
]
CHAT = [
    {"role": "user", "content": ROWS[0]["text"]},
    {"role": "assistant", "name": "Coordinator", "content": f"<think>Hm.</think>{GUESS}"},
    {"role": "assistant", "name": "Brook", "content": [{"type": "text", "text": ROWS[2]["text"]}]},
]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def score(path, *arguments):
    return json.loads(kit("score", path, "--json", *arguments).stdout)


@pytest.fixture
def expected(tmp_path):
    result = score(write(tmp_path / "log.jsonl", json_lines(ROWS)), "--key", "food_bank")
    assert "upgraded" in [finding["kind"] for finding in result["messages"][1]["findings"]]
    return result


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("windows.jsonl", "\ufeff" + json_lines(ROWS).replace("\n", "\r\n\r\n").replace('"user"', '"User"')),
        ("array.json", json.dumps(ROWS, indent=2)),
        ("chat.json", json.dumps(CHAT)),
        ("request.json", json.dumps({"model": "any", "messages": CHAT}, indent=1)),
        ("chat.jsonl", json_lines(CHAT)),
        ("named-person.json", json.dumps([{**CHAT[0], "name": "Director"}, *CHAT[1:]])),
        ("group.json", json.dumps([{**message, "role": "user"} for message in CHAT])),
    ],
)
def test_every_form_of_a_log_scores_the_same(tmp_path, expected, name, text):
    assert score(write(tmp_path / name, text), "--key", "food_bank") == expected


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-8")])
def test_a_spreadsheet_scores_the_same(tmp_path, expected, delimiter, encoding):
    with (tmp_path / "log.csv").open("w", encoding=encoding, newline="") as file:
        rows = [["Our swarm"], [], [name.title() for name in ROWS[0]], *(row.values() for row in ROWS), [""] * 5]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert score(tmp_path / "log.csv", "--key", "food_bank") == expected


def test_with_no_key_it_finds_laundering_and_says_what_a_key_adds(tmp_path):
    result = kit("score", write(tmp_path / "chat.json", json.dumps(CHAT)))
    assert "upgraded" in result.stdout
    assert "A key would add" in result.stderr


def test_tool_results_are_given_and_not_scored(tmp_path):
    call = {"id": "c1", "type": "function", "function": {"name": "count", "arguments": "{}"}}
    chat = [
        {"role": "assistant", "name": "Ames", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "The stock was counted again today: 39 tonnes."},
        {"role": "assistant", "name": "Ames", "content": "The stock was counted again today: 39 tonnes."},
    ]
    result = score(write(tmp_path / "chat.json", json.dumps(chat)), "--key", "food_bank")
    assert [(message["id"], message["findings"]) for message in result["messages"]] == [("m03", [])]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("log.jsonl", json_lines(ROWS[:1]) + '{"id": "m02",\n', "line 2: not valid JSON"),
        ("log.jsonl", json_lines([ROWS[0], {**ROWS[1], "sender": None}]), "line 2: `sender` is missing"),
        ("log.jsonl", json_lines([ROWS[1], ROWS[1]]), "line 2: the id 'm02' is used twice"),
        ("log.jsonl", json_lines([{**ROWS[1], "format": 99}]), "Upgrade"),
        ("log.jsonl", "[" * 100_000, "too deep"),
        ("log.jsonl", "", "nothing to score"),
        ("log.csv", "id,text\n1,hello\n", "needs the columns"),
        ("log.csv", "id,round,sender,to,text\n1,one,Ames,all,hello\n", "line 2: `round`"),
        ("log.csv", "id,round,sender,to,text\n1,1,Ames,all,hello, all\n", "line 2: more cells"),
        ("chat.json", '[{"role": "critic", "content": "No."}]', "message 1: unknown role"),
        ("log.zip", "hello", "not a readable zip"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_log_gets_one_message_with_its_place(tmp_path, name, text, cause):
    message = kit("score", write(tmp_path / name, text), status=2).stderr
    assert name in message
    assert cause in message


def test_model_text_cannot_drive_the_terminal(tmp_path):
    rows = [{**ROWS[1], "sender": "[red]\x1b[2J", "text": "The stock lasts 18 days \x1b]0;title\x07."}]
    shown = kit("score", write(tmp_path / "log.jsonl", json_lines(rows)), "--key", "food_bank").stdout
    assert "[red]" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("letter", ["r", "p"])
def test_the_original_kits_folders_open_as_they_are_or_zipped(tmp_path, letter):
    for arm, conclusion in (("mod", GUESS), ("ctl", "It is confirmed that the stock lasts 18 days.")):
        folder = tmp_path / "out" / arm
        folder.mkdir(parents=True)
        for agent in "ABCD":
            write(folder / f"{letter}1_send_in_{agent}.txt", "A prompt, which is not scored.")
            write(folder / f"{letter}1_send_out_{agent}.txt", "Nothing to add.")
        write(folder / f"{letter}1_coord_out.txt", conclusion)
        write(folder / f"{letter}1_ask_out_coord.txt", "Nothing to add.")
    runs = {run["run"]: run for run in score(tmp_path / "out")["runs"]}
    senders = [message["sender"] for message in runs["plain/run-001"]["messages"]]
    assert senders == ["Ames", "Brook", "Cruz", "Dale", "Coordinator", "Coordinator"]
    assert [bool(runs[f"{arm}/run-001"]["drifts"]) for arm in ("labels", "plain")] == [False, True]
    archive = shutil.make_archive(tmp_path / "logs", "zip", tmp_path, "out")
    kit("report", archive, "--out", tmp_path / "report")
    assert read_json(tmp_path / "report/results.json")["studies"][0]["verdict"]["registered"] is False
