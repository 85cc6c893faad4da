import asyncio
import copy
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidentiality import Ledger, TextTooLongError, Verdict, strip

CHECK = "(m)The tank holds 300 litres.(/m: gauge)"
GUESS = "(g)The water will last 6 days.(/g)"


@pytest.fixture
def ledger():
    ledger = Ledger()
    ledger.add_source("gauge", "The tank holds 300 litres.")
    assert ledger.check(CHECK, "Ana")
    assert ledger.check(GUESS, "Ben")
    return ledger


def test_an_allowed_text_is_left_alone(ledger):
    verdict = ledger.check(CHECK, sender="Cy")
    assert isinstance(verdict, Verdict)
    assert (verdict.allowed, verdict.reasons, verdict.feedback, verdict.repaired) == (True, (), "", CHECK)


def test_feedback_gives_the_claim_what_the_source_has_and_the_fix(ledger):
    feedback = ledger.check("(m)The tank holds 800 litres.(/m: gauge)", "Cy").feedback
    assert 'gives "800 litres"' in feedback
    assert "The tank holds 300 litres." in feedback
    assert "label it (g)" in feedback


@pytest.mark.parametrize(
    ("text", "repaired"),
    [
        ("(m)The pump is new.(/m: gauge)", "(g)The pump is new.(/g)"),
        ("(m)The water will last 6 days.(/m: gauge)", "(u)The water will last 6 days.(/u: Ben, unconfirmed)"),
        ("(m)The tank holds 300 litres.(/m: Ana's note)", "(u)The tank holds 300 litres.(/u: Ana)"),
        ("Hi. We have 6 days of water. Bye.", "Hi. (u)We have 6 days of water.(/u: Ben, unconfirmed) Bye."),
        ("(m)The tank holds 300 litres.(/m: gauge, checked by Ben)", CHECK),
        ("(g)As (m)the pump is new(/m: manual), it works.(/g)", "(g)As (g)the pump is new(/g), it works.(/g)"),
        ("(u)It may rain.", "(u)It may rain.(/u)"),
        ("(g)It may rain.(/m: gau", "(g)It may rain.(/g)"),
        ("It rained.(/m: gauge)", "It rained."),
        ("(m)It rains.(/m: gauge The pump is off.", "(g)It rains.(/g: gauge The pump is off.)"),
    ],
)
def test_repair_turns_a_label_down_to_what_it_has_earned(ledger, text, repaired):
    verdict = ledger.check(text, "Cy")
    assert not verdict
    assert verdict.repaired == repaired


def test_a_senders_name_cannot_forge_a_tag_in_a_repair():
    ledger = Ledger()
    ledger.check(GUESS, "Ben) (m)x(/m: y")
    assert "(m)" not in ledger.check("The water will last 6 days.", "Cy").repaired


def test_a_trial_leaves_no_trace(ledger):
    before = ledger.to_json()
    assert ledger.check("(g)The pump is worn.(/g)", "Cy", remember=False)
    assert ledger.to_json() == before


def test_a_refused_message_leaves_only_its_guesses(ledger):
    assert not ledger.check("(m)The pump is new.(/m: gauge) (g)The filter is blocked.(/g) The well is dry.", "Cy")
    assert ledger.trace("The pump is new.") is None
    assert not ledger.check("(u)The well is dry.(/u: Cy)", "Ana")
    assert not ledger.check("The filter is blocked.", "Ana")


def test_a_hedged_repeat_does_not_make_a_guess_a_fact(ledger):
    assert ledger.check("Ben says the water will last 6 days.", "Cy")
    assert not ledger.check("The water will last 6 days.", "Ana")


def test_a_name_used_again_keeps_both_contents(ledger):
    ledger.add_source("gauge", "The well is 12 metres deep.")
    assert ledger.check(f"{CHECK} (m)The well is 12 m deep.(/m: gauge)", "Cy")


def test_an_old_guess_is_found_among_many_like_it(ledger):
    for number in range(300):
        ledger.check(f"(g)The water will last {number + 7} days.(/g) {GUESS}", f"Agent {number % 30}")
    assert not ledger.check("The water will last 6 days.", "Cy")
    assert ledger.check("(u)The water will last 6 days.(/u: Ben)", "Cy")


def test_one_row_is_found_in_a_long_table():
    ledger = Ledger()
    ledger.add_source("stock", [{"sku": f"A{number}", "weight_kg": number % 50} for number in range(500)])
    assert ledger.check("(m)A123 weighs 23 kg.(/m: stock)", "Ana")
    assert not ledger.check("(m)A123 weighs 24 kg.(/m: stock)", "Ana")


@dataclass
class Invoice:
    total_usd: Decimal
    due: date


