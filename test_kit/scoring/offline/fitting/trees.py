"""Fit boosted decision trees, and write them as plain data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import GradientBoostingClassifier  # type: ignore[import-untyped]

from test_kit.scoring.offline.weights import Tree

_RATE = 0.08


def fit_trees(rows: NDArray[np.float32], answers: NDArray[np.bool_], names: Sequence[str]) -> list[Tree]:
    fitted = GradientBoostingClassifier(
        n_estimators=150, learning_rate=_RATE, max_depth=4, min_samples_leaf=10, max_features=0.12, random_state=0
    ).fit(rows, answers)
    prior = round(math.log(answers.mean() / (1 - answers.mean())), 3)
    return [prior, *(_as_data(estimator.tree_, 0, names) for [estimator] in fitted.estimators_)]


def _as_data(tree: Any, node: int, names: Sequence[str]) -> Tree:
    if tree.children_left[node] < 0:
        return round(_RATE * float(tree.value[node, 0, 0]), 3)
    below, above = (_as_data(tree, children[node], names) for children in (tree.children_left, tree.children_right))
    return names[tree.feature[node]], round(float(tree.threshold[node]), 3), below, above
