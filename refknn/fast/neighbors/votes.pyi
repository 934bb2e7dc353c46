from typing import Any

from .._core.rule import Rule

class Vote(Rule):
    def __init__(self, labels: Any, n_classes: int) -> None: ...

class Mean(Rule):
    def __init__(self, targets: Any) -> None: ...
