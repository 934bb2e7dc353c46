"""Dates as numbers: milliseconds since 1970, as in Weka."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...estimators.inputs import Floats

ISO = "ISO8601"
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")
# The fields of Java's SimpleDateFormat. A letter alone stands for runs of any length.
JAVA_FIELDS = {
    **{"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"},
    **{"z": "%Z", "Z": "%z", "X": "%z"},
}


def from_java(pattern: str) -> str:
    """The format for ``strptime`` that means what an ARFF file's pattern does."""

    def translate(match: re.Match[str]) -> str:
        if match[0][0] == "'":
            return match[0][1:-1] or "'"
        if field := JAVA_FIELDS.get(match[0]) or JAVA_FIELDS.get(match[1]):
            return field
        raise ValueError(f"{match[0]!r} in the date format {pattern!r} cannot be read")

    form = re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern.replace("%", "%%"))
    if len(fields := re.findall(r"%\w", form.replace("%%", ""))) > len(set(fields)):
        raise ValueError(f"the date format {pattern!r} has a field twice")
    return form


def milliseconds(texts: Sequence[str], form: str) -> Floats:
    """NaN for a text that is a date neither in this form nor in ISO's. With no zone, it is UTC."""
    result = np.full(len(texts), np.nan)
    for each in dict.fromkeys([form, ISO]):
        dates = pd.to_datetime(pd.Index(texts, object), format=each, errors="coerce", utc=True)
        since = dates.as_unit("ms").asi8
        result = np.where(np.isnan(result) & dates.notna(), since, result)
    return result
