from .._core.threads import Job
from .tree import Tree

class Leaves(Job):
    @property
    def tree(self) -> Tree: ...
