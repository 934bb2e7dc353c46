from ..._core.arrays import Floats
from ..tree import Tree

class Grid:
    def __init__(self, centre: Floats, radius: float) -> None: ...

def choose_grid(tree: Tree) -> Grid | None: ...
