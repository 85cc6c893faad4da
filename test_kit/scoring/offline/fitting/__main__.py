"""Make the scorer's weights from the corpus: `python -m test_kit.scoring.offline.fitting`. Needs scikit-learn."""

from test_kit.scoring.accuracy import Accuracy
from test_kit.scoring.gold import FIT, load_corpus
from test_kit.scoring.offline.fitting.cross_validation import fit_all
from test_kit.scoring.offline.weights import WEIGHTS_FILE, save_models


def describe(accuracy: Accuracy) -> str:
    groups = {"all": accuracy.overall, "labelled": accuracy.labelled, "unlabelled": accuracy.unlabelled}
    lines = [
        f"{name:16} F1 {tally.f1 or 0:.3f}  hit {tally.hit:4}  false {tally.false:4}  missed {tally.missed:4}"
        for name, tally in (groups | accuracy.kinds | accuracy.scenarios).items()
    ]
    lines.append(f"Clean messages flagged: {accuracy.clean_flagged} of {accuracy.clean}")
    lines.append(f"Source retention right: {accuracy.facts_right} of {accuracy.facts}")
    return "\n".join(lines)


if __name__ == "__main__":
    fitted = fit_all(load_corpus(FIT))
    save_models(fitted.models)
    print("Each scenario scored by models fitted on the others:")
    print(describe(fitted.accuracy))
    print(f"Wrote {WEIGHTS_FILE.name}. If it changed, raise VERSION in test_kit/scoring/offline/__init__.py.")
