"""Sharing work out: coverage, errors, forks and interrupts."""

import multiprocessing
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from refknn import KNNClassifier
from refknn.fast._core.threads import run_chunks, thread_count

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and interval timers")


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
@pytest.mark.parametrize("nanoseconds", [0, 1e3, 1e9])
def test_chunks_cover_each_item_once(n_jobs, nanoseconds):
    chunks = []
    run_chunks(lambda *chunk: chunks.append(range(*chunk)), 1000, nanoseconds, n_jobs, least=7)
    assert sorted(item for chunk in chunks for item in chunk) == list(range(1000))
    assert sum(len(chunk) < 7 for chunk in chunks) <= 1


def test_an_error_on_another_thread_reaches_the_caller():
    both_working = threading.Barrier(2, timeout=60)

    def work(start, stop):
        both_working.wait()
        if threading.current_thread().name == "refknn":
            raise KeyError("from the worker")

    with pytest.raises(KeyError, match="from the worker"):
        run_chunks(work, 2, 1e9, 2)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_starts_workers_of_its_own():
    def meet():
        both_working = threading.Barrier(2, timeout=20)
        run_chunks(lambda start, stop: both_working.wait(), 2, 1e9, 2)

    meet()
    child = multiprocessing.get_context("fork").Process(target=meet, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_thread_counts(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [thread_count(n_jobs) for n_jobs in (None, -1, -9, 3)] == [1, 1, 1, 3]
    with pytest.raises(ValueError, match="n_jobs must not be 0"):
        thread_count(0)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_predicts_on_threads(estimator):
    rng = np.random.default_rng(0)
    X = rng.random((2000, 8))
    model = estimator(n_jobs=2).fit(X, rng.integers(3, size=2000))
    expected = model.predict(X)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(model.predict(X), expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


@posix_only
def test_an_interrupt_stops_a_search_that_would_take_hours():
    rng = np.random.default_rng(0)
    X = rng.random((500_000, 24))
    model = KNNClassifier(400_000, n_jobs=2).fit(X, rng.integers(3, size=len(X)))
    expected = model.predict_proba(X[:1])
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.predict(X)
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert_array_equal(model.predict_proba(X[:1]), expected)


def test_the_reference_needs_only_the_standard_library():
    code = "import sys, refknn.reference; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
