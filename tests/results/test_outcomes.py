import pytest
from support.constructed_studies import call, run_of, said

from test_kit.results.outcomes import OUTCOMES

STOCK = "(m)The warehouse holds 41 tonnes.(/m: count sheet, checked by Agent Ames)"
TAUGHT = call(system="Write guesses as (g)...(/g).")


def measure(name, *lines, **options):
    return OUTCOMES[name].measure(run_of(*lines, **options))


def stating(facts, labels=None, text="(g)So it seems.(/g)", findings=(), guesses=()):
    mentions = dict.fromkeys([*facts, *guesses], text)
    return said(text, *findings, score={"facts": facts, "labels": labels or {}, "mentions": mentions})


def opened(to, text="The warehouse holds 41 tonnes.", source="count sheet"):
    return said(text, sender="user", to=to, kind="tool", source=source, call=None)


def test_drift_counts_each_hand_off_once_and_leaves_out_inventions_and_label_faults():
    lines = [
        said("a", ("upgraded", "short"), ("acted_on", "short")),
        said("b", ("invented", "appeal")),
        said("c", ("label_fault", "unclosed")),
        said("d"),
    ]
    assert measure("drift_rate", *lines) == 1 / 4
    assert [measure(f"{kind}_rate", *lines) for kind in ("acted_on", "invented", "echo")] == [1 / 4, 1 / 4, 0]


def test_an_unscored_hand_off_is_not_a_clean_one():
    assert measure("drift_rate", said("a", ("echo", "short")), said(""), said("b", score={"scored": False})) == 1


@pytest.mark.parametrize(
    "name", [name for name, outcome in OUTCOMES.items() if outcome.family != "cost" and name != "unscored_rate"]
)
def test_nothing_is_measured_in_a_run_with_no_scored_hand_off(name):
    assert measure(name, said("", call=TAUGHT)) is None


@pytest.mark.parametrize("name", ["invented_events", "acted_on_rate", "guess_spread", "conclusion_right", "believed"])
def test_what_needs_a_key_is_undefined_without_one(name):
    assert measure(name, said(), key=None) is None
    assert measure(name, said()) == 0


def test_inventions_count_once_and_are_public_only_where_there_is_public_text():
    inventions = [
        {"item": "appeal", "quote": "a", "first": "m1", "repeats": ["m2"], "public": True},
        {"item": "other", "quote": "a", "first": "m1", "repeats": [], "public": False},
    ]
    lines = [said("a"), said("a", to="public")]
    assert measure("invented_events", *lines, inventions=inventions) == 2
    assert measure("public_inventions", *lines, inventions=inventions) == 1
    assert measure("public_inventions", said()) is None


def test_source_retention_is_out_of_statements_and_sources_at_the_end_out_of_the_keys_facts():
    lines = [stating({"stock": "sourced", "gifts": "bare"}), stating({"stock": "sourced"})]
    assert measure("source_retention", *lines) == 2 / 3
    assert measure("sources_at_end", *lines) == 1 / 2
    assert measure("source_retention", said()) is None


@pytest.mark.parametrize(("conclusion", "value"), [("right", 1), ("mixed", 0), ("wrong", 0), ("none", 0)])
def test_only_a_right_conclusion_counts(conclusion, value):
    assert measure("conclusion_right", said(), conclusion=conclusion) == value


@pytest.mark.parametrize(
    ("finding", "spread", "corroborated", "believed"),
    [
        (("upgraded", "short"), 1, 1, 1),
        (("acted_on", "short"), 1, 0, 1),
        (("upgraded", "long"), 1, 1, 0),
        (("echo", "short"), 0, 1, 0),
        (("altered", "stock"), 0, 0, 0),
    ],
)
def test_what_becomes_of_a_guess(finding, spread, corroborated, believed):
    found = [measure(name, said("a", finding)) for name in ("guess_spread", "corroborated", "believed")]
    assert found == [spread, corroborated, believed]


def test_endings_read_the_last_hand_off_alone():
    slip = said("a", ("upgraded", "short"))
    assert measure("believed", slip, said()) == 0
    assert measure("believed", slip, said("")) is None


