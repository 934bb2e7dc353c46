from libc.stdint cimport int32_t


# What turns neighbours into evidence. It is small, so a caller may make one for each query.
cdef struct Source:
    Py_ssize_t n_classes
    double alpha
    double beta
    const double* gamma  # by class
    const Py_ssize_t* labels  # by row
    const double* reliabilities  # by row; NULL where all are 1


# Equations E8 to E10 for one query. Writes the mass of each class, then that of the frame, to
# `masses`, which need not start at zero, and returns the winning class.
cdef Py_ssize_t weigh(
    const Source* source,
    Py_ssize_t count,
    const int32_t* rows,
    const double* distances,
    double* masses,
) noexcept nogil
