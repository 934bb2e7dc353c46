"""Dempster-Shafer theory for any focal sets (specs/uncertain-labels.md).

A mass function is a dict from frozenset to mass. Only the rules over pairs of sets are compiled:
the others take one pass over a dict, which is no longer than checking it.
"""

from collections import defaultdict
from collections.abc import Hashable
from itertools import filterfalse
from math import fsum
from typing import Any

from ... import _checks as checks
from ..._checks import evidence as evidence_checks
from ..._checks.evidence import MassFunction, mass_function
from .focal_sets import Pairs

__all__ = [
    "belief",
    "dempster_combine",
    "dempster_conflict",
    "discount_mass",
    "pignistic",
    "plausibility",
]


def dempster_conflict(m1: Any, m2: Any) -> float:
    """Equation E1: the mass that two mass functions together put on the empty set."""
    return Pairs(mass_function(m1, "m1"), mass_function(m2, "m2")).conflict()


def dempster_combine(m1: Any, m2: Any) -> MassFunction:
    """Equation E2: Dempster's rule. Each mass function is a dict from frozenset to mass."""
    return Pairs(mass_function(m1, "m1"), mass_function(m2, "m2")).combine()


def discount_mass(m: Any, reliability: float, frame: Any) -> MassFunction:
    """Equation E3: keep that share of each mass, and give the rest to the frame."""
    m, reliability = mass_function(m, "m"), checks.number(reliability, "reliability", 0, 1)
    frame = evidence_checks.frame(frame, m)
    discounted = {subset: kept for subset, mass in m.items() if (kept := reliability * mass)}
    if reliability < 1:
        discounted[frame] = discounted.get(frame, 0.0) + (1 - reliability)
    return discounted


def belief(m: Any, subset: Any) -> float:
    """Equation E4: the mass that lies wholly inside the subset."""
    m, subset = mass_function(m, "m"), evidence_checks.subset(subset, "subset")
    return fsum(map(m.get, filter(subset.issuperset, m)))


def plausibility(m: Any, subset: Any) -> float:
    """Equation E5: the mass that could lie inside the subset."""
    m, subset = mass_function(m, "m"), evidence_checks.subset(subset, "subset")
    return fsum(map(m.get, filterfalse(subset.isdisjoint, m)))


def pignistic(m: Any) -> dict[Hashable, float]:
    """Equation E6: each class's probability, when a set's mass is shared equally within it."""
    probabilities: dict[Hashable, float] = defaultdict(float)
    for subset, mass in mass_function(m, "m").items():
        share = mass / len(subset)
        for element in subset:
            probabilities[element] += share
    return dict(probabilities)
