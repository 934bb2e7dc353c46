from .._core.arrays import Floats
from .tree import Tree

def choose_grid(tree: Tree, steps: float) -> tuple[Floats, float] | None: ...
