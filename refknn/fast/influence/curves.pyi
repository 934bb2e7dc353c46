from enum import IntEnum
from typing import Any

from .._core.arrays import Floats
from .._core.rule import Rule

class Step(IntEnum):
    UNIFORM = 0
    LINEAR = 1
    SQUARE = 2
    EXPONENTIAL = 3
    RELATIVE = 4
    DECIDING = 5

class OneStep(Rule):
    def __init__(
        self, step: Step, constants: Floats, weights: Floats | None, result: Floats
    ) -> None: ...

class Reach(Rule):
    def __init__(self) -> None: ...

class ClassSums(Rule):
    def __init__(self, labels: Any, n_classes: int) -> None: ...

class Influence(ClassSums):
    def __init__(
        self,
        labels: Any,
        n_classes: int,
        influence: str = "square",
        d_max: float | None = None,
        decay: float = 1.0,
        instance_weight: Any = None,
    ) -> None: ...
