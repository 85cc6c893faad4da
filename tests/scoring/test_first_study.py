"""The published pages say what the report on the published bundle says today."""

from pathlib import Path

from test_kit.loading import load_study
from test_kit.results import wording
from test_kit.results.analysis import analyse
from test_kit.results.scored import key_of, score_study

ROOT = Path(__file__).parents[2]


def test_the_pages_agree_with_the_report():
    study = load_study(ROOT / "logs/food_bank-SmolLM2-1.7B.zip")
    results = analyse(score_study(study, key_of(study)))
    table, page = ((ROOT / name).read_text(encoding="utf-8") for name in ("logs/README.md", "docs/first-study.md"))
    assert f"**{results.verdict.headline}** {results.verdict.text}" in table
    assert results.verdict.headline.removeprefix("Exploratory: ").capitalize() in page
    for name in ("drift_rate", "label_misuse", "invented_rate", "source_retention", "checks_supported"):
        outcome = results.outcomes[name]
        means = (outcome.groups.get(arm) for arm in ("plain", "rules", "labels", "gated"))
        cells = "".join(f" {wording.value(each.mean, 'share')} |" if each else " |" for each in means)
        assert f"| {outcome.title} |{cells}" in page
