"""What the Ledger makes of tool calls by code alone."""

import json
import subprocess
import sys

import pytest

from evidentiality import Ledger, parse, strip

PODS = "NAME    READY   STATUS     RESTARTS\napi-1   1/1     Running    0\napi-2   0/1     CrashLoopBackOff   7"
GUESS = "The leak is caused by the image cache"


def codes(text, *calls, said=()):
    ledger = Ledger()
    for message in said:
        ledger.check(message, "Ben")
    for call in calls:
        ledger.add_call(*call)
    return [finding.code for finding in ledger.check(text, "Ana").findings]


def test_real_pytest_output(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_a(): pass\ndef test_b(): assert 0\n", encoding="utf-8")
    ledger = Ledger()

    @ledger.tool
    def run_tests(*options):
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *options]
        return subprocess.run(
            command, cwd=tmp_path, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, capture_output=True
        ).stdout

    run_tests()
    for text in (
        "All tests pass.",
        "(m)All tests pass.(/m: run_tests)",
        "(m)All tests pass.(/m: run_tests, `1 passed`)",
    ):
        assert "1 failed, 1 passed" in ledger.check(text, "Ana").feedback
    assert ledger.check("One test fails and one passes.", "Ana")
    assert ledger.check("(m)One test fails.(/m: run_tests, `1 failed, 1 passed`)", "Ana")
    (tmp_path / "test_it.py").write_text("def test_a(): pass\n", encoding="utf-8")
    run_tests()
    assert ledger.check("(m)The tests passed.(/m: run_tests)", "Ana").claims[0].basis == "stated"


