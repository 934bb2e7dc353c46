"""Boundary trees: the walk, growth, and their measures (specs/uncertain-labels.md)."""

import math
from typing import Any

from ... import _checks as checks
from ..._checks import Matrix
from ..._checks import boundary_tree as boundary_checks
from ..._checks.boundary_tree import ANY_CLASSES, STORED
from ..._checks.evidence import SMALLEST_RELIABILITY
from ..evidence.supports import label_reliability
from ..neighbors import squared_distance
from ..search import Lists
from .decisions import ForestVote, PathEvidence

__all__ = [
    "comparison_counts",
    "grow_forest",
    "grow_tree",
    "grow_uncertain_tree",
    "node_depths",
    "shuffled_order",
    "stage_accuracy",
    "transfer_scores",
    "tree_paths",
]


def transfer_scores(squared: Any, uncertainty: Any, entropy_penalty: float = 0.25) -> list[float]:
    """Equation B1: the squared transfer score of each node, from its squared distance and its H."""
    squared = checks.numbers(squared, "squared", None, 0)
    uncertainty = checks.numbers(uncertainty, "uncertainty", len(squared), 0, 1)
    penalty = boundary_checks.penalty(entropy_penalty)
    return [transfer_score(D, H, penalty) for D, H in zip(squared, uncertainty)]


def transfer_score(squared: float, uncertainty: float, entropy_penalty: float) -> float:
    stretch = 1 + entropy_penalty * uncertainty
    return squared * (stretch * stretch)


def tree_paths(
    points: Any,
    parents: Any,
    queries: Any,
    max_children: int = 25,
    full_node: str = "descend",
    uncertainty: Any = None,
    entropy_penalty: float = 0.25,
    *,
    n_jobs: int | None = -1,
) -> Lists:
    """Equation B2: the distances and nodes of each query's path, from the root on.

    Node ``i`` lies at ``points[i]`` and is a child of ``parents[i]``; the root's parent is -1.
    """
    points = checks.training_matrix(points)
    n = len(points)
    parents = boundary_checks.parents(checks.integers(parents, "parents", n, -1))
    trees = BoundaryTrees(ForestVote(1), len(points[0]), max_children, full_node, entropy_penalty)
    trees.restore(points, [0] * n, uncertainty, None, range(n), [range(n)], [parents])
    return trees.trace(queries, whole_path=True)[:2]


def grow_tree(
    X: Any, labels: Any, max_children: int = 25, full_node: str = "descend"
) -> tuple[list[int], list[int]]:
    """Equation B3: the boundary tree of the rows in their order, as each node's row and parent."""
    X = checks.training_matrix(X)
    trees = BoundaryTrees(ForestVote(ANY_CLASSES), len(X[0]), max_children, full_node)
    trees.learn(X, labels)
    rows, parents = _links(trees)
    return rows[0], parents[0]


def shuffled_order(uniforms: Any) -> list[int]:
    """Equation B4: a random order of as many rows as there are uniform numbers."""
    order = []
    for i, uniform in enumerate(checks.numbers(uniforms, "uniforms", None, 0, 1)):
        j = min(i, math.floor(uniform * (i + 1)))
        order.append(i)
        order[i], order[j] = order[j], order[i]
    return order


def grow_forest(
    X: Any, labels: Any, uniforms: Any, max_children: int = 50, *, n_jobs: int | None = -1
) -> tuple[list[list[int]], list[list[int]]]:
    """Equation B5: each tree's rows, and each tree's parents.

    ``uniforms`` is a square table with one row a tree.
    """
    X = checks.training_matrix(X)
    trees = BoundaryTrees(ForestVote(ANY_CLASSES), len(X[0]), max_children, "descend", 0, uniforms)
    trees.learn(X, labels)
    return _links(trees)


def grow_uncertain_tree(
    X: Any,
    labels: Any,
    n_classes: int,
    uncertainty: Any,
    max_children: int = 25,
    full_node: str = "stay",
    entropy_penalty: float = 0.25,
    gamma: Any = "auto",
    alpha: float = 0.95,
    beta: float = 2,
    uc0: float = 1.0,
    beta_mu: float = 1.0,
) -> tuple[list[int], list[int]]:
    """Equation B10: ULBT of the rows in their order, as each node's row and parent."""
    X = checks.training_matrix(X)
    rule = PathEvidence(checks.integer(n_classes, "n_classes", 1), gamma, alpha, beta)
    trees = BoundaryTrees(rule, len(X[0]), max_children, full_node, entropy_penalty)
    trees.learn(X, labels, uncertainty, label_reliability(uncertainty, uc0, beta_mu))
    rows, parents = _links(trees)
    return rows[0], parents[0]


