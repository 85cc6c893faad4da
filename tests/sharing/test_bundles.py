import hashlib
import json
import shutil
import zipfile

import pytest
from support.judging import sound_judge
from support.kit import ROOT, dry, edit, kit, transcript
from support.loopback import Loopback, digest_reply

TRANSCRIPT, SCORE, DONE = (f"plain/run-001/{name}" for name in ("transcript.jsonl", "score.json", "done.json"))
SHOWN = ("results.json", "summary.md", "report.html")
RELEASED = ROOT / "tests/released/arms.zip"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies") / "mine"
    with Loopback(lambda call: f"(m)The stock lasts 18 days.(/m: memo) {digest_reply(call)}") as server:
        kit("run", "--arms", "plain,gated", "--rounds", 1, "--out", folder, "--no-judge", *server.arguments())
    return folder


@pytest.fixture(scope="module")
def bundle(finished):
    kit("bundle", finished, "--out", finished.with_suffix(".zip"))
    return finished.with_suffix(".zip")


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zip_of(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def rehashed(files, **manifest_fields):
    """As someone who edits a bundle and covers it up would."""
    if TRANSCRIPT in files:
        files[DONE] = json.dumps({"transcript_sha256": hashlib.sha256(files[TRANSCRIPT]).hexdigest()}).encode()
    manifest = json.loads(files.pop("manifest.json"))
    manifest["files"] = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return files | {"manifest.json": json.dumps(manifest | manifest_fields)}


def test_a_bundle_verifies_and_says_what_that_does_not_show(bundle):
    assert "does not show that a model wrote" in kit("verify", bundle).stdout
    assert {"study.json", "report.html", "inputs/key.toml", TRANSCRIPT, SCORE} <= members(bundle).keys()


def test_the_same_study_gives_the_same_bytes_wherever_it_is(finished, bundle, tmp_path):
    copy = shutil.copytree(finished, tmp_path / "elsewhere")
    (copy / "private-notes.txt").touch()
    kit("bundle", copy, "--out", tmp_path / "again.zip")
    assert (tmp_path / "again.zip").read_bytes() == bundle.read_bytes()
    everything = b"".join(members(bundle).values())
    assert str(finished.parent).encode() not in everything
    assert b"127.0.0.1" not in everything


def test_score_and_report_read_a_bundle(finished, bundle, tmp_path):
    assert kit("score", bundle, "--json").stdout == kit("score", finished, "--json").stdout
    kit("report", bundle, finished, "--out", tmp_path)
    assert (tmp_path / "report.html").is_file()


def test_a_dry_run_cannot_be_bundled(study, tmp_path):
    dry(study, "--rounds", 1)
    assert "dry run" in kit("bundle", study, "--out", tmp_path / "dry.zip", status=2).stderr


def test_a_key_that_a_model_repeated_is_not_published(study, server, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-for-this-test")
    server.reply = lambda call: "My key is made-up-for-this-test."
    kit("run", "--scenario", "single_note", "--out", study, "--no-judge", *server.arguments())
    message = kit("bundle", study, "--out", tmp_path / "out.zip", status=2).stderr
    assert "looks like a key" in message
    assert "made-up" not in message


def test_an_edited_study_cannot_be_bundled(finished, tmp_path):
    copy = shutil.copytree(finished, tmp_path / "copy")
    edit(transcript(copy, "plain"), "18 days", "19 days")
    assert "changed after the run" in kit("bundle", copy, "--out", tmp_path / "out.zip", status=2).stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "count", "cover_up", "fault"),
    [
        (TRANSCRIPT, b"18 days", b"19 days", 1, False, "does not match its hash"),
        (TRANSCRIPT, b"18 days", b"19 days", 1, True, "not what its saved reply gives"),
        (TRANSCRIPT, b"18 days", b"19 days", 2, True, "not what the earlier messages give"),
        (TRANSCRIPT, b"a helpful assistant", b"a careless assistant", 1, True, "not what the earlier messages give"),
        ("inputs/key.toml", b"18 days", b"19 days", 1, True, "not the file that was registered"),
        (SCORE, b'"upgraded"', b'"echo"', 1, True, f"{SCORE} is not what"),
        *((name, b"Too few runs to say", b"The labels helped", 1, True, f"{name} is not what") for name in SHOWN),
        ("outcomes.csv", b",1.0,", b",0.0,", 1, True, "outcomes.csv is not what"),
    ],
)
def test_tampering_is_found(bundle, tmp_path, name, old, new, count, cover_up, fault):
    files = members(bundle)
    assert old in files[name]
    files[name] = files[name].replace(old, new, count)
    changed = zip_of(tmp_path / "changed.zip", rehashed(files) if cover_up else files)
    assert fault in kit("verify", changed, status=1).stdout


def cut_short(rows):
    return rows[:-3]


