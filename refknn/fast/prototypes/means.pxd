cimport cython


@cython.final
cdef class Means:
    cdef readonly double[:, ::1] centers
    cdef unsigned char[::1] moving  # the other centres are at their means already
    cdef Py_ssize_t[::1] sizes
    cdef Py_ssize_t[::1] first_rows

    cpdef void move(self, const double[:, ::1] X, const Py_ssize_t[::1] clusters) noexcept nogil
