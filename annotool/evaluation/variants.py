"""The models and their variants by name, as in `ogl:graph_rule=lle,fitting_model=svm`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from math import inf, isfinite
from typing import Any, get_args, get_type_hints

from annotool.errors import AnnotoolError
from annotool.models import OptimalGraph, SemanticContext
from annotool.models.base import TagModel
from annotool.models.limits import EXACT
from annotool.models.linear import FastTag, LinearRidge
from annotool.models.reconstruction import l1_graph, lle_graph, low_rank_graph
from annotool.models.svm import SupportVectors
from annotool.models.tagprop import TagProp

MODELS: dict[str, type[TagModel]] = {"ogl": OptimalGraph, "context": SemanticContext}
PARTS: dict[str, dict[str, object]] = {
    "fitting_model": {
        "kernel": None,
        "ridge": LinearRidge(),
        "svm": SupportVectors(),
        "fasttag": FastTag(),
        "tagprop": TagProp(),
    },
    "graph_rule": {"distance": None, "lle": lle_graph, "l1": l1_graph, "low-rank": low_rank_graph},
    "limits": {"auto": None, "exact": EXACT},
}


def model_named(text: str) -> TagModel:
    """Return an unfitted model from its name, with any settings after a colon."""
    name, _, settings = text.partition(":")
    model: TagModel = _chosen("The model", name, MODELS)()
    for assignment in filter(str.strip, settings.split(",")):
        setting, _, value = assignment.partition("=")
        model = with_setting(model, setting.strip(), value)
    return model


def settings_of(model: TagModel) -> list[str]:
    return [field.name for field in fields(model)]


def with_setting(model: TagModel, setting: str, value: str) -> TagModel:
    """Return a copy of the model with one setting changed to a value given as text."""
    if setting not in settings_of(model):
        known = ", ".join(settings_of(model))
        raise AnnotoolError(f"{type(model).__name__} has no setting “{setting}”, only {known}.")
    hint = get_type_hints(type(model))[setting]
    kind = (get_args(hint) or (hint,))[0]
    read: Any
    if setting in PARTS:
        read = _chosen(setting, value, PARTS[setting])
    elif kind is bool:
        read = _chosen(setting, value, {"true": True, "false": False})
    elif kind == Sequence[float]:
        read = [_number(setting, part, float) for part in value.split("/")]
    elif (type(model), setting, value) == (SemanticContext, "graph_strength", "inf"):
        read = inf
    else:
        read = _number(setting, value, kind)
    return replace(model, **{setting: read})


def _chosen(what: str, name: str, choices: Mapping[str, Any]) -> Any:
    if name.strip().lower() not in choices:
        raise AnnotoolError(f"{what} must be one of {', '.join(choices)}, not “{name}”.")
    return choices[name.strip().lower()]


def _number(setting: str, text: str, kind: type[float]) -> float:
    # Counts cannot be zero, and the S and α steps divide by γ and β.
    is_positive = kind is int or setting in ("beta", "gamma")
    with suppress(ValueError):
        if isfinite(number := kind(text)) and (number > 0 if is_positive else number >= 0):
            return number
    wanted = "a whole number" if kind is int else "a number"
    least = "above 0" if is_positive else "from 0 up"
    raise AnnotoolError(f"{setting} must be {wanted} {least}, not “{text}”.")
