"""The index and its neighbours, as a researcher's own variant uses them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from refknn import fast, reference

ROWS = st.lists(st.lists(st.integers(0, 3), min_size=2, max_size=2), min_size=3, max_size=25)
RADII = st.sampled_from([0, 1, 2**0.5, 2, 9])
X, QUERIES = [[0], [1], [1], [3]], [[0.75], [3], [9]]


def listed(found):
    return [list(map(list, part)) for part in (found.distances, found.rows)] + [list(found.counts)]


def weighted(query, distances, rows):
    return [sum(row / (1 + d) for d, row in zip(distances, rows)), query[0]]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(ROWS, ROWS, st.integers(1, 3), RADII)
def test_a_cut_is_the_smaller_search_in_both_backends(rows, queries, k, radius):
    answers = []
    for backend in reference, fast:
        index = backend.Index(rows)
        everything, sorted_all = index.search(queries), index.search(queries, k=len(rows))
        nearest, within = index.search(queries, k=k), index.search(queries, radius=radius)
        assert listed(everything.nearest(k)) == listed(sorted_all.nearest(k)) == listed(nearest)
        assert listed(everything.within(radius)) == listed(within)
        assert listed(within.take([2, 0, 2])) == listed(
            index.search([queries[i] for i in (2, 0, 2)], radius=radius)
        )
        tied = sorted_all.within([distances[-1] for distances in nearest.distances])
        assert listed(everything.nearest(k, ties=True)) == listed(tied)
        assert_array_equal(nearest.tables(), index.kneighbors(queries, k))
        decided = index.decide(weighted, queries, k=k)
        assert_array_equal(everything.decide(weighted, k=k), decided)
        answers.append([listed(within.nearest(k, ties=True)), np.asarray(decided).tolist()])
    assert answers[0] == answers[1]


def test_a_small_case(backend):
    found = backend.Index(X).search(QUERIES, radius=2)
    assert listed(found) == [
        [[0.75, 0.25, 0.25], [2, 2, 0], []],
        [[0, 1, 2], [1, 2, 3], []],
        [3, 3, 0],
    ]
    assert listed(found.nearest(1))[1] == [[1], [3], []]
    assert listed(found.nearest(1, ties=True))[1] == [[1, 2], [3], []]
    assert list(backend.Index(X).pair_distances([0, 3, 1])) == [3, 1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda found: found.tables(), "from 0 to 3 neighbours"),
        (lambda found: found.nearest(0), "k must be at least 1"),
        (lambda found: found.within([1, 2]), "2 values, not 3"),
        (lambda found: found.take([3]), "at most 2"),
        (lambda found: found.decide(lambda query, distances, rows: rows), "the rule's results"),
        (lambda found: found.decide(lambda *_: [np.nan]), "NaN"),
    ],
)
def test_mistakes_are_named(backend, call, message):
    with pytest.raises(ValueError, match=message):
        call(backend.Index(X).search(QUERIES, radius=2))


def test_what_the_fast_index_holds_cannot_be_changed():
    index = fast.Index(X)
    found = index.search(QUERIES, k=2)
    for array in index.X, found.rows[0], found.distances[0], *found.tables():
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 10**7


@pytest.mark.parametrize(
    "name", ["mean_distance", "default_radius", "density_cutoff", "diameter", "default_decay"]
)
def test_a_default_takes_an_index_for_its_rows(backend, name):
    rows = np.random.default_rng(0).normal(size=(30, 3))
    assert getattr(backend, name)(backend.Index(rows)) == getattr(backend, name)(rows) > 0


@pytest.mark.parametrize("starts", [[0, 10**7, 2], [0, 1], [0, 1, 3]])
def test_neighbors_cannot_be_made_of_arrays_that_do_not_fit(starts):
    with pytest.raises(ValueError, match="hold no neighbours"):
        fast.Neighbors(np.eye(2), starts, np.zeros(2), np.zeros(2, np.intp), is_sorted=True)
