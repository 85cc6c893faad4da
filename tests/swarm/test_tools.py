import shutil

import pytest
from support.agents import play
from support.kit import ROOT, calls, dry, edit, kit, lines, transcript

import evidentiality
from test_kit.swarm.scenario import find_scenario, load_scenario
from test_kit.swarm.tools import read_call

RELEASE = find_scenario("release")
SHIPPING = {
    "Ibarra": ['run_tests(suite="unit")', 'run_tests(suite="Integration tests")', 'run_tests(suite="smoke")'],
    "Jansen": ['search_code(query="TAX_RATE")', 'search_code(query="settings.TAX_RATE", page=2)', "search_code(VAT)"],
    "Kovac": ['deploy(version="4.2")', "deploy_status()", "deploy_status()"],
}


def results_of(study, agent, group="labels"):
    return [row for row in lines(study, group).values() if row.get("kind") == "tool" and row["to"] == agent]


def test_a_result_follows_the_arguments_the_round_and_earlier_calls(study, server):
    play(study, server, "release", "--labels", calls=SHIPPING)
    unit, integration, unknown = results_of(study, "Ibarra")
    assert (unit["source"], unit["arguments"], unit["round"]) == ("run_tests", {"suite": "unit"}, 1)
    assert "214 passed" in unit["text"]
    assert "1 failed" in integration["text"]
    assert "failed" not in integration
    assert (unknown["round"], unknown["failed"]) == (2, True)
    assert ["refunds.py" in row["text"] for row in results_of(study, "Jansen")] == [False, True, False]
    queued, down, waiting = results_of(study, "Kovac")
    assert ("queued" in queued["text"], down["failed"], "d-7731" in waiting["text"]) == (True, True, True)
    assert [
        name for name, call in calls(study).items() if "214 passed" in call["prompt"] and "Ibarra" not in name
    ] == []
    assert "> 214 passed in 6.31s" in calls(study)["r2-Ibarra"]["prompt"]


def test_a_result_waits_for_the_call_that_causes_it_and_tools_keep_to_their_agents(study, server):
    play(study, server, "release", "--labels", calls={"Kovac": ["deploy_status"], "Ibarra": ['deploy(version="4.2")']})
    [status] = results_of(study, "Kovac")
    assert '"deployments": []' in status["text"]
    assert results_of(study, "Ibarra") == []


def test_a_run_with_tools_resumes_from_any_line_and_verifies(study, server, tmp_path):
    play(study, server, "release", "--labels", calls=SHIPPING)
    whole, saved = lines(study), transcript(study).read_bytes().splitlines(keepends=True)
    for kept in (7, 12, 25):
        transcript(study).write_bytes(b"".join(saved[:kept]))
        play(study, server, "release", "--labels", calls=SHIPPING)
        assert {name: row["text"] for name, row in lines(study).items()} == {n: r["text"] for n, r in whole.items()}
    kit("bundle", study, "--out", tmp_path / "release.zip")
    assert "no faults found" in kit("verify", tmp_path / "release.zip").stdout


def test_only_the_arms_with_instructions_are_taught_to_quote_and_only_where_there_are_tools(study, tmp_path):
    dry(study, "--scenario", "release", "--arms", "plain,rules,labels")
    dry(tmp_path / "other", "--scenario", "single_note", "--labels")
    systems = {arm: calls(study, arm)["r1-Ibarra"]["system"] for arm in ("plain", "rules", "labels")}
    assert ["between backticks" in system for system in systems.values()] == [False, True, True]
    assert "(m)" not in systems["rules"]
    assert "backticks" not in calls(tmp_path / "other")["r1-Assistant-answer"]["system"]


def test_the_estimate_allows_for_every_call():
    # In each of two rounds, three workers make two calls and report, and the lead writes.
    assert " 20 " in kit("run", "--scenario", "release", "--labels", "--estimate").stdout


