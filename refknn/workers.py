"""Worker processes that do not outlive the process they work for."""

import os
import time
from functools import cache
from threading import Thread


@cache
def end_with(parent: int) -> None:
    """In a child of that process, exit once it is gone: if it is killed, it cannot end us."""
    if os.getppid() == parent:
        Thread(target=_watch, args=[parent], daemon=True).start()


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
