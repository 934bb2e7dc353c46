# The k-means kernels. portable.pyx, avx2.pyx and avx512.pyx each compile this one source.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, uint8_t, uint32_t, uint64_t

from ..search.tree cimport Node, Tree

import numpy as np


cdef enum:
    ALIGNMENT = 64

include "../_simd/vectors.pxi"
include "wheel.pxi"
include "means.pxi"
include "cells.pxi"
include "clustering.pxi"
