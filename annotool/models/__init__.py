"""The learning models: arrays in, arrays out."""

from annotool.models.context import SemanticContext
from annotool.models.geometry import Geometry
from annotool.models.ogl import OptimalGraph

__all__ = ["Geometry", "OptimalGraph", "SemanticContext"]