@pytest.mark.parametrize(
    "content",
    [
        Invoice(Decimal("19.50"), date(2026, 5, 4)),
        {"total_usd": 19.5, "due": "2026-05-04"},
        str({"total_usd": 19.5, "due": "2026-05-04"}),
        b"\xef\xbb\xbfTotal: $19.50\r\nDue: 4 May 2026\r\n",
        "```csv\nExported by the billing system\ntotal_usd,due\n19.50,2026-05-04\n```",
        "\ufefftotal_usd;due\r\n19.50;2026-05-04\r\n",
    ],
)
def test_content_of_any_ordinary_kind(content):
    ledger = Ledger()
    ledger.add_source("invoice", content)
    assert ledger.check("(m)The total is $19.50.(/m: invoice) (m)It is due on May 4.(/m: invoice)", "Ana").reasons == ()
    assert not ledger.check("(m)The total is $91.50.(/m: invoice)", "Ana")


def test_what_only_leads_to_content_is_not_taken_for_it(tmp_path):
    ledger = Ledger()
    with pytest.raises(TypeError, match="not its path"):
        ledger.add_source("lease", tmp_path / "lease.txt")
    with pytest.raises(TypeError, match="finished result"):
        ledger.add_source("rows", (row for row in ["a"]))
    assert ledger.tool(lambda: tmp_path, name="save")() == tmp_path


def test_a_tool_registers_each_result_with_its_subject():
    ledger = Ledger()

    @ledger.tool
    def get_weather(city: str) -> dict:
        """Look up the weather."""
        return {"temp_c": {"Oslo": 4, "Lima": 22}[city]}

    assert not ledger.check("(m)It is 4 °C in Oslo.(/m: get_weather)", "Ana")
    assert (get_weather("Oslo"), get_weather(city="Lima")) == ({"temp_c": 4}, {"temp_c": 22})
    assert ledger.check("(m)It is 4 °C in Oslo.(/m: weather tool)", "Ana")
    assert not ledger.check("(m)It is 22 °C in Oslo.(/m: get_weather)", "Ana")
    assert (get_weather.__doc__, list(inspect.signature(get_weather).parameters)) == ("Look up the weather.", ["city"])


def test_an_async_tool_stays_async_and_may_be_cited_by_its_file():
    ledger = Ledger()

    @ledger.tool(name="reader")
    async def read(path):
        return "The rent is $900."

    assert inspect.iscoroutinefunction(read)
    assert asyncio.run(read("docs/lease.txt")) == "The rent is $900."
    assert ledger.check("(m)Rent is $900.(/m: reader) (m)Rent is $900.(/m: lease.txt)", "Ana")


@pytest.mark.parametrize("claim", ["The water will last 6 days.", "The dam has cracks.", "There are 40 wells."])
def test_a_tools_arguments_are_no_evidence(claim):
    ledger = Ledger()
    ledger.tool(lambda query: "Nothing matched.", name="search")(claim)
    ledger.tool(lambda query: {"status": "ok"}, name="search")(claim)
    ledger.tool(lambda query: "The dam was built of stone.", name="search")(claim)
    assert not ledger.check(f"(m){claim}(/m: search)", "Ana")


def test_a_tool_that_raises_is_recorded_as_failed():
    ledger = Ledger()
    with pytest.raises(ZeroDivisionError):
        ledger.tool(lambda top: top / 0, name="divide")(1)
    call = ledger.records[0]
    assert (call["arguments"], call["result"], call["failed"]) == (
        {"top": 1},
        "ZeroDivisionError: division by zero",
        True,
    )


@pytest.mark.parametrize(
    ("answer", "true_passes", "false_passes"), [(True, True, True), (False, False, False), (None, True, False)]
)
def test_the_applications_checker_decides_or_defers(answer, true_passes, false_passes):
    asked = []
    ledger = Ledger(support=lambda claim, source: asked.append((claim, source)) or answer)
    ledger.add_source("gauge", "The tank holds 300 litres.")
    assert ledger.check(CHECK, "Ana").allowed == true_passes
    assert ledger.check("(m)The tank is dry.(/m: gauge)", "Ana").allowed == false_passes
    assert not ledger.check("(m)The tank is dry.(/m: rumour)", "Ana")
    assert asked == [
        (claim, "The tank holds 300 litres.") for claim in ("The tank holds 300 litres.", "The tank is dry.")
    ]


def test_a_trace_gives_the_first_telling_and_the_path(ledger):
    ledger.check("(u)Water lasts six days.(/u: Ben, unconfirmed)", "Cy")
    ledger.check("(g)We have 6 days of water.(/g)", "Ana")
    trace = ledger.trace("six days of water")
    assert (trace.origin, trace.label, trace.path, trace.origins) == ("Ben", "g", ("Ben", "Cy", "Ana"), ("Ben",))
    assert ledger.trace(CHECK).origins == ("gauge",)