def comparison_counts(parents: Any, paths: Any) -> list[int]:
    """Equation B11: for each path, the number of nodes that its query was compared with (CTPI)."""
    parents = boundary_checks.parents(parents)
    paths = checks.integer_rows(paths, "paths", 0, len(parents) - 1)
    tree = Tree(list(range(len(parents))), parents)
    return [tree.comparisons(path) for path in paths]


def node_depths(parents: Any) -> list[int]:
    """Equation B12: the number of edges from the root to each node. The greatest is HPI."""
    depths = [0]
    for parent in boundary_checks.parents(parents)[1:]:
        depths.append(depths[parent] + 1)
    return depths


def stage_accuracy(predicted: Any, labels: Any) -> list[float]:
    """Equation B13: for each stage, the share of its samples that are predicted rightly (SA)."""
    predicted = checks.integer_rows(predicted, "predicted")
    labels = checks.integer_rows(labels, "labels")
    checks.same_shape(predicted=predicted, labels=labels)
    checks.table(labels, "labels")
    return [
        sum(guess == label for guess, label in zip(guesses, truth)) / len(truth)
        for guesses, truth in zip(predicted, labels)
    ]


class Tree:
    """Node ``i`` holds the stored row ``rows[i]``. Nodes are numbered as they arrive."""

    def __init__(self, rows: list[int], parents: list[int]) -> None:
        self.rows: list[int] = []
        self.parents: list[int] = []
        self.children: list[list[int]] = []
        for row, parent in zip(rows, parents):
            self.attach(row, parent)

    def attach(self, row: int, parent: int) -> None:
        node = len(self.rows)
        self.rows.append(row)
        self.parents.append(parent)
        self.children.append([])
        if parent >= 0:
            self.children[parent].append(node)

    def comparisons(self, path: list[int]) -> int:
        return 1 + sum(len(self.children[node]) for node in path)


