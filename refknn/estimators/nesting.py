"""Which models' neighbours nest, and one fitted model as its variants for each k or radius."""

from typing import Any

from ..fast import unit_rows
from ..fast._core.replay import ReplayedGranuleIndex, ReplayedIndex, numbered
from .evidence import EvidentialKNNClassifier
from .granules import GranuleClassifier, NeighborhoodClassifier, SequentialNeighborhoodClassifier
from .influence import InfluenceKNNClassifier
from .inputs import Floats, Integers
from .neighbors import KNNClassifier, KNNRegressor, NearestRows
from .shell import AdaptiveShellNeighborsClassifier


def nested_parameters(model: Any) -> tuple[str, ...]:
    """The parameters for which a smaller value takes a part of a larger one's neighbours."""
    match model:
        case SequentialNeighborhoodClassifier():
            return ()
        case InfluenceKNNClassifier(radius=None):
            return "n_neighbors", "radius"
        case InfluenceKNNClassifier() | NeighborhoodClassifier():
            return ("radius",)
        case NearestRows() | GranuleClassifier():
            return ("n_neighbors",)
    return ()


def can_leave_out(model: Any) -> bool:
    """Whether hiding a row from the search of a fitted model is the same as fitting without it.

    That is so where nothing is derived from the rows as a whole, and their class has another.
    """
    if model.backend != "fast":
        return False
    match model:
        case KNNClassifier() | KNNRegressor():
            return True
        case EvidentialKNNClassifier():
            return not isinstance(model.gamma, str)
        case NeighborhoodClassifier():
            return model.empty == "nearest"
        case InfluenceKNNClassifier(influence="linear" | "square"):
            return model.d_max == "neighbors"
        case InfluenceKNNClassifier():
            return model.influence != "exponential" or model.decay != "auto"
    return False


class Variants:
    """A fitted model's answers to one batch of queries, for other values of a nested parameter.

    The model itself decides, on stand-ins for its indexes. The reference searches every time.
    """

    def __init__(
        self, model: Any, name: str, queries: Floats, leave_out: Integers | None = None
    ) -> None:
        self.model, self.name = model, name
        self.queries = queries if leave_out is None else numbered(len(queries))
        self.stand_ins = _stand_ins(model, queries, leave_out) if model.backend == "fast" else {}

    def answer(self, value: Any, method: str) -> Any:
        """What the method returns for the queries. Go from the largest value down."""
        variant = object.__new__(type(self.model))
        vars(variant).update(vars(self.model))
        if value != getattr(variant, self.name):
            setattr(variant, self.name, value)
            _refit(variant, self.name)
        vars(variant).update(self.stand_ins)
        # The queries have been checked, and are a plain array by now.
        vars(variant).pop("feature_names_in_", None)
        variant.n_features_in_ = self.queries.shape[1]
        if isinstance(variant, NeighborhoodClassifier):
            variant._build()
        return getattr(variant, method)(self.queries)


def _stand_ins(model: Any, queries: Floats, leave_out: Integers | None) -> dict[str, Any]:
    indexes: dict[str, Any] = {"_index": ReplayedIndex(model._index, queries, leave_out)}
    match model:
        case AdaptiveShellNeighborsClassifier() if model.cosine:
            indexes["_unit_index"] = ReplayedIndex(model._unit_index, unit_rows(queries))
        case GranuleClassifier():
            indexes["_granule_index"] = ReplayedGranuleIndex(model._granule_index, queries)
    return indexes


def _refit(model: Any, name: str) -> None:
    """Redo what the fit derived from the parameter. Most models read k only as they predict."""
    match model:
        case EvidentialKNNClassifier(gamma=str()) if model.gamma == "optimize":
            model.gamma_ = model._fit_gamma()
            model._build()
        case InfluenceKNNClassifier() if name == "radius":
            model._radius = model.radius
            if model.d_max_ is not None and model.d_max == "neighbors":
                model.d_max_ = model.radius
                model._build()
        case NeighborhoodClassifier():
            model.radius_ = float(model.radius)
        case AdaptiveShellNeighborsClassifier():
            model._tabulate_ks(min(model.n_neighbors, model._usual_k))
        case GranuleClassifier():
            model._k = min(model.n_neighbors, len(model._X))
