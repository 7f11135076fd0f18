"""The curator's choice of model, and its few settings."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Self

from annotool.catalog.settings import Settings


class ModelKind(StrEnum):
    OGL = "ogl"
    CONTEXT = "context"

    @property
    def caption(self) -> str:
        return "Optimal graph (OGL)" if self is ModelKind.OGL else "Semantic context"


@dataclass(frozen=True)
class ModelSettings:
    kind: ModelKind = ModelKind.OGL
    trust_labels: bool = False
    graph_strength: float | None = None
    """None lets the labels choose."""

    @classmethod
    def load(cls, settings: Settings) -> Self:
        stored = settings.get("model", asdict(cls()))
        return cls(**stored | {"kind": ModelKind(stored["kind"])})

    def save(self, settings: Settings) -> None:
        settings.set("model", asdict(self))
