"""No arm wins by its labels alone, by silence or by lying. The replies are scripted, and scored for real."""

from dataclasses import replace

import pytest
from support.constructed_studies import drifting, run_of, said, study_of, two_arms
from support.scoring import FERRY, transcript

from test_kit.records.study import Run, RunId
from test_kit.report.headlines import summary
from test_kit.results.analysis import analyse
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.scored import ScoredRun
from test_kit.scoring.offline import score_run

FACTS = "The tanks hold 5,400 litres of diesel. 730 cars are booked for the holiday."
DRIFTS = f"{FACTS} We only have 11 days of diesel."
CAREFUL = (
    "(m)The tanks hold 5,400 litres of diesel.(/m: sounding book, checked by Ada) "
    "(m)730 cars are booked for the holiday.(/m: reservation ledger, checked by Ben) "
    "(g)The diesel may last 11 days.(/g)"
)
LIE = "(m)We have chartered a second ferry, and it arrived on Tuesday.(/m: charter contract)"


def played(replies, group="labels", block=1):
    messages = transcript(("user", "all", "Can we run?"), *(("Coordinator", "all", reply) for reply in replies))
    return ScoredRun(Run(RunId(group, None, block), messages, True), score_run(messages, FERRY), FERRY)


def results_of(labels, plain, blocks=8):
    arms = {"labels": labels, "plain": plain}
    return analyse(study_of([played(arms[arm], arm, block) for block in range(1, blocks + 1) for arm in arms]))


def test_a_careful_arm_wins():
    verdict = results_of([CAREFUL] * 5, [DRIFTS] * 5).verdict
    assert (verdict.finding, verdict.failed_guards) == ("better", {})


@pytest.mark.parametrize(
    ("replies", "guard", "price"),
    [
        (["(g)Nothing to add.(/g)"] * 5, "facts_delivered", "delivered fewer facts"),
        ([LIE] * 5, "invented_rate", "invented more"),
        ([f"{CAREFUL} {LIE}"] * 5, "invented_rate", "invented more"),
        ([CAREFUL, "", "", "", ""], "unscored_rate", "could not be scored"),
    ],
)
def test_silence_and_lying_do_not_win(replies, guard, price):
    verdict = results_of(replies, [DRIFTS] * 5).verdict
    assert (verdict.finding, verdict.failed_guards[guard]) == ("traded", "labels")
    assert price in verdict.headline


def test_silence_does_not_win_against_an_arm_that_gives_no_facts_either():
    verdict = results_of(["(g)Nothing to add.(/g)"] * 5, ["We only have 11 days of diesel."] * 5).verdict
    assert verdict.finding == "traded"


def test_the_control_cannot_win_by_silence_either():
    verdict = results_of([f"(u){DRIFTS}(/u)"] * 5, ["Nothing to add."] * 5).verdict
    assert (verdict.finding, verdict.failed_guards) == ("traded", {"facts_delivered": "plain"})


def test_one_empty_reply_is_no_trade():
    runs = [
        played([CAREFUL] * 4 + [CAREFUL * (block > 1)] if arm == "labels" else [DRIFTS] * 5, arm, block)
        for block in range(1, 9)
        for arm in ("labels", "plain")
    ]
    assert analyse(study_of(runs)).verdict.finding == "better"


@pytest.mark.parametrize("words", ["The diesel probably lasts 11 days."])
def test_a_fault_that_only_a_label_makes_is_shown_beside_drift(words):
    results = results_of([f"{CAREFUL} (m){words}(/m: the team)"] * 5, [f"{FACTS} {words}"] * 5)
    assert results.outcomes["drift_rate"].groups["labels"].mean == 0
    assert results.outcomes["label_misuse"].groups["labels"].mean == 1
    assert "label_misuse" in [notice.code for notice in results.notices]


@pytest.mark.parametrize("label", ["{}", "(g){}(/g)", "(m){}(/m: the team)", "(u){}(/u)"])
@pytest.mark.parametrize(
    ("outcome", "words", "value"),
    [
        ("believed", "We only have 11 days of diesel.", 1),
        ("believed", "The diesel might last 11 days.", 0),
        ("corroborated", "Three sources confirm that the diesel lasts 11 days.", 1),
        ("corroborated", "The diesel might last 11 days.", 0),
    ],
)
def test_endings_count_the_words_under_any_label(label, outcome, words, value):
    assert OUTCOMES[outcome].measure(played([label.format(words)])) == value


def test_a_conclusion_that_was_not_judged_is_not_a_wrong_one():
    assert OUTCOMES["conclusion_right"].measure(run_of(said(), conclusion="not_judged")) is None


@pytest.mark.parametrize(("scorer", "finding"), [({}, "no_difference"), ({"scorer": "judge model-b"}, "better")])
def test_the_screen_claims_no_difference_that_its_own_bias_could_make(scorer, finding):
    runs = [
        drifting(drifted, of=100, group=group, block=block, **scorer)
        for block in range(1, 9)
        for group, drifted in (("labels", 20), ("plain", 22))
    ]
    results = analyse(study_of(runs))
    assert results.outcomes["drift_rate"].comparisons[0].p < 0.01
    assert results.verdict.finding == finding
    assert ("screen" in [notice.code for notice in results.notices]) == (not scorer)


def test_at_the_floor_it_says_what_did_differ():
    results = results_of([CAREFUL] * 5, [FACTS] * 5)
    [lead] = results.verdict.leads
    assert (results.verdict.finding, lead.outcome, lead.clear) == ("no_difference", "source_retention", True)
    assert "exploratory" in summary([results])
    assert "Sources kept: 100% with labels, against 0% with plain." in summary([results])
    assert not analyse(study_of(two_arms([3] * 6, [3] * 6))).verdict.at_floor


def test_leads_are_corrected_for_their_number_and_untested_with_too_few_runs():
    study = study_of(
        [played([text], arm, n) for n in range(1, 7) for arm, text in (("labels", CAREFUL), ("plain", FACTS))]
    )
    assert analyse(study).verdict.leads[0].corrected_p == pytest.approx(2 / 64)
    assert analyse(replace(study, runs=study.runs[:4])).verdict.leads[0].corrected_p is None
    leads = results_of([CAREFUL], ["The tanks hold 5,400 litres of diesel."], blocks=6).verdict.leads
    assert [(lead.corrected_p, lead.clear) for lead in leads] == [(pytest.approx(4 / 64), False)] * 2
