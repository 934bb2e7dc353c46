"""Walks queries through the trees, and hands the nodes that they meet to a rule."""

cimport cython
from libc.stdint cimport int32_t
from libc.stdlib cimport free

from .layout cimport VALUES_A_BLOCK, WALKS_AT_ONCE
from .rules cimport NodeRule
from .scratch cimport allocate_paths, as_neighbors


@cython.final
cdef class Visit(Job):
    """One query an item."""

    cdef int work(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Path[WALKS_AT_ONCE] paths
        cdef Path stops
        cdef Py_ssize_t i, count, n = self.n_trees, block = WALKS_AT_ONCE
        if n > 1:
            block = max(block, VALUES_A_BLOCK // max(n, self.ground.n_features))
        block = min(block, stop - start)
        cdef Py_ssize_t width = self.rule.width
        cdef double* scores = allocate_paths(paths, block, self.longest, width + 2 * block * n)
        stops.squared, stops.rows = scores + width, <int32_t*>(scores + width + block * n)
        while start < stop:
            count = min(block, stop - start)
            self.walk_block(start, count, paths, &stops)
            if self.best is not None and n == 1 and not self.whole_path:
                # A lone node wins whatever its distance.
                for i in range(count):
                    self.best[start + i] = (<NodeRule>self.rule).labels[stops.rows[i]]
            else:
                for i in range(count):
                    self.answer(self.nodes_met(start, i, paths, &stops), scores)
            start += count
        free(scores)
        return 0

    cdef void walk_block(
        self, Py_ssize_t start, Py_ssize_t count, Path* paths, Path* stops
    ) noexcept nogil:
        """Fill `stops` with each query's last nodes, side by side."""
        cdef Py_ssize_t t, i, ahead
        cdef Path* path
        for t in range(self.n_trees):
            for i in range(count):
                path = paths + i % WALKS_AT_ONCE
                if path == paths:
                    ahead = min(WALKS_AT_ONCE, count - i)
                    self.walk(self.ground, self.trees + t, &self.queries[start + i, 0], ahead, path)
                stops.rows[i * self.n_trees + t] = path.rows[path.length - 1]
                stops.squared[i * self.n_trees + t] = path.squared[path.length - 1]
                if self.comparisons is not None:
                    self.comparisons[start + i] += path.comparisons

    cdef Neighbors nodes_met(
        self, Py_ssize_t start, Py_ssize_t i, Path* paths, Path* stops
    ) noexcept nogil:
        cdef Py_ssize_t n = self.n_trees
        if self.whole_path:
            return as_neighbors(start + i, paths[i].length, paths[i].rows, paths[i].squared)
        return as_neighbors(start + i, n, stops.rows + i * n, stops.squared + i * n)

    cdef void answer(self, Neighbors found, double* scores) noexcept nogil:
        if self.best is None:
            self.rule.decide(&found, &self.out[found.query, 0])
        else:
            self.best[found.query] = (<NodeRule>self.rule).winner(&found, scores)
