"""LIBSVM's format, through scikit-learn's loader."""

import re
from io import BytesIO
from itertools import islice

import numpy as np
from sklearn.datasets import load_svmlight_file

from .layout import lines_of
from .sheet import Sheet, require_room_for

MAX_FEATURES = 1_000_000
PAIR = re.compile(r"(^|\s)\d+:")
ROW = re.compile(r"([-+.,\deE]+(\s+|$))?(qid:\d+(\s+|$))?(\d+:[-+.\w]+(\s+|$))*")
ROWS_LOOKED_AT = 100


def is_libsvm(text: str) -> bool:
    # A row of zeros is its label alone, so the first row may not tell.
    has_pair = False
    for row in islice(filter(None, map(_row, lines_of(text))), ROWS_LOOKED_AT):
        if not ROW.fullmatch(row):
            return has_pair
        has_pair = has_pair or bool(PAIR.search(row))
        if not has_pair and "," in row:
            return False
    return has_pair


def read_libsvm(text: str) -> Sheet:
    """Columns have the file's own numbers for names, so that two files agree on them."""
    try:
        X, y = load_svmlight_file(BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            "each line of a LIBSVM file must have one number for its label, and then pairs such as "
            f"3:0.5 in rising order ({error})"
        ) from None
    if X.shape[1] > MAX_FEATURES:
        raise ValueError(f"{X.shape[1]:,} features are over the limit of {MAX_FEATURES:,}")
    require_room_for(*X.shape)
    lines = np.flatnonzero([bool(_row(line)) for line in lines_of(text)]) + 1
    table = X.toarray(order="F")
    if (infinite := np.isinf(table).any(axis=1)).any():
        raise ValueError(f"line {lines[infinite.argmax()]} has an infinite number")
    first = 0 if (X.indices == 0).any() else 1
    features = {str(number): table[:, number] for number in range(first, X.shape[1])}
    columns = {**features, "class": y}
    return Sheet(columns, lines, ["LIBSVM"], target="class", numeric=set(features), is_sparse=True)


def _row(line: str) -> str:
    return line.partition("#")[0].strip()
