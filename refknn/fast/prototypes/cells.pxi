# Each row's nearest centre, kept up to date as centres appear and move.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint32_t

from .._simd.vectors cimport (
    ALIGNMENT, D_LANES, aligned, d_add, d_at_most, d_greatest, d_load, d_max, d_min, d_mul, d_splat,
    d_store, d_sub, d_sum, dvec, lowest_bit, round_up,
)
from ..search.panels cimport fill_leaf, join_boxes, lane_of
from ..search.tree cimport Node, Tree
from .means cimport Means
from .sum_tree cimport SumTree

import numpy as np


cdef enum:
    LEAF_SIZE = 96
    TILE_PANELS = 4
    FEATURES_PER_CHECK = 32
    CENTERS_PER_PASS = 512

# A box's bound is added in another order than equation N1. This covers the difference.
cdef double SLACK = 1 - 1e-6


cdef inline double box_bound(const double* low, const double* point, Py_ssize_t d) noexcept nogil:
    """No row in the box has a smaller squared distance to the point."""
    cdef const double* high = low + d
    cdef Py_ssize_t j = 0
    cdef dvec value, gaps, totals = d_splat(0)
    cdef double gap, total = 0
    if d >= D_LANES:
        while j + D_LANES <= d:
            value = d_load(point + j)
            gaps = d_sub(d_min(d_max(value, d_load(low + j)), d_load(high + j)), value)
            totals = d_add(totals, d_mul(gaps, gaps))
            j += D_LANES
        total = d_sum(totals)
    while j < d:
        gap = min(max(point[j], low[j]), high[j]) - point[j]
        total += gap * gap
        j += 1
    return total * SLACK


