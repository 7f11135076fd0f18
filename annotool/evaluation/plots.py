"""An evaluation's results as pictures. Drawing on bare figures needs no display and no Qt."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from annotool.atomic import replacing
from annotool.evaluation.running import Result
from annotool.evaluation.tables import by_tag, mean_and_spread, mean_curve
from annotool.models.metrics import RECALL_LEVELS

MOST_TAGS = 300
_TAGS_ON_A_SCREEN = 30
_MARKERS = "osD^vP"


def save_plots(results: Sequence[Result], tags: Sequence[str], folder: Path) -> None:
    """Write a PNG file for each kind of plot that the results allow."""
    # A tag such as `$5 or $10` is not a formula.
    with mpl.rc_context({"text.parse_math": False}):
        for name, axes in _plots(results, tags):
            figure = axes.figure
            assert isinstance(figure, Figure)
            figure.legend(loc="outside lower center", frameon=False, ncols=2)
            with replacing(folder / f"{name}.png") as draft:
                figure.savefig(draft, dpi=150)


def _plots(results: Sequence[Result], tags: Sequence[str]) -> Iterator[tuple[str, Axes]]:
    plain = [result for result in results if not result.entrant.setting]
    last = [result for result in plain if result.protocol is plain[-1].protocol]
    yield "precision-recall", _precision_recall(last)
    yield "f-scores", _f_scores(last, tags)
    if len(last) < len(plain):
        yield "learning-curve", _learning_curve(plain)
    for setting in {result.entrant.setting for result in results} - {""}:
        swept = [result for result in results if result.entrant.setting == setting]
        yield f"sweep-{setting}", _sweep(swept, setting)


def _axes(title: str, x: str, y: str, height: float = 4.5) -> Axes:
    axes = Figure(figsize=(7, height), layout="constrained").subplots()
    axes.set(title=title, xlabel=x, ylabel=y, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.9")
    return axes


def _marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def _precision_recall(results: Sequence[Result]) -> Axes:
    axes = _axes(f"Mean over tags, {results[0].protocol.name}", "Recall (%)", "Precision (%)")
    for number, result in enumerate(results):
        curve = mean_curve(result)
        axes.plot(100 * RECALL_LEVELS, curve, marker=_marker(number), label=result.entrant.name)
    axes.set(xlim=(0, 102), ylim=(0, 102))
    return axes


def _f_scores(results: Sequence[Result], tags: Sequence[str]) -> Axes:
    scores = [by_tag(result)[1] for result in results]
    measured = np.flatnonzero(~np.isnan(scores[0]))
    shown = measured[np.argsort(-scores[0][measured])]
    title = f"F score by tag, {results[0].protocol.name}"
    if len(shown) > MOST_TAGS:
        step = -(-len(shown) // MOST_TAGS)
        shown, title = shown[::step], f"{title} (one tag in {step})"
    axes = _axes(title, "F (%)", "", 1.8 + 0.18 * len(shown))
    places = np.arange(len(shown))
    for number, (result, f) in enumerate(zip(results, scores, strict=True)):
        axes.plot(f[shown], places, _marker(number), alpha=0.75, label=result.entrant.name)
    axes.set_yticks(places, [tags[tag][-40:] for tag in shown])
    axes.set(xlim=(-2, 102), ylim=(len(shown), -1))
    axes.tick_params(labeltop=len(shown) > _TAGS_ON_A_SCREEN)
    return axes


def _learning_curve(results: Sequence[Result]) -> Axes:
    axes = _axes("Learning curve (mean and standard deviation)", "Tagged photos", "mAP (%)")
    for number, name in enumerate(dict.fromkeys(result.entrant.name for result in results)):
        line = [result for result in results if result.entrant.name == name]
        line.sort(key=lambda result: result.protocol.tagged)
        _line(axes, [result.protocol.tagged for result in line], line, name, number)
    sizes = sorted({result.protocol.tagged for result in results})
    axes.set_xscale("log")
    axes.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
    axes.minorticks_off()
    return axes


def _sweep(results: Sequence[Result], setting: str) -> Axes:
    axes = _axes(f"Sweep of {setting} (mean and standard deviation)", setting, "mAP (%)")
    values = list(dict.fromkeys(result.entrant.value for result in results))
    lines = groupby(results, lambda result: f"{result.entrant.name}, {result.protocol.name}")
    for number, (name, group) in enumerate(lines):
        line = list(group)
        _line(axes, [values.index(result.entrant.value) for result in line], line, name, number)
    axes.set_xticks(range(len(values)), values)
    return axes


def _line(
    axes: Axes, places: Sequence[float], results: Sequence[Result], name: str, number: int
) -> None:
    means, spreads = np.array([mean_and_spread(result) for result in results]).T
    axes.errorbar(
        places, means, np.nan_to_num(spreads), marker=_marker(number), capsize=3, label=name
    )
