"""The learning models: arrays in, arrays out. Start reading at `base.TagModel.fit`.

Both models start from base scores G that are in neither paper: kernel ridge regression on the
labels (`kernel_ridge`), plus zero-shot scores from the tags' names (`text_prior`). Each paper's
objective is then minimised around G. `ogl/__init__.py` and `context/__init__.py` say where each
equation is. "Printed" means as the paper has it, where the default departs from that.

Every matrix has a row for each photo, and one over tags has a column for each tag.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotool.models.context.estimator import SemanticContext
    from annotool.models.ogl.estimator import OptimalGraph
    from annotool.models.preprocessing.geometry import Geometry

__all__ = ["Geometry", "OptimalGraph", "SemanticContext"]
_MODULES = "preprocessing.geometry", "ogl.estimator", "context.estimator"


def __getattr__(name: str) -> Any:
    """Import the estimators late: scikit-learn takes half a second, which indexing need not pay."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[__all__.index(name)]}"), name)
