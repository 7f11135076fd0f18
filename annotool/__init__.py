"""Tag a photo collection by hand, with suggestions learned from every decision."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from annotool.workspace.collection import Collection, open_collection

__all__ = ["Collection", "open_collection"]
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    """Import the public names on first use, so that `import annotool` costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'annotool' has no attribute {name!r}")
    from annotool.workspace import collection

    return getattr(collection, name)
