"""Checks of the granules' arguments."""

from typing import Any

from .. import _checks as checks

DISTANCES = ("relative", "absolute")
RANKINGS = ("share", "count", "distance")


def check_granulation(radius: Any, radius_mode: Any, empty: Any) -> tuple[float, bool, bool]:
    """The radius, whether it is adaptive, and whether an empty granule takes the nearest row."""
    adaptive = checks.choice(radius_mode, "radius_mode", ("absolute", "adaptive")) == "adaptive"
    takes_nearest = checks.choice(empty, "empty", ("nearest", "majority")) == "nearest"
    if adaptive:
        radius = checks.number(radius, "an adaptive radius is a fraction, so radius", 0, 1)
    return checks.number(radius, "radius", 0), adaptive, takes_nearest
