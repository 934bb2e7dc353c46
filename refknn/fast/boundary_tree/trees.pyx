"""Boundary trees over one store of rows: they learn from a stream, and decide."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.pycapsule cimport PyCapsule_GetPointer

from os import getpid
from threading import Lock
from time import perf_counter, sleep

import numpy as np

from ..._checks import boundary_tree as boundary_checks
from ... import _checks as checks
from ..._checks.boundary_tree import STORED
from ..._checks.evidence import SMALLEST_RELIABILITY
from .._core import arrays
from .._simd.levels import kernels
from .._core.collect import Count, Keep
from .._core.threads import SECONDS_PER_CHUNK

from .._core.rule cimport Rule
from .jobs cimport VALUES_PER_BLOCK, Growth, Prediction
from .layout cimport Context, Tree, Walk
from .nodes cimport attach, clear, nodes_before, renumber, reserve
from .rules cimport NodeRule
from .store cimport Store

cdef Py_ssize_t VALUES_IN_CACHE = 2**17


cdef class BoundaryTrees:
    """One tree, or with a square table of ``uniforms`` a forest, and the rows that they keep."""

    cdef NodeRule rule
    cdef Store store
    cdef Tree* trees
    cdef Py_ssize_t n_trees
    cdef const double[:, ::1] uniforms
    cdef Context context
    cdef Walk walk
    # Learning moves memory, so it holds the lock and waits for the readers to leave.
    cdef object lock, process
    cdef Py_ssize_t readers
    cdef bint is_learning

    def __init__(
        self,
        NodeRule rule not None,
        Py_ssize_t n_features,
        max_children,
        full_node,
        entropy_penalty=0.0,
        uniforms=((0.0,),),
    ):
        self.context.max_children, self.context.stays_when_full, self.context.entropy_penalty = (
            boundary_checks.walk(max_children, full_node, entropy_penalty)
        )
        self.context.n_features = checks.integer(n_features, "n_features", 1)
        if rule.labels is not None:
            raise ValueError("the rule already has labels: give these trees a new one")
        self.rule, self.store = rule, Store(n_features)
        self.follow_store()
        uniforms = arrays.number_rows(uniforms, "uniforms", 0, 1)
        boundary_checks.square(np.diff(uniforms.starts).tolist())
        self.uniforms = arrays.table(uniforms, "uniforms").copy()
        self.trees = <Tree*>PyMem_Calloc(self.uniforms.shape[0], sizeof(Tree))
        if self.trees == NULL:
            raise MemoryError("no memory is left for the trees")
        self.n_trees = self.uniforms.shape[0]
        self.walk = <Walk>PyCapsule_GetPointer(kernels("refknn.fast.boundary_tree").WALK, NULL)

    def __dealloc__(self):
        cdef Py_ssize_t t
        for t in range(self.n_trees):
            PyMem_Free(self.trees[t].nodes)
            PyMem_Free(self.trees[t].children)
        PyMem_Free(self.trees)

    @property
    def n_stored(self):
        return self.store.size

    @property
    def n_nodes(self):
        return sum([self.trees[t].size for t in range(self.n_rooted())])

    @property
    def height(self):
        return self.tallest()

    def stored_rows(self):
        """The columns of the rows that are kept, by name."""
        size = self.store.size
        return {name: np.asarray(getattr(self.store, name))[:size] for name in STORED}

    def links(self):
        """For each tree, each node's stored row; and for each tree, each node's parent."""
        cdef Py_ssize_t t, i
        cdef Py_ssize_t[:, ::1] both
        tables = []
        with self.own_lock():
            for t in range(self.n_rooted()):
                tables.append(np.empty((2, self.trees[t].size), np.intp))
                both = tables[t]
                for i in range(self.trees[t].size):
                    both[0, i] = self.trees[t].nodes[i].row
                    both[1, i] = self.trees[t].nodes[i].parent
        return [table[0] for table in tables], [table[1] for table in tables]

    def restore(self, points, labels, uncertainty, reliabilities, indices, rows, parents):
        """Fill new trees with copies of what `stored_rows` and `links` gave."""
        cdef Py_ssize_t t, i
        cdef const Py_ssize_t[::1] row, parent
        checks.integer(self.store.size, "the number of rows already stored", high=0)
        columns = self.check_rows(points, labels, uncertainty, reliabilities)
        n = len(columns[0])
        indices = arrays.integers(indices, "indices", n)
        boundary_checks.links(rows, parents, self.n_trees, n)
        for t, (own_rows, own_parents) in enumerate(zip(rows, parents)):
            parent = check_parents(own_parents)
            row = arrays.integers(own_rows, "rows", parent.shape[0], 0, n - 1)
            clear(self.trees + t)
            reserve(self.trees + t, parent.shape[0])
            for i in range(parent.shape[0]):
                attach(self.trees + t, row[i], parent[i])
        self.store.append(columns, np.arange(n, dtype=np.intp), 0)
        np.asarray(self.store.indices)[:n] = indices
        self.follow_store()

    def learn(
        self,
        X,
        labels,
        uncertainty=None,
        reliabilities=None,
        *,
        order=None,
        first_index=0,
        n_jobs=-1,
    ):
        """Offer the rows of X to every tree, in the given order."""
        columns = self.check_rows(X, labels, uncertainty, reliabilities)
        n = len(columns[0])
        if order is not None:
            order = arrays.integers(order, "order", n, 0, n - 1)
        with self.own_lock():
            while self.readers > 0:
                sleep(1e-4)
            self.is_learning = True
            try:
                self.learn_in_blocks(columns, n, order, first_index, n_jobs)
            finally:
                self.is_learning = False

    def scores(self, queries, *, n_jobs=-1):
        """The rule's row for each query."""
        queries = self.check_queries(queries)
        out = np.zeros((len(queries), self.rule.width))
        self.decide(queries, n_jobs, out, None)
        return out

    def best_classes(self, queries, *, n_jobs=-1):
        """The rule's winning class for each query."""
        queries = self.check_queries(queries)
        best = np.empty(len(queries), np.intp)
        self.decide(queries, n_jobs, None, best)
        return best

    def trace(self, queries, bint whole_path, *, n_jobs=-1):
        """For each query: distances, stored rows, and the number of comparisons.

        The nodes are those of the first tree's path, or else each tree's last.
        """
        queries = self.check_queries(queries)
        counts, comparisons = np.zeros((len(queries), 1)), np.zeros(len(queries), np.intp)
        self.begin_reading()
        try:
            if whole_path:
                self.visit(Count(), True, queries, n_jobs, counts, None, None)
            else:
                counts += self.n_rooted()
            starts = arrays.starts_of(counts[:, 0])
            distances, rows = np.empty(starts.max()), np.empty(starts.max(), np.intp)
            keep = Keep(distances, rows, starts)
            self.visit(keep, whole_path, queries, n_jobs, counts, None, comparisons)
        finally:
            self.readers -= 1
        return *[arrays.split(arrays.Rows(it, starts)) for it in (distances, rows)], comparisons

    cdef check_rows(self, X, labels, uncertainty, reliabilities):
        X = arrays.matrix(X, "X", self.context.n_features)
        labels = arrays.integers(labels, "labels", len(X), 0, self.rule.n_classes - 1)
        if uncertainty is not None:
            uncertainty = arrays.numbers(uncertainty, "uncertainty", len(X), 0, 1)
        if reliabilities is not None:
            reliabilities = arrays.numbers(
                reliabilities, "reliabilities", len(X), SMALLEST_RELIABILITY, 1
            )
        return X, labels, uncertainty, reliabilities

    cdef check_queries(self, queries):
        checks.enough_rows(1, self.store.size)
        return arrays.matrix(queries, "queries", self.context.n_features)

    cdef Py_ssize_t n_rooted(self) noexcept nogil:
        return min(self.n_trees, self.store.size)

    cdef Py_ssize_t tallest(self) noexcept nogil:
        cdef Py_ssize_t t, height = 0
        for t in range(self.n_rooted()):
            height = max(height, self.trees[t].height)
        return height

    cdef double nanoseconds_per_walk(self) noexcept:
        return (self.tallest() + 1) * (20 + self.context.n_features)

    cdef follow_store(self):
        self.context.points = &self.store.points[0, 0]
        self.context.outgrows_cache = self.store.size * self.context.n_features > VALUES_IN_CACHE
        self.context.uncertainty = &self.store.uncertainty[0]
        self.rule.labels, self.rule.reliabilities = self.store.labels, self.store.reliabilities

    cdef learn_in_blocks(self, tuple columns, Py_ssize_t n, order, first_index, n_jobs):
        cdef Py_ssize_t start = 0, stop, first
        cdef double block = 16
        cdef double largest = min(2048, max(256, VALUES_PER_BLOCK // self.context.n_features))
        while start < n:
            began, first = perf_counter(), self.store.size
            stop = min(n, start + (self.n_trees - first if first < self.n_trees else <int>block))
            chosen = np.arange(start, stop, dtype=np.intp) if order is None else order[start:stop]
            self.store.append(columns, chosen, first_index)
            self.follow_store()
            if first < self.n_trees:
                self.grow_from_roots(n_jobs)
            else:
                self.grow(first, None, n_jobs)
                self.drop_unused(first)
            # Blocks follow the clock and the height, so that Ctrl-C lands in deep trees too.
            block *= min(4, 5 * SECONDS_PER_CHUNK / (perf_counter() - began + 1e-9))
            block, start = max(1, min(block, largest, 2e8 / self.nanoseconds_per_walk())), stop

    cdef grow_from_roots(self, n_jobs):
        """A new tree on each stored row, which is then offered the others."""
        cdef Py_ssize_t t
        for t in range(self.n_rooted()):
            clear(self.trees + t)
            reserve(self.trees + t, 1)
            attach(self.trees + t, t, -1)
        self.grow(0, self.uniforms, n_jobs)

    cdef grow(self, Py_ssize_t first, const double[:, ::1] uniforms, n_jobs):
        """Offer the stored rows from this one on to every tree."""
        cdef Py_ssize_t t, count = self.store.size - first
        for t in range(self.n_rooted()):
            reserve(self.trees + t, count)
        cdef Growth job = Growth()
        job.walk, job.context, job.trees, job.rule = self.walk, &self.context, self.trees, self.rule
        job.first, job.count, job.uniforms = first, count, uniforms
        job.longest = self.tallest() + 1 + count
        job.share_out(self.n_rooted(), count * self.nanoseconds_per_walk(), n_jobs)

    cdef drop_unused(self, Py_ssize_t first):
        """Of the stored rows from this one on, keep those that some tree took."""
        cdef Py_ssize_t[::1] places = np.zeros(self.store.size - first, np.intp)
        cdef Py_ssize_t t, i, size = first
        cdef Tree* tree
        for t in range(self.n_trees):
            tree = self.trees + t
            for i in range(nodes_before(tree, first), tree.size):
                places[tree.nodes[i].row - first] = True
        for i in range(places.shape[0]):
            if places[i]:
                self.store.move(first + i, size)
                places[i] = size
                size += 1
        self.store.size = size
        for t in range(self.n_trees):
            tree = self.trees + t
            for i in range(nodes_before(tree, first), tree.size):
                renumber(tree, i, places[tree.nodes[i].row - first])

    cdef own_lock(self):
        """A forked process needs a new lock, since it has none of the threads that used the old."""
        process = getpid()
        if process != self.process:
            if self.is_learning:
                raise RuntimeError(
                    "this process was forked while another thread was training the model, so its "
                    "trees are incomplete: fork between calls, or fit again"
                )
            self.lock, self.readers, self.process = Lock(), 0, process
        return self.lock

    cdef begin_reading(self):
        with self.own_lock():
            self.readers += 1

    cdef visit(self, Rule rule, bint whole_path, queries, n_jobs, out, best, comparisons):
        """Run a `Prediction`, which says what the arguments are."""
        cdef Prediction job = Prediction()
        job.walk, job.context, job.trees = self.walk, &self.context, self.trees
        job.n_trees, job.longest = 1 if whole_path else self.n_rooted(), self.tallest() + 1
        job.queries, job.rule, job.whole_path = queries, rule, whole_path
        job.out, job.best, job.comparisons = out, best, comparisons
        job.share_out(len(queries), job.n_trees * self.nanoseconds_per_walk(), n_jobs)

    cdef decide(self, queries, n_jobs, out, best):
        self.begin_reading()
        try:
            self.visit(self.rule, self.rule.pools_path, queries, n_jobs, out, best, None)
        finally:
            self.readers -= 1


def check_parents(parents):
    """The parents of a tree's nodes: -1 for the root, and then an earlier node for each."""
    array = arrays.integers(parents, "parents", None, -1)
    below = array[1:]
    if array[:1].tolist() != [-1] or (below < 0).any() or (below > np.arange(len(below))).any():
        boundary_checks.parents(parents)
    return array


def depths(const Py_ssize_t[::1] parents):
    """Each node's number of ancestors. A parent comes before its children."""
    result = np.zeros(parents.shape[0], np.intp)
    cdef Py_ssize_t[::1] depth = result
    cdef Py_ssize_t i
    for i in range(1, parents.shape[0]):
        depth[i] = depth[parents[i]] + 1
    return result
