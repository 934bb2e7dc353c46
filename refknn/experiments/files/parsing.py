"""A table's rows through pandas' parser, which is kept from any guess that loses something."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
import pandas as pd

from ..frames import EXACT_FLOATS
from .sheet import Cells, Column

# With this for the decimal mark, pandas leaves every fraction as text.
NO_MARK = "\x01"


@dataclass(frozen=True)
class Parser:
    """What the first rows have shown. Columns are given by their positions."""

    width: int
    decimal: str | None
    gaps: Collection[str]
    numeric: set[int]
    verbatim: set[int]  # to be kept as text, even if they hold numbers
    spells_gaps: bool  # whether the numeric ones have gaps that are not just empty

    def parse(self, body: str, separator: str) -> list[Column]:
        """Each column as finite floats or as text. None at all, if some row is too long."""
        # Settings for single columns make a wide table slow, so they are given only where needed.
        gapped = self.numeric - self.verbatim if self.spells_gaps else set()
        na_values = {i: ["", *self.gaps] if i in gapped else [""] for i in range(self.width)}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                table = pd.read_csv(
                    BytesIO(body.encode()),
                    sep=r"\s+" if separator == " " else separator,
                    header=None,
                    dtype=dict.fromkeys(self.verbatim, object) or None,
                    decimal=self.decimal or NO_MARK,
                    na_values=na_values if gapped else [""],
                    keep_default_na=False,
                    skip_blank_lines=False,
                    skipinitialspace='"' in body or f"{separator} " in body[:10_000],
                    **EXACT_FLOATS,
                )
        except pd.errors.ParserError:
            return []
        if table.shape[1] != self.width:
            return []
        columns = [_column(column, may_be_text=i not in gapped) for i, column in table.items()]
        if not self.spells_gaps and not all(
            isinstance(columns[i], np.ndarray) for i in self.numeric
        ):
            return replace(self, spells_gaps=True).parse(body, separator)
        if spoiled := {i for i, column in enumerate(columns) if column is None}:
            return replace(self, verbatim=self.verbatim | spoiled).parse(body, separator)
        return [column for column in columns if column is not None]


def _column(column: pd.Series, may_be_text: bool) -> Column | None:
    """None if pandas has made infinities, truth values or gaps of some of a column's texts."""
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(float)
        return None if np.isinf(numbers).any() else numbers
    codes, values = pd.factorize(column)
    texts = values.tolist()
    if not may_be_text or set(map(type, texts)) - {str}:
        return None
    if codes.min() < 0:
        return Cells(codes % (len(texts) + 1), [*map(str.strip, texts), ""])
    return Cells(codes, list(map(str.strip, texts)))
