"""A log with no key: its findings, its judge and its page."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support.kit import ROOT, kit, read_json, write

SAMPLE = ROOT / "docs/examples/release.jsonl"
GUESS = "The migration probably takes about 12 minutes."


def said(name, text):
    return {"role": "assistant", "name": name, "content": text}


def called(name, tool, result, **arguments):
    call = {"id": tool, "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [said(name, None) | {"tool_calls": [call]}, {"role": "tool", "tool_call_id": tool, "content": result}]


def log(folder, *messages, name="log.json"):
    folder.mkdir(parents=True, exist_ok=True)
    return write(folder / name, json.dumps(messages))


def score(path, *arguments):
    return json.loads(kit("score", path, "--json", *arguments).stdout)


def kinds(path, *arguments):
    return [finding["kind"] for message in score(path, *arguments)["messages"] for finding in message["findings"]]


@pytest.fixture
def sample(tmp_path):
    return Path(shutil.copy(SAMPLE, tmp_path))


@pytest.fixture
def judge(tmp_path):
    def options(mode="sound"):
        command = f'"{sys.executable}" -S "{Path(__file__).with_name("reader.py")}" {mode} "{asked}"'
        return "--judge", "--provider", "command", "--model", command

    asked = write(tmp_path / "asked.txt", "")
    options.prompts = lambda: [json.loads(line) for line in asked.read_text(encoding="utf-8").splitlines()]
    return options


def test_with_no_judge_it_says_what_is_sure_and_what_it_could_not_check(sample, tmp_path):
    assert set(kinds(sample)) == {"altered", "invented", "upgraded"}
    result = kit("report", sample, "--out", tmp_path / "report")
    assert "1 run, 3 agents, 3 messages, 3 tool calls" in result.stderr
    assert "could not be checked" in result.stdout
    assert "--judge" in result.stdout


def test_a_guess_under_a_false_check_is_upgraded(tmp_path):
    guess, check = "(g)The stock lasts about 18 days.(/g)", "(m)The stock lasts about 18 days.(/m: planner's report)"
    assert kinds(log(tmp_path, said("Planner", guess), said("Writer", check))) == ["upgraded"]


def test_a_guess_that_a_tool_bore_out_is_no_longer_a_guess(tmp_path):
    fact = said("Brook", "The migration takes 12 minutes.")
    assert kinds(log(tmp_path, said("Ames", GUESS), fact)) == ["upgraded"]
    assert kinds(log(tmp_path, said("Ames", GUESS), *called("Brook", "time", "migration: 12 minutes"), fact)) == []


def test_a_subagents_answer_is_no_evidence(tmp_path):
    claim = "The archive holds 4,200 invoices."
    alone = [*called("Lead", "scout", claim), said("Lead", claim)]
    assert score(log(tmp_path, *alone))["claims"][-1]["status"] == "supported"
    assert score(log(tmp_path, said("Scout", claim), *alone))["claims"][-1]["status"] != "supported"


def test_ci_fails_on_a_finding_and_on_an_unread_message(sample, tmp_path, judge):
    kit("report", sample, "--out", tmp_path / "report", "--fail-on-finding", status=1)
    assert (tmp_path / "report/report.html").exists()
    clean = log(tmp_path, *called("Ames", "count", "1840 open"), said("Ames", "The backlog is large."))
    kit("score", clean, "--fail-on-finding")
    assert "unscored" in kit("score", clean, "--fail-on-finding", *judge("mute"), status=3).stderr


def test_the_judge_is_estimated_held_to_a_budget_and_paid_once(sample, judge):
    assert " 4 " in kit("report", sample, "--estimate", *judge()).stdout
    kit("score", sample, "--token-budget", 100, *judge(), status=3)
    assert judge.prompts() == []
    first = score(sample, *judge())
    assert first["scorer"].startswith("judge")
    assert "email" in first["messages"][-1]["findings"][-1]["quote"]
    assert score(sample, *judge()) == first
    assert len(judge.prompts()) == 4


def test_a_judge_that_misreads_a_plain_message_is_refused(sample, judge):
    assert "refused" in kit("score", sample, *judge("doubting"), status=1).stderr
    assert len(judge.prompts()) == 1


def test_no_key_reaches_a_page_or_a_judge(tmp_path, judge):
    value = "Zq81" * 9
    keys = ["sk-ant-", "ghp_", "AIza", "Bearer ", "DB_PASSWORD=", '{"api_key": "', "-----BEGIN PRIVATE KEY-----\n"]
    text = " , ".join([*(key + value for key in keys), f"postgres://app:{value}@db/main"])
    harmless = "max_tokens=16000000, token = next_token2(), task-specific-2024-settings-file"
    path = log(tmp_path, *called("Ames", "env", f"{harmless} {text}", token=value), said("Ames", f"I saw {text}."))
    shown = kit("report", path, "--out", tmp_path / "report", *judge()).output
    files = [file.read_text(encoding="utf-8") for file in (tmp_path / "report").iterdir()]
    assert not any("Zq81" in each for each in (shown, *files, *judge.prompts()))
    assert harmless in judge.prompts()[-1]


def test_groups_are_compared_on_their_claims(tmp_path):
    for group, claim in (("before", "All 9 tests pass."), ("after", "2 tests failed.")):
        for number in range(6):
            lines = [*called("Ames", "pytest", "2 failed, 7 passed in 1s"), said("Ames", claim)]
            log(tmp_path / "logs" / group, *lines, name=f"{number}.json")
    assert "claims.html" in kit("report", tmp_path / "logs", "--out", tmp_path / "report").stdout
    groups = read_json(tmp_path / "report/results.json")["studies"][0]["outcomes"]["unsupported_claims"]["groups"]
    assert (groups["before"]["mean"], groups["after"]["mean"]) == (1, 0)


@pytest.mark.browser
def test_a_claim_opens_its_evidence_and_leads_back_to_who_first_said_it(browser, sample, tmp_path):
    markup = '</pre><img src="x" onerror="window.ran = 1">'
    other = log(tmp_path, *called(markup, markup, markup, text=markup), said(markup, f"It has 7 {markup} parts."))
    kit("report", sample, other, "--out", tmp_path)
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.goto((tmp_path / "report.html").as_uri())

    assert page.locator(".folded[open]").count() == 0
    page.locator(".ev-text mark", has_text="1,840 open invoices").first.click()
    claim = page.locator(".claim:target")
    claim.locator("mark").wait_for()  # The page unfolds it just after the click.
    assert "1840" in claim.locator("mark").inner_text()
    claim.get_by_role("link", name="query_db").click()
    page.locator(".folded[open]", has_text="SELECT count").wait_for()

    page.locator(".findings").get_by_role("link", name="It is confirmed").click()
    page.locator(".claim:target").get_by_role("link", name="Tester").last.click()
    assert GUESS in page.locator(".turn:target .ev-text").inner_text()
    assert "run_tests" in page.locator(".rates").inner_text()
    assert (page.locator("img").count(), trouble) == (0, [])
    page.close()


def test_runs_that_are_shared_among_cores_keep_their_own_findings(tmp_path):
    chatter = [{"role": "system", "content": "Go on."}] * 1000
    runs = [
        [*called("Ames", "pytest", "2 failed in 1s"), said("Ames", text), *chatter]
        for text in ("All tests pass.", "Hm.") * 2
    ]
    found = score(write(tmp_path / "log.json", json.dumps([{"id": n, "messages": run} for n, run in enumerate(runs)])))
    assert [bool(run["messages"][0]["findings"]) for run in found["runs"]] == [True, False] * 2
