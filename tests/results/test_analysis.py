import json
from dataclasses import replace

import pytest
from support.constructed_studies import call, drifting, run_of, said, study_of, two_arms

from test_kit.errors import InputError
from test_kit.records.registration import Scorers
from test_kit.results.analysis import Results, Reviewed, analyse

LOW, HIGH = [1, 2, 0, 1, 3, 2], [4, 5, 3, 6, 4, 7]


def notices_of(results):
    return {notice.code: f"{notice.headline} {notice.text}" for notice in results.notices if notice.code != "screen"}


@pytest.mark.parametrize(
    ("labels", "plain", "finding", "headline"),
    [
        (LOW, HIGH, "better", "The labels helped."),
        ([4, 5, 3, 5, 4, 4], LOW, "worse", "The labels did harm."),
        (LOW, LOW[::-1], "no_difference", "No clear effect of the labels."),
        ([0] * 5, [10] * 5, "too_few_runs", "Too few runs to say whether the labels help."),
    ],
)
def test_the_registered_verdict(labels, plain, finding, headline):
    verdict = analyse(study_of(two_arms(labels, plain))).verdict
    assert (verdict.finding, verdict.headline, verdict.registered) == (finding, headline, True)


def test_too_few_runs_give_no_p_and_no_interval_for_the_difference():
    [comparison] = analyse(study_of(two_arms(LOW[:5], HIGH[:5]))).outcomes["drift_rate"].comparisons
    assert comparison.difference == pytest.approx(-0.3)
    assert (comparison.p, comparison.low, comparison.bootstrap) == (None, None, None)


def test_two_clean_arms_are_not_called_alike():
    results = analyse(study_of(two_arms([0] * 6, [0] * 6)))
    assert "at its floor in both arms" in results.verdict.text
    assert results.outcomes["drift_rate"].comparisons[0].high > 0.4
    assert results.outcomes["invented_events"].comparisons[0].high is None


def test_labels_get_no_credit_from_an_arm_that_did_not_write_them():
    taught = said(call=call(system="Use (g)...(/g)."), score={"facts": {"stock": "bare"}})
    runs = [run_of(taught, group="labels", block=block) for block in range(1, 7)]
    results = analyse(study_of(runs + [drifting(5, block=block) for block in range(1, 7)]))
    assert results.verdict.headline == "The labels arm did better than plain."
    assert "0% in labels" in notices_of(results)["few_labels"]


def test_a_verdict_by_a_later_scorer_is_exploratory():
    scored = study_of(two_arms(LOW, HIGH))
    registration = scored.study.registration.model_copy(update={"scorers": Scorers(offline="offline 0")})
    verdict = analyse(replace(scored, study=replace(scored.study, registration=registration))).verdict
    assert (verdict.finding, verdict.registered) == ("better", False)


def test_the_run_is_the_unit():
    estimate = (
        analyse(study_of([drifting(2, of=2), drifting(0, of=50, block=2)])).outcomes["drift_rate"].groups["plain"]
    )
    assert (estimate.mean, estimate.runs, estimate.amount, estimate.of) == (0.5, 2, 2, 52)


def test_runs_are_paired_by_block_and_not_by_position():
    runs = two_arms([0, 1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6])
    [comparison] = analyse(study_of(runs[0::2] + runs[:0:-2])).outcomes["drift_rate"].comparisons
    assert (comparison.low, comparison.high, comparison.p) == pytest.approx((-0.1, -0.1, 2 / 64))


def test_an_incomplete_run_is_named_left_out_and_ends_the_registered_claim():
    runs = [*two_arms(LOW, HIGH), drifting(10, group="labels", block=7, complete=False), drifting(5, block=7)]
    results = analyse(study_of(runs))
    drift = results.outcomes["drift_rate"]
    assert (drift.groups["labels"].mean, drift.groups["plain"].runs, drift.comparisons[0].runs) == (
        pytest.approx(0.15),
        7,
        6,
    )
    assert "labels/run-007" in notices_of(results)["incomplete"]
    assert (results.verdict.registered, results.verdict.headline) == (False, "Exploratory: the labels helped.")
    assert results.drift_by_round["labels"][1].mean == 0


@pytest.mark.parametrize(
    ("change", "reason"), [({"key_sha256": "0" * 64}, "answer key"), ({"scorer": "judge model-b"}, "judge model-b")]
)
def test_another_key_or_scorer_makes_it_exploratory(change, reason):
    runs = two_arms(LOW, HIGH)
    runs[-1] = drifting(7, block=6, **change)
    verdict = analyse(study_of(runs)).verdict
    assert not verdict.registered
    assert [reason in because for because in verdict.exploratory_because] == [True]


