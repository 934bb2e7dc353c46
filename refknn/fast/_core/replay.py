"""Stand-ins for an index, which search once for a batch of queries and then answer from memory.

Ask for the largest k or radius first: a smaller one is a part of what that found.
"""

from functools import cached_property
from typing import Any

import numpy as np

from ..granules.granule_index import GranuleIndex
from ..search import Index
from .arrays import Floats, Integers
from .collect import Count, Keep
from .lists import Lists
from .rule import Rule

# A search that finds more neighbours than this is not kept.
MOST_NEIGHBORS = 2**24


def numbered(n_queries: int) -> Floats:
    """Queries by number. Equal ones that leave out different rows cannot be told apart by value."""
    return np.arange(n_queries, dtype=np.float64)[:, None]


class _Batch:
    _queries: Floats
    _leave_out: Integers | None = None

    def _places(self, queries: Floats) -> Integers:
        """Where the given queries are among ours."""
        if self._leave_out is not None:
            return queries[:, 0].astype(np.intp)
        if queries is self._queries:
            return np.arange(len(queries))
        order = self._order
        return order[_as_bytes(self._queries).searchsorted(_as_bytes(queries), sorter=order)]

    @cached_property
    def _order(self) -> Integers:
        return _as_bytes(self._queries).argsort()


class ReplayedIndex(_Batch):
    """An `Index` for these queries, or any of them.

    With ``leave_out``, each query is kept from one row, and calls must pass `numbered` queries.
    """

    def __init__(self, index: Index, queries: Floats, leave_out: Integers | None = None) -> None:
        self.X = index.X
        self._index, self._queries, self._leave_out = index, queries, leave_out
        self._n_visible = len(self.X) - (leave_out is not None)
        self._k = 0
        self._radii = np.full(len(queries), -1.0)

    def kneighbors(
        self,
        queries: Floats,
        k: int,
        *,
        leave_out: None = None,
        before: None = None,
        n_jobs: int | None = -1,
    ) -> tuple[Floats, Integers]:
        places, k = self._places(queries), min(k, self._n_visible)
        if not self._holds_nearest(k, n_jobs):
            return self._index.kneighbors(k=k, **self._arguments(places, n_jobs))
        lists, shape = self._nearest, (-1, self._k)
        rows = lists.rows.reshape(shape)[places, :k].astype(np.intp)
        return lists.distances.reshape(shape)[places, :k], rows

    def radius_neighbors(
        self, queries: Floats, radius: Any, *, n_jobs: int | None = -1
    ) -> tuple[list[Any], list[Any]]:
        places = self._places(queries)
        if not self._holds_within(radius, places, n_jobs):
            return self._index.radius_neighbors(radius=radius, **self._arguments(places, n_jobs))
        lists = self._within
        starts = lists.starts[places]
        spans = list(map(slice, starts, starts + lists.counts[places]))
        return [lists.distances[span] for span in spans], [lists.rows[span] for span in spans]

    def farthest(
        self, queries: Floats, *, before: None = None, n_jobs: int | None = -1
    ) -> tuple[Floats, Integers]:
        if not hasattr(self, "_farthest"):
            self._farthest = self._index.farthest(**self._arguments(..., n_jobs))
        places = self._places(queries)
        return self._farthest[0][places], self._farthest[1][places]

    def decide(
        self,
        rule: Rule,
        queries: Floats,
        *,
        k: int | None = None,
        radius: Any = None,
        n_jobs: int | None = -1,
    ) -> Floats:
        places = self._places(queries)
        if k is not None:
            k = min(k, self._n_visible)
            if self._holds_nearest(k, n_jobs):
                return self._nearest.decide(rule, self._queries, places, k, n_jobs)
        elif self._holds_within(radius, places, n_jobs):
            return self._within.decide(
                rule, self._queries, places, self._within.counts.max(), n_jobs
            )
        return self._index.decide(rule, k=k, radius=radius, **self._arguments(places, n_jobs))

    def _holds_nearest(self, k: int, n_jobs: int | None) -> bool:
        """Whether each query's k nearest rows are in memory, after a search if one is needed."""
        if self._k < k <= MOST_NEIGHBORS // len(self._queries):
            distances, rows = self._index.kneighbors(k=k, **self._arguments(..., n_jobs))
            self._nearest = Lists(np.full(len(rows), k), distances.ravel(), rows.ravel())
            self._k = k
        return k <= self._k

    def _holds_within(self, radius: Any, places: Integers, n_jobs: int | None) -> bool:
        """Likewise for the rows within a radius: one for all queries, or one for each place."""
        radii = self._radii.copy()
        radii[places if np.ndim(radius) else ...] = radius
        if (radii > self._radii).any():
            options = {"radius": radii.clip(0), **self._arguments(..., n_jobs)}
            counts = self._index.decide(Count(), **options)[:, 0].astype(np.intp)
            if (total := counts.sum()) > MOST_NEIGHBORS:
                return False
            distances, rows = np.empty(total), np.empty(total, np.intp)
            keep = Keep(distances, rows, counts.cumsum() - counts)
            self._index.decide(keep, **options)
            self._within = Lists(counts, distances, rows)
        elif (radii < self._radii).any():
            self._within.narrow(radii)
        self._radii = radii
        return True

    def _arguments(self, places: Any, n_jobs: int | None) -> dict[str, Any]:
        leave_out = None if self._leave_out is None else self._leave_out[places]
        return {"queries": self._queries[places], "leave_out": leave_out, "n_jobs": n_jobs}


class ReplayedGranuleIndex(_Batch):
    """A `GranuleIndex` for these queries, or any of them."""

    def __init__(self, index: GranuleIndex, queries: Floats) -> None:
        self._index, self._queries, self._k = index, queries, 0

    def decide(self, rule: Rule, queries: Floats, k: int, n_jobs: int | None = -1) -> Floats:
        if k > self._k:
            counts = self._index.decide(Count(), self._queries, k, n_jobs)[:, 0].astype(np.intp)
            if counts.sum() > MOST_NEIGHBORS:
                return self._index.decide(rule, queries, k, n_jobs)
            found = self._index.neighbors(self._queries, k, n_jobs)
            self._lists = Lists(counts, np.concatenate(found[0]), np.concatenate(found[1]))
        lists, self._k = self._lists, k
        # The lists are sorted, and rows that tie with the k-th stay. Some lists are empty.
        kth, filled = np.zeros(len(lists.counts)), lists.counts > 0
        kth[filled] = lists.distances[lists.starts[filled] + k - 1]
        lists.narrow(kth)
        return lists.decide(rule, self._queries, self._places(queries), lists.counts.max(), n_jobs)


def _as_bytes(rows: Floats) -> Any:
    return rows.view(f"V{rows[0].nbytes}")[:, 0]
