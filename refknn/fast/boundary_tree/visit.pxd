cimport cython

from .._core.rule cimport Neighbors, Rule
from .._core.threads cimport Job
from .layout cimport Ground, Path, Tree, Walk


@cython.final
cdef class Visit(Job):
    cdef Walk walk
    cdef const Ground* ground
    cdef const Tree* trees
    cdef Py_ssize_t n_trees
    cdef Py_ssize_t longest  # no path has more nodes
    cdef const double[:, ::1] queries
    # The rule gets the whole path of the one tree, or else each tree's last node.
    cdef Rule rule
    cdef bint whole_path
    # A row of `out` takes the rule's row, or else `best` takes a NodeRule's winning class.
    cdef double[:, ::1] out
    cdef Py_ssize_t[::1] best
    cdef Py_ssize_t[::1] comparisons  # optional

    cdef void walk_block(
        self, Py_ssize_t start, Py_ssize_t count, Path* paths, Path* stops
    ) noexcept nogil
    cdef Neighbors nodes_met(
        self, Py_ssize_t start, Py_ssize_t i, Path* paths, Path* stops
    ) noexcept nogil
    cdef void answer(self, Neighbors found, double* scores) noexcept nogil
