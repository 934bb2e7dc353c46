# Rounds points to a grid of 16-bit integers. specs/neighbors.md proves the bounds on the error.

from libc.math cimport sqrt
from libc.stdint cimport int16_t, int32_t

from ..._simd.vectors cimport (
    D_LANES, I_LANES, d_add, d_load, d_mul, d_splat, d_store_low_bits, d_sub, d_sum, dvec,
    i_add_products, i_load, i_splat, i_store, i_sum, ivec, low_bits, round_up,
)
from .grid cimport GRID_RADIUS, Grid


cdef struct Rounding:
    double squared_length  # from the centre, before scaling
    double squared_error
    bint is_clipped


cdef inline int32_t dot(const int16_t* a, const int16_t* b, Py_ssize_t size) noexcept nogil:
    cdef ivec total = i_splat(0)
    cdef Py_ssize_t j
    for j in range(size // (2 * I_LANES)):
        total = i_add_products(total, i_load(a + 2 * I_LANES * j), i_load(b + 2 * I_LANES * j))
    return i_sum(total)


cdef inline Py_ssize_t code_size(Grid grid) noexcept nogil:
    """The features, padded with zeros to whole vectors."""
    return round_up(grid.centre.shape[0], 2 * I_LANES)


cdef inline Rounding encode(Grid grid, const double* point, int16_t* code) noexcept nogil:
    """Round a point to the grid, after clipping it to the ball if it lies outside."""
    i_store(code + code_size(grid) - 2 * I_LANES, i_splat(0))
    cdef Rounding rounding = round_point(grid, point, grid.scale, code)
    if rounding.squared_length * grid.scale * grid.scale > GRID_RADIUS * GRID_RADIUS:
        rounding = round_point(grid, point, GRID_RADIUS / sqrt(rounding.squared_length), code)
        rounding.is_clipped = True
    return rounding


cdef inline Rounding round_point(
    Grid grid, const double* point, double scale, int16_t* code
) noexcept nogil:
    cdef const double* centre = &grid.centre[0]
    cdef dvec offsets, scaled, rounded, lengths = d_splat(0), errors = d_splat(0)
    cdef double offset, value, length = 0, error = 0
    # Adding this rounds a small double to an integer, which ends up in the low bits.
    cdef double rounder = 1.5 * 2.0**52
    cdef Py_ssize_t j = 0
    while j + D_LANES <= grid.centre.shape[0]:
        offsets = d_sub(d_load(point + j), d_load(centre + j))
        lengths = d_add(lengths, d_mul(offsets, offsets))
        scaled = d_mul(offsets, d_splat(scale))
        rounded = d_add(scaled, d_splat(rounder))
        d_store_low_bits(code + j, rounded)
        scaled = d_sub(scaled, d_sub(rounded, d_splat(rounder)))
        errors = d_add(errors, d_mul(scaled, scaled))
        j += D_LANES
    while j < grid.centre.shape[0]:
        offset = point[j] - centre[j]
        length += offset * offset
        code[j] = low_bits(offset * scale + rounder)
        value = offset * scale - code[j]
        error += value * value
        j += 1
    return Rounding(length + d_sum(lengths), error + d_sum(errors), False)
