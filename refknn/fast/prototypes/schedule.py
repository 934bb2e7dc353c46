"""Runs clusterings to their end, in slices, so that they share threads and Ctrl-C can land."""

from collections import deque
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np

from ... import _checks as checks
from .._core.arrays import Floats, Integers
from .._core.features import spreads_enough
from .._core.threads import run_chunks
from ..search import Index

SECONDS_PER_ROUND = 0.2
# A slice of searching covers this many terms of distances, if none can be skipped.
TERMS_PER_SEARCH = 2**30


def finish(clusterings: list[Any], n_jobs: int | None) -> None:
    """Let the clusterings take turns on the threads until all are done."""
    waiting = deque(map(_slices, sorted(clusterings, key=lambda it: -it.nanoseconds)))
    nanoseconds = sum(it.nanoseconds for it in clusterings) / len(clusterings)

    def take_turns(_start: int, _stop: int) -> None:
        while perf_counter() < deadline:
            try:
                slices = waiting.popleft()
            except IndexError:
                return
            if next(slices, False):
                waiting.append(slices)

    while waiting:
        deadline = perf_counter() + SECONDS_PER_ROUND
        run_chunks(take_turns, len(waiting), nanoseconds, n_jobs)


def _slices(clustering: Any) -> Iterator[bool]:
    while not clustering.advance():
        if clustering.wants_search:
            yield from _search(clustering)
        yield True


def _search(clustering: Any) -> Iterator[bool]:
    """Find the rows' nearest centres with the screened search, in place of the boxes."""
    X, centers, strays = clustering.X, clustering.centers, clustering.strays
    moved = np.flatnonzero(clustering.moved)
    if not spreads_enough(centers[moved], checks.SMALLEST_SPREAD):
        return
    candidates = np.empty(len(X), np.intp)
    # A row whose own centre is no farther than before can only be won by one that has moved.
    for rows, tried in [(strays, np.arange(len(centers))), (~strays, moved)]:
        for batch, nearest in _nearest(centers[tried], X, np.flatnonzero(rows)):
            candidates[batch] = tried[nearest]
            yield True
    clustering.reassign(candidates)


def _nearest(centers: Floats, X: Floats, rows: Integers) -> Iterator[tuple[Integers, Integers]]:
    index = Index(centers, copy=False, n_jobs=1)
    step = 1 + TERMS_PER_SEARCH // ((len(centers) + 256) * X.shape[1])
    for start in range(0, len(rows), step):
        batch = rows[start : start + step]
        yield batch, index.kneighbors(X.take(batch, axis=0), 1, n_jobs=1)[1][:, 0]