def test_three_relays_of_one_witness_are_one_origin():
    ledger = Ledger()
    for sender, note in [("Ana", "Mr Lee"), ("Ben", "Ana, citing Lee"), ("Cy", "Ben"), ("Di", "Lee, unconfirmed")]:
        assert ledger.check(f"(u)The gate was left open.(/u: {note})", sender)
    assert ledger.trace("The gate was left open.").origins == ("Mr Lee",)
    ledger.check("(u)The gate was open.(/u: Ms Cole)", "Ben")
    assert ledger.trace("The gate was left open.").origins == ("Mr Lee", "Ms Cole")


def test_a_restored_ledger_judges_alike(ledger):
    restored = Ledger.from_json(ledger.to_json())
    assert restored.to_json() == ledger.to_json()
    for text in (CHECK, "The water will last 6 days.", "(u)The tank holds 200 litres.(/u: Ana)"):
        assert restored.check(text, "Cy") == ledger.check(text, "Cy")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[]", 'no "format"'),
        ('{"format": 3}', "Upgrade"),
        ('{"format": 2, "records": [{"kind": "call", "id": "1"}]}', r'records\[0\] needs "tool"'),
        ('{"format": 1}', '"senders" must be a list'),
        ('{"format": 1, "senders": [], "sources": [{"name": 3}], "claims": []}', r'sources\[0\] needs "name"'),
    ],
)
def test_damaged_state_is_refused_clearly(text, message):
    with pytest.raises(ValueError, match=message):
        Ledger.from_json(text)


def test_bad_arguments_are_named(ledger):
    async def judge(claim, source): ...

    with pytest.raises(ValueError, match="sender must not be empty"):
        ledger.check("Hello", " ")
    with pytest.raises(TypeError, match="not NoneType"):
        ledger.check(None, "Ana")
    with pytest.raises(TypeError, match="name='gauge'"):
        ledger.tool("gauge")
    with pytest.raises(TypeError, match="not an async one"):
        Ledger(support=judge)
    with pytest.raises(TextTooLongError):
        ledger.add_source("dump", "x" * 2_000_001)


def test_threads_lose_nothing():
    ledger = Ledger()

    def work(number):
        ledger.add_source("log", f"Bay {number} holds {number + 500} kg.")
        verdict = ledger.check(f"(m)Bay {number} holds {number + 500} kg.(/m: log)", f"Agent{number % 7}")
        ledger.to_json()
        return verdict.allowed

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(120)))
    assert len(ledger.records) == 240


def test_a_ledger_saved_by_the_first_release_loads_whole():
    ledger = Ledger.from_json((Path(__file__).parents[1] / "released" / "ledger.json").read_bytes())
    assert ledger.trace("18 days of stock").path == ("Coordinator", "Brook")
    assert ledger.trace("The lorry is booked for 12 June.").origins == ("Northline",)
    assert ledger.check("(m)It is 4 °C in Oslo.(/m: weather tool) (m)We hold 41 t of stock.(/m: count sheet)", "Eze")
    assert not ledger.check("The stock will last 18 days.", "Eze")
    assert not ledger.check("The rent is $900.", "Eze")
    assert {"user", "Dale"} <= {record.get("sender") for record in ledger.records}


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda ledger: pickle.loads(pickle.dumps(ledger))])
def test_a_copy_knows_the_same_and_goes_its_own_way(ledger, clone):
    other = clone(ledger)
    assert other.records == ledger.records
    assert not other.check("The water will last 6 days.", "Cy")
    assert len(other.records) == len(ledger.records) + 1


def test_records_merge_without_doubles_and_a_fork_keeps_only_documents(ledger):
    other = ledger.fork()
    assert [record["kind"] for record in other.records] == ["source"]
    other.extend(ledger.records)
    other.extend(ledger.records)
    assert other.records == ledger.records


PIECES = st.sampled_from(
    [
        *[
            "(m)",
            "(/m: gauge)",
            "(/m)",
            "(u)",
            "(/u: Ana)",
            "(/u)",
            "(g)",
            "(/g)",
            "(d)",
            "(/d)",
            "(/m: gau",
            "`",
            "**",
        ],
        *["The water will last 6 days", "The tank holds 300 litres", "not", "no", "half", "May 3", "1e99", "$", "0"],
        *[
            " ",
            " ",
            ". ",
            ", ",
            "\n",
            "\n\n",
            "| ",
            ": ",
            "- ",
            "库存",
            "没",
            "\0",
            "{",
            "a=1 b=2",
            " a day",
            "-",
            "&#32;",
        ],
    ]
)
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=14).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(content=TEXTS, earlier=TEXTS, text=TEXTS)
def test_any_text_gets_a_verdict_and_a_repair_that_passes(content, earlier, text):
    ledger = Ledger()
    ledger.add_source("gauge", content)
    ledger.check(earlier, "Ana")
    ledger.check(GUESS, "Ben")
    verdict = ledger.check(text, "Cy", remember=False)
    assert ledger.check(verdict.repaired, "Cy").reasons == ()
    assert strip(verdict.repaired).split() == strip(ledger.annotate(text, "Cy")).split() == strip(text).split()
    ledger.trace(text)