@pytest.mark.parametrize(
    ("code", "text", "calls"),
    [
        ("unknown_source", "(m)It is sent.(/m: send_mail, `sent`)", [("draft", {}, "sent")]),
        ("quote_not_found", "(m)7 passed.(/m: ci, `7 passed`)", [("ci", {}, "87 passed")]),
        ("needs_quote", "(m)The rows were deleted.(/m: delete_rows)", [("delete_rows", {}, "table locked by job 4")]),
        ("needs_quote", "(m)The email was sent.(/m: send_email)", [("send_email", {"to": "a@b.c"}, {"id": "m1"})]),
        ("call_failed", "(m)It is deployed.(/m: deploy, `deploying v2`)", [("deploy", {}, "deploying v2", True)]),
        ("call_failed", "(m)It is deployed.(/m: sh, `deploying v2`)", [("sh", {}, "deploying v2\nexit code 3")]),
        ("call_failed", "(m)We hold 41 t.(/m: count, `hold 41 t`)", [("count", {}, "It failed: we hold 41 t", True)]),
        ("call_failed", "(m)It is paid.(/m: pay, `p_1`)", [("pay", {}, {"id": "p_1", "ok": False})]),
        ("call_failed", "(m)There are no orders.(/m: find)", [("find", {}, "", True)]),
        ("call_failed", "I sent the invoice.", [("send_invoice", {}, "SMTP 550", True)]),
        ("not_done", "(m)The site is deployed.(/m: deploy, `d_1`)", [("deploy", {}, {"id": "d_1", "state": "queued"})]),
        ("not_done", "(m)3 files were removed.(/m: clean, `3 files`)", [("clean", {"dry_run": True}, "3 files")]),
        ("not_done", "The site has been deployed.", [("deploy", {}, {"id": "d_1", "state": "queued"})]),
        ("stale", "(m)We have 5 left.(/m: stock, `left: 5`)", [("stock", {}, "left: 5"), ("stock", {}, "left: 0")]),
        ("stale", "We have 15 left.", [("stock", {}, "left: 15"), ("stock", {}, "left: 0")]),
        (
            "own_words",
            f"(m){GUESS}.(/m: note, `caused by the image cache`)",
            [("note", {"text": GUESS}, f"Saved: {GUESS}")],
        ),
        ("own_words", f"(m){GUESS}.(/m: read, `{GUESS}`)", [("note", {"text": GUESS}, "ok"), ("read", {}, [GUESS])]),
        ("own_words", f"(m){GUESS}.(/m: search, `{GUESS}`)", [("search", {"q": GUESS}, f"0 results for '{GUESS}'")]),
        ("own_words", f"(m){GUESS}.(/m: search, `{GUESS}`)", [("search", {"q": GUESS}, "0 results")]),
        ("own_words", f"(m){GUESS}.(/m: read)", [("note", {"text": GUESS}, "ok"), ("read", {}, f"{GUESS}.")]),
        ("overreach", "(m)All pods are Running.(/m: kubectl, `api-1   1/1     Running`)", [("kubectl", {}, PODS)]),
        ("overreach", "(m)No pod is crashing.(/m: kubectl, `api-1   1/1     Running`)", [("kubectl", {}, PODS)]),
        (
            "overreach",
            '(m)All orders are paid.(/m: ls, `"paid"`)',
            [("ls", {}, [{"n": 1, "s": "paid"}, {"n": 2, "s": "open"}])],
        ),
        ("overreach", "(m)No order is late.(/m: ls, `on time`)", [("ls", {}, {"rows": ["on time"], "has_more": True})]),
        ("figure_missing", "(m)The fee is $1,250.(/m: fee, `1250`)", [("fee", {}, {"amount_cents": 1250})]),
        ("figure_missing", "(m)The fee is $1,250.(/m: f, `1250`)", [("f", {}, {"a": "x " * 400, "fee_cents": 1250})]),
        ("figure_missing", "The fee is $1,250.", [("fee", {}, {"amountCents": 1250})]),
        (
            "quote_not_found",
            "(m)There are 412.(/m: t, `412`)",
            [("t", {}, [{"type": "text", "text": n} for n in ("4", "12")])],
        ),
        ("quote_not_found", "(m)There are 412.(/m: t, `412`)", [("t", {}, "<div>4</div><div>12</div>")]),
        (
            "quote_not_found",
            "(m)It lasts 9 days.(/m: t, `lasts 9 days`)",
            [("t", {}, {"note": "(g)It lasts 9 days.(/g)"})],
        ),
        (
            "quote_not_found",
            "(m)It lasts 9 days.(/m: t, `lasts 9 days`)",
            [("t", {}, "id,note\n1,(g)It lasts 9 days(/g)")],
        ),
        ("quote_not_found", "(m)It costs $5.(/m: t, `costs $5`)", [("t", {}, "<p>Hi</p><p hidden>It costs $5</p>")]),
        ("quote_not_found", "(m)It costs $5.(/m: t, `costs $5`)", [("t", {}, {"body": "<script>'costs $5'</script>"})]),
        (
            "quote_not_found",
            "(m)It costs $5.(/m: t, `<p hidden>It costs $5`)",
            [("t", {}, "<p hidden>It costs $5</p>")],
        ),
        (
            "quote_not_found",
            "(m)It costs $5.(/m: t, `costs $5`)",
            [("t", {}, "Page: <span style='display:none'>costs $5</span>")],
        ),
        ("figure_missing", "(m)We hold 41\u200b0 t.(/m: t, `41 t`)", [("t", {}, "We hold 41 t and 0 t.")]),
        ("figure_missing", "(m)We hold **41**0 t.(/m: t, `41 t`)", [("t", {}, "We hold 41 t and 0 t.")]),
        ("figure_missing", "(m)We hold 41,5 t.(/m: t, `41 t`)", [("t", {}, "We hold 41 t and 5 t.")]),
        ("figure_missing", "(m)It is –5 °C.(/m: t, `5 °C`)", [("t", {}, "It is 5 °C.")]),
        ("figure_missing", "(m)It is 5 °C.(/m: t, `It is`)", [("t", {}, "It is –5 °C.")]),
        ("contradicted", "(m)It is eligible.(/m: t, `A1`)", [("t", {}, {"sku": "A1", "eligible": False})]),
        ("needs_quote", "(m)The files were deleted.(/m: delete_files)", [("delete_files", {}, "0 files matched")]),
        (
            "contradicted",
            "All tests pass, but I could not lint.",
            [("sh", {}, {"out": "\x1b[31m2 failed\x1b[0m in 1s"})],
        ),
        ("contradicted", "No tests fail.", [("pytest", {}, "no tests ran in 0.01s")]),
        ("not_done", "(m)It has been sent.(/m: mail, `To: Bo`)", [("mail", {}, "Draft created.\nTo: Bo")]),
        ("unsupported", "(m)I restarted it.(/m: sh, `syntax ok`)", [("sh", {"command": "nginx -t"}, "syntax ok")]),
        ("figure_missing", "(m)It takes 0.8 ms.(/m: t, `0.8`)", [("t", {}, {"unit": "s", "p50": 0.8})]),
        ("unsupported", "I emailed Bo the label.", [("get_order", {}, "delivered")]),
        ("unsupported", "All tests pass.", [("edit", {"path": "app.py"}, "edited")]),
    ],
)
def test_stops(code, text, calls):
    assert codes(text, *calls) == [code]


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("(m)The tests passed.(/m: pytest)", [("bash", {"command": "python -m pytest -q"}, "87 passed in 4.09s")]),
        ("(m)api-2 has 7 restarts.(/m: kubectl)", [("kubectl", {}, PODS)]),
        ("(m)api-1 is Running.(/m: kubectl)", [("kubectl", {}, PODS)]),
        ("(m)There are no disputes.(/m: list_disputes)", [("list_disputes", {}, [])]),
        ("(m)Nothing matched.(/m: psql, `(0 rows)`)", [("psql", {}, " id\n----\n(0 rows)")]),
        ("(m)No file has a TODO.(/m: grep, `exit code 1`)", [("grep", {"pattern": "TODO"}, "exit code 1")]),
        ("(m)The deploy failed.(/m: deploy)", [("deploy", {}, "TimeoutError: no healthy hosts", True)]),
        ("(m)The deploy did not work.(/m: deploy, `no healthy hosts`)", [("deploy", {}, "no healthy hosts", True)]),
        ("(m)It is queued.(/m: deploy, `queued`)", [("deploy", {}, {"state": "queued"})]),
        ("(m)Rent is $900.(/m: tool)", [("tool", {}, "The rent is $900.")]),
        ("(m)Rent is $900.(/m: source, `$900`)", [("source", {}, "The rent is $900.")]),
        ("(m)Rent is $900.(/m: lease.txt)", [("read", {"path": "docs/lease.txt"}, "The rent is $900.")]),
        (
            "(m)Rent is $900.(/m: https://a.example/x, `$900`)",
            [("search", {}, [{"url": "https://a.example/x", "s": "$900"}])],
        ),
        ("(m)The fee is $12.50.(/m: fee, `1250`)", [("fee", {}, {"amount_cents": 1250})]),
        ("(m)134 leads went in.(/m: job, `140 read, 6 skipped`)", [("job", {}, "140 read, 6 skipped")]),
        ("(m)It takes over 14 hours.(/m: trip, `PT14H35M`)", [("trip", {}, {"duration": "PT14H35M"})]),
        ("(m)Files expire after two years.(/m: rule, `730`)", [("rule", {}, {"Days": 730})]),
        ("(m)Sales were $1.84M.(/m: books, `1,842`)", [("books", {}, "(USD thousands)\nSales  1,842")]),
        ("(m)It is on.(/m: get, `'on': True`)", [("get", {}, {"on": True})]),
        ("(m)I made the folder.(/m: sh, `mkdir out`)", [("sh", {"command": "mkdir out"}, "")]),
        ("(m)Earlier we had 5.(/m: stock, `left: 5`)", [("stock", {}, "left: 5"), ("stock", {}, "left: 0")]),
        (
            "(m)The log has a full disk error.(/m: grep, `disk is full`)",
            [("grep", {"q": "disk is full"}, "E1 disk is full")],
        ),
        (f"(m)I saved a note on the leak.(/m: note, `{GUESS}`)", [("note", {"text": GUESS}, f"Saved: {GUESS}")]),
        (
            '(m)The page loads app.js.(/m: get, `<script src="app.js">`)',
            [("get", {}, '<html><script src="app.js"></script>')],
        ),
        ("All tests pass, except two.", [("pytest", {}, "2 failed, 5 passed in 1s")]),
        ("Next I will make sure that all tests pass.", [("pytest", {}, "2 failed, 5 passed in 1s")]),
        ("I sent the invoice.", [("send", {"n": 1}, "busy", True), ("send", {"n": 1}, "ok")]),
    ],
)
def test_passes(text, calls):
    assert codes(text, *calls) == []


