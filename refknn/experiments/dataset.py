"""A data set as every experiment takes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .frames import values_of
from .wording import counted, some_names


@dataclass(frozen=True)
class Reading:
    """What was given or found out about a training file, and holds for its files of new rows."""

    columns: Sequence[str] = ()
    has_names: bool = True
    target: str | None = None
    labellers: Sequence[str] = ()
    groups: str | None = None
    vote_keys: tuple[str, str] | None = None  # the task and the worker, with a line per vote
    spellings: Mapping[str, str] = field(default_factory=dict)  # of labels put in lower case
    dates: Mapping[str, str] = field(default_factory=dict)
    missing: list[str] | None = None
    separator: str = ","
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features as they were found, with their labels.

    Attributes
    ----------
    name : str
        What reports call the set.
    X : DataFrame
        Numeric columns are measurements and all others are nominal. NaN is a missing value.
    y : ndarray or None
        Each row's true class, or None if there is none. Among new rows, an unknown class is "".
    opinions : ndarray or None
        One column per labeller, with "" where that labeller gave no label.
    notes : tuple of str
        Where the set came from, and how it was read.
    groups : ndarray or None
        Each row's group, for a splitter such as ``GroupKFold``.
    identifiers : DataFrame or None
        The columns that name the rows, if any. Its index is each row's number in its file, from 1.
    reading : object or None
        How the file was read, for ``read_dataset(..., like=)``.
    """

    name: str
    X: pd.DataFrame
    y: NDArray[Any] | None
    opinions: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()
    groups: NDArray[Any] | None = None
    identifiers: pd.DataFrame | None = field(default=None, repr=False)
    reading: Reading | None = field(default=None, repr=False)

    def describe(self, is_scored: bool = True) -> str:
        """The set's size, and the kinds of its columns."""
        nominal = list(self.X.select_dtypes(exclude="number"))
        parts = [counted(len(self.X), "row")]
        if self.y is not None:
            sizes = pd.Series(self.y).value_counts().drop("", errors="ignore")
            lone = some_names(sizes.index[sizes == 1])
            parts.append(counted(len(sizes), "class") + (lone and f" (one row only: {lone})"))
        if len(nominal) < self.X.shape[1]:
            parts.append(counted(self.X.shape[1] - len(nominal), "numeric feature"))
        if nominal:
            parts.append(f"{counted(len(nominal), 'nominal feature')} ({some_names(nominal)})")
        if gaps := self.X.isna().to_numpy().sum():
            parts.append(counted(gaps, "missing value"))
        if self.groups is not None:
            parts.append(counted(len(pd.unique(self.groups)), "group"))
        if self.opinions is not None:
            parts.append(counted(self.opinions.shape[1], "labeller"))
            scored = "on it too" if self.y is None else "on the true class"
            parts.append("trained on the majority label" + f" and scored {scored}" * is_scored)
        return ", ".join(parts)

    def take(self, rows: NDArray[np.intp]) -> Self:
        """The set with only the rows at these positions."""
        columns = {"y": self.y, "opinions": self.opinions, "groups": self.groups}
        parts: dict[str, Any] = {
            n: np.asarray(c)[rows] for n, c in columns.items() if c is not None
        }
        return replace(self, X=self.X.iloc[rows], identifiers=self.row_names().iloc[rows], **parts)

    def row_names(self) -> pd.DataFrame:
        """The ``identifiers`` or, where there are none, a table that only numbers the rows."""
        # Whoever replaced X by some of its rows may not have known of the identifiers.
        if self.identifiers is None or len(self.identifiers) != len(self.X):
            return pd.DataFrame(index=pd.RangeIndex(1, len(self.X) + 1))
        return self.identifiers

    def classes(self) -> list[str]:
        """Every label of the rows and of the opinions, as text."""
        given = [np.ravel(labels) for labels in (self.y, self.opinions) if labels is not None]
        return list(dict.fromkeys(label for labels in given for label in values_of(labels)))
