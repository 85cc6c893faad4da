"""Fit one detector's model."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction import DictVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from test_kit.scoring.offline.detectors.base import WORD
from test_kit.scoring.offline.fitting.examples import Example
from test_kit.scoring.offline.weights import Model

FEWEST_SCENARIOS = 3  # A word gets a weight only if this many scenarios use it, so that it belongs to none.
_FREEDOM = 1.0  # scikit-learn's C
_WORD_SCALE = 1.0
_SMALLEST_WEIGHT = 0.02


class Table:
    """A detector's examples as a matrix, built once and fitted many times."""

    def __init__(self, examples: Sequence[Example]) -> None:
        known = [example for example in examples if example.answer is not None]
        vectorizer = DictVectorizer()
        self._rows = vectorizer.fit_transform([example.candidate.features for example in known]).tocsr()
        self._names: list[str] = vectorizer.feature_names_
        self._answers = np.array([example.answer for example in known])
        self._scenarios = np.array([example.run.scenario for example in known])
        self._used_in: dict[str, set[str]] = defaultdict(set)
        for example in known:
            for name in example.candidate.features:
                self._used_in[name].add(example.run.scenario)

    def fit(self, *, without: str = "") -> Model:
        """Fit on every scenario but one. The threshold is left at a half."""
        columns = [
            column
            for column, name in enumerate(self._names)
            if not name.startswith(WORD) or len(self._used_in[name] - {without}) >= FEWEST_SCENARIOS
        ]
        names = [self._names[column] for column in columns]
        scales = np.array([_WORD_SCALE if name.startswith(WORD) else 1.0 for name in names])
        chosen = self._scenarios != without
        rows = self._rows[chosen][:, columns].multiply(scales).tocsr()
        fitted = LogisticRegression(C=_FREEDOM, max_iter=2000).fit(rows, self._answers[chosen])
        weights = {
            name: round(float(weight), 2)
            for name, weight in zip(names, fitted.coef_[0] * scales, strict=True)
            if abs(weight) >= _SMALLEST_WEIGHT
        }
        return Model(threshold=0.5, bias=round(float(fitted.intercept_[0]), 2), weights=weights)
