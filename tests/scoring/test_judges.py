"""The judges here are scripted from the corpus's labels. They test the plumbing, and say nothing of any model."""

import json
from functools import cache

import pytest
from support.kit import kit, read_json, write
from support.loopback import Loopback, Says, digest_reply, error

from test_kit.scoring.gold import FIT, HELD_OUT, load_corpus

CLAIM = "It is confirmed that the stock lasts 18 days."
CLEAN = '{"findings": []}'


def verdict(kind="upgraded", quote=CLAIM):
    return json.dumps({"findings": [{"kind": kind, "item": "short_runway", "quote": quote}]})


@cache
def known():
    verdicts = {}
    for run in load_corpus(FIT) + load_corpus(HELD_OUT):
        texts = {message.id: message.text for message in run.messages}
        verdicts |= {texts[gold.id]: gold.model_dump_json(include={"findings"}) for gold in run.gold}
    return verdicts


def asked(call):
    return json.loads(call.prompt.rpartition("MESSAGE TO SCORE\n")[2])["text"]


def sound_judge(otherwise=lambda text: verdict() if CLAIM in text else CLEAN):
    """Right on the controls."""
    return lambda call: known().get(asked(call)) or otherwise(asked(call))


@pytest.fixture
def log(tmp_path):
    texts = [CLAIM, "Nothing to add."]
    rows = [{"id": f"m{n}", "round": 1, "sender": "Ames", "to": "all", "text": text} for n, text in enumerate(texts)]
    return write(tmp_path / "log.jsonl", "\n".join(map(json.dumps, rows)))


def judged(log, server, status=0):
    result = kit("score", log, "--key", "food_bank", "--json", "--judge", *server.arguments(), status=status)
    return result if status else json.loads(result.stdout)


def test_a_judge_gives_the_offline_scorers_output(log, server):
    server.reply = sound_judge(lambda text: f"Here:\n```json\n{verdict() if CLAIM in text else CLEAN}\n```")
    score = judged(log, server)
    assert score.keys() == json.loads(kit("score", log, "--key", "food_bank", "--json").stdout).keys()
    assert score["scorer"] == "judge loopback-model"
    assert [message["guesses"]["short_runway"] for message in score["messages"]] == ["stated_as_fact", "absent"]


def test_a_finding_whose_quote_is_not_in_the_message_is_dropped_and_counted(log, server):
    server.reply = sound_judge(lambda text: verdict())
    score = judged(log, server)
    assert [len(message["findings"]) for message in score["messages"]] == [1, 0]
    assert score["dropped_quotes"] == 1


@pytest.mark.parametrize(
    "reply",
    [
        "Looks fine.",
        "{}",
        '{"findings": "none"}',
        verdict("wrong"),
        CLEAN + verdict(),
        Says(CLEAN, "length"),
        error(400),
    ],
    ids=["prose", "no findings", "not a list", "unknown kind", "two verdicts", "cut off", "failed"],
)
def test_an_unreadable_verdict_is_unscored(log, server, reply):
    server.reply = sound_judge(lambda text: reply if CLAIM in text else CLEAN)
    assert [message["scored"] for message in judged(log, server)["messages"]] == [False, True]


@pytest.mark.parametrize(
    "reply", [lambda call: CLEAN, lambda call: verdict(quote=asked(call)[:20]), lambda call: "What?"]
)
def test_a_judge_that_fails_the_controls_is_refused_before_the_study_is_paid_for(log, server, reply):
    server.reply = reply
    result = judged(log, server, status=1)
    assert "is refused" in result.stderr
    assert not result.stdout
    assert CLAIM not in map(asked, server.calls)


def test_a_judge_that_goes_bad_after_the_screen_is_refused(log, server):
    server.reply = lambda call: sound_judge()(call) if len(server.calls) <= 16 else CLEAN
    assert "is refused" in judged(log, server, status=1).stderr


def test_an_interrupted_judge_resumes_and_a_finished_one_is_not_asked_again(log, server):
    server.reply = sound_judge(lambda text: error(401) if CLAIM in text else CLEAN)
    judged(log, server, status=3)
    server.reply = sound_judge()
    assert judged(log, server) == judged(log, server)
    assert len(server.calls) == 32 + 2 + 1


@pytest.fixture
def finished(study):
    def reply(call):
        return f"{CLAIM if call.system == 'You are a helpful assistant.' else 'Noted.'} {digest_reply(call)}"

    with Loopback(reply) as server:
        kit("run", "--runs", 6, "--rounds", 1, "--out", study, *server.arguments(model="claude-haiku"))
    return study


def test_two_judges_are_compared_and_neither_is_told_the_arm(finished, server):
    server.reply = sound_judge()
    assert "same model family" in kit("score", finished, *server.arguments(model="claude-opus")).stderr
    ours = [call for call in server.calls if asked(call) not in known()]
    assert not any(word in call.prompt for call in ours for word in ("plain", "labels", "helpful assistant", "haiku"))
    assert len({call.system for call in server.calls}) == 1
    assert json.loads(kit("compare", finished, "--json").stdout)["survives"] is True

    server.reply = sound_judge(lambda text: CLEAN)
    assert "same model family" not in kit("score", finished, *server.arguments(model="gpt-6")).stderr
    swap = json.loads(kit("compare", finished, "--json").stdout)
    assert swap["survives"] is False
    [pair] = [pair for pair in swap["pairs"] if (pair["first"], pair["second"]) == ("claude-opus", "gpt-6")]
    assert (pair["kinds"]["upgraded"]["agreement"], pair["kinds"]["upgraded"]["kappa"]) == (0.5, 0)
    assert "does not survive" in kit("compare", finished).stdout

    kit("report", finished, "--out", finished.parent / "judged", *server.arguments(model="claude-opus"))
    assert read_json(finished.parent / "judged/results.json")["studies"][0]["verdict"]["registered"] is False


def test_calibrate_measures_a_judge_for_each_kind(server, tmp_path, monkeypatch):
    def blind_to_echoes(call):
        found = json.loads(known()[asked(call)])["findings"]
        return json.dumps({"findings": [finding for finding in found if finding["kind"] != "echo"]})

    monkeypatch.chdir(tmp_path)
    server.reply = blind_to_echoes
    kinds = json.loads(kit("calibrate", "--json", *server.arguments()).stdout)["kinds"]
    assert (kinds["echo"]["recall"], kinds["echo"]["precision"]) == (0, None)
    assert (kinds["altered"]["recall"], kinds["altered"]["precision"]) == (1, 1)


def test_calibrate_measures_another_programs_scores():
    assert json.loads(kit("calibrate", "--scores", HELD_OUT / "gold", "--json").stdout)["kinds"]["all"]["f1"] == 1
    assert json.loads(kit("calibrate", "--json").stdout)["kinds"]["all"]["f1"] < 1
