from libc.stdint cimport int32_t


# One query's neighbours: nearest first after a search for k, else by ascending row.
cdef struct Neighbors:
    Py_ssize_t query  # its position in the batch
    const double* point  # its features, or NULL where the caller has none
    Py_ssize_t count
    const int32_t* rows
    const double* squared  # NULL under Rule.apply
    double* distances  # the rule may overwrite these


cdef class Rule:
    # The length of a result row.
    cdef readonly Py_ssize_t width
    # The training rows that the rule holds data for, or -1 for any number.
    cdef readonly Py_ssize_t n_rows
    # The features that the rule reads from a query, or -1 if it reads none.
    cdef readonly Py_ssize_t n_features
    # A rule that only counts gets a radius's rows in any order, and without distances.
    cdef readonly bint only_counts

    # Runs on many threads at once. `out` is the query's result row, and starts at zero.
    cdef void decide(self, Neighbors* found, double* out) noexcept nogil