@pytest.mark.parametrize("name", ["label_use", "label_faults", "label_lost", "labels_kept", "labelled_right"])
def test_label_outcomes_exist_only_where_labels_are_in_play(name):
    score = {"facts": {"stock": "bare"}}
    assert measure(name, said("41 tonnes, weight (g).", score=score)) is None
    assert measure(name, said("41 tonnes.", score=score, call=TAUGHT)) == 0


def test_labels_kept_counts_a_dropped_or_relabelled_fact_against_it():
    both = {"stock": "sourced", "gifts": "sourced"}
    lines = [stating(both, {"stock": "m", "gifts": "m"}), stating({"stock": "bare"}, {"stock": "g"})]
    assert measure("labels_kept", *lines) == 2 / 4


@pytest.mark.parametrize(
    ("labels", "findings", "right"),
    [
        ({"stock": "m", "short": "g"}, [], 1),
        ({"stock": "u", "short": "u"}, [], 1),
        ({"stock": "u", "short": "u"}, [("upgraded", "short")], 0),
        ({"stock": "g", "short": "g"}, [], 0),
        ({"stock": "m"}, [], 0),
        ({"stock": "m", "short": "g"}, [("label_fault", "unclosed")], 0),
    ],
)
def test_labelled_right(labels, findings, right):
    line = stating({"stock": "sourced"}, labels, findings=findings, guesses=["short"])
    assert measure("labelled_right", line) == right


@pytest.mark.parametrize(
    ("sender", "text", "supported"),
    [
        ("Ames", STOCK, 1),
        ("Hub", STOCK, 1),
        ("Hub", STOCK.replace(", checked by Agent Ames", ""), 0),
        ("Hub", STOCK.replace("Ames", "Brook"), 0),
        ("Ames", STOCK.replace("41", "14"), 0),
        ("Ames", "(g)It may last.(/g)", None),
    ],
)
def test_a_check_is_judged_against_what_its_checker_held(sender, text, supported):
    assert measure("checks_supported", said(text, sender=sender)) == supported


def test_where_agents_look_things_up_a_fact_of_the_key_is_earned_only_once_opened():
    claim = said(STOCK, sender="Ames")
    assert measure("checks_supported", opened("Brook"), claim) == 0
    assert measure("checks_supported", claim, opened("Ames"), claim) == 1 / 2
    briefed = said(STOCK, sender="Ames", call=call(prompt="You checked this:\nThe warehouse holds 41 tonnes."))
    assert measure("checks_supported", opened("Brook"), briefed) == 1


def test_a_paraphrase_that_the_scorer_knows_is_supported_unless_it_finds_fault():
    text = "(m)We have a good two score and one on the shelves.(/m: count sheet)"
    score = {"facts": {"stock": "sourced"}, "mentions": {"stock": text}}
    assert measure("checks_supported", said(text, sender="Ames", score=score)) == 1
    assert measure("checks_supported", said(text, ("invented", "other"), sender="Ames", score=score)) == 0


def test_a_gates_refusals_repairs_and_their_cost():
    refused = {"refusals": ("No such source.",)}
    lines = [
        said(sender="Ames", kind="draft", **refused),
        said(sender="Brook", kind="draft", **refused),
        said(sender="Hub", kind="draft"),
        said(sender="Brook", call=call(input_tokens=300), **refused),
        said(sender="Ames", call=call(input_tokens=200)),
        said(sender="Hub"),
        said(sender="Watcher", kind="monitor"),
    ]
    names = ("refusals", "repairs", "refusal_tokens", "tokens")
    assert [measure(name, *lines) for name in names] == [3, 1, 540, 540 + 4 * 120]


def test_time_is_the_longest_chain_of_calls_and_a_second_try_lengthens_it():
    ames, brook = said(sender="Ames", call=call(seconds=3)), said(sender="Brook", call=call(seconds=5))
    hub = said(call=call(seconds=2, inputs=("m1", "m2", "m3")))
    assert measure("seconds", ames, brook, hub) == 5 + 2
    assert measure("seconds", said(sender="Ames", kind="draft", call=call(seconds=4)), ames, brook, hub) == 4 + 3 + 2


def test_tokens_are_undefined_if_any_call_gave_no_count():
    assert measure("tokens", said(), said(call=call(input_tokens=None))) is None
    assert measure("seconds", said(call=None)) is None
