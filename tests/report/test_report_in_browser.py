import pytest
from support.constructed_studies import call, drifting, run_of, said, study_of, two_arms

from test_kit.report import write_report

pytestmark = pytest.mark.browser

MARKUP = '</script></noscript><!--<script>window.ran = 1</script><img src="x" onerror="window.ran = 1">{{ 7 * 7 }}'


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, and fails the test if the page complains or asks for anything else."""
    trouble, pages = [], []

    def open_report(*studies, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url.endswith("report.html") or trouble.append(request.url))
        page.goto(write_report(studies, tmp_path).as_uri())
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
    page.locator("dialog li button").last.click()
    assert page.locator("[data-run='6'] .found mark").inner_text() == "It lasts 18 days."
    assert page.locator("[data-run]:visible").count() == 1
    assert page.locator(".trail [data-block]").input_value() == "6"


def test_a_claim_is_followed_hop_by_hop_in_each_arm(visit):
    page = visit(study_of(two_arms([1, 0], [4, 9])))
    assert page.locator("[data-claim]").input_value() == "short"
    for block, faults in (("1", [1, 4]), ("2", [0, 9])):
        page.locator(".trail [data-block]").select_option(block)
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
    page.locator("dialog li button").last.click()
    assert MARKUP in page.locator(".message.found .ev-text").inner_text()
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_a_phone_in_dark_mode_needs_no_sideways_scrolling(visit):
    runs = [
        *two_arms([1] * 6, [4] * 6),
        run_of(said("x" * 500, ("echo", "short")), group="a-third-arm.with-a-condition"),
    ]
    page = visit(study_of(runs), viewport={"width": 360, "height": 740}, color_scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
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
