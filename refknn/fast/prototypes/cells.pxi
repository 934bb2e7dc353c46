# Each row's nearest centre, kept up to date as centres appear and move.

cdef enum:
    LEAF_SIZE = 96
    TILE_PANELS = 4
    FEATURES_A_LOOK = 32
    MOST_OFFERS = 512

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
    """The rows in the leaves of a kd-tree, one a lane. A row's position there is its slot."""

    cdef Tree tree
    cdef Means means
    cdef Wheel wheel
    cdef bint seeding  # the wheel hears of each new distance
    cdef Py_ssize_t n_features
    cdef Py_ssize_t work  # the terms of distances so far, as a clock
    cdef const Py_ssize_t[::1] first_panel
    cdef double[::1] memory
    cdef int32_t[::1] offers  # a list of centres for each level of the tree

    cdef uint8_t[::1] strays  # for each row, whether its centre has just moved away

    # One entry a slot. Padding has row -1 and distance -1, which no centre can beat.
    cdef double* panels
    cdef double* squared
    cdef double* owners  # centres' numbers, as doubles so that they share the vectors
    cdef int32_t[::1] rows

    # One entry a node.
    cdef double* boxes  # the least values and then the greatest
    cdef double* reach  # the greatest of its rows' squared distances
    cdef double* strayed  # the same, of its strays; else -1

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
        self.reach = self.boxes + 2 * d * n_nodes
        self.strayed = self.reach + n_nodes
        self.rows = np.empty(n_slots, np.int32)
        self.strays = np.empty(X.shape[0], np.uint8)
        self.offers = np.empty((self.tree.depth + 2) * MOST_OFFERS, np.int32)

    cdef void fill(self, Py_ssize_t node) noexcept nogil:
        """Lay out a subtree's rows, infinitely far from any centre."""
        cdef const Node* here = self.tree.nodes + node
        cdef Py_ssize_t i, j, row, slot, d = self.n_features, size = here.stop - here.start
        cdef double* box = self.boxes + 2 * d * node
        cdef double* lane
        cdef const double* values
        self.reach[node] = self.strayed[node] = INFINITY
        if here.right:
            self.fill(node + 1)
            self.fill(here.right)
            values = self.boxes + 2 * d * here.right
            for j in range(d):
                box[j] = min(box[2 * d + j], values[j])
                box[d + j] = max(box[3 * d + j], values[d + j])
            return
        for j in range(d):
            box[j], box[d + j] = INFINITY, -INFINITY
        for i in range(round_up(size, D_LANES)):
            row = self.tree.order[here.start + min(i, size - 1)]
            slot = self.first_panel[node] * D_LANES + i
            self.rows[slot] = <int32_t>row if i < size else -1
            self.squared[slot], self.owners[slot] = INFINITY if i < size else -1, -1
            lane, values = self.lane(slot), &self.tree.X[row, 0]
            for j in range(d):
                lane[j * D_LANES] = values[j]
            for j in range(d):
                box[j], box[d + j] = min(box[j], values[j]), max(box[d + j], values[j])

    cdef inline double* lane(self, Py_ssize_t slot) noexcept nogil:
        """A slot's first feature. The others follow, D_LANES apart."""
        cdef Py_ssize_t offset = slot & (D_LANES - 1)
        return self.panels + (slot - offset) * self.n_features + offset

    cdef void offer(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Let each row take the nearest of these centres, if that beats its own."""
        cdef Py_ssize_t k
        for k in range(start, stop):
            self.offers[k - start] = <int32_t>k
        self.descend(0, &self.offers[0], stop - start)

    cdef void descend(self, Py_ssize_t node, int32_t* offers, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, k, n_kept = 0, d = self.n_features, right = self.tree.nodes[node].right
        cdef const double* box = self.boxes + 2 * d * node
        cdef int32_t* kept = offers + count
        cdef double limit
        if self.strayed[node] < 0 and count > 1:
            for i in range(count):
                kept[n_kept] = offers[i]
                n_kept += self.means.moving[offers[i]]
            offers, count, n_kept = kept, n_kept, 0
        for i in range(count):
            k = kept[n_kept] = offers[i]
            # A centre that stayed has lost every row before, and can win only one that strayed.
            limit = self.reach[node] if self.means.moving[k] else self.strayed[node]
            n_kept += box_bound(box, &self.means.centers[k, 0], d) <= limit
        self.work += count * (64 + 4 * d)
        if n_kept and right:
            self.descend(node + 1, kept, n_kept)
            self.descend(right, kept, n_kept)
            self.reach[node] = max(self.reach[node + 1], self.reach[right])
        elif n_kept:
            self.scan(node, kept, n_kept)

    cdef void scan(self, Py_ssize_t leaf, const int32_t* offers, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t start = self.first_panel[leaf], stop = self.first_panel[leaf + 1]
        cdef Py_ssize_t panel = start
        cdef bint won = False
        cdef double lanes[D_LANES]
        cdef dvec reach = d_splat(0)
        while stop - panel >= TILE_PANELS:
            won |= self.scan_tile(panel * D_LANES, TILE_PANELS, offers, count)
            panel += TILE_PANELS
        if stop - panel == 3:
            won |= self.scan_tile(panel * D_LANES, 3, offers, count)
        elif stop - panel == 2:
            won |= self.scan_tile(panel * D_LANES, 2, offers, count)
        elif stop - panel == 1:
            won |= self.scan_tile(panel * D_LANES, 1, offers, count)
        self.work += count * (stop - start) * D_LANES * (2 + self.n_features)
        if won:
            for panel in range(start, stop):
                reach = d_max(reach, d_load(self.squared + panel * D_LANES))
            d_store(lanes, reach)
            for panel in range(1, D_LANES):
                lanes[0] = max(lanes[0], lanes[panel])
            self.reach[leaf] = lanes[0]

    cdef inline bint scan_tile(
        self, Py_ssize_t first, Py_ssize_t n_panels, const int32_t* offers, Py_ssize_t count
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
            center = &self.means.centers[offers[i], 0]
            for p in range(n_panels):
                totals[p] = d_splat(0)
            j, mask = 0, 1
            # A sum only grows, so the tile is lost as soon as every row's is above its own.
            while mask and j < d:
                stop = min(d, j + FEATURES_A_LOOK)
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
            value = d_splat(offers[i])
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
                self.squared[slot], self.owners[slot] = found[slot - first], offers[i]
                if self.seeding:
                    self.wheel.put(self.rows[slot], self.squared[slot])
        return won

    cdef void follow(self, Py_ssize_t node) noexcept nogil:
        """Measure again the rows of a subtree whose centres have moved."""
        cdef Py_ssize_t k, slot, right = self.tree.nodes[node].right
        cdef Py_ssize_t first = self.first_panel[node] * D_LANES
        cdef double squared, reach = 0, strayed = -1
        if right:
            self.follow(node + 1)
            self.follow(right)
            self.reach[node] = max(self.reach[node + 1], self.reach[right])
            self.strayed[node] = max(self.strayed[node + 1], self.strayed[right])
            return
        for slot in range(first, first + self.tree.nodes[node].stop - self.tree.nodes[node].start):
            k = <Py_ssize_t>self.owners[slot]
            squared = self.measure(slot, k) if self.means.moving[k] else self.squared[slot]
            self.strays[self.rows[slot]] = squared > self.squared[slot]
            strayed = max(strayed, squared if squared > self.squared[slot] else -1)
            self.squared[slot], reach = squared, max(reach, squared)
        self.reach[node], self.strayed[node] = reach, strayed

    cdef void challenge(self, const Py_ssize_t* rivals) noexcept nogil:
        """Let each row take its rival centre, if that beats its own."""
        cdef Py_ssize_t k, slot
        cdef double squared
        for slot in range(self.rows.shape[0]):
            if self.rows[slot] < 0 or rivals[self.rows[slot]] == self.owners[slot]:
                continue
            k = rivals[self.rows[slot]]
            squared = self.measure(slot, k)
            if squared < self.squared[slot] or (
                squared == self.squared[slot] and k < self.owners[slot]
            ):
                self.squared[slot], self.owners[slot] = squared, k

    cdef inline double measure(self, Py_ssize_t slot, Py_ssize_t k) noexcept nogil:
        cdef const double* lane = self.lane(slot)
        cdef const double* center = &self.means.centers[k, 0]
        cdef double difference, total = 0
        cdef Py_ssize_t j
        for j in range(self.n_features):
            difference = lane[j * D_LANES] - center[j]
            total += difference * difference
        return total