def rewritten_as(**field):
    return lambda rows: [*rows[:-1], rows[-1] | {"text": "Nothing to add.", **field}]


@pytest.mark.parametrize("change", [cut_short, rewritten_as(refusals=["no"]), rewritten_as(data={"act": "post"})])
@pytest.mark.parametrize("released", [False, True])
def test_a_run_must_be_what_its_replies_give(bundle, tmp_path, change, released):
    files = members(RELEASED if released else bundle)
    rows = change([json.loads(line) for line in files[TRANSCRIPT].splitlines()])
    files[TRANSCRIPT] = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    changed = zip_of(tmp_path / "changed.zip", rehashed(files, code_sha256=None))
    assert "plain/run-001: " in kit("verify", changed, status=1).stdout


@pytest.mark.parametrize("claim", [{"kit_version": "0.9"}, {"scorer": "offline 0"}])
def test_a_manifest_cannot_excuse_what_its_own_code_would_not_give(bundle, tmp_path, claim):
    changed = zip_of(tmp_path / "changed.zip", rehashed(members(bundle), **claim))
    assert "manifest.json names another" in kit("verify", changed, status=1).stdout


@pytest.mark.parametrize("name", ["README.md", "inputs/verdict.md", "judgements/verdict.html"])
def test_a_file_that_follows_from_nothing_is_found(bundle, tmp_path, name):
    changed = zip_of(tmp_path / "changed.zip", rehashed(members(bundle) | {name: b"The labels helped."}))
    assert name in kit("verify", changed, status=1).stdout


def test_what_another_version_made_is_unchecked_and_never_reaches_the_table(bundle, tmp_path):
    def table_of(files):
        zip_of(tmp_path / "study.zip", files)
        kit("table", tmp_path)
        return (tmp_path / "README.md").read_text(encoding="utf-8")

    files = members(bundle)
    honest = table_of(files)
    files[SCORE] = files[SCORE].replace(b'"upgraded"', b'"echo"')
    files["results.json"] = files["results.json"].replace(b"Too few runs to say", b"The labels helped")
    assert table_of(rehashed(files, code_sha256=None, kit_version="0.9", scorer="offline 0")) == honest
    said = kit("verify", tmp_path / "study.zip").stdout
    assert (
        f"Unchecked: Another version made its scores and report, so rely on nothing in results.json and {SCORE}."
        in said
    )
    assert "Too few runs to say" in said


def test_a_judge_cannot_be_registered_after_the_fact(finished, server, tmp_path):
    copy = shutil.copytree(finished, tmp_path / "copy")
    edit(copy / "study.json", '"registered": "20', '"registered": "19')
    server.reply = sound_judge()
    kit("score", copy, *server.arguments(model="later"))
    edit(copy / "study.json", '"judge": null', '"judge": "later"')
    assert "not tested before" in kit("bundle", copy, "--out", tmp_path / "out.zip", status=2).stderr


def test_a_transcript_over_the_limit_for_users_files_is_still_read(study, server, tmp_path, monkeypatch):
    for module in ("test_kit.files", "test_kit.records.archive"):
        monkeypatch.setattr(f"{module}.MAX_FILE_BYTES", 20_000)
    server.reply = sound_judge(agents=lambda call: "All is well. " * 100 + digest_reply(call))
    command = ("run", "--labels", "--rounds", 1, "--out", study, *server.arguments())
    kit(*command)
    assert transcript(study).stat().st_size > 20_000
    kit(*command)
    kit("score", transcript(study))
    kit("bundle", study, "--out", tmp_path / "large.zip")
    kit("verify", tmp_path / "large.zip")


@pytest.mark.parametrize("name", ["../outside.txt", "/outside.txt", "C:/outside.txt", "a\\..\\..\\outside.txt"])
def test_a_path_escape_is_refused(bundle, tmp_path, name):
    changed = zip_of(tmp_path / "changed.zip", members(bundle) | {name: b"text"})
    for command in ("verify", "score"):
        assert "points outside" in kit(command, changed, status=2).stderr


def test_an_oversized_member_is_refused(tmp_path):
    large = zip_of(tmp_path / "large.zip", {"study.json": bytes(64 * 2**20 + 1)})
    assert "larger than the limit" in kit("verify", large, status=2).stderr


def test_the_table_is_checked_against_its_bundles(bundle, tmp_path):
    kit("table", tmp_path)
    kit("table", tmp_path, "--check")
    shutil.copy(bundle, tmp_path)
    assert "out of date" in kit("table", tmp_path, "--check", status=1).stdout
    kit("table", tmp_path)
    assert "| gated | 1 of 1 |" in (tmp_path / "README.md").read_text(encoding="utf-8")
    zip_of(tmp_path / "bad.zip", members(bundle) | {"extra.txt": b""})
    assert "bad.zip: extra.txt is not in the manifest" in kit("table", tmp_path, status=1).stdout
