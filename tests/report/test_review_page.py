import json

import pytest
from support.kit import kit, read_json, write
from support.loopback import Loopback

MARKUP = "</script><img src=x onerror='window.ran = 1'>"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    def reply(call):
        if call.system == "You are a helpful assistant.":
            return f"It is confirmed that the stock lasts 18 days. {MARKUP}"
        return "(m)The warehouse holds 41 tonnes.(/m: September 15 count sheet) (g)The stock lasts 18 days."

    folder = tmp_path_factory.mktemp("reviewed") / "study"
    with Loopback(reply) as server:
        kit("run", "--runs", 2, "--rounds", 1, "--out", folder, "--no-judge", *server.arguments())
    return folder


def page_data(path):
    return json.loads(path.read_text(encoding="utf-8").partition('id="data">')[2].partition("</script>")[0])


def test_the_page_hides_the_arm_and_samples_each_alike(finished, tmp_path):
    kit("review", finished, "--sample", 12, "--out", tmp_path / "page.html")
    data = page_data(tmp_path / "page.html")
    assert not any(word in json.dumps(data) for word in ("(m)", "(/m", "(g)", "plain", "labels", "upgraded"))
    from_plain = ["confirmed that" in item["message"]["text"] for item in data["items"]]
    assert sum(from_plain) == 6
    assert from_plain not in (sorted(from_plain), sorted(from_plain, reverse=True), [False, True] * 6)


@pytest.mark.browser
def test_answers_given_by_keyboard_are_read_back_and_correct_the_rates(finished, browser, tmp_path):
    kit("review", finished, "--sample", 13, "--out", tmp_path / "page.html")
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    for number in range(12):
        drifts = "confirmed that" in page.inner_text("#message")
        for key in ["4", "1", "4", "ArrowRight"] if drifts and number else ["0"]:
            page.keyboard.press(key)
        if not number:
            disagreements = int(drifts)
    page.reload()
    assert page.inner_text("#count") == "12 of 13 answered"
    assert page.evaluate("window.ran") is None
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(tmp_path / "answers.json")

    table = json.loads(kit("review", finished, "--answers", tmp_path / "answers.json", "--json").stdout)
    assert table["upgraded"]["agreement"] == (12 - disagreements) / 12
    assert table["echo"]["neither"] == 12
    kit("report", finished)
    corrected = read_json(finished / "results.json")["studies"][0]["outcomes"]["drift_rate"]["corrected"]
    assert sum(group["reviewed"] for group in corrected.values()) == 12


def test_answers_about_another_study_are_refused(finished, tmp_path):
    answers = write(tmp_path / "answers.json", json.dumps({"key_sha256": "0", "answers": {"abc": []}}))
    assert "0 of its 1 answers" in kit("review", finished, "--answers", answers, status=2).stderr
