"""Distances, the exact search and the plain vote (specs/neighbors.md)."""

import math
from typing import Any, Protocol

from .. import _checks as checks
from .._checks import LARGEST_VALUE, Matrix

__all__ = [
    "Index",
    "Mean",
    "Vote",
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

Neighbors = tuple[Matrix, list[list[int]]]


def squared_distance(x: list[float], q: list[float]) -> float:
    total = 0.0
    for j in range(len(x)):
        difference = x[j] - q[j]
        total += difference * difference
    return total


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
) -> Neighbors:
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
) -> Neighbors:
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
    X = checks.matrix(X, "X")
    rows = [X[i] for i in subsample(len(X), max_rows)]
    return [
        math.sqrt(squared_distance(rows[j], rows[i])) for i in range(len(rows)) for j in range(i)
    ]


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


class Rule(Protocol):
    """Turns one query's neighbours into a row of numbers, for `Index.decide`."""

    def __call__(self, query: list[float], distances: list[float], rows: list[int]) -> list[float]:
        """``rows`` are the neighbours' indices in the training data."""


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


class Index:
    """A copy of the training rows, searched by a plain scan."""

    def __init__(self, X: Any, *, copy: bool = True, n_jobs: int | None = -1) -> None:
        self.X = checks.training_matrix(X)

    def kneighbors(
        self,
        queries: Any,
        k: int,
        *,
        leave_out: Any = None,
        before: Any = None,
        n_jobs: int | None = -1,
    ) -> Neighbors:
        """See `kneighbors`."""
        queries, leave_out, before = self._check(queries, leave_out, before)
        k = checks.enough_rows(k, self._fewest_rows(leave_out, before))
        return _unzip([sorted(self._scan(*query))[:k] for query in zip(queries, leave_out, before)])

    def radius_neighbors(
        self,
        queries: Any,
        radius: Any,
        *,
        leave_out: Any = None,
        before: Any = None,
        n_jobs: int | None = -1,
    ) -> Neighbors:
        """See `radius_neighbors`."""
        queries, leave_out, before = self._check(queries, leave_out, before)
        found = []
        for i, limit in enumerate(checks.one_or_each(radius, "radius", len(queries))):
            scanned = self._scan(queries[i], leave_out[i], before[i])
            found.append([(sq, row) for sq, row in scanned if math.sqrt(sq) <= limit])
        return _unzip(found)

    def farthest(
        self, queries: Any, *, leave_out: Any = None, before: Any = None, n_jobs: int | None = -1
    ) -> tuple[list[float], list[int]]:
        """See `farthest`."""
        queries, leave_out, before = self._check(queries, leave_out, before)
        checks.enough_rows(1, self._fewest_rows(leave_out, before))
        # max keeps the first of equals, which is the lowest index.
        found = [
            max(self._scan(*query), key=lambda pair: pair[0])
            for query in zip(queries, leave_out, before)
        ]
        return [math.sqrt(sq) for sq, _ in found], [row for _, row in found]

    def decide(
        self,
        rule: Rule,
        queries: Any,
        *,
        k: int | None = None,
        radius: Any = None,
        leave_out: Any = None,
        before: Any = None,
        n_jobs: int | None = -1,
    ) -> Matrix:
        """Apply a rule to each query's neighbours, and return one row a query.

        The neighbours are the rows within ``radius``, else the ``k`` nearest, else all rows.
        """
        queries, leave_out, before = self._check(queries, leave_out, before)
        if radius is None and k is not None:
            found = self.kneighbors(queries, k, leave_out=leave_out, before=before)
        else:
            radius = LARGEST_VALUE**2 if radius is None else radius
            found = self.radius_neighbors(queries, radius, leave_out=leave_out, before=before)
        return [rule(query, distances, rows) for query, distances, rows in zip(queries, *found)]

    def _scan(self, query: list[float], leave_out: int, before: int) -> list[tuple[float, int]]:
        return [(squared_distance(self.X[i], query), i) for i in range(before) if i != leave_out]

    def _check(
        self, queries: Any, leave_out: Any, before: Any
    ) -> tuple[Matrix, list[int], list[int]]:
        queries = checks.matrix(queries, "queries", len(self.X[0]))
        m, n = len(queries), len(self.X)
        leave_out = [-1] * m if leave_out is None else leave_out
        before = [n] * m if before is None else before
        return (
            queries,
            checks.integers(leave_out, "leave_out", m, -1, n - 1),
            checks.integers(before, "before", m, 0, n),
        )

    def _fewest_rows(self, leave_out: list[int], before: list[int]) -> int:
        counts = [stop - (0 <= row < stop) for row, stop in zip(leave_out, before)]
        return min(counts, default=len(self.X))


def _unzip(found: list[list[tuple[float, int]]]) -> Neighbors:
    distances = [[math.sqrt(sq) for sq, _ in pairs] for pairs in found]
    return distances, [[row for _, row in pairs] for pairs in found]
