"""Fits one classifier on a whole training set, and labels new rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from . import fitting, folds
from .dataset import Dataset
from .frames import aligned, as_frame, values_of
from .inputs import as_dataset, as_preprocessor
from .methods import make_methods
from .scores import make_scorers
from .wording import unknown_values


def predict(
    train: Any,
    new: Any,
    method: Any = "kNN",
    *,
    grid: Any = None,
    cv: Any = folds.INNER_FOLDS,
    scoring: Any = None,
    preprocessor: Any = "minmax",
    seed: int = 0,
) -> pd.DataFrame:
    """Fit one method on all of ``train``, as `compare` does on a fold, and label the new rows.

    Parameters
    ----------
    train : str, Dataset or (X, y)
        A string is the name of a known data set.
    new : Dataset or table
        The rows to label, such as ``read_dataset(path, like=train)``. Columns go by name.
    method : str or estimator
        A string is a name that `make_methods` takes.
    grid : parameter grid, optional
        The method is tuned over this, on the first score. ``GRIDS`` has ours.
    cv : int, "5x2" or splitter
        The folds for that tuning.
    scoring, preprocessor, seed
        As in `compare`.

    Returns
    -------
    DataFrame
        For each new row, in order: its identifiers, or else its ``row`` number from 1; the
        ``prediction``; a column ``probability_CLASS`` for each class, if the method has
        probabilities; and the ``ignorance``, if it has masses. ``attrs["notes"]`` says what tuning
        chose, and which columns have values that training did not see.

    Examples
    --------
    >>> from refknn.experiments import load_dataset
    >>> iris = load_dataset("iris")
    >>> table = predict(iris, iris.X.iloc[[0, 70]], "EKNN")
    >>> table[["row", "prediction", "probability_setosa"]].round(2)
       row  prediction  probability_setosa
    0    1      setosa                 1.0
    1    2  versicolor                 0.0
    """
    train = as_dataset(train)
    if not isinstance(new, Dataset):
        new = Dataset("new", as_frame(new), None)
    if isinstance(method, str):
        [method] = make_methods(method, seed=seed).values()
    scorers = make_scorers(scoring, values_of(folds.true_classes(train)))
    splitter = folds.make_splitter(cv, seed, train.groups is not None) if grid else None
    queries = aligned(as_frame(new.X), list(train.X))
    fold = folds.make_fold(train, queries, as_preprocessor(preprocessor, [train]), splitter)
    chosen = fitting.tune(method, grid, fold.inner, scorers)
    model, extra = fitting.variant(method, chosen, fold)
    model.fit(fold.X, fold.y, **extra)

    answers = {"prediction": np.asarray(model.predict(fold.queries))}
    if hasattr(model, "predict_proba"):
        columns = np.asarray(model.predict_proba(fold.queries)).T
        answers |= {f"probability_{c}": it for c, it in zip(model.classes_, columns, strict=True)}
    if hasattr(fitting.final_step(model), "predict_mass"):
        answers["ignorance"] = _masses(model, fold.queries)[:, -1]
    names = new.row_names()
    table = names.reset_index(drop=True) if names.shape[1] else pd.DataFrame({"row": names.index})
    table = table.rename(columns=lambda name: f"{name} (given)" if name in answers else name)
    table = pd.concat([table, pd.DataFrame(answers)], axis=1)
    tuning = [f"tuning chose {fitting.describe_parameters(chosen)}"] if chosen else []
    table.attrs["notes"] = [*tuning, *unknown_values(fold.unknown)]
    return table


def _masses(model: Any, X: Any) -> Any:
    """Pipelines and searches pass on only the methods that scikit-learn knows."""
    if isinstance(model, Pipeline):
        return _masses(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    if hasattr(model, "best_estimator_"):
        return _masses(model.best_estimator_, X)
    return model.predict_mass(X)
