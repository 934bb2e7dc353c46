from .._core.threads cimport Job
from .layout cimport Ground, Path, Tree, Walk
from .rules cimport NodeRule


cdef class Growth(Job):
    cdef Walk walk
    cdef const Ground* ground
    cdef Tree* trees
    cdef NodeRule rule
    # Each tree is offered `count` stored rows from `first` on; or, with a table of uniform
    # numbers, the first `count` rows but its root, in its own order.
    cdef Py_ssize_t first, count
    cdef const double[:, ::1] uniforms
    cdef Py_ssize_t longest  # no path can have more nodes

    cdef void offer(
        self, Tree* tree, Py_ssize_t first, Py_ssize_t count, Path* paths, double* scores
    ) noexcept nogil
