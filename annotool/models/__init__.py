"""The learning models: arrays in, arrays out. Start reading at `base.TagModel.fit`.

Both models start from base scores G that are in neither paper: kernel ridge regression on the
labels (`kernel_ridge`), plus zero-shot scores from the tags' names (`text_prior`). Each paper's
objective is then minimised around G. `ogl/__init__.py` and `context/__init__.py` say where each
equation is. "Printed" means as the paper has it, where the default departs from that.

Every matrix has a row for each photo, and one over tags has a column for each tag.
"""

from annotool.models.context.estimator import SemanticContext
from annotool.models.ogl.estimator import OptimalGraph
from annotool.models.preprocessing.geometry import Geometry

__all__ = ["Geometry", "OptimalGraph", "SemanticContext"]
