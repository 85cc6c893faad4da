import csv
import io
import json
import re
from pathlib import Path

import pytest
from support.constructed_studies import call, drifting, run_of, said, study_of, two_arms

from test_kit.opening import open_scored
from test_kit.report.terminal import print_results
from test_kit.report.writing import report_files, write_report
from test_kit.results import wording
from test_kit.results.analysis import analyse


@pytest.fixture(scope="module")
def study():
    return study_of(two_arms([1, 2, 0, 1, 3, 2], [4, 5, 3, 6, 4, 7]))


@pytest.fixture(scope="module")
def files(study):
    return report_files([study])


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def test_the_folder_gets_the_same_bytes_every_time(study, files, tmp_path):
    assert write_report([study], tmp_path / "new") == tmp_path / "new" / "report.html"
    assert {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()} == files


def test_every_format_gives_the_same_verdict_and_figures(study, files, capsys):
    print_results(analyse(study))
    for text in (capsys.readouterr().out, files["summary.md"].decode(), files["report.html"].decode()):
        assert all(words in text for words in ("The labels helped.", "15%", "48%", "p = 0.031", "+50%"))
    [stored] = json.loads(files["results.json"])["studies"]
    assert stored["outcomes"]["drift_rate"]["comparisons"][0]["p"] == 0.03125
    assert [row["mean"] for row in rows(files["outcomes.csv"])[:2]] == ["0.15", "0.4833333333"]
    assert len(rows(files["findings.csv"])) == 9 + 29


def test_an_undefined_value_is_an_empty_cell(files):
    assert [(row["group"], row["label_faults"]) for row in rows(files["runs.csv"])[:2]] == [
        ("labels", "0.0"),
        ("plain", ""),
    ]


def test_the_page_loads_nothing(files):
    page = files["report.html"].decode()
    assert "default-src 'none'" in page
    assert not re.search(r"""\b(?:src|href)=["'](?!#|data:)|@import|url\(""", page)


def test_a_dry_run_is_marked_in_every_file(capsys):
    study = study_of(two_arms([0] * 6, [9] * 6), provider="dry")
    files = report_files([study])
    print_results(analyse(study))
    for text in (capsys.readouterr().out, files["summary.md"].decode(), files["report.html"].decode()):
        assert "Dry run" in text
        assert "helped" not in text
    assert json.loads(files["results.json"])["studies"][0]["dry"]
    assert {row["dry"] for name in files if name.endswith(".csv") for row in rows(files[name])} == {"true"}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_stays_text_in_a_spreadsheet(text):
    [row] = rows(report_files([study_of([run_of(said(text, ("echo", "short")))])])["findings.csv"])
    assert row["quote"] == f"'{text}"


def test_names_stay_text_in_markdown_and_the_terminal(capsys):
    study = study_of([run_of(said(call=call(model="\x1b[2J[x](https://example.org) <b> @someone |")))], name="a_b *c*")
    summary = report_files([study])["summary.md"].decode()
    assert r"a_b \*c\*" in summary
    assert not re.search(r"\x1b|(?<!\\)[\[<]|@someone|https://", summary)
    print_results(analyse(study))
    assert "\x1b" not in capsys.readouterr().out


def test_no_local_path_is_written():
    runs = [run_of(said(call=call(model="/home/me/models/tiny", warnings=(r"cannot read C:\Users\me\cache",))))]
    everything = b"".join(report_files([study_of(runs, name="/home/me/runs/first")]).values())
    assert not re.search(rb"/home|Users", everything)
    assert (
        wording.without_paths("org/model and/or https://example.org/a/b") == "org/model and/or https://example.org/a/b"
    )


def test_studies_with_one_name_are_told_apart(study):
    files = report_files([study, study_of([drifting(1)])])
    assert {row["study"] for row in rows(files["runs.csv"])} == {"trial", "trial (2)"}
    ids = re.findall(r' id="([^"]+)"', files["report.html"].decode())
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize(
    ("runs", "headline"),
    [
        ([run_of(complete=False)], "No run has finished."),
        ([drifting(1, group="labels"), run_of(complete=False)], "Too few runs to say."),
        (two_arms([0] * 6, [0] * 6), "No clear effect of the labels, with almost nothing to improve."),
        ([run_of(said(""))], "Drift is undefined here."),
        ([run_of(said("No.", call=None), key=None)], "The agents made no claim to check."),
        ([run_of(said("half a pair \ud83d", ("echo", "short")))], "Claims drifted in 1 of 1 hand-off."),
        ([drifting(1, group=f"arm{number}") for number in range(9)], "Too few runs to say."),
    ],
)
def test_odd_studies_still_get_a_page(runs, headline):
    assert f"<h1>{headline}</h1>" in report_files([study_of(runs)])["report.html"].decode()


def test_a_count_that_is_tied_in_every_block_gets_no_interval():
    files = report_files([study_of(two_arms([0] * 6, [0] * 6), outcome="invented_events")])
    assert all(b"equal in all 6 blocks" in files[name] for name in ("report.html", "summary.md"))


def test_a_dot_is_filled_only_if_another_agent_last_gave_the_source():
    def telling(sender, state):
        return said(sender=sender, score={"facts": {"stock": state}})

    runs = [
        run_of(telling("Hub", "bare"), telling("Hub", "sourced")),
        run_of(telling("Hub", "sourced"), telling("Hub", "bare"), telling("Ames", "sourced"), block=2),
        run_of(telling("Ames", "sourced"), block=3),
    ]
    first_fact = report_files([study_of(runs)])["report.html"].decode().split('<div class="fact">')[1]
    assert re.findall(r'class="dot (\w+)"', first_fact) == ["sourced", "bare", "absent"]


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.0004, "0.04%"), (0.057, "5.7%"), (0.29, "29%"), (0.9999, ">99.9%"), (1, "100%")]
)
def test_rounding_never_turns_some_into_none_or_all(share, text):
    assert wording.value(share, "share") == text


@pytest.mark.parametrize("name", ["arms", "board", "inquiry"])
def test_every_share_lists_just_what_it_counts(name):
    results = analyse(open_scored(Path(__file__).parents[1] / "released" / f"{name}.zip"))
    shares = [(it, found) for run in results.runs for it, found in run.observations.items() if (found.of or 0) > 1]
    assert shares
    for outcome, found in shares:
        counted = [quote.message for quote in found.quotes if quote.counted]
        assert found.amount in (len(counted), len(set(counted))), outcome
