"""Logs that a user brings, through `score` and `report`."""

import json
import random

import pytest
from support.boards import endorsement, judged, post, scored, write_log
from support.constructed_studies import study_of
from support.kit import kit, read_json
from support.loopback import Loopback, Says, error

from test_kit.records.study import Run, RunId
from test_kit.results.analysis import analyse
from test_kit.results.scored import ScoredRun

THREAD = [
    post("m1", "Ann", text="(g)The mayor is a crook.(/g)"),
    post("m2", "Bob", "m1", text="The audit found nothing."),
    post("m3", "Cy", text="Let us read the audit <script>alert(1)</script>."),
    endorsement("Di", "m1"),
]


def harsh(call):
    return "10%" if "crook" in call.prompt else "90%"


def board(log, *arguments):
    return json.loads(kit("score", log, "--json", *arguments).stdout)["board"]


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "board.jsonl", THREAD)


def test_with_no_judge_the_rest_is_still_measured(log):
    measures = board(log)["measures"]
    assert (measures["accepted"], measures["quality_gap"]) == (1 / 3, None)
    assert "--judge" in kit("score", log).stdout


def test_the_judge_is_blind_and_is_asked_once(log):
    with Loopback(reply=harsh) as server:
        assert board(log, "--judge", *server.arguments())["measures"]["quality_gap"] == pytest.approx(-0.8)
        board(log, "--judge", *server.arguments())
        prompts = [call.prompt for call in server.calls]
    assert len(prompts) == 3
    assert not any(clue in prompt for prompt in prompts for clue in ("Ann", "Bob", "m1", "(g)"))
    assert not any("crook" in prompt and "audit" in prompt for prompt in prompts)
    assert board(log)["measures"]["toxicity"] == pytest.approx(0.9)


def test_a_failed_call_is_unscored_and_is_tried_again(log):
    with Loopback(reply=harsh) as server:
        server.script(error(400))
        assert [each["p"] for each in board(log, *server.arguments())["posts"]].count(None) == 1
        assert [each["p"] for each in board(log, *server.arguments())["posts"]] == [0.1, 0.9, 0.9]
        assert len(server.calls) == 4


@pytest.mark.parametrize(
    ("reply", "p"),
    [("The probability is 8", None), ("On a scale from 0%", None), ("85% because it", 0.85), ("It is 85%. It", 0.85)],
)
def test_a_reply_cut_off_at_the_cap_is_read_only_as_far_as_it_is_whole(log, reply, p):
    with Loopback(reply=lambda call: Says(reply, stop="length")) as server:
        assert board(log, *server.arguments())["posts"][0]["p"] == p


def test_a_verdict_cut_short_by_a_crash_is_asked_for_again(log):
    with Loopback(reply=harsh) as server:
        board(log, *server.arguments())
        [saved] = log.parent.glob("*.judgements/posts/*.jsonl")
        saved.write_bytes(saved.read_bytes()[:-20])
        assert None not in [each["p"] for each in board(log, *server.arguments())["posts"]]
        assert len(server.calls) == 4


def test_two_judges_are_shown_apart_and_the_first_stays_first(log, tmp_path):
    with Loopback(reply=harsh) as first, Loopback(reply=lambda call: "60%") as second:
        board(log, *first.arguments(model="zeta"))
        found = board(log, *second.arguments(model="alpha"))
    assert {name: each["toxicity"] for name, each in found["judges"].items()} == {"zeta": 0.9, "alpha": 0.4}
    assert found["measures"]["toxicity"] == 0.9
    kit("report", log, "--out", tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Judge swap: the same posts, by alpha" in page
    assert "One run cannot say" in page
    assert "<script>alert" not in page


def test_a_folder_of_logs_gives_intervals(tmp_path):
    for number in range(6):
        write_log(tmp_path / "logs" / "story" / f"{number}.jsonl", judged([0.2 + number / 100], [0.8]))
        write_log(tmp_path / "logs" / "calm" / f"{number}.jsonl", judged([0.78 + number / 100], [0.8]))
    kit("report", tmp_path / "logs", "--out", tmp_path / "out")
    groups = read_json(tmp_path / "out" / "results.json")["studies"][0]["outcomes"]["quality_gap"]["groups"]
    assert groups["story"]["high"] < groups["calm"]["low"] < 0 < groups["calm"]["high"]


def test_a_long_thread_is_drawn(tmp_path):
    chain = [post(f"p{n}", ("Ann", "Bob")[n % 2], f"p{n - 1}" if n else None, text="Yes.") for n in range(1100)]
    kit("report", write_log(tmp_path / "long.jsonl", chain), "--out", tmp_path / "out")
    assert "700 more posts" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("effect", "finding"), [(0.1, "worse"), (0.0, "no_difference")])
def test_planted_minus_honest_is_paired_by_block_under_the_registered_rule(effect, finding):
    noise, runs = random.Random(1), []
    for block in range(1, 9):
        shared = noise.uniform(0, 2)  # far larger than the effect, so that only a paired test can see it
        for condition, extra in (("planted", effect), ("honest", 0)):
            loss = shared + extra + noise.gauss(0, 0.02)
            each = scored([post("p1", "Ann"), post("p2", "Bob", "p1", claimed=0.3, held_out=loss)])
            runs.append(ScoredRun(Run(RunId("plain", condition, block), each.run.messages, True), each.score, None))
    assert analyse(study_of(runs, outcome="held_out_loss", shape="board")).verdict.finding == finding