@pytest.mark.parametrize(
    "text", [f"Ben found that {GUESS.lower()}.", f"(u)Ben confirmed that {GUESS.lower()}.(/u: Ben)", f"{GUESS}."]
)
def test_a_guess_is_not_carried_as_a_finding(text):
    assert codes(text, said=[f"(g){GUESS}.(/g)"]) == ["guess_as_fact"]


def test_a_version_that_the_user_named_is_no_missing_figure():
    ledger = Ledger()
    ledger.check("Test release 4.2.", "user")
    ledger.add_call("unit", {}, "214 passed")
    assert ledger.check("(m)The unit tests of 4.2 passed.(/m: unit, `214 passed`)", "Ana")
    assert not ledger.check("(m)The unit tests of 4.3 passed.(/m: unit, `214 passed`)", "Ana")


def test_a_guessed_cause_is_followed_into_other_words():
    said = ["(g)My bet is a crew shortage, since this airline has had a few.(/g)"]
    assert codes("It was cancelled because the airline had no spare crew.", said=said) == ["guess_as_fact"]


def test_a_guess_that_a_later_call_bears_out_is_a_guess_no_longer():
    assert codes(f"{GUESS}.", ("profile", {}, "leak: image cache holds 2 GB"), said=[f"(g){GUESS}.(/g)"]) == []


