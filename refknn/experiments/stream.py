"""The first paper's evaluation on a stream, and its SD set (specs/boundary_tree.md)."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import check_random_state, check_X_y
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_consistent_length, column_or_1d

from .. import _checks as checks
from ..estimators.growing import GrowingTrees
from ..estimators.opinions import opinion_table

# SD has 2 to this power rows.
MOST_SD_FEATURES = 22


def make_sd(
    n_features: int = 12, n_classes: int = 6, random_state: Any = 0
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """The paper's SD set: every row of zeros and ones, in counting order, with random labels.

    Parameters
    ----------
    n_features : int, default=12
        There are ``2 ** n_features`` rows. At most 22.
    n_classes : int, default=6
        The paper speaks of five classes, and lists six.
    random_state : int, RandomState or None, default=0
        The seed of the labels.

    Returns
    -------
    X : ndarray of shape (2 ** n_features, n_features)
    y : ndarray of shape (2 ** n_features,)

    Examples
    --------
    >>> make_sd(2)[0].tolist()
    [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
    """
    n_features = checks.integer(n_features, "n_features", 1, MOST_SD_FEATURES)
    n_classes = checks.integer(n_classes, "n_classes", 1)
    X = np.indices([2] * n_features, np.int8).reshape(n_features, -1).T.astype(float, order="C")
    return X, check_random_state(random_state).randint(n_classes, size=len(X), dtype=np.intp)


def evaluate_stream(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    opinions: Any = None,
    uncertainty: Any = None,
    truth: Any = None,
    window: int | None = 200,
    step: int = 1,
) -> pd.DataFrame:
    """Give a classifier one row at a time, and measure it after each (equations B11 to B13).

    Parameters
    ----------
    estimator : classifier
        It is cloned. A boundary tree or forest learns row by row. Any other, such as UETKNN, is
        taken to keep every row and to compare a query with each, and is refitted for each stage.
    X, y : arrays
        The stream, in its order.
    opinions, uncertainty : arrays, optional
        Passed on with their rows, for ULBT and UETKNN.
    truth : array of shape (n_samples,), optional
        The labels that SA is scored on, where they are not y.
    window : int or None, default=200
        The length N of a stage. With None, SA is not measured.
    step : int, default=1
        Measure SA at the last sample, and at every ``step``-th before it.

    Returns
    -------
    DataFrame
        Indexed by ``t``, from 1. ``CTPI`` is the number of comparisons for sample t, and ``ACT``
        their running sum. ``SA`` is the accuracy on the N samples up to t of the model as it was
        before them, and NaN where it was not measured. Trees also have ``HPI``, their height, and
        ``NPI``, their number of nodes, once they have been offered sample t.

    Examples
    --------
    >>> from refknn import BoundaryTreeClassifier
    >>> X, y = [[0], [9], [1], [6]], ["a", "b", "a", "a"]
    >>> evaluate_stream(BoundaryTreeClassifier(), X, y, window=2).reset_index()
       t  CTPI  ACT   SA  HPI  NPI
    0  1     0    0  NaN    0    1
    1  2     1    1  NaN    1    2
    2  3     2    3  0.5    1    2
    3  4     2    5  0.5    2    3
    """
    for name, values in {"X": X, "y": y, "truth": truth}.items():
        checks.unmasked(values, name)
    X, y = check_X_y(X, y, dtype=np.float64, order="C")
    truth = y if truth is None else column_or_1d(truth)
    unique_labels(y, truth)  # Refuses strings beside numbers, which would never be equal.
    opinions = None if opinions is None else opinion_table(opinions)
    given = {"opinions": opinions, "uncertainty": uncertainty}
    doubts = {name: values for name, values in given.items() if values is not None}
    check_consistent_length(X, truth, *doubts.values())
    n, step = len(X), checks.integer(step, "step", 1)
    window = n if window is None else checks.integer(window, "window", 1)
    # The numbers of rows learnt at which a stage begins.
    stages = range(n - window, 0, -step)
    model, classes = clone(estimator), np.unique(y)
    if any(isinstance(part, GrowingTrees) for part in model.get_params().values()):
        raise ValueError(
            f"a tree inside a {type(model).__name__} cannot learn row by row: "
            "transform X first, and pass the tree itself"
        )
    is_tree = isinstance(model, GrowingTrees)
    comparisons, accuracy = np.arange(n), np.full(n, np.nan)
    sizes = {"HPI": np.zeros(n, int), "NPI": np.zeros(n, int)} if is_tree else {}

    def batch(rows: slice) -> dict[str, Any]:
        return {"X": X[rows], "y": y[rows]} | {name: it[rows] for name, it in doubts.items()}

    for seen in range(1, n + 1) if is_tree else stages:
        if is_tree:
            last = slice(seen - 1, seen)
            if seen > 1:
                comparisons[seen - 1] = model.explain(X[last])[0].comparisons
            model.partial_fit(**batch(last), classes=classes if seen == 1 else None)
            sizes["HPI"][last], sizes["NPI"][last] = model.height_, model.n_nodes_
        else:
            model.fit(**batch(slice(seen)))
        if seen in stages:
            stage = slice(seen, seen + window)
            accuracy[stage.stop - 1] = np.mean(model.predict(X[stage]) == truth[stage])
    columns = {"CTPI": comparisons, "ACT": comparisons.cumsum(), "SA": accuracy} | sizes
    return pd.DataFrame(columns, pd.RangeIndex(1, n + 1, name="t"))
