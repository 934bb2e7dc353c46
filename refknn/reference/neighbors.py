"""Distances, the exact search and the plain vote (specs/neighbors.md)."""

from typing import Any

from .. import _checks as checks
from .._checks import Matrix
from .search import Index, Lists, Neighbors, distances_of_pairs, squared_distance

__all__ = [
    "Index",
    "Neighbors",
    "best_class",
    "farthest",
    "kneighbors",
    "mean_distance",
    "mean_target",
    "pair_distances",
    "radius_neighbors",
    "squared_distances",
    "subsample",
    "vote",
]


def squared_distances(X: Any, queries: Any, *, n_jobs: int | None = -1) -> Matrix:
    """Equation N1: the squared distance from each query to each row of X."""
    rows = checks.training_matrix(X)
    queries = checks.matrix(queries, "queries", len(rows[0]))
    return [[squared_distance(x, q) for x in rows] for q in queries]


def kneighbors(
    X: Any,
    queries: Any,
    k: int,
    *,
    leave_out: Any = None,
    before: Any = None,
    n_jobs: int | None = -1,
) -> Lists:
    """Equation N2: the distances and indices of each query's k nearest rows.

    Query ``i`` does not see row ``leave_out[i]``, nor any row from ``before[i]`` on.
    """
    return Index(X).kneighbors(queries, k, leave_out=leave_out, before=before)


def radius_neighbors(
    X: Any,
    queries: Any,
    radius: Any,
    *,
    leave_out: Any = None,
    before: Any = None,
    n_jobs: int | None = -1,
) -> Lists:
    """Equation N3: the distances and ascending indices of the rows within the radius.

    ``radius`` is one number, or one for each query.
    """
    return Index(X).radius_neighbors(queries, radius, leave_out=leave_out, before=before)


def farthest(
    X: Any, queries: Any, *, leave_out: Any = None, before: Any = None, n_jobs: int | None = -1
) -> tuple[list[float], list[int]]:
    """Equation N4: the distance and index of each query's farthest row."""
    return Index(X).farthest(queries, leave_out=leave_out, before=before)


def vote(labels: Any, n_classes: int) -> Matrix:
    """Equation N5: for each query, the number of its neighbours in each class."""
    n_classes = checks.integer(n_classes, "n_classes", 1)
    counts = []
    for neighbors in checks.integer_rows(labels, "labels", 0, n_classes - 1):
        count = [0.0] * n_classes
        for label in neighbors:
            count[label] += 1
        counts.append(count)
    return counts


def best_class(scores: Any) -> list[int]:
    """Equation N6: for each row of class scores, the first class with the highest."""
    rows = checks.number_rows(scores, "scores")
    checks.table(rows, "scores")
    return [row.index(max(row)) for row in rows]


def mean_target(targets: Any) -> list[float]:
    """Equation N7: for each query, the mean of its neighbours' targets."""
    return [mean(row) for row in checks.matrix(targets, "targets")]


def subsample(n_rows: int, max_rows: int) -> list[int]:
    """Equation N8: evenly spaced indices of at most ``max_rows`` rows."""
    n_rows = checks.integer(n_rows, "n_rows", 0, 2**31)
    size = min(n_rows, checks.integer(max_rows, "max_rows", 1))
    return [i * n_rows // size for i in range(size)]


def pair_distances(X: Any, max_rows: int = 1000, *, n_jobs: int | None = -1) -> list[float]:
    """Equation N9: the distance of each pair of a subsample: (1, 0), (2, 0), (2, 1), ..."""
    if isinstance(X, Index):
        return X.pair_distances(subsample(len(X), max_rows))
    X = checks.matrix(X, "X")
    return distances_of_pairs([X[i] for i in subsample(len(X), max_rows)])


def mean_distance(X: Any, max_rows: int = 1000, *, n_jobs: int | None = -1) -> float:
    """Equation N10: the mean of the pair distances, or 0 where there is no pair."""
    distances = pair_distances(X, max_rows)
    return mean(distances) if distances else 0.0


def mean(values: list[float]) -> float:
    # From Python 3.12 the built-in sum compensates, which a port would not.
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


class Count:
    """The number of neighbours, as a rule."""

    def __call__(self, query: list[float], distances: list[float], rows: list[int]) -> list[float]:
        return [float(len(rows))]


class Vote:
    """Equation N5 as a rule, given the label of every training row."""

    def __init__(self, labels: Any, n_classes: int) -> None:
        self.n_classes = checks.integer(n_classes, "n_classes", 1)
        self.labels = checks.integers(labels, "labels", None, 0, n_classes - 1)

    def __call__(self, query: list[float], distances: list[float], rows: list[int]) -> list[float]:
        return vote([[self.labels[i] for i in rows]], self.n_classes)[0]


class Mean:
    """Equation N7 as a rule, given a row of targets for every training row."""

    def __init__(self, targets: Any) -> None:
        self.columns = list(zip(*checks.matrix(targets, "y")))

    def __call__(self, query: list[float], distances: list[float], rows: list[int]) -> list[float]:
        return mean_target([[column[i] for i in rows] for column in self.columns])
