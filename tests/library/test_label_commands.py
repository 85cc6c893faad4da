import json

import pytest
from click.testing import CliRunner

from test_kit.cli import main

SOUND = "(m)Stock is 41 t.(/m: count sheet)\n(g)It may do.(/g)\n"


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], input=stdin)


def test_check_shows_each_fault_with_its_file_and_place(tmp_path):
    (tmp_path / "good.txt").write_text(SOUND, encoding="utf-8")
    (tmp_path / "bad.txt").write_text("Report\r\n(g)It may do.", encoding="utf-8-sig")
    result = run("check", tmp_path / "good.txt", tmp_path / "bad.txt")
    assert result.exit_code == 1
    assert "good.txt: 2 spans, 0 problems" in result.stdout
    assert "bad.txt:2:1: unclosed: (g) is never closed.\n    (g)It may do.\n    ^^^\n    Add (/g)" in result.stdout


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["-"], 0), (["--gate"], 1), (["--allow-guesses"], 0)])
def test_check_reads_standard_input(flags, status):
    assert run("check", *flags, stdin=SOUND).exit_code == status


def test_check_as_json():
    (file,) = json.loads(run("check", "--gate", "--json", stdin=SOUND + "(/u)").stdout)["files"]
    assert (file["passed"], file["spans"], file["problems"][0]["code"]) == (False, 2, "unopened")
    assert file["reasons"] == ['"It may do." is a guess. Check it before acting on it.']


@pytest.mark.parametrize(
    ("to", "expected"),
    [("terminal", "[guess: It may do.]"), ("words", "Unchecked estimate"), ("html", "<!doctype"), ("json", '"spans"')],
)
def test_render_sends_no_control_characters_down_a_pipe(to, expected):
    output = run("render", "--to", to, stdin=SOUND + "\x1b]0;title\x07").stdout
    assert expected in output and "\x1b" not in output


@pytest.mark.parametrize("command", ["check", "render"])
def test_bad_input_is_one_clear_message(command, tmp_path):
    for result, message in [
        (run(command, tmp_path / "absent.txt"), "no such file"),
        (run(command, stdin=b"\xff(g)"), "not UTF-8"),
        (run(command, stdin="a" * 2_000_001), "limit is 2,000,000"),
    ]:
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr
