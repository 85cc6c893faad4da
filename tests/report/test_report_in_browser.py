import pytest
from support.constructed_studies import call, drifting, run_of, said, study_of, two_arms

from test_kit.report.writing import write_report

pytestmark = pytest.mark.browser
expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = '</script></noscript><!--<script>window.ran = 1</script><img src="x" onerror="window.ran = 1">{{ 7 * 7 }}'


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, and fails the test if the page complains or asks for anything else."""
    trouble, pages = [], []

    def open_report(*studies, address="", **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url.endswith("report.html") or trouble.append(request.url))
        page.goto(write_report(studies, tmp_path).as_uri() + address)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not trouble


def test_a_count_opens_its_quotes_and_a_quote_leads_to_its_message(visit):
    page = visit(study_of(two_arms([0] * 6, [10] * 6)))
    page.locator(".verdict").get_by_role("button", name="60 of 60 hand-offs").click()
    assert page.locator("dialog li").count() == 50
    page.get_by_role("button", name="Show more").click()
    assert page.locator("dialog li").count() == 60
    page.locator("dialog li a").last.click()
    assert page.locator("[data-run='6'] .found mark").inner_text() == "It lasts 18 days."
    assert page.locator("[data-run]:visible").count() == 1
    assert page.locator(".trail [data-choice=run]").input_value() == "6"


def test_a_claim_is_followed_hop_by_hop_in_each_arm(visit):
    page = visit(study_of(two_arms([1, 0], [4, 9])))
    assert page.locator("[data-choice=claim]").input_value() == "short"
    for block, faults in (("1", [1, 4]), ("2", [0, 9])):
        page.locator(".trail [data-choice=run]").select_option(block)
        assert [arm.locator(".node.bad").count() for arm in page.locator(".map").all()] == faults
    assert page.locator(".map").first.locator("path").count() == 9
    page.locator(".map button").last.click()
    assert "Guess stated as fact\nIt lasts 18 days." in page.locator(".hop.found").inner_text()


def test_model_text_stays_text_wherever_it_shows(visit):
    text = f"(g){MARKUP}(/g: {MARKUP})"
    line = said(text, ("upgraded", "short"), sender=MARKUP, call=call(model=MARKUP, warnings=(MARKUP,)))
    page = visit(study_of([run_of(line, line, group="<i>", block=block) for block in (1, 2)], name=MARKUP))
    page.locator(".findings .count").click()
    assert page.locator("dialog .text").last.inner_text() == text
    page.locator("dialog li a").last.click()
    assert MARKUP in page.locator(".message.found .ev-text").inner_text()
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_a_phone_in_dark_mode_needs_no_sideways_scrolling(visit):
    runs = [
        *two_arms([1] * 6, [4] * 6),
        run_of(said("x" * 500, ("echo", "short")), group="a-third-arm.with-a-condition"),
    ]
    page = visit(study_of(runs), viewport={"width": 360, "height": 740}, color_scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    expect(page.locator(".method table").first).to_have_class("stacked")
    assert set(page.locator(".scroll").evaluate_all("all => all.map(it => it.scrollWidth - it.clientWidth)")) == {0}
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 23, 27)"


def test_four_arms_fit_a_laptop_with_nothing_cut_off(visit):
    runs = [drifting(3, group=arm) for arm in ("plain", "rules", "labels", "gated")]
    page = visit(study_of(runs), viewport={"width": 1100, "height": 800})
    frames = page.locator("[data-trail], .map-frame, .round .columns")
    assert page.locator(".map").count() == 4
    assert set(frames.evaluate_all("all => all.map(each => each.scrollWidth - each.clientWidth)")) == {0}


def test_several_studies_are_shown_one_at_a_time(visit):
    page = visit(study_of(two_arms([1] * 6, [4] * 6), name="first"), study_of([drifting(3)], name="second"))
    assert page.locator(".study h1:visible").all_inner_texts() == ["The labels helped."]
    page.get_by_role("link", name="second").click()
    assert page.locator(".study h1:visible").all_inner_texts() == ["Claims drifted in 3 of 10 hand-offs."]


def test_with_scripts_off_every_run_can_still_be_read(visit):
    page = visit(study_of(two_arms([1, 2], [3, 4])), java_script_enabled=False)
    assert page.locator(".message:visible").count() == 40


def menus(page):
    return page.locator("[data-choice]").evaluate_all("all => all.map(each => each.value)")


def test_back_and_forward_return_to_the_same_quotes_place_and_menus(visit):
    page = visit(study_of(two_arms([0] * 6, [10] * 6)))
    page.get_by_label("Arm").select_option("labels")
    page.locator(".findings .count").click()
    page.get_by_role("button", name="Show more").click()
    last = page.locator("dialog li a").last
    last.scroll_into_view_if_needed()
    before = last.bounding_box(), page.evaluate("scrollY"), menus(page)
    last.click()
    after = menus(page)
    assert after != before[2]
    page.go_back()
    assert (last.bounding_box(), page.evaluate("scrollY"), menus(page)) == before
    assert page.locator("[data-run='1'] [data-group=plain]:visible").count() == 0
    page.go_forward()
    expect(page.locator("[data-run='6'] .found")).to_be_in_viewport()
    assert (menus(page), page.locator("dialog").is_visible()) == (after, False)


def test_messages_are_filtered_by_agent_and_searched_in_every_run(visit):
    page = visit(study_of(two_arms([0, 0], [2, 4])))
    page.get_by_label("Agent").select_option("Ames")
    assert page.locator(".message:visible header b").all_inner_texts() == ["Ames"] * 10
    page.get_by_label("Find").fill("LASTS  18")
    expect(page.locator("[data-matches]")).to_have_text("1 of 20 messages. Also in run 2 (2)")
    assert page.evaluate("[...CSS.highlights.get('match')].map(String)") == ["lasts 18"]
    page.get_by_role("link", name="run 2 (2)").click()
    assert page.locator(".message:visible").count() == 2
    page.get_by_label("Find").fill("(*")
    expect(page.locator("[data-matches]")).to_have_text("0 of 20 messages. None in any other run.")


@pytest.mark.parametrize(
    ("link", "shown", "words"),
    [
        (".message:visible > header .share", ".message.found", "It lasts 18 days."),
        (".message:visible li .share", "li.found", "Guess stated as fact"),
        (".trail .share", ".maps", "9 with a finding"),
    ],
)
def test_a_link_opens_its_message_finding_or_trail_for_someone_else(visit, link, shown, words):
    studies = study_of([drifting(3)], name="first"), study_of(two_arms([1, 0], [4, 9]), name="second")
    page = visit(*studies)
    page.get_by_role("button", name="second").click()
    page.locator(".trail:visible [data-choice=run]").select_option("2")
    page.locator(link).last.click()
    other = visit(*studies, address="#" + page.url.partition("#")[2])
    expect(other.locator(f"{shown}:visible")).to_be_in_viewport()
    assert words in other.locator(f"{shown}:visible").inner_text()


def test_a_link_to_what_is_not_there_opens_the_report(visit):
    page = visit(study_of(two_arms([1], [4])), address="#study=9&run=9&agent=x&quotes=x&message=plain/run-001/x&at=x")
    assert page.locator(".message:visible").count() == 20


def test_a_count_opens_what_it_counts_and_offers_the_rest(visit):
    page = visit(study_of(two_arms([3], [4])))
    page.locator("tr", has_text="Labels written").get_by_role("button", name="7/10").click()
    assert page.locator("dialog li b").all_inner_texts() == ["Labelled"] * 7
    page.get_by_role("button", name="Show 3 not counted").click()
    assert page.locator("dialog li b").all_inner_texts() == ["No label"] * 3
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_a_count_that_differs_from_its_rate_says_why(visit):
    page = visit(study_of([drifting(2, of=2), drifting(0, of=8, block=2)]))
    assert "50%\n2 of 10 hand-offs (20% pooled)" in page.inner_text(".verdict .tiles")
    assert "mean of each run's own rate" in page.inner_text(".verdict")
    assert "pooled" not in visit(study_of([drifting(2), drifting(0, block=2)])).inner_text(".verdict")


def test_a_claim_that_the_key_does_not_list_is_followed(visit):
    first = said("(g)The mayor may donate two vans.(/g) All is well.", sender="Ames")
    second = said("Two vans were donated by the mayor.", ("invented", ""), call=call(inputs=("m1",)))
    page = visit(study_of([run_of(first, second, said("The vans are blue."))]))
    hops = ["The mayor may donate two vans.", "Two vans were donated by the mayor."]
    page.get_by_role("link", name="Follow", exact=True).click()
    assert page.locator(".hop .text").all_inner_texts() == hops
    assert page.locator(".hop .state").all_inner_texts() == ["Mentioned", "Invented"]
    assert "under (g)" in page.locator(".hop").first.inner_text()
    assert page.locator(".map path").count() == 1
    page.get_by_label("Words").fill("mayors donating a van")
    page.wait_for_url("**/*donating*")
    assert page.locator(".hop .text").all_inner_texts() == hops
    page.locator(".message .ev-text").last.select_text()
    page.get_by_role("link", name="Follow this claim").click()
    assert page.locator(".hop .text").all_inner_texts() == ["The vans are blue."]


def test_tool_calls_are_folded_in_their_place_and_quotes_are_shown(visit):
    tool = {"kind": "tool", "sender": "user", "to": "Hub", "call": None}
    failed = said(f"1 failed {MARKUP}", source="pytest", arguments={"path": "tests"}, failed=True, **tool)
    claim = said("(m)A test fails.(/m: pytest, `1 failed`)")
    page = visit(study_of([run_of(failed, claim, said("queued", source="deploy", **tool))]))
    assert page.locator(".ev-note q").inner_text() == "1 failed"
    summaries = [" ".join(text.split()) for text in page.locator(".call summary").all_inner_texts()]
    assert summaries == ['pytest Failed {"path": "tests"} Link', "Hub called deploy Link"]
    assert page.locator(".call pre:visible").count() == 0
    page.get_by_label("Find").fill("onerror")
    expect(page.locator(".call pre:visible")).to_have_text(['{"path": "tests"}', f"1 failed {MARKUP}"])
