"""The one exact search: k nearest, within a radius, and farthest."""

from .._simd.levels import instruction_set
from .._simd.processor import instruction_sets
from .index import Index, as_index

__all__ = ["Index", "as_index", "instruction_set", "instruction_sets"]
