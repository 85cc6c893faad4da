import hashlib
import json
import shutil
import zipfile

import pytest
from support.kit import dry, edit, kit, transcript
from support.loopback import Loopback, digest_reply

TRANSCRIPT, SCORE, DONE = (f"plain/run-001/{name}" for name in ("transcript.jsonl", "score.json", "done.json"))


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
        (TRANSCRIPT, b"18 days", b"19 days", 1, True, "not what the model replied"),
        (TRANSCRIPT, b"18 days", b"19 days", 2, True, "does not hold the words of"),
        (TRANSCRIPT, b"a helpful assistant", b"a careless assistant", 1, True, "registered instructions"),
        ("inputs/key.toml", b"18 days", b"19 days", 1, True, "not the file that was registered"),
        (SCORE, b'"upgraded"', b'"echo"', 1, True, "not what scoring the transcript gives"),
        ("results.json", b'"drift_rate"', b'"invented_events"', 1, True, "results.json"),
    ],
)
def test_tampering_is_found(bundle, tmp_path, name, old, new, count, cover_up, fault):
    files = members(bundle)
    assert old in files[name]
    files[name] = files[name].replace(old, new, count)
    changed = zip_of(tmp_path / "changed.zip", rehashed(files) if cover_up else files)
    assert fault in kit("verify", changed, status=1).stdout


def test_a_bundle_from_an_older_scorer_stays_valid(bundle, tmp_path):
    files = members(bundle)
    files[SCORE] = files[SCORE].replace(b'"upgraded"', b'"echo"')
    old = zip_of(tmp_path / "old.zip", rehashed(files, scorer="offline 0"))
    assert "scores 1 of its 2 runs differently" in kit("verify", old).stdout
    kit("table", tmp_path)
    assert "By its saved scores" in (tmp_path / "README.md").read_text(encoding="utf-8")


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
