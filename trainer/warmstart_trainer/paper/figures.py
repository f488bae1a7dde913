"""Writing the results: four figures and `results.json`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from warmstart_trainer.paper.results import PREDICTORS, PUBLISHED, Results, Sweep
from warmstart_trainer.search.genetic import SHORTEST

COLOURS = {"weighted": "#0072b2", "mean": "#d55e00"}
REPAIRED: dict[str, Any] = {"color": "0.6", "markersize": 3, "linewidth": 1}
"""Thin, so that the paper's search shows beneath it where the two agree."""


def write(results: Results, folder: Path) -> list[Path]:
    figures = {f"sweep-k{sweep.fixed}-fixed": _sweep(results, sweep) for sweep in results.sweeps}
    figures["genetic-search"] = _searches(results)
    paths = [folder / f"{name}.png" for name in figures]
    for path, figure in zip(paths, figures.values(), strict=True):
        figure.savefig(path, dpi=130)
    numbers = folder / "results.json"
    numbers.write_text(json.dumps(asdict(results), indent=2) + "\n", encoding="utf-8")
    return [*paths, numbers]


def _sweep(results: Results, sweep: Sweep) -> Figure:
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    lengths = [point.stages[sweep.varied - 1] for point in sweep.points]
    for predictor, colour in COLOURS.items():
        errors = [point.rmse[predictor] for point in sweep.points]
        axes.plot(lengths, errors, "o-", color=colour, markersize=4, label=f"{predictor}, ours")
        published = PUBLISHED["ADL"][predictor]
        axes.axhline(published, color=colour, ls=":", label=f"{predictor}, the paper's table")
    low, high = min(lengths) - 0.5, max(lengths) + 0.5
    margin = SHORTEST - min(lengths)
    axes.axvspan(low, low + margin, color="0.93", label=f"a stage under {SHORTEST}")
    axes.axvspan(high - margin, high, color="0.93")
    fixed = sweep.points[0].stages[sweep.fixed - 1]
    axes.set(
        title=f"Literal ADL on test users, with k{sweep.fixed} = {fixed}",
        xlabel=f"k{sweep.varied}",
        xlim=(low, high),
    )
    _label_scales(axes, results)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _searches(results: Results) -> Figure:
    figure = Figure(figsize=(13, 5.5), layout="constrained")
    figure.suptitle("The genetic search for literal ADL, on validation users")
    panels = dict(zip(PREDICTORS, figure.subplots(ncols=len(PREDICTORS)), strict=True))
    for search in results.searches:
        axes = panels[search.predictor]
        style = REPAIRED if search.repair else {"color": COLOURS[search.predictor], "markersize": 8}
        rule = "repaired" if search.repair else "dropped"
        axes.plot(search.mean, "s--", label=f"mean, invalid children {rule}", **style)
        axes.plot(search.best, "o-", label=f"best, ending at {search.found}", **style)
    for predictor, axes in panels.items():
        axes.set(title=f"{predictor.capitalize()} prediction", xlabel="generation")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2, frameon=False)
        _label_scales(axes, results)
    return figure


def _label_scales(axes: Axes, results: Results) -> None:
    low, high = results.scale.low, results.scale.high
    axes.set_ylabel("RMSE, from 0 to 1")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    stretch = partial(np.multiply, high - low), partial(np.multiply, 1 / (high - low))
    own = axes.secondary_yaxis("right", stretch)
    own.set_ylabel(f"RMSE, from {low:g} to {high:g}")
