from cpython.pythread cimport PyThread_type_lock


cdef class Job:
    cdef PyThread_type_lock lock
    cdef Py_ssize_t n_items
    cdef Py_ssize_t taken
    cdef Py_ssize_t least
    cdef readonly Py_ssize_t n_threads  # 0 until some work is large enough to share
    cdef double first_size
    cdef unsigned long caller
    cdef double checked  # when the caller last looked for signals
    cdef bint abandoned
    cdef object error

    # Runs on many threads at once, each time on a range of its own.
    cdef int work(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil

    # Calls `work` on ranges that cover range(n_items). The arguments are those of run_chunks.
    cpdef share_out(self, Py_ssize_t n_items, double nanoseconds, n_jobs, Py_ssize_t least=*)

    # Raises on Ctrl-C, and is false once the job has failed. Work whose cost varies widely
    # from item to item calls this as it goes.
    cdef bint goes_on(self) except -1 nogil

    cdef Py_ssize_t take(self, double size, Py_ssize_t* start) noexcept nogil
    cdef int work_until_done(self) except -1 nogil