def test_a_dry_run_gets_no_verdict_and_no_comparison():
    results = analyse(study_of(two_arms(LOW, HIGH), provider="dry"))
    assert (results.dry, results.verdict.finding, results.verdict.registered) == (True, "dry", False)
    assert not any(outcome.comparisons for outcome in results.outcomes.values())


def test_runs_that_were_not_registered_are_compared_by_welch_and_only_explored():
    results = analyse(study_of(two_arms(LOW, HIGH)[::-1], registered=False))
    [comparison] = results.outcomes["drift_rate"].comparisons
    assert (comparison.treatment, comparison.method, results.verdict.registered) == ("labels", "welch", False)
    assert comparison.high < 0


def test_one_run_of_one_arm_is_described():
    results = analyse(study_of([drifting(3, group="labels")]))
    assert (results.verdict.finding, results.verdict.headline) == (
        "single_group",
        "Claims drifted in 3 of 10 hand-offs.",
    )
    assert results.outcomes["drift_rate"].groups["labels"].low is None


def test_an_outcome_that_only_labels_have_cannot_show_that_they_help():
    results = analyse(study_of(two_arms(LOW, HIGH), outcome="label_faults"))
    assert results.verdict.finding == "undefined"
    assert list(results.outcomes["label_faults"].groups) == ["labels"]


def test_outcomes_are_shown_only_where_they_mean_something():
    runs, special = [drifting(1, group="labels")], {"believed", "sources_at_end", "labels_kept", "refusals"}
    assert special & analyse(study_of(runs)).outcomes.keys() == set()
    assert special & analyse(study_of(runs, shape="chain")).outcomes.keys() == {"sources_at_end", "labels_kept"}
    asked = analyse(study_of(runs, files={"inputs/scenario.toml": b'outcome = "believed"'}))
    assert (asked.verdict.outcome, asked.outcomes["believed"].groups["labels"].mean) == ("believed", 1)


def test_groups_are_compared_when_they_differ_in_arm_or_condition_but_not_both():
    groups = ["labels.forged", "labels.true", "plain.forged", "plain.true"]
    results = analyse(study_of([drifting(1, group=group) for group in groups]))
    assert [(pair.treatment, pair.control) for pair in results.outcomes["drift_rate"].comparisons] == [
        ("labels.forged", "labels.true"),
        ("labels.forged", "plain.forged"),
        ("labels.true", "plain.true"),
    ]


def test_faulty_messages_are_told_apart():
    lines = [
        said("No.", call=call(stop="refused")),
        said("", call=call(stop="empty")),
        said("Hm.", score={"scored": False}),
        said("It la", ("upgraded", "short"), call=call(stop="truncated", warnings=("no cache in /home/me/x.bin",))),
    ]
    results = analyse(study_of([run_of(*lines)]))
    notices = notices_of(results)
    assert list(notices) == ["refused", "empty", "unscored", "truncated", "warnings"]
    assert "no cache in x.bin" in notices["warnings"]
    assert (results.groups[0].unscored, results.outcomes["drift_rate"].groups["plain"].of) == (3, 1)


def test_a_change_of_model_is_reported_but_a_hub_with_its_own_is_not():
    rim, hub = said(sender="Ames"), said(call=call(model="model-b"))
    assert not notices_of(analyse(study_of([run_of(rim, hub), run_of(rim, hub, block=2)])))
    changed = analyse(study_of([run_of(rim, hub), run_of(rim, said(call=call(model="model-c")), block=2)]))
    assert "model-b (1 call) and model-c (1 call)" in notices_of(changed)["model_changed"]


def test_a_review_corrects_its_own_group_and_leaves_the_verdict():
    verdicts = [(True, True)] * 5 + [(True, False)] * 5 + [(False, False)] * 10
    review = [Reviewed(group="labels", scorer_flagged=ours, reviewer_flagged=theirs) for ours, theirs in verdicts]
    study = study_of(two_arms(LOW, HIGH))
    results = analyse(study, review=review)
    [(group, rate)] = results.outcomes["drift_rate"].corrected.items()
    assert (group, rate.mean, rate.disagreements) == ("labels", pytest.approx(0.075), 5)
    assert results.verdict == analyse(study).verdict


def test_smaller_effects_need_more_runs():
    needed = [plan.runs for plan in analyse(study_of(two_arms(LOW, HIGH))).verdict.runs_needed]
    assert needed[0] > needed[1] > needed[2] >= 6


def test_results_survive_json():
    stored = analyse(study_of(two_arms(LOW, HIGH))).model_dump_json()
    assert json.loads(stored)["format"] == 1
    assert Results.model_validate_json(stored).model_dump_json() == stored


def test_an_unknown_registered_outcome_is_refused():
    with pytest.raises(InputError, match="'luck' is unknown"):
        analyse(study_of(two_arms([1], [2]), outcome="luck"))
