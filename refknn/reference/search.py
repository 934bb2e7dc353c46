"""The index and the neighbours that it finds, by a plain scan (specs/neighbors.md)."""

import math
from collections.abc import Callable
from typing import Any

from .. import _checks as checks
from .._checks import LARGEST_VALUE, Matrix

Lists = tuple[Matrix, list[list[int]]]  # each query's distances, and its rows
Rule = Callable[[list[float], list[float], list[int]], Any]


def squared_distance(x: list[float], q: list[float]) -> float:
    total = 0.0
    for j in range(len(x)):
        difference = x[j] - q[j]
        total += difference * difference
    return total


def distances_of_pairs(rows: Matrix) -> list[float]:
    return [
        math.sqrt(squared_distance(rows[j], rows[i])) for i in range(len(rows)) for j in range(i)
    ]


class Neighbors:
    """Each query's neighbours, as `Index.search` gives them. No method changes them.

    Attributes
    ----------
    distances, rows : list
        For each query, its neighbours' distances and their indices among the training rows. They
        are nearest first after a search for k, and otherwise in the order of the rows.
    counts : sequence of int
        The number of neighbours of each query.
    """

    def __init__(
        self, queries: Matrix, distances: Matrix, rows: list[list[int]], is_sorted: bool
    ) -> None:
        self._queries, self._is_sorted = queries, is_sorted
        self.distances, self.rows, self.counts = distances, rows, list(map(len, rows))

    def __len__(self) -> int:
        return len(self._queries)

    def tables(self) -> Lists:
        """The distances and the rows as two tables, if all queries have equally many."""
        checks.equally_many(self.counts)
        return self.distances, self.rows

    def nearest(self, k: int, *, ties: bool = False) -> "Neighbors":
        """Each query's k nearest of these, nearest first. ``ties`` adds all that are as near."""
        k, found = checks.integer(k, "k", 1), []
        for pairs in self._pairs():
            pairs = pairs if self._is_sorted else sorted(pairs)
            found.append(pairs[:k] + [it for it in pairs[k:] if ties and it[0] == pairs[k - 1][0]])
        return Neighbors(self._queries, *_unzip(found), is_sorted=True)

    def within(self, radius: Any) -> "Neighbors":
        """Those of these neighbours that are within one radius, or within one for each query."""
        radii = checks.one_or_each(radius, "radius", len(self))
        found = [[it for it in pairs if it[0] <= r] for pairs, r in zip(self._pairs(), radii)]
        return Neighbors(self._queries, *_unzip(found), self._is_sorted)

    def take(self, queries: Any) -> "Neighbors":
        """The neighbours of the queries at these positions."""
        places, pairs = checks.integers(queries, "queries", None, 0, len(self) - 1), self._pairs()
        found = _unzip([pairs[i] for i in places])
        return Neighbors([self._queries[i] for i in places], *found, self._is_sorted)

    def decide(self, rule: Rule, *, k: int | None = None, n_jobs: int | None = -1) -> Matrix:
        """The numbers that ``rule(query, distances, rows)`` returns, as one row per query.

        With k, the rule gets the `nearest` k.
        """
        found = self if k is None else self.nearest(k)
        return checks.results(list(map(rule, found._queries, found.distances, found.rows)))

    def _pairs(self) -> list[list[tuple[float, int]]]:
        return [list(zip(*found)) for found in zip(self.distances, self.rows)]


class Index:
    """The training rows, ready for exact search.

    Each search takes ``leave_out`` and ``before``, which have one row's index per query. Query
    ``i`` does not see row ``leave_out[i]``, nor any row from ``before[i]`` on.

    Parameters
    ----------
    X : table of shape (n_rows, n_features)
        The rows, which the index then has as ``X``.
    copy : bool, default=True
        If false, the fast index may share the memory of X, which then must not change.
    n_jobs : int or None, default=-1
        The threads that build the fast index. Each search has its own ``n_jobs``.
    """

    keeps_ties = False

    def __init__(self, X: Any, *, copy: bool = True, n_jobs: int | None = -1) -> None:
        self.X = checks.training_matrix(X)

    def __len__(self) -> int:
        return len(self.X)

    def search(
        self,
        queries: Any,
        *,
        k: int | None = None,
        radius: Any = None,
        leave_out: Any = None,
        before: Any = None,
        n_jobs: int | None = -1,
    ) -> Neighbors:
        """Each query's `Neighbors`: the rows within ``radius``, else the k nearest, else all."""
        queries = checks.matrix(queries, "queries", len(self.X[0]))
        if radius is None and k is not None:
            found = self.kneighbors(queries, k, leave_out=leave_out, before=before)
            return Neighbors(queries, *found, is_sorted=True)
        radius = LARGEST_VALUE**2 if radius is None else radius
        found = self.radius_neighbors(queries, radius, leave_out=leave_out, before=before)
        return Neighbors(queries, *found, is_sorted=False)

    def kneighbors(
        self,
        queries: Any,
        k: int,
        *,
        leave_out: Any = None,
        before: Any = None,
        n_jobs: int | None = -1,
    ) -> Lists:
        """See `kneighbors`."""
        queries, leave_out, before = self._check(queries, leave_out, before)
        k = checks.enough_rows(k, self._fewest_rows(leave_out, before))
        return _with_roots(
            [sorted(self._scan(*query))[:k] for query in zip(queries, leave_out, before)]
        )

    def radius_neighbors(
        self,
        queries: Any,
        radius: Any,
        *,
        leave_out: Any = None,
        before: Any = None,
        n_jobs: int | None = -1,
    ) -> Lists:
        """See `radius_neighbors`."""
        queries, leave_out, before = self._check(queries, leave_out, before)
        found = []
        for i, limit in enumerate(checks.one_or_each(radius, "radius", len(queries))):
            scanned = self._scan(queries[i], leave_out[i], before[i])
            found.append([(sq, row) for sq, row in scanned if math.sqrt(sq) <= limit])
        return _with_roots(found)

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
        """`search`, and then `Neighbors.decide`."""
        found = self.search(queries, k=k, radius=radius, leave_out=leave_out, before=before)
        return found.decide(rule)

    def pair_distances(self, rows: Any, *, n_jobs: int | None = -1) -> list[float]:
        """The distance of each pair of the rows with these indices: (1, 0), (2, 0), (2, 1), ..."""
        rows = checks.integers(rows, "rows", None, 0, len(self) - 1)
        return distances_of_pairs([self.X[i] for i in rows])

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


def as_index(X: Any) -> Index:
    return X if isinstance(X, Index) else Index(X)


def _unzip(found: list[list[tuple[float, int]]]) -> Lists:
    return [[key for key, _ in pairs] for pairs in found], [[row for _, row in it] for it in found]


def _with_roots(found: list[list[tuple[float, int]]]) -> Lists:
    return _unzip([[(math.sqrt(squared), row) for squared, row in pairs] for pairs in found])
