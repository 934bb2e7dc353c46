"""A batch of queries put to an index: the step of a prediction that finds the neighbours."""

from typing import Any

import numpy as np

from .backend import Index, Neighbors, Rule
from .inputs import Floats, Integers

Among = Integers | slice  # some of the queries
ALL = slice(None)


class Search:
    """Searches anew for each question, within which a rule runs, so that no list is stored.

    With ``leave_out``, query ``i`` does not see row ``leave_out[i]``.
    """

    def __init__(
        self, index: Index, queries: Floats, n_jobs: int | None, leave_out: Integers | None = None
    ) -> None:
        self.index, self.queries, self.n_jobs, self.leave_out = index, queries, n_jobs, leave_out
        self.n_rows = len(index) - (leave_out is not None)
        self._farthest: Floats | None = None

    def on(self, index: Any, queries: Floats) -> "Search":
        """A search like this one, of another index."""
        return Search(index, queries, self.n_jobs)

    def decide(
        self, rule: Rule, k: int | None = None, radius: Any = None, among: Among = ALL
    ) -> Floats:
        return np.asarray(self.index.decide(rule, k=k, radius=radius, **self._batch(among)))

    def nearest(self, k: int, among: Among = ALL) -> tuple[Floats, Integers]:
        distances, rows = self.index.kneighbors(k=k, **self._batch(among))
        return np.asarray(distances), np.asarray(rows)

    def within(self, radius: Any, among: Among = ALL) -> Neighbors:
        """With no radius, all rows."""
        return self.index.search(radius=radius, **self._batch(among))

    def farthest(self) -> Floats:
        if self._farthest is None:
            self._farthest = np.asarray(self.index.farthest(**self._batch(ALL))[0])
        return self._farthest

    def _batch(self, among: Among) -> dict[str, Any]:
        batch: dict[str, Any] = {"queries": self.queries[among], "n_jobs": self.n_jobs}
        return batch if self.leave_out is None else batch | {"leave_out": self.leave_out[among]}


class KeptSearch(Search):
    """Keeps the neighbours, and cuts them down for a smaller k or radius. Ask for those last.

    A question that would find far over ``room`` neighbours is answered as `Search` does.
    """

    def __init__(self, search: Search, room: int, count: Rule) -> None:
        super().__init__(search.index, search.queries, search.n_jobs, search.leave_out)
        self.room, self._count = room, count
        self._k, self._radii = 0, np.full(len(self.queries), -1.0)

    def on(self, index: Any, queries: Floats) -> Search:
        return KeptSearch(super().on(index, queries), self.room, self._count)

    def decide(
        self, rule: Rule, k: int | None = None, radius: Any = None, among: Among = ALL
    ) -> Floats:
        found = self._kept(k, radius)
        if found is None:
            return super().decide(rule, k, radius, among)
        return np.asarray(self._part(found, among).decide(rule, k=k, n_jobs=self.n_jobs))

    def nearest(self, k: int, among: Among = ALL) -> tuple[Floats, Integers]:
        if (found := self._kept(k, None)) is None:
            return super().nearest(k, among)
        distances, rows = map(np.asarray, found.tables())
        return distances[among, :k], rows[among, :k]

    def within(self, radius: Any, among: Among = ALL) -> Neighbors:
        found = self._kept(None, radius)
        return super().within(radius, among) if found is None else self._part(found, among)

    def _kept(self, k: int | None, radius: Any) -> Neighbors | None:
        """At least the k nearest, or exactly the rows within the radius."""
        if k is not None:
            if k > self._k and self._has_room(k, None):
                self._k, self._nearest = k, self.index.search(k=k, **self._batch(ALL))
            return self._nearest if k <= self._k else None
        radii = np.broadcast_to(radius, self._radii.shape).astype(float)
        if (radii > self._radii).any():
            if not self._has_room(None, radii):
                return None
            self._within = super().within(radii)
        elif (radii < self._radii).any():
            self._within = self._within.within(radii)
        self._radii = radii
        return self._within

    def _has_room(self, k: int | None, radii: Floats | None) -> bool:
        if len(self.queries) * self.n_rows <= self.room:
            return True
        some = slice(None, None, 17)
        counts = super().decide(self._count, k, None if radii is None else radii[some], some)
        return counts.mean() * len(self.queries) <= self.room

    def _part(self, found: Neighbors, among: Among) -> Neighbors:
        return found if among is ALL else found.take(np.arange(len(found))[among])
