"""Plain k-nearest-neighbour classification and regression (specs/neighbors.md)."""

from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import Bunch
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted

from .. import _checks as checks
from .base import Classifier, Model, atomic, records
from .inputs import Floats, Integers, query_rows, require_target


class NearestRows(Model):
    """A model that applies its ``_rule`` to the ``n_neighbors`` nearest rows, or all if fewer."""

    n_neighbors: Any
    _rule: Any

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None) -> tuple[Floats, Integers]:
        """The distances and indices of the nearest training rows, nearest first.

        Without X, each training row is a query that leaves itself out.
        """
        check_is_fitted(self)
        queries = self._X if X is None else query_rows(self, X)
        leave_out = np.arange(len(queries)) if X is None else None
        if n_neighbors is None:
            n_neighbors = max(1, min(self._k(), len(self._X) - (X is None)))
        return self._nearest(queries, n_neighbors, leave_out)

    def _k(self) -> int:
        return min(checks.integer(self.n_neighbors, "n_neighbors", 1), len(self._X))

    def _nearest(
        self, queries: Floats, k: int, leave_out: Integers | None = None
    ) -> tuple[Floats, Integers]:
        found = self._index.kneighbors(queries, k, leave_out=leave_out, n_jobs=self.n_jobs)
        return np.asarray(found[0]), np.asarray(found[1])

    def _decide(self, queries: Floats) -> Floats:
        return np.asarray(self._index.decide(self._rule, queries, k=self._k(), n_jobs=self.n_jobs))


class KNNClassifier(NearestRows, Classifier):
    """The commonest label of the k nearest rows (equations N2, N5 and N6).

    Parameters
    ----------
    n_neighbors : int, default=5
        The number of rows that vote. With fewer training rows, all of them do.
    backend : {"fast", "reference"}, default="fast"
        The Cython path or the plain Python one. They give the same answers.
    n_jobs : int or None, default=-1
        The number of threads; -1 is every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> from refknn import KNNClassifier
    >>> model = KNNClassifier(n_neighbors=3).fit([[0], [1], [2], [9]], ["a", "a", "b", "b"])
    >>> model.predict([[1.5]]).tolist()
    ['a']
    """

    def __init__(
        self, n_neighbors: int = 5, *, backend: str = "fast", n_jobs: int | None = -1
    ) -> None:
        self.n_neighbors = n_neighbors
        self.backend = backend
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, labels: Integers) -> None:
        checks.integer(self.n_neighbors, "n_neighbors", 1)
        self._labels = labels
        self._index_rows(X)
        self._build()

    def _build(self) -> None:
        self._rule = self._backend.Vote(self._labels, len(self.classes_))

    def _scores(self, queries: Floats) -> Floats:
        return self._decide(queries)

    def _explain(self, queries: Floats) -> list[Bunch]:
        distances, indices = self._nearest(queries, self._k())
        return records(
            indices=indices,
            distances=distances,
            labels=self.classes_[self._labels[indices]],
            weights=np.ones_like(distances),
            fallback=[False] * len(queries),
        )


class KNNRegressor(MultiOutputMixin, RegressorMixin, NearestRows):
    """The mean target of the k nearest rows (equations N2 and N7).

    Parameters
    ----------
    n_neighbors : int, default=5
        The number of rows averaged. With fewer training rows, all of them are.
    backend : {"fast", "reference"}, default="fast"
        The Cython path or the plain Python one. They give the same answers.
    n_jobs : int or None, default=-1
        The number of threads; -1 is every core that the process may use.

    Examples
    --------
    >>> from refknn import KNNRegressor
    >>> KNNRegressor(n_neighbors=2).fit([[0], [1], [9]], [1.0, 2.0, 7.0]).predict([[0.4]])
    array([1.5])
    """

    def __init__(
        self, n_neighbors: int = 5, *, backend: str = "fast", n_jobs: int | None = -1
    ) -> None:
        self.n_neighbors = n_neighbors
        self.backend = backend
        self.n_jobs = n_jobs

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and one target, or one row of targets, for each."""
        X = self._begin_fit(X)
        checks.integer(self.n_neighbors, "n_neighbors", 1)
        require_target(y)
        self._targets = check_array(y, dtype=np.float64, ensure_2d=False, copy=True, input_name="y")
        check_consistent_length(X, self._targets)
        self._index_rows(X)
        self._build()
        return self

    def predict(self, X: Any) -> Floats:
        """The mean target of the nearest training rows, for each row of X."""
        return self._decide(query_rows(self, X)).reshape(-1, *self._targets.shape[1:])

    def explain(self, X: Any) -> list[Bunch]:
        """The ``indices``, ``distances``, ``targets`` and ``weights`` behind each prediction."""
        distances, indices = self._nearest(query_rows(self, X), self._k())
        return records(
            indices=indices,
            distances=distances,
            targets=self._targets[indices],
            weights=np.full_like(distances, 1 / self._k()),
            fallback=[False] * len(distances),
        )

    def _build(self) -> None:
        self._rule = self._backend.Mean(self._targets.reshape(len(self._targets), -1))
