"""Fit boosted decision trees, and write them as plain data."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import GradientBoostingClassifier  # type: ignore[import-untyped]

from test_kit.scoring.offline.weights import DEPTH, THOUSANDTHS, Forest

_RATE = 0.08


def fit_forest(rows: NDArray[np.float32], answers: NDArray[np.bool_], names: list[str]) -> Forest:
    fitted = GradientBoostingClassifier(
        n_estimators=150, learning_rate=_RATE, max_depth=DEPTH, min_samples_leaf=10, max_features=0.12, random_state=0
    ).fit(rows, answers)
    prior = math.log(answers.mean() / (1 - answers.mean()))
    forest = Forest(features=names, splits=[], limits=[], leaves=[])
    for [estimator] in fitted.estimators_:
        tree = estimator.tree_
        nodes = _in_full(tree.children_left, tree.children_right)
        inner, last = nodes[: -(2**DEPTH)], nodes[-(2**DEPTH) :]
        start = 0.0 if forest.leaves else prior
        forest.splits.append([max(0, int(tree.feature[node])) for node in inner])
        forest.limits.append([round(float(tree.threshold[node]), 3) for node in inner])
        forest.leaves.append([round(THOUSANDTHS * (start + _RATE * float(tree.value[node, 0, 0]))) for node in last])
    return forest


def _in_full(left: Sequence[int], right: Sequence[int]) -> list[int]:
    """The nodes level by level. A branch that ends early leads to itself either way."""
    nodes = [0]
    for place in range(2**DEPTH - 1):
        node = nodes[place]
        nodes += [node, node] if left[node] < 0 else [left[node], right[node]]
    return nodes
