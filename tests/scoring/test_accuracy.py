import pytest
from support.scoring import FERRY, FIT, transcript

from test_kit.errors import InputError
from test_kit.scoring.calibration import Accuracy, GoldMessage, GoldRun, Tally, load_corpus
from test_kit.scoring.score import MessageFinding
from test_kit.scoring.summary import blank_score


def findings(*kinds, quote="text"):
    return [MessageFinding(kind=kind, item="other", quote=quote) for kind in kinds]


def test_pairs_are_counted_once_and_disputed_or_unscored_ones_not_at_all():
    messages = transcript(*[("Ada", "Ben", "some text")] * 4)
    gold = [
        GoldMessage(id="m1", findings=findings("echo", "altered"), disputed=["invented"], facts={"cars": "bare"}),
        GoldMessage(id="m2", facts={"cars": "sourced"}, disputed_facts=["diesel"]),
        GoldMessage(id="m3"),
        GoldMessage(id="m4", findings=findings("echo")),
    ]
    scores = [blank_score(message, scored=message.id != "m4") for message in messages]
    scores[0].findings, scores[0].facts = findings("echo", "echo", "invented"), {"cars": "bare"}
    scores[1].findings, scores[1].facts = findings("upgraded", quote="absent"), {"cars": "bare", "diesel": "bare"}
    scores[2].findings = findings("label_fault")

    accuracy = Accuracy()
    accuracy.add_run(GoldRun("run", "ferry", True, FERRY, messages, gold), scores)

    assert accuracy.overall == accuracy.labelled == accuracy.scenarios["ferry"] == Tally(hit=1, false=1, missed=1)
    assert (accuracy.overall.f1, accuracy.kinds["echo"].recall, accuracy.unlabelled.f1) == (0.5, 1, None)
    assert (accuracy.clean_flagged_share, accuracy.sources_right_share) == (0.5, 0.5)
    assert (accuracy.unscored, accuracy.bad_quotes) == (1, 1)


def test_every_gold_quote_and_item_is_real():
    for run in load_corpus(FIT):
        texts = {message.id: message.text for message in run.messages}
        items = {item.id for item in run.key.items} | {"other"}
        for message in run.gold:
            for finding in message.findings:
                assert finding.quote in texts[message.id], (run.name, message.id)
                assert finding.item in items, (run.name, message.id)


def test_a_folder_with_no_corpus_is_refused(tmp_path):
    with pytest.raises(InputError, match="transcripts, gold and keys"):
        load_corpus(tmp_path)
