from collections.abc import Callable
from typing import final

SECONDS_PER_CHUNK: float
MOST_THREADS: int

def thread_count(n_jobs: int | None) -> int: ...
def run_chunks(
    work: Callable[[int, int], object],
    n_items: int,
    nanoseconds: float,
    n_jobs: int | None,
    least: int = 1,
) -> None: ...

class Job:
    @property
    def n_threads(self) -> int: ...
    def share_out(
        self, n_items: int, nanoseconds: float, n_jobs: int | None, least: int = 1
    ) -> None: ...

@final
class PythonJob(Job): ...

@final
class Worker:
    def serve(self) -> None: ...