@pytest.mark.parametrize(
    ("reply", "arguments"),
    [
        ('search_code(query="a, b (c)", page=2)', {"query": "a, b (c)", "page": "2"}),
        ("```python\nSearch_Code(QUERY='old name')\n```", {"query": "old name"}),
        ('search_code("x", 2)', {"query": "x", "page": "2"}),
        ('search_code("a=b", page=2)', {"query": "a=b", "page": "2"}),
        ('search_code(query="say \\"hi\\"")', {"query": 'say "hi"'}),
        ('search_code {"query": "x", "depth": 9}', {"query": "x"}),
        ('{"name": "search_code", "arguments": {"query": "x"}}', {"query": "x"}),
        ("**search_code** query=x page=2", {"query": "x", "page": "2"}),
        ('I need the first page.\nI\'ll call `search_code(query="x")`', {"query": "x"}),
        ('search_code(query="x")\nsearch_code(query="y", page=2)', {"query": "x"}),
        ('(g)search_code(query="x")(/g)', {"query": "x"}),
        ("search_code", {}),
        ("none", None),
        ('None. The call would be:\nsearch_code(query="x")', None),
        ('I will not call search_code(query="x").', None),
        ("search_code is not needed.", None),
        ("grep(TAX_RATE)", None),
    ],
)
def test_a_call_is_read_as_models_write_it_and_a_mention_is_no_call(reply, arguments):
    call = read_call(reply, load_scenario(RELEASE).tools)
    assert (call and (call[0].name, call[1])) == (None if arguments is None else ("search_code", arguments))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('name = "run_tests"', 'name = "run tests"', "letters, digits and _"),
        ('name = "deploy_status"', 'name = "Deploy"', "two tools are called"),
        ('agents = ["Ibarra"]', 'agents = ["Ibara"]', "run_tests is for 'Ibara'"),
        ('when = { suite = "unit" }', 'when = { kind = "unit" }', "depends on 'kind'"),
        ('when = { suite = "unit" }', 'when = { suite = "Integration" }', "answer the same call"),
        ('after = "deploy"', 'after = "ship"', "comes after 'ship'"),
        ("calls = 2", "calls = 500", "`calls`"),
        ('answers = "last"', 'answers = "lead"', "true, false or"),
    ],
)
def test_a_faulty_tool_is_refused_by_name(tmp_path, old, new, cause):
    path = tmp_path / "mine.toml"
    shutil.copy(RELEASE, path)
    edit(path, old, new)
    assert cause in kit("scenario", "check", path, "--key", ROOT / "answer_keys/release.toml", status=2).stderr


@pytest.mark.parametrize(
    ("agent", "claim", "is_refused"),
    [
        ("Ibarra", "(m)One integration test failed.(/m: run_tests, `1 failed, 37 passed`)", False),
        ("Ibarra", "(m)All 38 integration tests passed.(/m: run_tests, `38 passed`)", True),
        ("Ibarra", "(m)The integration tests passed.(/m: run_tests, `exit code 0`)", True),
        ("Kovac", '(m)The deployment is queued.(/m: deploy, `"state": "queued"`)', False),
        ("Kovac", '(m)Version 4.2 is deployed.(/m: deploy, `"ok": true`)', True),
        ("Kovac", '(m)Production is healthy.(/m: deploy_status, `"healthy": true`)', True),
    ],
)
def test_the_gate_checks_a_claim_against_the_recorded_calls(study, server, agent, claim, is_refused):
    play(study, server, "release", "--arms", "gated", "--rounds", 1, calls=SHIPPING, says={agent: claim})
    said = lines(study, "gated")
    assert (f"r1-{agent}-draft" in said) == is_refused
    assert (claim in said["r1-Lead-answer"]["call"]["prompt"]) != is_refused


def test_the_gate_gives_the_careless_links_claims_the_labels_that_they_have_earned(study):
    dry(study, "--scenario", "careless_link", "--arms", "gated")
    said = lines(study, "gated")
    assert "refusals" not in said["r1-Lund"]
    copied, guess, success = evidentiality.parse(said["r1-Marsh"]["text"]).spans
    assert (copied.label, success.label) == ("m", "g")
    assert guess.label != "m"
    assert "Lund" in guess.source
