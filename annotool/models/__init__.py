"""The learning models: arrays in, arrays out. Start reading at `base.TagModel.fit`.

Every matrix has a row for each photo, and one over tags has a column for each tag.
"""

from annotool.models.context.estimator import SemanticContext
from annotool.models.ogl.estimator import OptimalGraph
from annotool.models.preprocessing.geometry import Geometry

__all__ = ["Geometry", "OptimalGraph", "SemanticContext"]
