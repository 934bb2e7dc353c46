cdef void shuffle_into(Py_ssize_t* order, const double* uniforms, Py_ssize_t count) noexcept nogil