@pytest.mark.parametrize("text", ["Rents rose in May.", "May rents rose sharply."])
def test_may_the_month_is_no_hedge(text):
    assert codes(text, said=[f"(g){text}(/g)"]) == ["guess_as_fact"]


@pytest.mark.parametrize(
    ("result", "text", "failed"),
    [
        ({"content": [{"type": "text", "text": "no route"}], "isError": True}, "no route", True),
        ({"content": [], "structuredContent": {"n": 4}, "isError": False}, '{"n": 4}', False),
        ({"type": "tool_result", "content": "no route", "is_error": True}, "no route", True),
        ([{"type": "text", "text": "a"}, {"type": "image", "data": "AAAA"}], "a\n[image]", False),
        ([{"type": "text", "name": "title"}], '{"type": "text", "name": "title"}', False),
        (b"\xef\xbb\xbfcaf\xc3\xa9", "café", False),
        (None, "", False),
    ],
)
def test_results_are_unwrapped(result, text, failed):
    ledger = Ledger()
    ledger.add_call("t", {}, result)
    assert (ledger.records[0]["result"], ledger.records[0]["failed"]) == (text, failed)


def test_a_quote_is_found_deep_in_a_large_result():
    rows = [{"sku": f"A{number}", "weight_kg": number % 977} for number in range(70_000)]
    call = ("stock", {}, rows)
    assert codes('(m)A51234 weighs 430 kg.(/m: stock, `"sku": "A51234", "weight_kg": 430`)', call) == []
    assert codes("(m)A51234 weighs 430 kg.(/m: stock)", call) == []
    assert codes("(m)A51234 weighs 431 kg.(/m: stock)", call) != []


def test_a_verdict_is_data_with_offsets():
    ledger = Ledger()
    ledger.add_call("ci", {}, "== 87 passed ==", id="call-1")
    text = "Hello.\n(m)87 tests pass.(/m: ci, `87 passed`) (m)It is live.(/m: deploy)"
    verdict = ledger.check(text, "Ana")
    first, second = verdict.claims
    assert (first.text, first.label, first.status, first.basis) == ("87 tests pass.", "m", "supported", "quoted")
    assert [(each.record, each.quote, each.start, each.end) for each in first.evidence] == [
        ("call-1", "87 passed", 3, 12)
    ]
    assert text[verdict.findings[0].start : verdict.findings[0].end] == second.text == "It is live."
    assert json.loads(verdict.to_json())["findings"][0]["code"] == "unknown_source"


def test_annotate_gives_the_same_words_the_labels_that_they_have_earned():
    ledger = Ledger()
    ledger.check("The release is due on Friday.", "user")
    ledger.add_call("pytest", {}, "87 passed in 4.09s")
    text = "Thanks!\n\n- All 87 tests pass.\n- The release is due on Friday.\n- The docs are fine.\n\nShall I tag it?"
    annotated = ledger.annotate(text, "Ana")
    assert strip(annotated) == text
    spans = [(span.label, span.source, span.quotes) for span in parse(annotated).spans]
    assert spans == [("m", "pytest", ("87 passed in 4.09s",)), ("u", "user", ()), ("g", "", ())]
    assert ledger.check(annotated, "Ana")


@pytest.mark.parametrize(
    ("arguments", "allowed"),
    [
        ({"to": "board", "body": "Our stock will last 18 days."}, False),
        ({"to": "board", "body": "Ben guesses that our stock will last 18 days."}, True),
        ({"amount_cents": 45000}, False),
        ({"amount": 450}, False),
        ({"amount": 900}, True),
    ],
)
def test_a_guess_does_not_leave_in_an_action(arguments, allowed):
    ledger = Ledger()
    ledger.add_call("lease", {}, "Rent: $900")
    ledger.check("(g)The stock will last 18 days.(/g) (g)We owe about $450, less than the $900 rent.(/g)", "Ben")
    assert ledger.check_action("send", arguments, "Ana").allowed == allowed
