"""Checks of the influence functions' arguments."""

from typing import Any

from .. import _checks as checks

INFLUENCES = ("uniform", "linear", "square", "exponential")


def check_curve(influence: Any, d_max: Any, decay: Any) -> tuple[str, float | None, float]:
    """The name of an influence and its two constants."""
    return (
        checks.choice(influence, "influence", INFLUENCES),
        None if d_max is None else checks.number(d_max, "d_max", 0),
        checks.number(decay, "decay", 0),
    )
