from typing import Any

from .._core.arrays import Floats, Integers
from .._core.rule import Rule

class NodeRule(Rule):
    def __init__(
        self, n_classes: int, labels: Integers | None = None, reliabilities: Floats | None = None
    ) -> None: ...

class ForestVote(NodeRule):
    def __init__(self, n_classes: int, labels: Integers | None = None) -> None: ...

class PathEvidence(NodeRule):
    def __init__(
        self,
        n_classes: int,
        gamma: Any,
        alpha: float,
        beta: float,
        labels: Integers | None = None,
        reliabilities: Floats | None = None,
    ) -> None: ...

def weigh_rows(distances: Floats, starts: Integers) -> Floats: ...
def relate_rows(distances: Floats, starts: Integers) -> Floats: ...
def score_transfers(squared: Floats, uncertainty: Floats, penalty: float) -> Floats: ...
