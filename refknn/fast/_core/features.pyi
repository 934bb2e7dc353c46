from typing import Any, final

from numpy.typing import NDArray

from .arrays import Floats
from .threads import Job

@final
class Conversion(Job): ...

def checked_rows(X: NDArray[Any], name: str, copy: bool, n_jobs: int | None) -> Floats: ...
def spreads_enough(X: Floats, least: float) -> bool: ...
