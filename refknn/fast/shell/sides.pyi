from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import Floats
from .._core.rule import Rule

@final
class Shell(Rule):
    def __init__(
        self,
        X: Any,
        labels: Any,
        n_classes: int,
        side_ties: str = "all",
        *,
        n_jobs: int | None = -1,
    ) -> None: ...
    def sift(
        self, queries: Any, nearest: Any, k: Any, similar: Any = None, *, n_jobs: int | None = -1
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_], Floats]: ...
