"""Growing one tree. Nodes are only ever added at the end."""

from cpython.mem cimport PyMem_Realloc
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from .layout cimport Child, Node, Path, Tree


cdef inline int reserve(Tree* tree, Py_ssize_t extra) except -1:
    """Make room for more nodes, in amortised constant time per node."""
    if tree.size + extra <= tree.capacity:
        return 0
    cdef Py_ssize_t capacity = max(tree.size + extra, tree.capacity * 3 // 2)
    tree.nodes = <Node*>resized(tree.nodes, capacity * sizeof(Node))
    # A run of children and the runs that it outgrew take at most four places per child.
    tree.children = <Child*>resized(tree.children, 4 * capacity * sizeof(Child))
    tree.capacity = capacity
    return 0


cdef inline void* resized(void* memory, size_t size) except NULL:
    memory = PyMem_Realloc(memory, size)
    if memory == NULL:
        raise MemoryError("no memory is left for the tree's nodes")
    return memory


cdef inline void clear(Tree* tree) noexcept nogil:
    tree.size = tree.height = tree.used = 0


cdef inline void attach(Tree* tree, Py_ssize_t row, Py_ssize_t parent) noexcept nogil:
    """Add a node, for which there is room. The root's parent is -1."""
    cdef Node* node = tree.nodes + tree.size
    cdef Node* above
    cdef Child* run
    cdef Py_ssize_t place
    node.row, node.parent = <int32_t>row, <int32_t>parent
    node.count = node.first = node.depth = 0
    if parent >= 0:
        above = tree.nodes + parent
        # A run is full at 0, 4, 8, 16, ... children, and then moves to a longer one.
        if above.count & (above.count - 1) == 0 and above.count % 4 == 0:
            run = tree.children + above.first
            memcpy(tree.children + tree.used, run, above.count * sizeof(Child))
            above.first = <uint32_t>tree.used
            tree.used += max(4, 2 * above.count)
        for place in range(above.count, (above.count | 3) + 1):
            tree.children[above.first + place] = Child(node.row, <int32_t>tree.size)
        above.count += 1
        node.depth = above.depth + 1
        tree.height = max(tree.height, node.depth)
    tree.size += 1


cdef inline void renumber(Tree* tree, Py_ssize_t node, Py_ssize_t row) noexcept nogil:
    """Follow the row of a node other than the root to its new place in the store."""
    cdef Node* above = tree.nodes + tree.nodes[node].parent
    cdef Child* child = tree.children + above.first + ((above.count - 1) | 3)
    tree.nodes[node].row = <int32_t>row
    while child >= tree.children + above.first and child.node >= node:
        if child.node == node:
            child.row = <int32_t>row
        child -= 1


cdef inline Py_ssize_t nodes_before(const Tree* tree, Py_ssize_t row) noexcept nogil:
    """The tree's size before it was offered this stored row, and those after it."""
    cdef Py_ssize_t size = tree.size
    while size and tree.nodes[size - 1].row >= row:
        size -= 1
    return size


cdef inline bint is_current(const Tree* tree, const Path* path) noexcept nogil:
    """Whether no node of the path has gained a child since it was walked."""
    cdef Py_ssize_t node = path.stop, comparisons = 1
    while node >= 0:
        comparisons += tree.nodes[node].count
        node = tree.nodes[node].parent
    return comparisons == path.comparisons
