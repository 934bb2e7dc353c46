"""One thread's memory for its walks."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.stdlib cimport malloc

from .._core.rule cimport Neighbors
from .layout cimport WALKS_AT_ONCE, Path


cdef inline double* allocate_paths(
    Path* paths, Py_ssize_t count, Py_ssize_t length, Py_ssize_t extra
) except NULL nogil:
    """Give the paths room for so many nodes. The memory, to be freed, begins with spare doubles."""
    cdef Py_ssize_t i
    count = min(count, WALKS_AT_ONCE)
    cdef double* memory = <double*>malloc((extra + 2 * length * count) * sizeof(double))
    if memory == NULL:
        with gil:
            raise MemoryError("no memory is left for the walks")
    for i in range(count):
        paths[i].squared = memory + extra + 2 * length * i
        paths[i].rows = <int32_t*>(paths[i].squared + length)
    return memory


cdef inline Neighbors as_neighbors(
    Py_ssize_t query, Py_ssize_t count, const int32_t* rows, double* squared
) noexcept nogil:
    """The nodes as a rule takes them. Their squares become distances in place."""
    cdef Py_ssize_t i
    cdef Neighbors found
    for i in range(count):
        squared[i] = sqrt(squared[i])
    found.query, found.count, found.rows, found.distances = query, count, rows, squared
    found.point = found.squared = NULL
    return found
