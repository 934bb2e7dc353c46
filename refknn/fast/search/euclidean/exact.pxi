# Leaves in float64. Each lane adds in the reference's order, so a key is the squared distance.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..._simd.vectors cimport (
    ALIGNMENT, D_LANES, aligned, d_add, d_at_most, d_load, d_min, d_mul, d_splat, d_store, d_sub,
    dvec,
)
from ..candidates cimport FARTHEST, STEP, Block, Query
from ..leaves cimport EXACT, ROWS_PER_STRETCH, rows_to_scan
from ..panels cimport fill_leaf, join_boxes
from ..selection cimport push
from ..tree cimport Tree


cdef enum:
    EXACT_PANELS = 4
    EXACT_TILE = 4 * D_LANES


cdef inline void exact_tile(
    const double* panels, const double* point, Py_ssize_t n_features, dvec* totals
) noexcept nogil:
    cdef Py_ssize_t j, p
    cdef dvec value, difference
    value = d_splat(point[0])
    for p in range(EXACT_PANELS):
        difference = d_sub(d_load(panels + p * n_features * D_LANES), value)
        totals[p] = d_mul(difference, difference)
    for j in range(1, n_features):
        value = d_splat(point[j])
        for p in range(EXACT_PANELS):
            difference = d_sub(d_load(panels + (p * n_features + j) * D_LANES), value)
            totals[p] = d_add(totals[p], d_mul(difference, difference))


cdef inline Py_ssize_t exact_prune(
    const double* low,
    Py_ssize_t n_features,
    bint farthest,
    Query** queries,
    Py_ssize_t count,
    Query** kept,
) noexcept nogil:
    # Rounding is monotone, so the same sum over a box's nearest or farthest point bounds each key.
    cdef const double* high = low + n_features
    cdef const double* point
    cdef double total, gap
    cdef Py_ssize_t i, j, n_kept = 0
    for i in range(count):
        point, total = queries[i].point, 0
        for j in range(n_features):
            if farthest:
                gap = max(high[j] - point[j], point[j] - low[j])
            else:
                gap = min(max(point[j], low[j]), high[j]) - point[j]
            total += gap * gap
        kept[n_kept] = queries[i]
        n_kept += (-total if farthest else total) <= kept[n_kept].limit
    return n_kept


cdef void push_exact(
    ExactLeaves leaves, Block* block, Query* query, double* keys, const int32_t* rows, Py_ssize_t n
) noexcept nogil:
    """One copy of `push` for all the unrolled scans."""
    push(leaves, block, query, keys, rows, n, True)


@cython.final
cdef class ExactLeaves(EuclideanLeaves):
    cdef double* panels
    cdef double* boxes

    def __init__(self, Tree tree, n_jobs):
        cdef Py_ssize_t d = tree.X.shape[1]
        self.key_kind, self.finds_farthest = EXACT, True
        self.panels = <double*>self.reserve(tree, D_LANES, 8 * d * D_LANES, 16 * d)
        self.boxes = self.panels + (self.first_panel[tree.n_nodes] * D_LANES + STEP) * d
        self.share_out(tree.n_nodes, tree.X.shape[0] * (4 + d) / tree.n_nodes, n_jobs)
        join_boxes(tree, self.boxes)

    cdef int work(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t node, d = self.n_features
        cdef double* panels
        for node in range(start, stop):
            if not self.tree.nodes[node].right:
                panels = self.panels + self.first_panel[node] * D_LANES * d
                fill_leaf(self.tree, self.tree.nodes + node, panels, self.boxes + 2 * d * node)
        return 0

    cdef Py_ssize_t prune(
        self, Block* block, Py_ssize_t node, Query** queries, Py_ssize_t count, Query** kept
    ) noexcept nogil:
        cdef const double* box = self.boxes + 2 * self.n_features * node
        if block.goal == FARTHEST:
            return exact_prune(box, self.n_features, True, queries, count, kept)
        if self.n_features == 2:
            return exact_prune(box, 2, False, queries, count, kept)
        if self.n_features == 3:
            return exact_prune(box, 3, False, queries, count, kept)
        return exact_prune(box, self.n_features, False, queries, count, kept)

    cdef void scan(
        self, Block* block, Py_ssize_t leaf, Query** queries, Py_ssize_t count
    ) noexcept nogil:
        if block.goal == FARTHEST:
            self.scan_as(block, leaf, queries, count, self.n_features, True)
        elif self.n_features == 2:
            self.scan_as(block, leaf, queries, count, 2, False)
        elif self.n_features == 3:
            self.scan_as(block, leaf, queries, count, 3, False)
        else:
            self.scan_as(block, leaf, queries, count, self.n_features, False)

    cdef inline void scan_as(
        self,
        Block* block,
        Py_ssize_t leaf,
        Query** queries,
        Py_ssize_t count,
        Py_ssize_t d,
        bint farthest,
    ) noexcept nogil:
        cdef const double* panels = self.panels + self.first_panel[leaf] * D_LANES * d
        cdef const int32_t* rows = self.tree.order + self.tree.nodes[leaf].start
        cdef Py_ssize_t i, p, first, n_rows, stretch = self.stretch
        cdef Py_ssize_t left = rows_to_scan(block, self.tree.nodes + leaf)
        cdef double memory[ROWS_PER_STRETCH + ALIGNMENT]
        cdef double* keys = <double*>aligned(memory)
        cdef dvec totals[EXACT_PANELS]
        cdef dvec least
        while left > 0:
            n_rows = min(left, stretch)
            for i in range(count):
                least, first = d_splat(INFINITY), 0
                while first < n_rows:
                    exact_tile(panels + first * d, queries[i].point, d, totals)
                    for p in range(EXACT_PANELS):
                        if farthest:
                            totals[p] = d_sub(d_splat(0), totals[p])
                        d_store(keys + first + p * D_LANES, totals[p])
                        least = d_min(least, totals[p])
                    first += EXACT_TILE
                if d_at_most(least, d_splat(queries[i].limit)):
                    push_exact(self, block, queries[i], keys, rows, n_rows)
            panels, rows, left = panels + stretch * d, rows + stretch, left - stretch

    def write_squared(
        self,
        const double[:, ::1] queries,
        const Py_ssize_t[::1] starts,
        double[::1] out,
        Py_ssize_t start,
        Py_ssize_t stop,
    ):
        """Fill out[starts[i]:starts[i + 1]] with query i's squared distances to the first rows.

        The tree must be one leaf.
        """
        cdef Py_ssize_t i, p, first = 0, left, d = self.n_features
        cdef double keys[EXACT_TILE]
        cdef dvec totals[EXACT_PANELS]
        with nogil:
            while first < self.tree.X.shape[0]:
                for i in range(start, stop):
                    left = starts[i + 1] - starts[i] - first
                    if left <= 0:
                        continue
                    exact_tile(self.panels + first * d, &queries[i, 0], d, totals)
                    for p in range(EXACT_PANELS):
                        d_store(keys + p * D_LANES, totals[p])
                    if left >= EXACT_TILE:
                        memcpy(&out[starts[i] + first], keys, sizeof(keys))
                    else:
                        memcpy(&out[starts[i] + first], keys, left * sizeof(double))
                first += EXACT_TILE
