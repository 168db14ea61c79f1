"""Fitted trees that the tree and rendering tests share."""

import numpy as np
import pytest

from gainscope.engine import Table, fit_tree, read_table
from tests.engine.tree.examples import IRIS_OPTIONS, make_mixed_frame


@pytest.fixture(scope="session")
def iris():
    return read_table("iris")


@pytest.fixture(scope="session")
def iris_tree(iris):
    return fit_tree(iris, **IRIS_OPTIONS)


@pytest.fixture(scope="session", params=[(0, 0.0), (1, 0.1), (2, 0.4)], ids=str)
def mixed_tree(request):
    """A deep tree fitted to random classes, which has every kind of split rule."""
    seed, missing_fraction = request.param
    frame = make_mixed_frame(seed, missing_fraction=missing_fraction)
    frame["class"] = np.random.default_rng(seed + 50).choice(["p", "q", "it's"], len(frame))
    return fit_tree(Table(frame), target="class", chance=False)
