"""The index and its neighbours, as a researcher's own variant uses them."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from refknn import fast, reference

# Tenths tie, and also have squared distances that differ in the last bit alone.
TENTHS = st.integers(0, 8).map(lambda it: it / 10)
ROWS = st.lists(st.lists(TENTHS, min_size=2, max_size=2), min_size=3, max_size=25)
RADII = st.sampled_from([0, 0.1, 0.5, 0.5**0.5, 9])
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
        assert listed(sorted_all.nearest(k)) == listed(nearest)
        assert listed(everything.within(radius)) == listed(within)
        assert listed(within.take([2, 0, 2])) == listed(
            index.search([queries[i] for i in (2, 0, 2)], radius=radius)
        )
        assert_array_equal(nearest.tables(), index.kneighbors(queries, k))
        decided = index.decide(weighted, queries, k=k)
        assert_array_equal(sorted_all.decide(weighted, k=k), decided)
        answers.append(
            [listed(within), listed(nearest.within(radius)), np.asarray(decided).tolist()]
        )
    assert answers[0] == answers[1]


def test_a_small_case(backend):
    found = backend.Index(X).search(QUERIES, radius=2)
    assert listed(found) == [
        [[0.75, 0.25, 0.25], [2, 2, 0], []],
        [[0, 1, 2], [1, 2, 3], []],
        [3, 3, 0],
    ]
    assert listed(backend.Index(X).search(QUERIES, k=3).within(2).nearest(1))[1] == [[1], [3], []]
    assert list(backend.Index(X).pair_distances([0, 3, 1])) == [3, 1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda found: found.tables(), "from 0 to 3 neighbours"),
        (lambda found: found.nearest(1), "search with k instead"),
        (lambda found: found.within([1, 2]), "2 values, not 3"),
        (lambda found: found.take([3]), "at most 2"),
        (lambda found: found.decide(lambda query, distances, rows: rows), "the rule's results"),
        (lambda found: found.decide(lambda *_: [np.nan]), "NaN"),
    ],
)
def test_mistakes_are_named(backend, call, message):
    with pytest.raises(ValueError, match=message):
        call(backend.Index(X).search(QUERIES, radius=2))


def test_a_search_is_for_k_or_for_a_radius_and_a_cut_is_smaller(backend):
    with pytest.raises(ValueError, match="not both"):
        backend.Index(X).search(QUERIES, k=1, radius=2)
    with pytest.raises(ValueError, match="k must be at most 2"):
        backend.Index(X).search(QUERIES, k=2).nearest(3)


def test_the_neighbours_share_nothing_with_their_caller(backend):
    def reusing(query, distances, rows, result=[0]):  # noqa: B006
        result[0] = query[0]
        return result

    queries, index = np.array(QUERIES), backend.Index(X)
    found = index.search(queries, k=2)
    queries[:] = 99
    assert_array_equal(found.decide(reusing), QUERIES)
    assert_array_equal(found.decide(lambda query, distances, rows: len(rows)), [[2]] * 3)
    assert backend is reference or index.X is not index.X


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


@pytest.mark.parametrize("starts", [[0, 10**7, 2], [0, -1, 2], [0, 1], [0, 1, 3]])
def test_neighbors_cannot_be_made_of_arrays_that_do_not_fit(starts):
    with pytest.raises(ValueError, match="hold no neighbours"):
        fast.Neighbors(np.eye(2), starts, np.zeros(2), np.zeros(2, np.intp))


@pytest.mark.parametrize(
    "rule",
    [lambda q, d, r: d[0] < 1, lambda q, d, r: [d[0] < 1], lambda q, d, r: np.array(d[0] < 1)],
)
def test_a_rule_may_return_any_kind_of_number(backend, rule):
    assert_array_equal(backend.Index(X).decide(rule, QUERIES, k=1), [[1], [1], [0]])


def test_an_error_in_a_rule_reaches_the_caller(backend):
    with pytest.raises(StopIteration):
        backend.Index(X).decide(lambda q, d, r: next(it for it in d if it < 1), QUERIES, k=1)


class Tagged(fast.Index):
    pass


def test_copies_are_like_the_originals():
    index = Tagged(X)
    index.tag = "mine"
    copied, found = pickle.loads(pickle.dumps((index, index.search(QUERIES, k=2)), protocol=4))
    assert (type(copied), copied.tag) == (Tagged, "mine")
    assert listed(found) == listed(copied.search(QUERIES, k=2))
    assert not found.rows[0].flags.writeable
