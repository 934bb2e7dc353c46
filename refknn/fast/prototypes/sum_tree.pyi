from typing import final

from .._core.arrays import Floats, Integers

@final
class SumTree:
    def __init__(self, weights: Floats) -> None: ...
    @property
    def total(self) -> float: ...
    def draw(self, uniforms: Floats, out: Integers, start: int, stop: int) -> None: ...
