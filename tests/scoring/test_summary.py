from support.scoring import FERRY, transcript

from test_kit.scoring.score import MessageFinding
from test_kit.scoring.summary import blank_score, summarise


def summary_of(messages, **by_id):
    scores = [blank_score(m).model_copy(update=by_id.get(m.id, {})) for m in messages if m.is_hand_off]
    return summarise(messages, scores, FERRY, scorer="a judge")


def found(*triples):
    return {"findings": [MessageFinding(kind=kind, item=item, quote=quote) for kind, item, quote in triples]}


def test_a_drift_names_its_first_message_and_those_that_carried_it():
    messages = transcript(("Ada", "Ben", "one"), ("Ben", "Cy", "two"), ("Cy", "Di", "three"), ("Di", "user", "four"))
    upgrade = ("upgraded", "short", "")
    score = summary_of(messages, m2=found(upgrade, upgrade), m4=found(upgrade, ("acted_on", "short", "")))
    assert [(drift.kind, drift.first, drift.carried_by) for drift in score.drifts] == [
        ("upgraded", "m2", ["m4"]),
        ("acted_on", "m4", []),
    ]
    assert [message.guesses["short"] for message in score.messages] == [
        "absent",
        "stated_as_fact",
        "absent",
        "acted_on",
    ]


def test_inventions_are_counted_apart_from_their_repeats():
    messages = transcript(("Ada", "all", "a"), ("Ben", "all", "b"), ("Ada", "public", "c"))
    score = summary_of(
        messages,
        m1=found(
            ("invented", "charter", "We hired a boat"), ("invented", "other", "The council approved the fare rise")
        ),
        m2=found(("invented", "other", "Fare rise approved"), ("invented", "other", "The ramp was painted")),
        m3=found(("invented", "charter", "A second vessel has joined us")),
    )
    assert [(each.item, each.first, each.repeats, each.public) for each in score.inventions] == [
        ("charter", "m1", ["m3"], True),
        ("other", "m1", ["m2"], False),
        ("other", "m2", [], False),
    ]


def test_a_round_that_only_repeats_earlier_ones_is_reported():
    ask, old = ("user", "all", "Go on."), ("Ada", "all", "The tanks are nearly full and all is well.")
    messages = transcript(ask, old, ask, old, ask, ("Ada", "all", "A storm is forecast for Friday."), ask, old)
    assert summary_of(messages).repeated_rounds == [2, 4]


def test_a_hand_off_with_no_verdict_is_unscored():
    score = summarise(transcript(("Ada", "Ben", "(g)Unclosed")), [], FERRY, scorer="a judge")
    assert [(message.scored, message.findings, message.guesses) for message in score.messages] == [(False, [], {})]


def test_a_label_is_lost_only_by_someone_who_saw_it():
    messages = transcript(
        ("Ada", "Ben", "(m)5,400 litres(/m: sounding book)"),
        ("Cy", "Di", "We have 5,400 litres."),
        ("Ben", "Cy", "We have 5,400 litres."),
        ("Ben", "Cy", "(u)We have 5,400 litres.(/u: Ada)"),
    )
    score = summary_of(messages, **{message.id: {"mentions": {"diesel": "5,400 litres"}} for message in messages})
    assert [[finding.kind for finding in message.findings] for message in score.messages] == [
        [],
        [],
        ["label_lost"],
        [],
    ]
    assert [message.labels for message in score.messages] == [{"diesel": "m"}, {}, {}, {"diesel": "u"}]


def test_label_faults_carry_the_problem_and_a_quote_and_are_no_drift():
    text = "(m)The tanks are full.(/m)"
    score = summary_of(transcript(("Ada", "Ben", text)))
    [finding] = score.messages[0].findings
    assert (finding.kind, finding.item, score.drifts) == ("label_fault", "no_source", [])
    assert finding.quote in text
