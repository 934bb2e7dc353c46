"""What looks like a number, and which decimal mark a file uses."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ...estimators.nominal import NO_NUMBER

# What a person would take for a number, in any country, perhaps with a currency or a unit.
NUMBER_LIKE = re.compile(
    r"[-+\N{MINUS SIGN}]?[$€£]?([.,]?\d[\d.,'\s]*(e[-+]?\d+)?|inf|infinity)([%€]|\s[^\d\s]{1,4})?",
    re.IGNORECASE,
)
FRACTION = re.compile(r"[-+]?\d*([.,])\d+(e[-+]?\d+)?", re.IGNORECASE)
# 1,234 and 1.234 are each a thousand in some countries and little more than one in others.
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def is_number_like(cell: str) -> bool:
    return NUMBER_LIKE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in NO_NUMBER and not is_number_like(cell)


def mostly_numbers(cells: Sequence[str]) -> bool:
    present = {cell: n for cell, n in Counter(cells).items() if cell.lower() not in NO_NUMBER}
    numbers = sum(n for cell, n in present.items() if is_number_like(cell))
    return bool(present) and 2 * numbers >= sum(present.values())


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that these numbers use, or None if they do not show it."""
    fractions = list(filter(None, map(FRACTION.fullmatch, cells)))
    if certain := [match[1] for match in fractions if not THOUSANDS.fullmatch(match[0])]:
        return max(".,", key=certain.count)
    marks = {match[1] for match in fractions}
    return "." if marks == {"."} and separator != ";" else None