class BoundaryTrees:
    """One tree, or with a square table of ``uniforms`` a forest, and the rows that they keep."""

    def __init__(
        self,
        rule: Any,
        n_features: int,
        max_children: int,
        full_node: str,
        entropy_penalty: float = 0.0,
        uniforms: Any = ((0.0,),),
    ) -> None:
        self.max_children, self.stays_when_full, self.entropy_penalty = boundary_checks.walk(
            max_children, full_node, entropy_penalty
        )
        self.rule, self.n_features = rule, n_features
        self.uniforms = checks.number_rows(uniforms, "uniforms", 0, 1)
        boundary_checks.square([len(row) for row in self.uniforms])
        self.points: Matrix = []
        self.labels: list[int] = rule.labels
        self.uncertainty: list[float] = []
        self.reliabilities: list[float] = rule.reliabilities
        self.indices: list[int] = []
        self.trees: list[Tree] = []

    def walk(self, tree: Tree, query: list[float]) -> list[int]:
        """Equation B2."""

        def score(node: int) -> float:
            row = tree.rows[node]
            squared = squared_distance(self.points[row], query)
            return transfer_score(squared, self.uncertainty[row], self.entropy_penalty)

        path = [0]
        while children := tree.children[path[-1]]:
            best = min(children, key=score)  # the first of equals
            may_stay = self.stays_when_full or len(children) < self.max_children
            if may_stay and score(path[-1]) < score(best):
                break
            path.append(best)
        return path

    def offer(self, tree: Tree, row: int) -> bool:
        """Equations B3 and B10: attach the row if the tree is wrong about it and has room."""
        point = self.points[row]
        path = self.walk(tree, point)
        if self.rule.pools_path:
            predicted = self.rule.winner(self._decide(point, [tree.rows[node] for node in path]))
        else:
            predicted = self.labels[tree.rows[path[-1]]]
        has_room = len(tree.children[path[-1]]) < self.max_children
        if predicted != self.labels[row] and has_room:
            tree.attach(row, path[-1])
            return True
        return False

    def plant(self) -> None:
        """Equation B5: a new tree on each stored row, which is then offered the others."""
        count = self.n_stored
        self.trees = [Tree([root], [-1]) for root in range(count)]
        for root, tree in enumerate(self.trees):
            for row in shuffled_order(self.uniforms[root][:count]):
                if row != root:
                    self.offer(tree, row)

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
        samples = self._check_rows(X, labels, uncertainty, reliabilities)
        n = len(samples)
        order = checks.integers(range(n) if order is None else order, "order", n, 0, n - 1)
        n_roots = max(0, len(self.uniforms) - self.n_stored)
        for i in order[:n_roots]:
            self._store(*samples[i], first_index + i)
        if n_roots:
            self.plant()
        for i in order[n_roots:]:
            row = self._store(*samples[i], first_index + i)
            taken = [self.offer(tree, row) for tree in self.trees]
            if not any(taken):
                self._drop_from(row)

    def rewind(self, n_stored: int) -> None:
        """Forget all that was learnt since ``n_stored`` had this value."""
        self._drop_from(n_stored)
        if n_stored < len(self.uniforms):
            self.plant()
        for t, tree in enumerate(self.trees):
            self.trees[t] = Tree([row for row in tree.rows if row < n_stored], tree.parents)

    def scores(self, queries: Any, *, n_jobs: int | None = -1) -> Matrix:
        """The rule's row for each query."""
        queries = checks.matrix(queries, "queries", self.n_features)
        return [self._decide(q, self._visit(q, self.rule.pools_path)[0]) for q in queries]

    def best_classes(self, queries: Any, *, n_jobs: int | None = -1) -> list[int]:
        """The rule's winning class for each query."""
        return [self.rule.winner(result) for result in self.scores(queries)]

    def trace(
        self, queries: Any, whole_path: bool, *, n_jobs: int | None = -1
    ) -> tuple[Matrix, list[list[int]], list[int]]:
        """For each query: distances, stored rows, and the number of comparisons.

        The nodes are those of the first tree's path, or else each tree's last.
        """
        queries = checks.matrix(queries, "queries", self.n_features)
        visits = [self._visit(query, whole_path) for query in queries]
        rows = [rows for rows, _ in visits]
        return list(map(self._distances, queries, rows)), rows, [count for _, count in visits]

    @property
    def n_stored(self) -> int:
        return len(self.points)

    @property
    def n_nodes(self) -> int:
        return sum(len(tree.rows) for tree in self.trees)

    @property
    def height(self) -> int:
        return max(max(node_depths(tree.parents)) for tree in self.trees)

    def stored_rows(self) -> dict[str, Any]:
        """The columns of the rows that are kept, by name."""
        return {name: getattr(self, name) for name in STORED}

    def links(self) -> tuple[list[list[int]], list[list[int]]]:
        """For each tree, each node's stored row; and for each tree, each node's parent."""
        return [tree.rows for tree in self.trees], [tree.parents for tree in self.trees]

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
        samples = self._check_rows(points, labels, uncertainty, reliabilities)
        n = len(samples)
        for sample, index in zip(samples, checks.integers(indices, "indices", n)):
            self._store(*sample, index)
        for own_rows, own_parents in zip(rows, map(boundary_checks.parents, parents)):
            own_rows = checks.integers(own_rows, "rows", len(own_parents), 0, n - 1)
            self.trees.append(Tree(own_rows, own_parents))

    def _visit(self, query: list[float], whole_path: bool) -> tuple[list[int], int]:
        rows, comparisons = [], 0
        for tree in self.trees[:1] if whole_path else self.trees:
            path = self.walk(tree, query)
            rows += [tree.rows[node] for node in (path if whole_path else path[-1:])]
            comparisons += tree.comparisons(path)
        return rows, comparisons

    def _distances(self, query: list[float], rows: list[int]) -> list[float]:
        return [math.sqrt(squared_distance(self.points[row], query)) for row in rows]

    def _decide(self, query: list[float], rows: list[int]) -> list[float]:
        return self.rule(query, self._distances(query, rows), rows)

    def _check_rows(
        self, X: Any, labels: Any, uncertainty: Any, reliabilities: Any
    ) -> list[tuple[list[float], int, float, float]]:
        X = checks.matrix(X, "X", self.n_features)
        n = len(X)
        labels = checks.integers(labels, "labels", n, 0, self.rule.n_classes - 1)
        uncertainty = [0.0] * n if uncertainty is None else uncertainty
        uncertainty = checks.numbers(uncertainty, "uncertainty", n, 0, 1)
        reliabilities = [1.0] * n if reliabilities is None else reliabilities
        reliabilities = checks.numbers(reliabilities, "reliabilities", n, SMALLEST_RELIABILITY, 1)
        return list(zip(X, labels, uncertainty, reliabilities))

    def _store(self, *values: Any) -> int:
        for column, value in zip(self.stored_rows().values(), values):
            column.append(value)
        return self.n_stored - 1

    def _drop_from(self, row: int) -> None:
        for column in self.stored_rows().values():
            del column[row:]


def _links(trees: BoundaryTrees) -> tuple[list[list[int]], list[list[int]]]:
    """The trees' links, with rows numbered as they were given."""
    rows, parents = trees.links()
    return [[trees.indices[row] for row in own_rows] for own_rows in rows], parents
