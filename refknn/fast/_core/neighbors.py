"""What a search has found, as a value."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _checks as checks
from . import arrays
from .arrays import Floats, Integers
from .collect import Count, Keep, keep_within
from .rule import Rule


class Neighbors:
    """Each query's neighbours. See `refknn.reference.Neighbors`."""

    def __init__(
        self, queries: Floats, starts: Integers, distances: Floats, rows: Integers, is_sorted: bool
    ) -> None:
        """Query i has ``distances[starts[i]:starts[i + 1]]``, and likewise its rows."""
        self._queries, self._starts, self._is_sorted = queries, np.array(starts), is_sorted
        self._distances, self._rows = distances, rows
        self._lists: dict[str, list[Any]] = {}
        # The kernels trust these arrays.
        ends = len(starts) - 1, starts[0], starts[-1], len(distances)
        if ends != (len(queries), 0, len(rows), len(rows)) or (self.counts < 0).any():
            raise ValueError("these arrays hold no neighbours: get those from Index.search")
        distances.flags.writeable = rows.flags.writeable = False

    def __len__(self) -> int:
        return len(self._queries)

    @property
    def counts(self) -> Integers:
        return np.diff(self._starts)

    @property
    def distances(self) -> list[Floats]:
        return self._split("distances", self._distances)

    @property
    def rows(self) -> list[Integers]:
        return self._split("rows", self._rows)

    def tables(self) -> tuple[Floats, Integers]:
        """The distances and the rows as two tables, if all queries have equally many."""
        shape = len(self), checks.equally_many(np.unique(self.counts).tolist())
        return self._distances.reshape(shape), self._rows.reshape(shape)

    def nearest(self, k: int, *, ties: bool = False) -> "Neighbors":
        """Each query's k nearest of these, nearest first. ``ties`` adds all that are as near."""
        found, k = self._sorted(), checks.integer(k, "k", 1)
        if not ties:
            return found._parts(slice(None), k)
        radii, filled = np.zeros(len(self)), self.counts > 0
        radii[filled] = found._distances[
            (self._starts[:-1] + np.minimum(self.counts, k) - 1)[filled]
        ]
        return found.within(radii)

    def within(self, radius: Any) -> "Neighbors":
        """Those of these neighbours that are within the radius, in the same order."""
        radii = arrays.one_or_each(radius, "radius", len(self))
        kept = keep_within(self._starts, self._distances, self._rows, radii)
        return Neighbors(self._queries, *kept, self._is_sorted)

    def take(self, queries: Any) -> "Neighbors":
        """The neighbours of the queries at these positions."""
        places = arrays.integers(queries, "queries", None, 0, len(self) - 1)
        return self._parts(places, len(self._rows))

    def decide(
        self, rule: Rule | Callable[..., Any], *, k: int | None = None, n_jobs: int | None = -1
    ) -> Floats:
        """The rule's row of numbers for each query. With k, as after `nearest`."""
        if not isinstance(rule, Rule):
            found = self if k is None else self.nearest(k)
            results = map(rule, found._queries, found.distances, found.rows)
            return np.array(checks.results(list(results)))
        found = self if k is None else self._sorted()
        most = len(found._rows) if k is None else checks.integer(k, "k", 1)
        return rule.apply(
            found._starts, found._distances, n_jobs, found._rows, found._queries, most
        )

    def _split(self, name: str, values: Any) -> list[Any]:
        # Not cached_property, whose lock in Python 3.11 a forked child may inherit.
        if name not in self._lists:
            self._lists[name] = arrays.split(arrays.Rows(values, self._starts))
        return self._lists[name]

    def _sorted(self) -> "Neighbors":
        if self._is_sorted:
            return self
        order = np.lexsort((self._rows, self._distances, np.arange(len(self)).repeat(self.counts)))
        return Neighbors(
            self._queries, self._starts, self._distances[order], self._rows[order], True
        )

    def _parts(self, places: Integers | slice, most: int) -> "Neighbors":
        """The first few neighbours of some queries."""
        counts = np.minimum(self.counts[places], most)
        starts = arrays.starts_of(counts)
        kept = np.arange(starts[-1]) + (self._starts[:-1][places] - starts[:-1]).repeat(counts)
        queries = self._queries[places]
        return Neighbors(queries, starts, self._distances[kept], self._rows[kept], self._is_sorted)


def collected(run: Callable[[Rule], Floats], queries: Floats) -> Neighbors:
    """The neighbours of a search that finds any number of them: it runs once to count them."""
    starts = arrays.starts_of(run(Count())[:, 0])
    distances, rows = np.empty(starts[-1]), np.empty(starts[-1], np.intp)
    run(Keep(distances, rows, starts))
    return Neighbors(queries, starts, distances, rows, is_sorted=False)
