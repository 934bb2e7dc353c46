"""Evidential k-nearest-neighbour classification (specs/evidence.md)."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.utils import Bunch

from .. import _checks as checks
from .._checks import evidence as evidence_checks
from .backend import Backend
from .base import atomic, records
from .inputs import Floats, Integers
from .masses import MassClassifier
from .neighbors import NearestRows
from .opinions import row_uncertainty


def optimize_gamma(
    backend: Backend,
    distances: Floats,
    labels: Integers,
    truth: Integers,
    start: Floats,
    **options: Any,
) -> Floats:
    """A local minimum of equation E12, which gets the ``options``, by L-BFGS from ``start``."""

    # Searching over the root of gamma / start has no unit, and keeps gamma from going negative.
    def objective(root: Floats) -> tuple[float, Floats]:
        gamma = start * root**2
        error, gradient = backend.gamma_objective(distances, labels, truth, gamma, **options)
        return error, 2 * root * start * gradient

    found = minimize(objective, np.ones(len(start)), jac=True, method="L-BFGS-B")
    return start * found.x**2


class EvidentialKNNClassifier(NearestRows, MassClassifier):
    """EKNN: each of the k nearest rows is evidence for its class, pooled by Dempster's rule.

    A neighbour at distance ``d`` puts the mass ``alpha * exp(-gamma * d**beta)`` on its class, and
    the rest on the whole frame (equations E8 to E12).

    Parameters
    ----------
    n_neighbors : int, default=10
        The number of rows that give evidence. With fewer training rows, all of them do.
    alpha : float, default=0.95
        The mass of a neighbour at distance zero; above 0 and below 1.
    beta : float, default=2
        The power of the distance; above 0.
    gamma : {"auto", "optimize"}, float or array of shape (n_classes,), default="auto"
        How fast each class's evidence decays. ``"auto"`` is 1 over the mean distance within the
        class to the power ``beta``. ``"optimize"`` starts there, and minimises the leave-one-out
        error of the probabilities.
    backend : {"fast", "reference"}, default="fast"
        The Cython path or the plain Python one. They give the same answers.
    n_jobs : int or None, default=-1
        The number of threads; -1 is every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    gamma_ : ndarray of shape (n_classes,)
        The values in use.

    Notes
    -----
    In `explain`, the ``weights`` are the neighbours' supports, and ``mass`` is the pooled result.

    Examples
    --------
    >>> from refknn import EvidentialKNNClassifier
    >>> model = EvidentialKNNClassifier(3).fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> model.predict([[2], [50]]).tolist()
    ['a', 'b']
    >>> model.predict_mass([[2], [50]]).round(2).tolist()
    [[0.36, 0.01, 0.63], [0.0, 0.0, 1.0]]
    """

    _stores: ClassVar = {"alpha": "_alpha", "beta": "_beta", "gamma": "gamma_"}

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        alpha: float = 0.95,
        beta: float = 2,
        gamma: Any = "auto",
        backend: str = "fast",
        n_jobs: int | None = -1,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.backend = backend
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, labels: Integers) -> None:
        checks.integer(self.n_neighbors, "n_neighbors", 1)
        self._alpha, self._beta = evidence_checks.decay(self.alpha, self.beta)
        self._labels = labels
        self._index_rows(X)
        self.gamma_ = self._fit_gamma()
        self._build()

    def _fit_gamma(self) -> Floats:
        n_classes = len(self.classes_)
        if not isinstance(self.gamma, str):
            return np.array(evidence_checks.given_gamma(self.gamma, n_classes))
        checks.choice(self.gamma, "gamma", ("auto", "optimize"))
        start = np.asarray(
            self._backend.auto_gamma(
                self._index, self._labels, n_classes, self._beta, n_jobs=self.n_jobs
            )
        )
        if self.gamma == "auto" or n_classes == 1:
            return start
        search = self._search_of_rows()
        distances, indices = search.nearest(self._k(search))
        return optimize_gamma(
            self._backend,
            distances,
            self._labels[indices],
            self._labels,
            start,
            alpha=self._alpha,
            beta=self._beta,
            reliabilities=self._reliabilities(indices),
            n_jobs=self.n_jobs,
        )

    def _reliabilities(self, rows: Integers | slice) -> Floats | None:
        return None

    def _build(self) -> None:
        self._rule = self._backend.Evidence(
            self._labels, self.gamma_, self._alpha, self._beta, self._reliabilities(slice(None))
        )

    def _is_local(self) -> bool:
        return not isinstance(self.gamma, str)

    def _is_refitted_for_k(self) -> bool:
        return isinstance(self.gamma, str) and self.gamma == "optimize"

    def _explain(self, queries: Floats) -> list[Bunch]:
        distances, indices = self._nearest(queries)
        labels = self._labels[indices]
        supports = self._backend.neighbor_support(
            distances, labels, self.gamma_, self._alpha, self._beta, self._reliabilities(indices)
        )
        return records(
            indices=indices,
            distances=distances,
            labels=self.classes_[labels],
            weights=np.asarray(supports),
            fallback=[False] * len(queries),
            mass=np.asarray(self._backend.pool_evidence(supports, labels, len(self.classes_))),
            **self._own_fields(indices),
        )

    def _own_fields(self, indices: Integers) -> dict[str, Floats]:
        return {}


class UncertainEvidentialKNNClassifier(EvidentialKNNClassifier):
    """UETKNN: evidential kNN in which a row counts for less, the more its labellers disagreed.

    A row's evidence is multiplied by ``uc0 * exp(-beta_mu * H)``, where H is the entropy of its
    opinions on a scale from 0 to 1 (equations E13 to E15).

    Parameters
    ----------
    n_neighbors : int, default=10
        The number of rows that give evidence. With fewer training rows, all of them do.
    alpha : float, default=0.95
        The mass of a fully reliable neighbour at distance zero; above 0 and below 1.
    beta : float, default=2
        The power of the distance; above 0.
    gamma : {"auto", "optimize"}, float or array of shape (n_classes,), default="auto"
        How fast each class's evidence decays, as in `EvidentialKNNClassifier`.
    uc0 : float, default=1.0
        The reliability of a label that nobody disputes; above 0 and at most 1.
    beta_mu : float, default=1.0
        How fast reliability falls with disagreement. At 0, disagreement is ignored.
    backend : {"fast", "reference"}, default="fast"
        The Cython path or the plain Python one. They give the same answers.
    n_jobs : int or None, default=-1
        The number of threads; -1 is every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    gamma_ : ndarray of shape (n_classes,)
        The values in use.
    uncertainty_ : ndarray of shape (n_samples,)
        Each training row's H.
    reliability_ : ndarray of shape (n_samples,)
        The factor on each training row's evidence.

    Notes
    -----
    `explain` adds each neighbour's ``uncertainty`` and ``reliability`` to EKNN's fields.

    Examples
    --------
    The nearer row is disputed, so the farther one wins.

    >>> from refknn import UncertainEvidentialKNNClassifier
    >>> opinions = [["a", "a", "b"], ["b", "b", None]]
    >>> model = UncertainEvidentialKNNClassifier().fit([[0], [1]], ["a", "b"], opinions=opinions)
    >>> model.predict([[0.4]]).tolist()
    ['b']
    """

    _stores: ClassVar = {"uncertainty": "uncertainty_", "reliability": "reliability_"}

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        alpha: float = 0.95,
        beta: float = 2,
        gamma: Any = "auto",
        uc0: float = 1.0,
        beta_mu: float = 1.0,
        backend: str = "fast",
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(
            n_neighbors, alpha=alpha, beta=beta, gamma=gamma, backend=backend, n_jobs=n_jobs
        )
        self.uc0 = uc0
        self.beta_mu = beta_mu

    @atomic
    def fit(self, X: Any, y: Any, opinions: Any = None, uncertainty: Any = None) -> Self:
        """Learn from labels and how far they were disputed. A failed call changes nothing.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The training rows.
        y : array of shape (n_samples,)
            Their labels, such as those of `majority_labels`.
        opinions : table of shape (n_samples, n_labellers), optional
            Class labels, with None, NaN or "" where a labeller gave none.
        uncertainty : array of shape (n_samples,), optional
            Each row's H, from 0 to 1, in place of ``opinions``. With neither, H is 0.

        Returns
        -------
        self
        """
        X, labels = self._begin_labelled_fit(X, y)
        backend = self._backend
        self.uncertainty_ = row_uncertainty(backend, len(X), self.classes_, opinions, uncertainty)
        self.reliability_ = np.asarray(
            backend.label_reliability(self.uncertainty_, self.uc0, self.beta_mu)
        )
        self._fit(X, labels)
        return self

    def _reliabilities(self, rows: Integers | slice) -> Floats:
        return self.reliability_[rows]

    def _own_fields(self, indices: Integers) -> dict[str, Floats]:
        return {
            "uncertainty": self.uncertainty_[indices],
            "reliability": self.reliability_[indices],
        }
