"""When two nominal values are the same. The file readers, the preprocessor and opinions ask here.

Each of `written`, `identity`, `caseless` and `likeness` joins more spellings than the one before.
Labels are the same if they have one `identity`, and values of a feature if they have one `caseless`
form. Values that a file or a categorical dtype declares are kept as they are `written`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy as np

# 1,000 is left alone: it may be a thousand.
WHOLE = re.compile(r"([-+]?\d+)(\.0+|,00?)")
# How numpy.savetxt writes every number, class codes too.
SAVETXT = re.compile(r"-?\d\.\d+e\+0\d")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,3})?")
# A column of truth values turns into ones and zeros in many a conversion.
TRUTHS = {"true": "1", "false": "0", "yes": "yes", "no": "no"}
# How files usually spell a missing value.
GAPS = {"?", "<null>", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}
# These are gaps among numbers, but some may be values in a nominal column. In lower case.
NO_NUMBER = {word.lower() for word in GAPS} | {"", "-", ".", "none"}
UNKNOWN = -1


def written(value: Any) -> str:
    """The value as text, whatever its type. A missing value is "", and the number 1.0 is "1"."""
    if isinstance(value, str):
        return str(value) if value.strip() else ""
    if is_null(value):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def is_null(value: Any) -> bool:
    """Whether the value is None, NaN, or one of pandas' NA and NaT."""
    # NaN differs from itself, and NA compares as NA.
    differs = value != value
    return value is None or not (differs is False or differs is np.False_)


def tidy(value: Any) -> str:
    """The value as `written`, with single spaces and composed accents, and "1" for "1.0"."""
    text = unicodedata.normalize("NFC", " ".join(written(value).split()))
    if whole := WHOLE.fullmatch(text):
        return whole[1]
    if SAVETXT.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    return text


def identity(value: Any) -> str:
    """The `tidy` text, with one spelling for each of true, false, yes and no."""
    text = tidy(value)
    return TRUTHS.get(text.lower(), text)


def caseless(value: Any) -> str:
    """The `identity`, in one letter case."""
    return identity(value).casefold()


def likeness(value: Any) -> str:
    """What a reader sees in the value: not its letters' case or form, nor a final full stop."""
    return caseless(unicodedata.normalize("NFKC", written(value)).strip().removesuffix("."))


def merge(texts: Sequence[str], counts: Iterable[int], key: Callable[[str], str]) -> dict[str, str]:
    """For each text, the commonest of those that share its key; in a tie, the first in order."""
    totals: Counter[str] = Counter()
    for text, count in zip(texts, counts):
        totals[text] += count
    chosen: dict[str, str] = {}
    commonest_first = sorted(totals, key=lambda text: (-totals[text], text))
    return {text: chosen.setdefault(key(text), text) for text in commonest_first}


def case_variants(texts: Iterable[str]) -> list[str]:
    """The texts that differ from another of them in letter case alone."""
    spellings = {identity(text): text for text in texts}
    counts = Counter(map(str.casefold, spellings))
    variants = [text for form, text in spellings.items() if counts[form.casefold()] > 1]
    return sorted(variants, key=lambda text: (caseless(text), text))


def positions(values: Iterable[Any], known: Sequence[str]) -> list[int]:
    """Each value's position among the known ones, or UNKNOWN.

    A value that is not written like any known one is the only known one that it resembles, if there
    is such a one. So 1234, which another reader made of the code 01234, finds that code.
    """
    texts = list(map(written, values))
    found: dict[str, int] = {}
    for key in (written, identity, caseless, likeness, _number):
        if not (left := set(texts) - found.keys()):
            break
        places: dict[Hashable, int] = {}
        for position, form in enumerate(map(key, known)):
            places[form] = UNKNOWN if form in places else position
        found |= {text: places[form] for text in left if (form := key(text)) in places}
    return [found.get(text, UNKNOWN) for text in texts]


def respelled(texts: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each text as the known value that it resembles, or else `tidy`."""
    places = positions(texts, known)
    return [tidy(text) if at == UNKNOWN else known[at] for text, at in zip(texts, places)]


def _number(value: Any) -> Decimal | str:
    text = likeness(value)
    return Decimal(text.replace(",", ".")) if NUMBER.fullmatch(text) else text
