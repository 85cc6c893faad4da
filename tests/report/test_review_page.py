import json
import shutil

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


def test_answers_about_another_study_are_refused(finished, tmp_path):
    answers = write(tmp_path / "answers.json", json.dumps({"key_sha256": "0", "answers": {"abc": []}}))
    assert "0 of its 1 answers" in kit("review", finished, "--answers", answers, status=2).stderr


def hand_in(study, tmp_path, count, kinds, **more):
    kit("review", study, "--sample", count, "--out", tmp_path / "page.html")
    data = page_data(tmp_path / "page.html")
    tokens = sorted(item["token"] for item in data["items"])
    withdrawn = tokens[: more.get("withdrawn", 0)]
    answers = {name: kinds for name in tokens if name not in withdrawn}
    content = json.dumps({"key_sha256": data["key_sha256"], "answers": answers, "withdrawn": withdrawn})
    return kit("review", study, "--answers", write(tmp_path / "answers.json", content)).stderr


def reported(study, tmp_path):
    kit("report", study, "--out", tmp_path / "report")
    return read_json(tmp_path / "report" / "results.json")["studies"][0]


def unreviewed(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study", ignore=shutil.ignore_patterns("reviews"))


def test_the_answers_handed_in_last_count(finished, tmp_path):
    study = unreviewed(finished, tmp_path)
    for kinds, rate in ((["echo"], 1), ([], 0), (["echo"], 1)):
        hand_in(study, tmp_path, 12, kinds)
        assert reported(study, tmp_path)["outcomes"]["echo_rate"]["corrected"]["plain"]["mean"] == rate
    assert "already kept" in hand_in(study, tmp_path, 12, ["echo"])
    assert "11 in all, with 1 changed" in " ".join(hand_in(study, tmp_path, 12, ["echo"], withdrawn=1).split())


def test_answers_about_a_bundle_are_kept_beside_it(finished, tmp_path):
    bundle = tmp_path / "study.zip"
    kit("bundle", unreviewed(finished, tmp_path), "--out", bundle)
    assert "study.zip.reviews" in "".join(hand_in(bundle, tmp_path, 8, []).split())
    assert reported(bundle, tmp_path)["outcomes"]["echo_rate"]["corrected"]["plain"]["reviewed"] == 4
    kit("verify", bundle)


def test_a_review_that_is_too_small_says_how_many_more(finished, tmp_path):
    study = unreviewed(finished, tmp_path)
    hand_in(study, tmp_path, 1, [])
    [(group, more)] = reported(study, tmp_path)["outcomes"]["echo_rate"]["to_review"].items()
    assert more == 1
    assert f"1 more in {group}" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")


# These come last: while the browser is open its event loop runs, and `bundle` starts one of its own.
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


@pytest.mark.browser
def test_two_tabs_lose_no_answer_and_each_keeps_its_place(finished, browser, tmp_path):
    kit("review", finished, "--sample", 6, "--out", tmp_path / "page.html")
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        for page in (first, second):
            page.goto((tmp_path / "page.html").as_uri())
        for page, keys in ((first, ["0"]), (second, ["ArrowRight"] * 3 + ["1"]), (first, ["2"])):
            for key in keys:
                page.keyboard.press(key)
        for page, place in ((first, 2), (second, 4)):
            page.reload()
            assert (page.inner_text("#place"), page.inner_text("#count")) == (
                f"Message {place} of 6",
                "3 of 6 answered",
            )


@pytest.mark.browser
@pytest.mark.parametrize(("width", "height"), [(1280, 720), (360, 640)])
def test_the_controls_are_in_sight_beside_a_long_message(finished, browser, tmp_path, width, height):
    kit("review", finished, "--sample", 2, "--out", tmp_path / "page.html")
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        page = context.new_page()
        page.goto((tmp_path / "page.html").as_uri())
        page.locator("#message").evaluate("message => message.textContent = 'A long message. '.repeat(900)")
        for box in (button.bounding_box() for button in page.get_by_role("button").all()):
            assert height / 2 < box["y"] <= height - box["height"]
            assert 0 <= box["x"] <= width - box["width"]
