from typing import final

from .._core.arrays import Floats, Integers

@final
class Means:
    def __init__(self, centers: Floats) -> None: ...
    @property
    def centers(self) -> Floats: ...
    def move(self, X: Floats, clusters: Integers) -> None: ...
