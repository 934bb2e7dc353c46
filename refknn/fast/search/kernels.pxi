# The search kernels. portable.pyx, avx2.pyx and avx512.pyx each compile this one source.

cimport cython
cimport numpy as cnp
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, nextafter, sqrt
from libc.stdint cimport INT16_MAX, INT32_MAX, int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from .._core.rule cimport Neighbors, Rule
from .._core.threads cimport Job
from .tree cimport Node, Tree, allocate

import numpy as np

cnp.import_array()


cdef enum:
    ALIGNMENT = 64
    # Rows are offered to a shortlist this many at a time, one bit of a mask each.
    STEP = 64
    # A leaf is scanned in stretches of at most this many rows and, where it can be, bytes.
    MOST_ROWS_AT_ONCE = 256
    BYTES_AT_ONCE = 20_000

include "../_simd/vectors.pxi"
include "sorting.pxi"
include "shortlist.pxi"
include "leaves.pxi"
include "offer.pxi"
include "exact.pxi"
include "codes.pxi"
include "screen.pxi"
include "shadow.pxi"
include "walk.pxi"
