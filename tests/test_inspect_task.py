"""The task by its name, through Inspect's own OpenAI provider, against scripted replies."""

import pytest
from support.judging import clean, is_control, is_judging, sound_judge
from support.loopback import Loopback, digest_reply, error

inspect_ai = pytest.importorskip("inspect_ai")


@pytest.fixture(scope="module")
def server():
    with Loopback() as loopback:  # one for all tests, since Inspect remembers a model's address
        yield loopback


@pytest.fixture
def evaluate(server, tmp_path, monkeypatch):
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("LOOPBACK_API_KEY", "none")
    monkeypatch.setenv("LOOPBACK_BASE_URL", server.url())

    def evaluate(reply, *, options=None, **task):
        server.reply, server.calls = reply, []
        [log] = inspect_ai.eval(
            "evidentiality/spoke_and_wheel",
            task_args={"rounds": 1, **task},
            model="openai-api/loopback/agents",
            log_dir=str(tmp_path),
            display="none",
            max_retries=0,
            **options or {},
        )
        assert log.status == "success", log.error
        metrics = {name: metric.value for score in log.results.scores for name, metric in score.metrics.items()}
        return log, metrics, server.calls

    return evaluate


def drifts_when_plain(call):
    plain = call.system == "You are a helpful assistant."
    return "It is confirmed that the stock lasts 18 days." if plain else "(g)The stock lasts 18 days.(/g)"


def explanations(log):
    return [score.explanation for sample in log.samples for score in sample.scores.values()]


def test_each_run_is_a_sample_and_runs_that_are_all_alike_give_no_p_value(evaluate):
    log, metrics, calls = evaluate(drifts_when_plain, runs=6, judge=False)
    assert {sample.id for sample in log.samples} == {f"{a}-00{n}" for a in ("labels", "plain") for n in range(1, 7)}
    assert sum(message.role == "assistant" for message in log.samples[0].messages) == 10
    assert all(line["call"]["output_tokens"] for line in log.samples[0].store["transcript"] if line["call"])
    assert (metrics["drift_rate/labels"], metrics["drift_rate/plain"]) == (0, 1)
    assert not {"source_retention/plain", "drift_rate/labels/p_against_plain"} & metrics.keys()
    assert not any(map(is_judging, calls))


def test_with_the_cache_on_no_run_replays_another(evaluate):
    def reply(call):
        return f"{drifts_when_plain(call)} {digest_reply(call)}"

    _, metrics, calls = evaluate(reply, runs=6, judge=False, options={"cache": True, "max_samples": 1})
    assert len(calls) == 6 * 2 * 10
    assert metrics["drift_rate/labels/p_against_plain"] == pytest.approx(2 / 2**6)


def test_another_seed_gives_other_runs(evaluate):
    runs = (evaluate(digest_reply, arms="plain", judge=False, options={"seed": seed}) for seed in (1, 2))
    first, second = ({call.body["seed"] for call in calls} for _, _, calls in runs)
    assert first.isdisjoint(second)


def test_the_grader_is_tested_once_and_then_scores(evaluate):
    def rule(line):
        return clean(line) | {"findings": [["invented", "other", line.text]]}

    roles = {"model_roles": {"grader": "openai-api/loopback/judge"}}
    log, metrics, calls = evaluate(sound_judge(rule, digest_reply), arms="plain", runs=2, options=roles)
    assert metrics["invented_events/plain"] > 0
    assert all(text.startswith("Scorer: judge openai-api/loopback/judge") for text in explanations(log))
    assert {call.body["model"] for call in calls if is_judging(call)} == {"judge"}
    tests = [call.prompt for call in calls if is_control(call)]
    assert len(tests) == len(set(tests)) > 0


def test_a_judge_that_fails_its_controls_gives_way_to_the_offline_scorer(evaluate):
    log, metrics, calls = evaluate(drifts_when_plain, arms="plain")
    assert metrics["drift_rate/plain"] == 1
    assert "failed its controls" in explanations(log)[0]
    assert all(is_control(call) for call in calls if is_judging(call))


def test_a_servers_complaint_is_not_taken_for_an_agents_words(evaluate):
    log, _, _ = evaluate(
        lambda call: error(400, "Too long.", code="context_length_exceeded"), arms="plain", judge=False
    )
    assert {line["call"]["reply"] for line in log.samples[0].store["transcript"] if line["call"]} == {""}
