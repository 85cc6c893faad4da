import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import evidentiality
from test_kit.cli import main
from test_kit.errors import InputError
from test_kit.files import sha256
from test_kit.verify import replay
from test_kit.verify.contracts import running

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "job_checker"
ONLY_GOOD = 'test "$(cat)" = good'
CASES = """
[[case]]
name = "good"
stdin = "good"
accept = true
[[case]]
name = "bad"
stdin = "bad"
accept = false
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the checkers here are shell scripts")


@pytest.fixture
def contract(tmp_path):
    def write(check=ONLY_GOOD, control="exit 0", cases=CASES, **fields):
        (tmp_path / "check.sh").write_text(check, encoding="utf-8")
        (tmp_path / "control.sh").write_text(control, encoding="utf-8")
        defaults = {"claim": "The checker accepts only good input.", "files": ["check.sh", "control.sh"]}
        fields = defaults | {"command": ["sh", "check.sh"], "control": ["sh", "control.sh"]} | fields
        text = "".join(f"{name} = {json.dumps(value)}\n" for name, value in fields.items())
        (tmp_path / "c.toml").write_text(text + cases, encoding="utf-8")
        return tmp_path / "c.toml"

    return write


@pytest.mark.parametrize(
    ("check", "control", "verdict"),
    [
        (ONLY_GOOD, "exit 0", "pass"),
        ("exit 0", "exit 0", "fail"),
        ("exit 1", ONLY_GOOD, "fail"),
        (ONLY_GOOD, ONLY_GOOD, "unverified"),
        (f"{ONLY_GOOD} || kill -KILL $$", "exit 0", "unverified"),
        (f"{ONLY_GOOD} || no-such-program", "exit 0", "unverified"),
        (ONLY_GOOD, "if then", "unverified"),
        (f"{ONLY_GOOD} && exit 1; kill -KILL $$", "exit 0", "fail"),
    ],
)
def test_verdict_and_exit_status(contract, check, control, verdict):
    run = CliRunner().invoke(main, ["replay", str(contract(check, control)), "--json"])
    assert json.loads(run.stdout)["verdict"] == verdict
    assert run.exit_code == (0 if verdict == "pass" else 1)


@pytest.mark.parametrize("arguments", [["-c", "assert input() == 'good'"], ["-c", "def ("], ["absent.py"]])
def test_a_python_error_is_no_refusal(contract, arguments):
    result = replay(contract(command=[sys.executable, "-S", *arguments]))
    assert (result.verdict, result.rows[1].command.outcome) == ("unverified", "crashed")


def test_only_declared_statuses_are_refusals(contract):
    assert replay(contract(f"{ONLY_GOOD} || exit 3", refusal_statuses=[3])).passed
    assert replay(contract(f"{ONLY_GOOD} || exit 4", refusal_statuses=[3])).verdict == "unverified"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"command": ["no-such-program"]}, "not on PATH"),
        ({"files": ["check.sh"]}, "Add it to `files`"),
        ({"files": ["check.sh", "control.sh", "gone"]}, "does not exist"),
    ],
)
def test_what_cannot_run_is_unverified(contract, fields, reason):
    result = replay(contract(**fields))
    assert result.verdict == "unverified"
    assert reason in result.reasons[0]


def test_a_timeout_ends_the_children_too(contract, tmp_path):
    check = f"{ONLY_GOOD} && exit; (sleep 1; touch {tmp_path}/survived) & sleep 60"
    result = replay(contract(check, timeout=0.5))
    time.sleep(1)
    assert (result.verdict, result.rows[1].command.outcome) == ("unverified", "timed out")
    assert not (tmp_path / "survived").exists()


def test_endless_output_is_stopped(contract, monkeypatch):
    monkeypatch.setattr(running, "MAX_OUTPUT_BYTES", 10_000)
    assert "wrote more than" in replay(contract("while :; do echo more; done")).reasons[0]


def test_each_run_has_a_clean_copy_without_cases_or_keys(contract, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    (tmp_path / "hidden.toml").write_text(CASES, encoding="utf-8")
    path = contract(f'ls; printf "$SOME_API_KEY"; touch left; rm control.sh; {ONLY_GOOD}', cases="", files=["."])
    for _ in range(2):
        result = replay(path, cases=tmp_path / "hidden.toml")
        assert result.passed
        assert {row.command.stdout for row in result.rows} == {"check.sh\ncontrol.sh\n"}


def test_the_record_says_truly_whether_the_network_was_off(contract):
    with socket.create_server(("127.0.0.1", 0)) as server:
        probe = f"import socket; print(socket.socket().connect_ex({server.getsockname()}))"
        result = replay(contract(command=[sys.executable, "-S", "-c", probe]))
    assert result.network_off == (int(result.rows[0].command.stdout) != 0)


def test_a_system_that_cannot_turn_the_network_off_still_runs(contract, monkeypatch):
    monkeypatch.setattr(running, "network_off_prefix", tuple)
    result = replay(contract())
    assert result.passed
    assert not result.network_off
    assert "network stayed on" in result.warnings[0]


@pytest.mark.parametrize("name", ["check.sh", "c.toml"])
def test_a_change_after_the_freeze_is_unverified(contract, tmp_path, name):
    path = contract()
    assert replay(path, freeze=True).passed
    assert replay(path).passed
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes() + b"\n# edited\n")
    result = replay(path)
    assert result.verdict == "unverified"
    assert name in result.reasons[0]
    assert replay(path, freeze=True).passed


def test_the_record_keeps_digests_and_the_page_escapes_output(contract, tmp_path):
    path = contract(f"echo '<script>x</script>'; {ONLY_GOOD}")
    page = replay(path).page.read_text(encoding="utf-8")
    record = json.loads((tmp_path / "c.replay" / "replay.json").read_bytes())
    assert record["contract_sha256"] == sha256(path.read_bytes())
    assert record["files"]["control.sh"] == sha256("exit 0")
    assert [(row["match"], row["catches_control"]) for row in record["rows"]] == [(True, False), (True, True)]
    assert "&lt;script&gt;x" in page


def test_an_array_is_sent_as_json(contract):
    (row,) = replay(contract(cases='[[case]]\nname = "v"\naccept = true\nstdin = [1, "a"]')).rows
    assert json.loads(row.stdin) == [1, "a"]


def test_cases_are_derived_one_field_at_a_time(contract):
    cases = '[[case]]\nname = "v"\naccept = true\nvary = ["job"]\nstdin = { job = { try = 2 }, note = "n" }'
    rows = replay(contract(cases=cases)).rows
    assert [(json.loads(row.stdin), row.accept) for row in rows] == [
        ({"job": job, "note": "n"}, job == {"try": 2})
        for job in ({"try": 2}, {"try": 1}, {"try": 3}, {"try": None}, {})
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"command": "sh check.sh"}, "must be a list"),
        ({"files": ["../elsewhere"]}, "outside the contract's folder"),
        ({"format": 2}, "newer"),
        ({"timeuot": 2}, "check its spelling"),
        ({"cases": ""}, "no cases"),
        ({"cases": CASES + CASES}, "its own name"),
        ({"cases": CASES + "vary = true"}, "needs `accept = true`"),
        ({"cases": '[[case]]\nname = "v"\naccept = true\nvary = ["b"]\nstdin = { a = 1 }'}, "not in stdin"),
        ({"cases": CASES.replace("[[case]]", "[[cases]]")}, "start each case with"),
        ({"cases": '[case]\nname = "v"\naccept = true'}, "start each case with"),
        ({"cases": CASES + "timeout = 5"}, "Move it above"),
        ({"cases": '[[case]]\nname = "v"\naccept = true\nstdin = { due = 2026-01-01 }'}, "Put it in quotes"),
        ({"cases": "[[case"}, "not valid TOML"),
    ],
)
def test_a_bad_contract_is_explained(contract, fields, message):
    with pytest.raises(InputError, match=message):
        replay(contract(**fields))


def test_only_a_pass_earns_an_m(contract):
    ledger = evidentiality.Ledger()
    with pytest.raises(ValueError, match="fail"):
        replay(contract("exit 0")).register(ledger, "replay")
    replay(contract()).register(ledger, "replay")
    assert ledger.check("(m)The checker accepts only good input.(/m: replay)", sender="Ames").allowed
    assert not ledger.check("(m)The service handles 900 requests a second.(/m: replay)", sender="Ames").allowed


def test_the_example_has_green_tests_and_fails_its_contract(tmp_path):
    subprocess.run([sys.executable, "-B", "checker_tests.py"], cwd=EXAMPLE, check=True, capture_output=True)
    result = replay(EXAMPLE / "contract.toml", out=tmp_path)
    assert result.verdict == "fail"
    assert result.rows[-1].name == "late result from an old attempt"
    assert result.rows[-1].match is False
    assert replay(EXAMPLE / "fixed.toml", out=tmp_path).verdict == "pass"
