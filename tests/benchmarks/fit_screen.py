"""Fit the offline screen's weights on tests/scoring/corpus/fit, and write them into the package.

    python tests/benchmarks/fit_screen.py

It prints the accuracy by cross-validation, in which each scenario is scored by weights that never saw it.
"""

import json
import math
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from evidentiality.text.words import content_words
from test_kit.scoring.calibration import Accuracy, load_corpus
from test_kit.scoring.offline.charges import settled, sure_from, surrounded, suspects_in
from test_kit.scoring.offline.reading import Reading
from test_kit.scoring.offline.weights import WEIGHTS_FILE, fitted
from test_kit.scoring.score import CLAIM_KINDS, MessageFinding
from test_kit.scoring.summary import blank_score

FIT = Path(__file__).parents[1] / "scoring/corpus/fit"
FOLDS = 4
FEWEST_SCENARIOS = 3  # A sign gets a weight only if this many scenarios have it, so that it belongs to none.
FREEDOM = 1.5  # scikit-learn's C
PHRASE_SCALE = 0.6  # Phrases are held closer to zero than the other signs.
SMALLEST_WEIGHT = 0.05


def rarities(corpus):
    used_in = defaultdict(set)
    for run in corpus:
        for word in content_words(" ".join(message.text for message in run.messages)):
            used_in[word].add(run.scenario)
    most = math.log(len({run.scenario for run in corpus}) / FEWEST_SCENARIOS)
    counts = {word: len(used_in[word]) for word in sorted(used_in) if len(used_in[word]) > FEWEST_SCENARIOS}
    return {word: round(1 - 0.7 * math.log(count / FEWEST_SCENARIOS) / most, 2) for word, count in counts.items()}


def read(run):
    reading = Reading(run.messages, run.key)
    return run, [(turn.message, list(suspects_in(turn, reading))) for turn in reading.turns()]


def answer(kind, run, message, suspect):
    """The gold quote that a suspect lies in, "" if it is clean, or None if the labels do not say."""
    gold = next((gold for gold in run.gold if gold.id == message.id), None)
    if not gold or kind not in suspect.charges or kind in gold.disputed:
        return None
    quotes, clause = [finding.quote for finding in gold.findings if finding.kind == kind], suspect.assertion.clause
    for quote in quotes:
        start = message.text.find(quote)
        shared = min(start + len(quote), clause.end) - max(start, clause.start)
        if shared > min(len(quote), clause.end - clause.start) / 2:
            return f"{run.name} {message.id} {quote}"
    return None if quotes else ""  # A message shows each finding once, though it may make it several times.


def fit_pass(places, signs):
    """Each kind's weights, and each suspect's chances by weights that never saw its scenario."""
    scenarios = sorted({run.scenario for run, _, _ in places})
    folds = np.array([scenarios.index(run.scenario) % FOLDS for run, _, _ in places])
    used_in = defaultdict(set)
    for (run, _, _), each in zip(places, signs, strict=True):
        for name in each:
            used_in[name].add(run.scenario)
    scales = {name: PHRASE_SCALE if name[0] == "'" else 1 for name in used_in if len(used_in[name]) >= FEWEST_SCENARIOS}
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform({n: v * scales[n] for n, v in each.items() if v and n in scales} for each in signs)

    def fit(chosen, wanted):
        settings = {"solver": "liblinear", "tol": 1e-3, "intercept_scaling": 5, "random_state": 0}
        return LogisticRegression(C=FREEDOM, **settings).fit(rows[chosen], wanted[chosen])

    weights, chances = {}, [{} for _ in places]
    for kind in CLAIM_KINDS:
        answers = [answer(kind, *place) for place in places]
        known, wanted = np.array([each is not None for each in answers]), np.array([bool(each) for each in answers])
        # Of the clauses in one gold quote, only the one that looks most like the finding is taken to be it.
        best = {answers[row]: row for row in np.argsort(fit(known, wanted).decision_function(rows)) if wanted[row]}
        known &= ~wanted
        known[list(best.values())] = True
        unseen = [fit(known & (folds != fold), wanted).predict_proba(rows)[:, 1] for fold in range(FOLDS)]
        for row, (_, _, suspect) in enumerate(places):
            if kind in suspect.charges:
                chances[row][kind] = 1.0 if suspect.is_verbatim(kind) else unseen[folds[row]][row]
        model = fit(known, wanted)
        scaled = {name: it * scales[name] for name, it in zip(vectorizer.feature_names_, model.coef_[0], strict=True)}
        weights[kind] = {"": round(model.intercept_[0], 2)}
        weights[kind] |= {name: round(weight, 2) for name, weight in scaled.items() if abs(weight) >= SMALLEST_WEIGHT}
    return weights, {suspect: each for (_, _, suspect), each in zip(places, chances, strict=True)}


def fit_both(runs):
    """The second pass learns from first chances as unsure as those that it will meet on a new scenario."""
    places = [
        (run, message, suspect) for run, messages in runs for message, suspects in messages for suspect in suspects
    ]
    first_weights, first = fit_pass(places, [suspect.signs for _, _, suspect in places])
    every = [suspects for _, messages in runs for _, suspects in messages]
    signs = [each for suspects in every for each in surrounded(suspects, [first[it] for it in suspects])]
    second_weights, second = fit_pass(places, signs)
    for suspects in every:
        second |= zip(suspects, settled([first[it] for it in suspects], [second[it] for it in suspects]), strict=True)
    return {"first": first_weights, "second": second_weights}, first, second


def accuracy_of(runs, chances, sure_from=sure_from):
    accuracy = Accuracy()
    for run, messages in runs:
        scores = [blank_score(message) for message, _ in messages]
        for score, (_, suspects) in zip(scores, messages, strict=True):
            sure = sure_from(sum(bool(each.findings) for each in scores), scores.index(score))
            score.findings = [
                MessageFinding(kind=kind, item=each.charges[kind], quote=each.assertion.clause.quote)
                for each in suspects
                for kind, chance in chances[each].items()
                if chance >= sure
            ]
        accuracy.add_run(run, scores)
    return accuracy


def save(stored):
    WEIGHTS_FILE.write_text(json.dumps(stored, separators=(",", ":")) + "\n", encoding="utf-8")
    fitted.cache_clear()


if __name__ == "__main__":
    corpus = load_corpus(FIT)
    save({"format": 1, "rarity": rarities(corpus)})
    runs = [read(run) for run in corpus]
    weights, first, second = fit_both(runs)
    save(fitted() | weights)
    by_rules = {suspect: dict.fromkeys(suspect.charges, 1.0) for suspect in first}
    for name, chances in (("The rules alone", by_rules), ("One pass", first), ("Two passes", second)):
        found = accuracy_of(runs, chances)
        print(f"{name}: F1 {found.overall.f1:.3f}, and {found.clean_flagged_share:.1%} of clean messages flagged")