@cython.final
cdef class Cells:
    """The rows in the leaves of a kd-tree, one per lane. A row's position there is its slot."""

    cdef Tree tree
    cdef Means means
    cdef SumTree weights
    cdef bint seeding  # each new distance is a weight for the next seed
    cdef Py_ssize_t n_features
    cdef Py_ssize_t work  # the terms of distances so far, as a clock
    cdef const Py_ssize_t[::1] first_panel
    cdef double[::1] memory
    cdef int32_t[::1] stack  # a list of centres for each level of the tree

    cdef uint8_t[::1] strays  # for each row, whether its centre has just moved away

    # One entry per slot. Padding has row -1 and distance -1, which no centre can beat.
    cdef double* panels
    cdef double* squared
    cdef double* owners  # centres' numbers, as doubles so that they share the vectors
    cdef int32_t[::1] rows

    # One entry per node.
    cdef double* boxes
    cdef double* limits  # the greatest of its rows' squared distances
    cdef double* stray_limits  # the same, of its strays; else -1

    def __init__(self, const double[:, ::1] X, Means means):
        cdef Py_ssize_t d = X.shape[1]
        self.tree = Tree(X, LEAF_SIZE, 1)
        self.means, self.n_features = means, d
        self.first_panel = self.tree.first_panels(D_LANES)
        cdef Py_ssize_t n_nodes = self.tree.n_nodes, n_slots = self.first_panel[n_nodes] * D_LANES
        self.memory = np.empty(ALIGNMENT + n_slots * (d + 2) + n_nodes * (2 * d + 2))
        self.panels = <double*>aligned(&self.memory[0])
        self.squared = self.panels + n_slots * d
        self.owners = self.squared + n_slots
        self.boxes = self.owners + n_slots
        self.limits = self.boxes + 2 * d * n_nodes
        self.stray_limits = self.limits + n_nodes
        self.rows = np.empty(n_slots, np.int32)
        self.strays = np.empty(X.shape[0], np.uint8)
        self.stack = np.empty((self.tree.depth + 2) * CENTERS_PER_PASS, np.int32)

    cdef void fill(self) noexcept nogil:
        """Lay out the rows, infinitely far from any centre."""
        cdef const Node* leaf
        cdef Py_ssize_t node, i, first, size, d = self.n_features
        for node in range(self.tree.n_nodes):
            self.limits[node] = self.stray_limits[node] = INFINITY
            leaf, first = self.tree.nodes + node, self.first_panel[node] * D_LANES
            if leaf.right:
                continue
            fill_leaf(self.tree, leaf, self.panels + first * d, self.boxes + 2 * d * node)
            size = leaf.stop - leaf.start
            for i in range(round_up(size, D_LANES)):
                self.rows[first + i] = self.tree.order[leaf.start + i] if i < size else -1
                self.squared[first + i], self.owners[first + i] = INFINITY if i < size else -1, -1
        join_boxes(self.tree, self.boxes)

    cdef void assign(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Let each row take the nearest of these centres, if that beats its own."""
        cdef Py_ssize_t k
        for k in range(start, stop):
            self.stack[k - start] = <int32_t>k
        self.descend(0, &self.stack[0], stop - start)

    cdef void descend(self, Py_ssize_t node, int32_t* centers, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, k, n_kept = 0, d = self.n_features, right = self.tree.nodes[node].right
        cdef const double* box = self.boxes + 2 * d * node
        cdef int32_t* kept = centers + count
        cdef double limit
        if self.stray_limits[node] < 0 and count > 1:
            for i in range(count):
                kept[n_kept] = centers[i]
                n_kept += self.means.moving[centers[i]]
            centers, count, n_kept = kept, n_kept, 0
        for i in range(count):
            k = kept[n_kept] = centers[i]
            # A centre that stayed has lost every row before, and can win only a stray.
            limit = self.limits[node] if self.means.moving[k] else self.stray_limits[node]
            n_kept += box_bound(box, &self.means.centers[k, 0], d) <= limit
        self.work += count * (64 + 4 * d)
        if n_kept and right:
            self.descend(node + 1, kept, n_kept)
            self.descend(right, kept, n_kept)
            self.limits[node] = max(self.limits[node + 1], self.limits[right])
        elif n_kept:
            self.scan(node, kept, n_kept)

    cdef void scan(self, Py_ssize_t leaf, const int32_t* centers, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t start = self.first_panel[leaf], stop = self.first_panel[leaf + 1]
        cdef Py_ssize_t panel = start
        cdef bint won = False
        cdef dvec greatest = d_splat(0)
        while stop - panel >= TILE_PANELS:
            won |= self.scan_tile(panel * D_LANES, TILE_PANELS, centers, count)
            panel += TILE_PANELS
        if stop - panel == 3:
            won |= self.scan_tile(panel * D_LANES, 3, centers, count)
        elif stop - panel == 2:
            won |= self.scan_tile(panel * D_LANES, 2, centers, count)
        elif stop - panel == 1:
            won |= self.scan_tile(panel * D_LANES, 1, centers, count)
        self.work += count * (stop - start) * D_LANES * (2 + self.n_features)
        if won:
            for panel in range(start, stop):
                greatest = d_max(greatest, d_load(self.squared + panel * D_LANES))
            self.limits[leaf] = d_greatest(greatest)

    cdef inline bint scan_tile(
        self, Py_ssize_t first, Py_ssize_t n_panels, const int32_t* centers, Py_ssize_t count
    ) noexcept nogil:
        """Equation N1 from each centre to a few panels of rows. Returns whether any row was won."""
        cdef Py_ssize_t i, j, p, slot, stop, d = self.n_features
        cdef const double* panels = self.panels + first * d
        cdef const double* own = self.squared + first
        cdef const double* center
        cdef double found[TILE_PANELS * D_LANES]
        cdef dvec totals[TILE_PANELS]
        cdef dvec value, difference
        cdef uint32_t mask, near, kept
        cdef bint won = False
        for i in range(count):
            center = &self.means.centers[centers[i], 0]
            for p in range(n_panels):
                totals[p] = d_splat(0)
            j, mask = 0, 1
            # A sum only grows, so the tile is lost as soon as every row's is above its own.
            while mask and j < d:
                stop = min(d, j + FEATURES_PER_CHECK)
                while j < stop:
                    value = d_splat(center[j])
                    for p in range(n_panels):
                        difference = d_sub(d_load(panels + (p * d + j) * D_LANES), value)
                        totals[p] = d_add(totals[p], d_mul(difference, difference))
                    j += 1
                mask = 0
                for p in range(n_panels):
                    near = d_at_most(totals[p], d_load(own + p * D_LANES))
                    mask |= near << (p * D_LANES)
            if not mask:
                continue
            # A tie goes to the earlier centre.
            value = d_splat(centers[i])
            for p in range(n_panels):
                kept = d_at_most(d_load(own + p * D_LANES), totals[p])
                kept &= d_at_most(d_load(self.owners + first + p * D_LANES), value)
                mask &= ~(kept << (p * D_LANES))
            if not mask:
                continue
            won = True
            for p in range(n_panels):
                d_store(found + p * D_LANES, totals[p])
            while mask:
                slot, mask = first + lowest_bit(mask), mask & (mask - 1)
                self.squared[slot], self.owners[slot] = found[slot - first], centers[i]
                if self.seeding:
                    self.weights.put(self.rows[slot], self.squared[slot])
        return won

    cdef void remeasure(self, Py_ssize_t node) noexcept nogil:
        """Measure again the rows of a subtree whose centres have moved."""
        cdef Py_ssize_t k, slot, right = self.tree.nodes[node].right
        cdef Py_ssize_t first = self.first_panel[node] * D_LANES
        cdef double squared, limit = 0, stray_limit = -1
        if right:
            self.remeasure(node + 1)
            self.remeasure(right)
            self.limits[node] = max(self.limits[node + 1], self.limits[right])
            self.stray_limits[node] = max(self.stray_limits[node + 1], self.stray_limits[right])
            return
        for slot in range(first, first + self.tree.nodes[node].stop - self.tree.nodes[node].start):
            k = <Py_ssize_t>self.owners[slot]
            squared = self.measure(slot, k) if self.means.moving[k] else self.squared[slot]
            self.strays[self.rows[slot]] = squared > self.squared[slot]
            stray_limit = max(stray_limit, squared if squared > self.squared[slot] else -1)
            self.squared[slot], limit = squared, max(limit, squared)
        self.limits[node], self.stray_limits[node] = limit, stray_limit

    cdef void reassign(self, const Py_ssize_t* candidates) noexcept nogil:
        """Let each row take its candidate centre, if that beats its own."""
        cdef Py_ssize_t k, slot
        cdef double squared
        for slot in range(self.rows.shape[0]):
            if self.rows[slot] < 0 or candidates[self.rows[slot]] == self.owners[slot]:
                continue
            k = candidates[self.rows[slot]]
            squared = self.measure(slot, k)
            if squared < self.squared[slot] or (
                squared == self.squared[slot] and k < self.owners[slot]
            ):
                self.squared[slot], self.owners[slot] = squared, k

    cdef inline double measure(self, Py_ssize_t slot, Py_ssize_t k) noexcept nogil:
        cdef const double* lane = lane_of(self.panels, slot, self.n_features)
        cdef const double* center = &self.means.centers[k, 0]
        cdef double difference, total = 0
        cdef Py_ssize_t j
        for j in range(self.n_features):
            difference = lane[j * D_LANES] - center[j]
            total += difference * difference
        return total
