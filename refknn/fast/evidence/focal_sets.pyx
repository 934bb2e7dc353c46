"""Focal sets as rows of bits, so that a pair meets without a Python object being made."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint64_t

import numpy as np

from ..._checks import evidence as evidence_checks

# Odd, so that multiplying by it is one to one.
cdef uint64_t MIXER = 0x9E3779B97F4A7C15


# A set that is the intersection of focal sets `first` and `second`, and maybe of other pairs.
cdef struct Meet:
    uint64_t digest
    Py_ssize_t first
    Py_ssize_t second
    double mass


@cython.final
cdef class Pairs:
    """Every pair of focal sets from two checked mass functions."""

    cdef list sets1, sets2
    cdef const uint64_t[:, ::1] bits1, bits2
    cdef const double[::1] masses1, masses2
    cdef Py_ssize_t n_words

    def __init__(self, dict m1 not None, dict m2 not None):
        self.sets1, self.sets2 = list(m1), list(m2)
        self.masses1 = np.fromiter(m1.values(), np.float64)
        self.masses2 = np.fromiter(m2.values(), np.float64)
        shared = frozenset().union(*m1) & frozenset().union(*m2)
        places = {element: place for place, element in enumerate(shared)}
        self.n_words = max(1, (len(places) + 63) // 64)
        self.bits1, self.bits2 = self.encode(self.sets1, places), self.encode(self.sets2, places)

    def conflict(self):
        """Equation E1."""
        cdef Py_ssize_t i, j
        cdef double total = 0
        for i in range(len(self.sets1)):
            PyErr_CheckSignals()
            for j in range(self.masses2.shape[0]):
                total += self.masses1[i] * self.masses2[j] * self.disjoint(i, j)
        return total

    def combine(self):
        """Equation E2."""
        cdef Table table = Table(self)
        cdef Py_ssize_t i, j
        for i in range(len(self.sets1)):
            PyErr_CheckSignals()
            table.reserve(self.masses2.shape[0])
            for j in range(self.masses2.shape[0]):
                table.find(i, j).mass += self.masses1[i] * self.masses2[j]

        cdef Meet* meets = table.meets
        cdef double total = 0
        for i in range(table.count):
            if self.disjoint(meets[i].first, meets[i].second):
                meets[i].mass = 0
            total += meets[i].mass
        evidence_checks.agreement(total)
        cdef dict combined = {}
        for i in range(table.count):
            PyErr_CheckSignals()
            if meets[i].mass > 0:
                subset = self.sets1[meets[i].first] & self.sets2[meets[i].second]
                combined[subset] = meets[i].mass / total
        return combined

    cdef encode(self, list sets, dict places):
        result = np.zeros((len(sets), self.n_words), np.uint64)
        cdef uint64_t[:, ::1] bits = result
        cdef Py_ssize_t i, place
        for i in range(len(sets)):
            for element in sets[i]:
                place = places.get(element, -1)
                if place >= 0:
                    bits[i, place // 64] |= <uint64_t>1 << place % 64
        return result

    cdef inline uint64_t word(self, Py_ssize_t i, Py_ssize_t j, Py_ssize_t w) noexcept:
        return self.bits1[i, w] & self.bits2[j, w]

    cdef inline bint disjoint(self, Py_ssize_t i, Py_ssize_t j) noexcept:
        cdef Py_ssize_t w
        cdef uint64_t common = 0
        for w in range(self.n_words):
            common |= self.word(i, j, w)
        return common == 0

    cdef inline uint64_t digest(self, Py_ssize_t i, Py_ssize_t j) noexcept:
        cdef Py_ssize_t w
        cdef uint64_t mixed = self.word(i, j, 0) * MIXER
        for w in range(1, self.n_words):
            mixed = (mixed ^ mixed >> 32 ^ self.word(i, j, w)) * MIXER
        return mixed

    cdef inline bint agree(self, const Meet* meet, Py_ssize_t i, Py_ssize_t j) noexcept:
        """Given equal digests and equal later words, the first words are equal too."""
        cdef Py_ssize_t w
        for w in range(1, self.n_words):
            if self.word(i, j, w) != self.word(meet.first, meet.second, w):
                return False
        return True


@cython.final
cdef class Table:
    """A hash table of the distinct intersections, which it keeps in order of appearance."""

    cdef Pairs pairs
    cdef Meet* meets
    cdef Meet** slots
    cdef Py_ssize_t count, capacity
    cdef int shift
    cdef unsigned char[::1] memory  # holds both

    def __init__(self, Pairs pairs not None):
        self.pairs = pairs

    cdef reserve(self, Py_ssize_t more):
        if self.count + more <= self.capacity:
            return
        cdef int n_bits = (2 * int(self.count + more)).bit_length()
        self.capacity, self.shift = <Py_ssize_t>1 << n_bits, 63 - n_bits
        cdef unsigned char[::1] memory = np.zeros(
            self.capacity * (sizeof(Meet) + 2 * sizeof(Meet*)), np.uint8
        )
        cdef Meet* old = self.meets
        self.meets = <Meet*>&memory[0]
        self.slots = <Meet**>(self.meets + self.capacity)
        cdef Py_ssize_t i, count = self.count
        self.count = 0
        for i in range(count):
            self.find(old[i].first, old[i].second).mass = old[i].mass
        self.memory = memory

    cdef inline Meet* find(self, Py_ssize_t i, Py_ssize_t j) noexcept:
        cdef uint64_t digest = self.pairs.digest(i, j)
        cdef Py_ssize_t slot = digest >> self.shift
        while self.slots[slot]:
            if self.slots[slot].digest == digest and self.pairs.agree(self.slots[slot], i, j):
                return self.slots[slot]
            slot = (slot + 1) & (2 * self.capacity - 1)
        self.meets[self.count] = Meet(digest, i, j, 0)
        self.slots[slot] = self.meets + self.count
        self.count += 1
        return self.slots[slot]
