from typing import Any

MOST_ROWS: int

class Store:
    points: Any
    labels: Any
    uncertainty: Any
    reliabilities: Any
    indices: Any
    size: int
    def __init__(self, n_features: int) -> None: ...
