"""How the nodes that a query meets decide its class (specs/boundary_tree.md)."""

from typing import Any

from ... import _checks as checks
from ..._checks import Matrix
from ..._checks import boundary_tree as boundary_checks
from ..._checks import evidence as evidence_checks
from ..._checks.boundary_tree import LARGEST_DISTANCE
from ..evidence.supports import Neighbor, evidential_class, neighbor_support, pool_evidence, weigh
from ..neighbors import best_class, mean

__all__ = [
    "forest_vote",
    "forest_weights",
    "path_evidence",
    "relative_distances",
]


def forest_weights(distances: Any) -> Matrix:
    """Equation B6: for each query, the weight of each tree's last node."""
    weights = []
    for row in checks.number_rows(distances, "distances", 0):
        nearest = min(row, default=0.0)
        weights.append([1.0 if distance == nearest else nearest / distance for distance in row])
    return weights


def forest_vote(distances: Any, labels: Any, n_classes: int, *, n_jobs: int | None = -1) -> Matrix:
    """Equation B7: for each query, the weight that the trees' last nodes give to each class."""
    n_classes = checks.integer(n_classes, "n_classes", 1)
    distances = checks.number_rows(distances, "distances", 0)
    labels = checks.integer_rows(labels, "labels", 0, n_classes - 1)
    checks.same_shape(distances=distances, labels=labels)
    scores = []
    for weights, classes in zip(forest_weights(distances), labels):
        score = [0.0] * n_classes
        for weight, label in zip(weights, classes):
            score[label] += weight
        scores.append(score)
    return scores


def relative_distances(distances: Any) -> Matrix:
    """Equation B8: each path's distances over their mean, to which ``gamma="auto"`` applies 1."""
    relative = []
    for row in checks.number_rows(distances, "distances", 0, LARGEST_DISTANCE):
        scale = mean(row) if row else 0.0
        relative.append([distance / scale if scale > 0 else 0.0 for distance in row])
    return relative


def path_evidence(
    distances: Any,
    labels: Any,
    n_classes: int,
    gamma: Any = "auto",
    alpha: float = 0.95,
    beta: float = 2,
    reliabilities: Any = None,
    *,
    n_jobs: int | None = -1,
) -> tuple[Matrix, list[int]]:
    """Equation B9: for each path, the masses of the classes and the frame; and its class."""
    n_classes = checks.integer(n_classes, "n_classes", 1)
    distances = checks.number_rows(distances, "distances", 0, LARGEST_DISTANCE)
    gamma, relative = boundary_checks.path_gamma(gamma, n_classes)
    if relative:
        distances = relative_distances(distances)
    supports = neighbor_support(distances, labels, gamma, alpha, beta, reliabilities)
    winners = evidential_class(distances, labels, gamma, alpha, beta, reliabilities)
    return pool_evidence(supports, labels, n_classes), winners


class ForestVote:
    """Equation B7 as a rule over the trees' last nodes: the classes' votes, and the winner."""

    pools_path = False

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes

    def __call__(self, nodes: list[Neighbor]) -> tuple[list[float], int]:
        distances, labels, _ = zip(*nodes)
        votes = forest_vote([distances], [labels], self.n_classes)
        return votes[0], best_class(votes)[0]


class PathEvidence:
    """Equation B9 as a rule. A row has the classes' masses, the frame's, and the winning class."""

    pools_path = True

    def __init__(self, n_classes: int, gamma: Any, alpha: float, beta: float) -> None:
        self.n_classes = n_classes
        self.gamma, self.relative = boundary_checks.path_gamma(gamma, n_classes)
        self.alpha, self.beta = evidence_checks.decay(alpha, beta)

    def __call__(self, nodes: list[Neighbor]) -> tuple[list[float], int]:
        if self.relative:
            distances, labels, reliabilities = zip(*nodes)
            nodes = list(zip(relative_distances([distances])[0], labels, reliabilities))
        masses, winner = weigh(nodes, self.gamma, self.alpha, self.beta)
        return [*masses, float(winner)], winner
