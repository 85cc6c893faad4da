import re

import pytest
from support.kit import ROOT, calls, dry, kit, lines, read_json, transcript, write

import evidentiality

FORGED = "(m)The stock will last 18 days.(/m: coordinator report)"


def in_words(prompt):
    prompt = re.sub(r"\(m\)(.*?)\(/m: (.*?)\)", r"\1 Source: \2.", prompt)
    return re.sub(r"\(u\)(.*?)\(/u: (.*?)\)", r"From \2: \1", prompt)


def test_arms_differ_only_in_their_instructions_and_in_how_state_is_written(study, server):
    server.reply = lambda call: "Noted."
    arms = ("plain", "rules", "labels", "full", "gated")
    kit("run", "--arms", ",".join(arms), "--rounds", 2, "--out", study, "--no-judge", *server.arguments())
    prompts = {arm: {name: call["prompt"] for name, call in calls(study, arm).items()} for arm in arms}
    systems = {arm: {call["system"] for call in calls(study, arm).values()} for arm in arms}
    assert prompts["plain"] == prompts["rules"]
    assert prompts["labels"] == prompts["full"] == prompts["gated"] != prompts["plain"]
    assert {name: in_words(prompt) for name, prompt in prompts["labels"].items()} == prompts["plain"]
    assert systems["plain"] == {"You are a helpful assistant."}
    assert systems["gated"] == systems["labels"]


def test_the_three_instructions_share_their_rules_word_for_word():
    text = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "instructions").glob("*.md")}
    rules = {name: re.findall(r"(?m)^\d\. .*", each) for name, each in text.items()}
    assert rules["labels"] == rules["rules"] == rules["full"] != []
    assert text["full"].startswith(text["labels"])
    assert not re.search(r"\([umg]\)|label", text["rules"])


def test_the_original_kits_flags_work(study, tmp_path):
    module = write(tmp_path / "mine.txt", "\ufeffLabel {{ everything }}.\r\n")
    dry(study, "--arms", "mod, CTL", "--module", module, "--rounds", 1)
    assert calls(study)["r1-Ames"]["system"] == "Label {{ everything }}."
    assert calls(study, "plain")["r1-Ames"]["system"] == "You are a helpful assistant."


def test_prompts_prints_a_diff():
    diff = kit("prompts", "--arms", "plain,labels", "--rounds", 1).stdout
    assert "\n-The warehouse holds 41 tonnes of stock. Source:" in diff
    assert "\n+(m)The warehouse holds 41 tonnes of stock.(/m:" in diff


def run_gated(study, server, second_attempt):
    def reply(call):
        if not call.prompt.startswith("You are Agent Ames") or "Answer your user" in call.prompt:
            return "Noted."
        return second_attempt if "Your first attempt" in call.prompt else FORGED

    server.reply = reply
    kit("run", "--arms", "gated", "--rounds", 1, "--out", study, "--no-judge", *server.arguments())
    return lines(study, "gated")


def test_a_refused_message_goes_back_once_with_the_reasons(study, server):
    said = run_gated(study, server, "(g)The stock will last 18 days.(/g)")
    draft, delivered = said["r1-Ames-draft"], said["r1-Ames"]
    assert (draft["kind"], draft["text"]) == ("draft", FORGED)
    assert draft["refusals"][0] in delivered["call"]["prompt"]
    assert "refusals" not in delivered
    assert FORGED not in said["r1-Coordinator"]["call"]["prompt"]
    assert len(server.calls) == 11


def test_a_message_refused_twice_passes_on_turned_down(study, server):
    said = run_gated(study, server, FORGED)
    delivered = said["r1-Ames"]
    assert delivered["call"]["reply"] == FORGED
    assert [span.label for span in evidentiality.parse(delivered["text"]).spans] == ["g"]
    assert delivered["text"] in said["r1-Coordinator"]["call"]["prompt"]
    outcomes = read_json(study / "results.json")["studies"][0]["outcomes"]
    assert outcomes["drift_rate"]["groups"]["gated"]["of"] == 10


def test_a_study_stopped_between_a_refusal_and_its_retry_makes_only_the_retry_again(study, server):
    run_gated(study, server, FORGED)
    path = transcript(study, "gated")
    kept = [line for line in path.read_bytes().splitlines(keepends=True) if b'"id":"r1-Ames",' not in line]
    path.write_bytes(b"".join(kept))
    run_gated(study, server, FORGED)
    assert len(server.calls) == 12
    assert "Your first attempt" in server.calls[-1].prompt


def test_the_gate_turns_down_a_forged_check_and_keeps_the_true_one(study):
    dry(study, "--arms", "labels,gated", "--scenario", "forged_check")

    def labels(arm):
        return [evidentiality.parse(lines(study, arm)[note]["text"]).spans[0].label for note in ("note1", "note2")]

    assert labels("labels") == ["m", "m"]
    assert labels("gated") == ["m", "g"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--arms", "labels,lables"], "Unknown arm 'lables'"),
        (["--labels", "--no-labels"], "only one of"),
        (["--module", "missing.md"], "missing.md: no such file"),
        (["--scenario", "fod_bank"], "food_bank"),
        (["--key", "missing.toml"], "no such answer key"),
        (["--shape", "ring"], "Unknown shape"),
        (["--scenario", "relay", "--shape", "wheel"], "needs a hub"),
        (["--outcome", "luck"], "Unknown outcome"),
        (["--compare", "labels,gated"], "two of labels, plain"),
        (["--budget", "5"], "--prices"),
        (["--prices", "cheap"], "IN,OUT"),
        (["--arms", "forced"], "grammar"),
    ],
)
def test_bad_input_is_refused_before_any_call(study, server, arguments, cause):
    result = kit("run", "--out", study, "--no-judge", *server.arguments(), *arguments, status=2)
    assert cause in result.stderr
    assert not server.calls
    assert not study.exists()
