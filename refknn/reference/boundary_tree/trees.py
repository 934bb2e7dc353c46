"""The equations of `walks` on a stream, in the form in which the estimators use them."""

from typing import Any

from ... import _checks as checks
from ..._checks import Matrix
from ..._checks import boundary_tree as boundary_checks
from ..._checks.boundary_tree import STORED
from .decisions import ForestVote, PathEvidence
from .walks import (
    Sample,
    Tree,
    as_neighbors,
    checked_samples,
    checked_square,
    distance,
    first_orders,
    grow,
    make_tree,
    node_depths,
    parents_of,
    train,
    walk,
)


class BoundaryTrees:
    """Equations B2 to B12 on a stream: one tree, or with a square table of uniforms a forest."""

    def __init__(
        self,
        rule: ForestVote | PathEvidence,
        n_features: int,
        max_children: int,
        full_node: str,
        entropy_penalty: float = 0.0,
        uniforms: Any = ((0.0,),),
    ) -> None:
        self._settings = boundary_checks.walk(max_children, full_node, entropy_penalty)
        self._rule, self._n_features, self._uniforms = rule, n_features, checked_square(uniforms)
        self._kept: list[Sample] = []
        self._trees: list[Tree] = []

    def learn(
        self,
        X: Any,
        labels: Any,
        uncertainty: Any = None,
        reliabilities: Any = None,
        *,
        order: Any = None,
        first_index: int = 0,
        n_jobs: int | None = -1,
    ) -> None:
        """Offer the rows of X to every tree, in the given order."""
        X, rule = checks.matrix(X, "X", self._n_features), self._rule
        places = range(first_index, first_index + len(X))
        samples = checked_samples(X, labels, rule.n_classes, uncertainty, reliabilities, places)
        if order is not None:
            samples = [samples[i] for i in checks.integers(order, "order", len(X), 0, len(X) - 1)]
        n_roots = len(self._uniforms) - len(self._trees)
        if n_roots:
            self._kept += samples[:n_roots]
            orders = first_orders(self._kept, self._uniforms)
            self._trees = [grow(first, self._settings, rule) for first in orders]
        for sample in samples[n_roots:]:
            self._kept.append(sample)
            joined = [train(tree, sample, self._settings, rule) for tree in self._trees]
            if not any(joined):
                self._kept.pop()

    def scores(self, queries: Any, *, n_jobs: int | None = -1) -> Matrix:
        """The rule's row for each query."""
        return [scores for scores, _ in self._decide(queries)]

    def best_classes(self, queries: Any, *, n_jobs: int | None = -1) -> list[int]:
        """The rule's winning class for each query."""
        return [winner for _, winner in self._decide(queries)]

    def trace(
        self, queries: Any, whole_path: bool, *, n_jobs: int | None = -1
    ) -> tuple[Matrix, list[list[int]], list[int]]:
        """For each query: distances, stored rows, and the number of comparisons.

        The nodes are those of the first tree's path, or else each tree's last.
        """
        queries = checks.matrix(queries, "queries", self._n_features)
        visits = [self._visit(query, whole_path) for query in queries]
        met = [samples for samples, _ in visits]
        distances = [[distance(it, query) for it in own] for query, own in zip(queries, met)]
        return distances, self._rows(met), [comparisons for _, comparisons in visits]

    @property
    def n_stored(self) -> int:
        return len(self._kept)

    @property
    def n_nodes(self) -> int:
        return sum(len(tree) for tree in self._trees)

    @property
    def height(self) -> int:
        return max(max(node_depths(parents_of(tree))) for tree in self._trees)

    def stored_rows(self) -> dict[str, Any]:
        """The columns of the rows that are kept, by name."""
        return dict(zip(STORED, zip(*self._kept)))

    def links(self) -> tuple[list[list[int]], list[list[int]]]:
        """For each tree, each node's stored row; and for each tree, each node's parent."""
        samples = [[node.sample for node in tree] for tree in self._trees]
        return self._rows(samples), [parents_of(tree) for tree in self._trees]

    def restore(
        self,
        points: Any,
        labels: Any,
        uncertainty: Any,
        reliabilities: Any,
        indices: Any,
        rows: Any,
        parents: Any,
    ) -> None:
        """Fill new trees with copies of what `stored_rows` and `links` gave."""
        X = checks.matrix(points, "X", self._n_features)
        self._kept = checked_samples(
            X, labels, self._rule.n_classes, uncertainty, reliabilities, indices
        )
        boundary_checks.links(rows, parents, len(self._uniforms), len(X))
        for own_rows, own_parents in zip(rows, parents):
            own_parents = boundary_checks.parents(own_parents)
            own_rows = checks.integers(own_rows, "rows", len(own_parents), 0, len(X) - 1)
            self._trees.append(make_tree([self._kept[row] for row in own_rows], own_parents))

    def _visit(self, query: list[float], whole_path: bool) -> tuple[list[Sample], int]:
        samples, comparisons = [], 0
        for tree in self._trees[:1] if whole_path else self._trees:
            nodes = [tree[node] for node in walk(tree, query, self._settings)]
            samples += [node.sample for node in (nodes if whole_path else nodes[-1:])]
            comparisons += 1 + sum(len(node.children) for node in nodes)
        return samples, comparisons

    def _decide(self, queries: Any) -> list[tuple[list[float], int]]:
        return [
            self._rule(as_neighbors(self._visit(query, self._rule.pools_path)[0], query))
            for query in checks.matrix(queries, "queries", self._n_features)
        ]

    def _rows(self, groups: list[list[Sample]]) -> list[list[int]]:
        row_of = {sample.place: row for row, sample in enumerate(self._kept)}
        return [[row_of[sample.place] for sample in group] for group in groups]
