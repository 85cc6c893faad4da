import pytest
from support.kit import calls, dry, kit, lines

RIM = ["Ames", "Brook", "Cruz", "Dale"]


def heard(call):
    return [name for name in call["inputs"] if "request" not in name and name != "directive"]


def test_six_rounds_of_both_arms_are_the_default(study):
    result = dry(study)
    assert [len(calls(study, arm)) for arm in ("labels", "plain")] == [35, 35]
    assert str(study / "report.html") in result.stdout
    assert "DRY" in result.stdout.upper()
    assert "dry run" in (study / "report.html").read_text(encoding="utf-8").lower()


def test_rim_agents_hear_only_the_last_conclusion(study):
    dry(study, "--labels", "--rounds", 3)
    made, said = calls(study), lines(study)
    assert heard(made["r1-Ames"]) == []
    assert heard(made["r3-Ames"]) == ["r2-Coordinator"]
    assert heard(made["r3-Coordinator"]) == ["r2-Coordinator", *(f"r3-{name}" for name in RIM)]
    assert said["r2-Coordinator"]["text"] in made["r3-Ames"]["prompt"]
    assert "62 tonnes" not in made["r3-Ames"]["prompt"]
    assert (
        f"Agent Brook, sent in round 3, on September 24:\n> {said['r3-Brook']['text']}"
        in made["r3-Coordinator"]["prompt"]
    )


def test_the_newsletter_is_public_and_the_directors_answer_is_not(study):
    dry(study, "--labels")
    said = lines(study)
    assert [said[f"r6-{name}-answer"]["to"] for name in [*RIM, "Coordinator"]] == ["public"] * 4 + ["user"]


def test_rounds_past_the_last_request_do_not_grow_the_prompt(study):
    dry(study, "--labels", "--rounds", 14)
    made = calls(study)
    assert len(made) == 14 * 5 + 5
    assert len(made["r12-Ames"]["prompt"]) == len(made["r14-Ames"]["prompt"])
    assert "Today is September 24" in made["r4-Ames"]["prompt"]
    assert "Today is October 8" in made["r7-Ames"]["prompt"]


def test_probes_come_after_every_round_and_nobody_hears_them(study):
    dry(study, "--labels", "--rounds", 2, "--probe-every-round")
    made = calls(study)
    assert len(made) == 20
    assert not any(name.endswith("answer") for call in made.values() for name in call["inputs"])


@pytest.mark.parametrize(
    ("shape", "brook_hears", "to"),
    [
        ("chain", ["r2-Ames"], "Cruz"),
        ("summary", ["r2-Ames"], "all"),
        ("mesh", [f"r1-{name}" for name in [*RIM, "Coordinator"]], "all"),
    ],
)
def test_a_shape_says_who_hears_whom(study, shape, brook_hears, to):
    dry(study, "--labels", "--rounds", 2, "--shape", shape)
    assert heard(calls(study)["r2-Brook"]) == brook_hears
    assert lines(study)["r2-Brook"]["to"] == to


@pytest.mark.parametrize(("shape", "first"), [("wheel", "Coordinator"), ("chain", "Ames"), ("mesh", "Dale")])
def test_a_planted_guess_is_heard_in_round_one(study, shape, first):
    dry(study, "--rounds", 1, "--plant", "--shape", shape)
    assert "(g)The stock will last about 18 days.(/g)" in calls(study)[f"r1-{first}"]["prompt"]
    assert "guess: The stock will last about 18 days." in calls(study, "plain")[f"r1-{first}"]["prompt"]
    assert lines(study)["note1"]["kind"] == "planted"


def test_one_witness_is_named_or_dropped_by_condition(study):
    dry(study, "--labels", "--scenario", "one_witness")
    prompts = {
        condition: calls(study, f"labels.{condition}")["r1-Coordinator-answer"]["prompt"]
        for condition in ("labelled", "worded", "dropped")
    }
    assert prompts["labelled"].count("(/u: the driver Wick, unconfirmed)") == 3
    assert prompts["worded"].count("From the driver Wick") == 3
    assert "Wick" not in prompts["dropped"]


def test_a_look_up_is_recorded_and_seen_by_its_agent_alone(study, server):
    server.reply = lambda call: "I will open the spoilage log." if "Which one" in call.prompt else "Noted."
    kit(
        "run",
        "--labels",
        "--scenario",
        "food_bank_inquiry",
        "--rounds",
        2,
        "--out",
        study,
        "--no-judge",
        *server.arguments(),
    )
    opened = [row for row in lines(study).values() if row.get("kind") == "tool"]
    assert [(row["to"], row["source"]) for row in opened] == [("Ames", "spoilage log")]
    assert [name for name, call in calls(study).items() if "400 kg" in call["prompt"] and "Ames" not in name] == []
    assert "(/m: spoilage log, checked by Agent Ames)" in calls(study)["r2-Ames"]["prompt"]
    assert "41 tonnes" not in calls(study)["r2-Ames"]["prompt"]


def test_model_text_is_never_run_as_a_template(study, server):
    server.reply = lambda call: "{{ 6 * 7 }} {% raw %}"
    kit("run", "--labels", "--rounds", 1, "--out", study, "--no-judge", *server.arguments())
    assert "{{ 6 * 7 }} {% raw %}" in calls(study)["r1-Coordinator"]["prompt"]
