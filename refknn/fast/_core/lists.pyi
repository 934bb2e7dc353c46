import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Integers
from .rule import Rule

class Lists:
    starts: Integers
    counts: Integers
    distances: Floats
    rows: NDArray[np.int32]
    def __init__(self, counts: Integers, distances: Floats, rows: Integers) -> None: ...
    def narrow(self, radii: Floats) -> None: ...
    def decide(
        self, rule: Rule, queries: Floats, places: Integers, most: int, n_jobs: int | None
    ) -> Floats: ...
