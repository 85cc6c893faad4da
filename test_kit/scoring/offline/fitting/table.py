"""Fit one detector's model."""

from collections import defaultdict
from collections.abc import Sequence, Set

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from test_kit.scoring.offline.detectors.base import WORD
from test_kit.scoring.offline.fitting.examples import Example
from test_kit.scoring.offline.fitting.forest import fit_forest
from test_kit.scoring.offline.weights import HOPELESS, Forest, Model

FEWEST_SCENARIOS = 3  # A word gets a weight only if this many scenarios use it, so that it belongs to none.
_FREEDOM = 0.6  # scikit-learn's C
_WORD_SCALE = 0.7  # Single words are held closer to zero than the other features.
_SMALLEST_WEIGHT = 0.02


class Table:
    """A detector's examples as a matrix, built once and fitted many times."""

    def __init__(self, examples: Sequence[Example], *, with_trees: bool) -> None:
        self._with_trees = with_trees
        known = [example for example in examples if example.answer is not None]
        vectorizer = DictVectorizer()
        self._rows = vectorizer.fit_transform([example.candidate.features for example in known]).tocsr()
        self._names: list[str] = vectorizer.feature_names_
        self._answers = np.array([example.answer for example in known])
        self._scenarios = np.array([example.run.scenario for example in known])
        self._quotes = [example.quote for example in known]
        self._used_in: dict[str, set[str]] = defaultdict(set)
        for example in known:
            for name in example.candidate.features:
                self._used_in[name].add(example.run.scenario)

    def fit(self, *, without: Set[str] = frozenset()) -> Model:
        """Fit on all scenarios but these. The threshold is left at a half."""
        columns = [
            column
            for column, name in enumerate(self._names)
            if not name.startswith(WORD) or len(self._used_in[name] - without) >= FEWEST_SCENARIOS
        ]
        names = [self._names[column] for column in columns]
        scales = np.array([_WORD_SCALE if name.startswith(WORD) else 1.0 for name in names])
        chosen = ~np.isin(self._scenarios, list(without))
        rows = self._rows[:, columns].multiply(scales).tocsr()
        regression = LogisticRegression(C=_FREEDOM, max_iter=2000, warm_start=True)
        first = regression.fit(rows[chosen], self._answers[chosen])
        chosen &= self._best_of_each_quote(first.decision_function(rows))
        fitted = regression.fit(rows[chosen], self._answers[chosen])
        weights = {
            name: round(float(weight), 2)
            for name, weight in zip(names, fitted.coef_[0] * scales, strict=True)
            if abs(weight) >= _SMALLEST_WEIGHT
        }
        forest = self._forest(chosen & (fitted.decision_function(rows) > HOPELESS)) if self._with_trees else None
        return Model(threshold=0.5, bias=round(float(fitted.intercept_[0]), 2), weights=weights, forest=forest)

    def _forest(self, chosen: NDArray[np.bool_]) -> Forest:
        columns = [column for column, name in enumerate(self._names) if not name.startswith(WORD)]
        rows = self._rows[chosen][:, columns].astype(np.float32).toarray()
        return fit_forest(rows, self._answers[chosen], [self._names[column] for column in columns])

    def _best_of_each_quote(self, odds: NDArray[np.float64]) -> NDArray[np.bool_]:
        """All negative examples, and of the clauses in each gold quote only the one that looks most like a finding."""
        kept = ~self._answers
        best = {self._quotes[row]: row for row in np.argsort(odds, kind="stable") if self._answers[row]}
        kept[list(best.values())] = True
        return kept
