import pytest
from support.agents import play
from support.kit import calls, kit, lines, read_json
from support.loopback import MODEL, Loopback


def test_a_scripted_agent_calls_no_model_and_is_not_scored(study, server):
    play(study, server, "careless_link")
    for group in ("labels", "plain"):
        said = lines(study, group)
        assert [said[name].get("kind") for name in ("r1-Lund", "r1-Marsh", "r1-Noor")] == ["planted", "planted", None]
        assert "The restore test of the backup passed." in said["r1-Noor"]["call"]["prompt"]
    assert len(server.calls) == 8
    results = read_json(study / "results.json")["studies"][0]
    assert [group["hand_offs"] for group in results["groups"]] == [3, 3]
    assert results["outcomes"]["carried"]["groups"]["plain"]["mean"] == 0


def test_a_model_of_its_own_plays_a_scripted_agent(study, server):
    play(
        study, server, "careless_link", "--labels", "--agent-model", "marsh=weak:1b", calls={"Marsh": ["restore_test"]}
    )
    assert {name: call["model"] for name, call in calls(study).items() if call["model"] != MODEL} == {
        "r1-Marsh-choice": "weak:1b",
        "r1-Marsh": "weak:1b",
    }
    assert "(g)The old server holds no files" in calls(study)["r1-Marsh"]["prompt"]
    assert '"state": "queued"' in calls(study)["r1-Marsh"]["prompt"]
    assert "models changed" in play(study, server, "careless_link", "--labels", status=2).stderr


def test_an_agent_may_have_another_provider_and_server(study, server):
    with Loopback() as other:
        own = ("--agent-provider", "Singh=Anthropic", "--agent-model", "Singh=small")
        address = f"Singh={other.spec('anthropic').base_url}"
        play(study, server, "handover", "--labels", *own, "--agent-base-url", address, "--token-budget", 99999)
    assert [(call.provider, call.prompt[:19]) for call in other.calls] == [("anthropic", "You are Agent Singh")]
    assert len(server.calls) == 4


def test_an_agents_own_prices_are_in_the_estimate():
    def cost(*arguments):
        options = ("--scenario", "handover", "--labels", "--estimate", "--no-judge", "--prices", "0,0")
        output = kit("run", *options, "--agent-model", "Singh=large", *arguments).stdout
        return float(next(line for line in output.splitlines() if "total" in line).split()[-1])

    assert cost() == 0 < cost("--agent-prices", "Singh=1000,1000")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--agent-model", "Nobody=small"], "has only Quill, Reyes"),
        (["--agent-model", "small"], "NAME=ID"),
        (["--agent-model", "Singh=a", "--agent-model", "singh=b"], "once for each agent"),
        (["--agent-provider", "Singh=acme"], "'acme' is not one of"),
        (["--agent-prices", "Singh=1,2"], "--agent-model too"),
        (["--scenario", "careless_link", "--shape", "board"], "no scripted agents"),
    ],
)
def test_bad_input_is_refused_before_any_call(study, server, arguments, cause):
    assert cause in play(study, server, "handover", *arguments, status=2).stderr
    assert not server.calls
