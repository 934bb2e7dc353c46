"""Offers stored rows to trees that have room for them, one tree an item."""

from libc.stdlib cimport free

from .._core.rule cimport Neighbors
from .layout cimport WALKS_AT_ONCE
from .nodes cimport attach, is_current
from .scratch cimport allocate_paths, as_neighbors
from .sequences cimport shuffle_into


cdef class Growth(Job):
    """Equations B3, B5 and B10."""

    cdef int work(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Path[WALKS_AT_ONCE] paths
        cdef Py_ssize_t t, i, width = self.rule.width if self.rule.pools_path else 0
        cdef double* scores = allocate_paths(paths, self.count, self.longest, width + self.count)
        cdef Py_ssize_t* order = <Py_ssize_t*>(scores + width)
        for t in range(start, stop):
            if self.uniforms is None:
                self.offer(self.trees + t, self.first, self.count, paths, scores)
                continue
            shuffle_into(order, &self.uniforms[t, 0], self.count)
            for i in range(self.count):
                if order[i] != t:
                    self.offer(self.trees + t, order[i], 1, paths, scores)
        free(scores)
        return 0

    cdef void offer(
        self, Tree* tree, Py_ssize_t first, Py_ssize_t count, Path* paths, double* scores
    ) noexcept nogil:
        """Attach each row that the tree is wrong about, if its last node has room."""
        cdef Py_ssize_t row, predicted, size = 0
        cdef const double* point
        cdef Path* path
        cdef Neighbors found
        for row in range(first, first + count):
            point = self.ground.points + row * self.ground.n_features
            path = paths + (row - first) % WALKS_AT_ONCE
            # Rows walk ahead together, and one walks again if those before it changed its path.
            if path == paths:
                size = tree.size
                self.walk(self.ground, tree, point, min(WALKS_AT_ONCE, first + count - row), path)
            elif tree.size > size and not is_current(tree, path):
                self.walk(self.ground, tree, point, 1, path)
            if tree.nodes[path.stop].count >= self.ground.max_children:
                continue
            if self.rule.pools_path:
                found = as_neighbors(row, path.length, path.rows, path.squared)
                predicted = self.rule.winner(&found, scores)
            else:
                predicted = self.rule.labels[tree.nodes[path.stop].row]
            if predicted != self.rule.labels[row]:
                attach(tree, row, path.stop)
