"""What all estimators share: the backend, safe fitting, storage, and scores into labels."""

from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Bunch

from .. import _checks as checks
from .inputs import Floats, Integers, encode_labels, query_rows, training_rows

# Raise this, and migrate in __setstate__, whenever a stored attribute changes name or meaning.
STORAGE_FORMAT = 1
# predict holds no more class scores than this at once.
SCORES_A_BATCH = 2**22

Method = TypeVar("Method", bound=Callable[..., Any])


@cache
def _load_backend(name: str) -> ModuleType:
    return import_module(f"refknn.{name}")


def atomic(method: Method) -> Method:
    """Put the model's attributes back if the method fails or is interrupted."""

    @wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = vars(self).copy()
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


class Model(BaseEstimator):
    """An estimator whose fitted state is plain arrays, from which `_build` makes the rest."""

    backend: str
    n_jobs: int | None

    # The backend's objects. They are never stored.
    _built: ClassVar[tuple[str, ...]] = ("_index", "_rule")

    @property
    def _backend(self) -> ModuleType:
        return _load_backend(self._fitted_backend)

    def _begin_fit(self, X: Any) -> Floats:
        """Check the shared parameters and the shape of X."""
        self._fitted_backend = checks.choice(self.backend, "backend", ("fast", "reference"))
        checks.n_jobs(self.n_jobs)
        return training_rows(self, X)

    def _index_rows(self, X: Floats) -> None:
        """Index X as ``_index`` and keep it as ``_X``: a copy, if X is read-only."""
        self._index = self._backend.Index(X, copy=not X.flags.writeable, n_jobs=self.n_jobs)
        self._X: Floats = np.asarray(self._index.X)

    def _build(self) -> None:
        """Make the attributes in `_built`, other than ``_index``, from the stored ones."""

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in self._built}
        return state | {"_format": STORAGE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["_format"] > STORAGE_FORMAT:
            raise ValueError(
                f"this model is stored in format {state['_format']}, and this refknn reads "
                f"formats up to {STORAGE_FORMAT}: upgrade refknn"
            )
        self.__dict__.update({name: value for name, value in state.items() if name != "_format"})
        if "_X" in state:
            self._index_rows(self._X)
        if "_fitted_backend" in state:
            self._build()


class Classifier(ClassifierMixin, Model):
    """A model that scores the classes. Subclasses give `_fit`, `_scores` and `_explain`."""

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their labels y. A failed call changes nothing."""
        self._fit(*self._begin_labelled_fit(X, y))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score for each row of X; the first such class in a tie."""
        queries = query_rows(self, X)
        return self.classes_[self._best_classes(queries)]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the scores, one column for each of ``classes_``."""
        scores = self._scores(query_rows(self, X))
        scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def explain(self, X: Any) -> list[Bunch]:
        """What decided each row of X.

        Each record has the ``indices``, ``distances``, ``labels`` and ``weights`` of the rows
        that decided, whether a ``fallback`` rule was used, and the method's own fields.
        """
        return self._explain(query_rows(self, X))

    def _begin_labelled_fit(self, X: Any, y: Any) -> tuple[Floats, Integers]:
        """The rows, and their labels as positions in ``classes_``, which this sets."""
        X = self._begin_fit(X)
        self.classes_, labels = encode_labels(y, X)
        return X, labels

    def _fit(self, X: Floats, labels: Integers) -> None:
        raise NotImplementedError

    def _scores(self, queries: Floats) -> Floats:
        """A new array of class scores, none negative, with a positive sum in each row."""
        raise NotImplementedError

    def _explain(self, queries: Floats) -> list[Bunch]:
        raise NotImplementedError

    def _best_classes(self, queries: Floats) -> Integers:
        step = max(1, SCORES_A_BATCH // len(self.classes_))
        if len(queries) <= step:
            return self._winners(queries)
        batches = [queries[start : start + step] for start in range(0, len(queries), step)]
        return np.concatenate([self._winners(batch) for batch in batches])

    def _winners(self, queries: Floats) -> Integers:
        """The best classes of a batch whose scores fit in memory."""
        return self._scores(queries).argmax(axis=1)


def records(**fields: Any) -> list[Bunch]:
    """One record a query, from fields that each hold one entry a query."""
    return [Bunch(**dict(zip(fields, values))) for values in zip(*fields.values(), strict=True)]
