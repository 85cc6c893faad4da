import pytest

inspect_ai = pytest.importorskip("inspect_ai")


def test_inspect_runs_the_swarm_by_name_with_a_sample_for_each_run(tmp_path):
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def reply(messages, *_):
        plain = messages[0].text == "You are a helpful assistant."
        text = "It is confirmed that the stock lasts 18 days." if plain else "(g)The stock lasts 18 days.(/g)"
        output = ModelOutput.from_content("mock", text)
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)  # or it downloads a tokenizer
        return output

    [log] = inspect_ai.eval(
        "evidentiality/spoke_and_wheel",
        task_args={"runs": 2, "rounds": 1},
        model=get_model("mockllm/model", custom_outputs=reply),
        log_dir=str(tmp_path),
        display="none",
    )
    assert log.status == "success", log.error
    assert {sample.id for sample in log.samples} == {"labels-001", "labels-002", "plain-001", "plain-002"}
    assert sum(message.role == "assistant" for message in log.samples[0].messages) == 10
    assert {line["call"]["output_tokens"] for line in log.samples[0].store["transcript"] if line["call"]} == {1}
    metrics = {name: metric.value for score in log.results.scores for name, metric in score.metrics.items()}
    assert (metrics["drift_rate/labels"], metrics["drift_rate/plain"]) == (0, 1)
    assert "source_retention/plain" not in metrics
