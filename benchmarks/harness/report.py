"""The findings as tables for a reader, and as JSON for a program."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from benchmarks.harness.figures import Figure, Pair, outgrowing
from warmstart_console.terminal import print_table, results


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def print_report(pairs: Sequence[Pair], figures: Sequence[Figure], seconds: float) -> None:
    if not results.is_terminal:
        results.width = 160
    if pairs:
        header = "Name", "Ours ÷ theirs", "Goal", "Ours", "Theirs", "Unit", "Against"
        print_table("Beside the baselines", header, map(_pair_row, pairs))
    if figures:
        header = "What", "Size", "Figure", "Unit", "Peak MB"
        print_table("Other figures", header, map(_figure_row, figures))
    results.print()
    for warning in outgrowing(figures):
        results.print(f"Grows faster than its work: {warning}", style="yellow")
    results.print("Medians, with the range of the rounds in brackets. All data is generated.")
    results.print(f"{hardware()}. The run took {seconds:.0f} s.")


def as_json(pairs: Sequence[Pair], figures: Sequence[Figure], seconds: float) -> dict[str, Any]:
    def described(figure: Figure) -> dict[str, Any]:
        return {"median": figure.median, **asdict(figure)}

    return {
        "ratios": {pair.name: pair.ratio.median for pair in pairs},
        "pairs": {
            pair.name: {
                "goal": pair.goal,
                "ratios": pair.ratio.rounds,
                "ours": described(pair.ours),
                "baseline": described(pair.baseline),
            }
            for pair in pairs
        },
        "figures": list(map(described, figures)),
        "outgrowing": list(outgrowing(figures)),
        "hardware": hardware(),
        "seconds": seconds,
    }


def _pair_row(pair: Pair) -> Sequence[str]:
    goal = f"{pair.goal:g} {'met' if pair.ratio.median >= pair.goal else 'MISSED'}"
    ours, theirs = pair.ours, pair.baseline
    return (
        pair.name,
        _spread(pair.ratio),
        goal,
        *map(_spread, (ours, theirs)),
        ours.unit,
        theirs.what,
    )


def _figure_row(figure: Figure) -> Sequence[str]:
    peak = f"{figure.peak_megabytes:,.0f}" if figure.peak_megabytes else ""
    return figure.what, figure.size, _spread(figure), figure.unit, peak


def _spread(figure: Figure) -> str:
    low, middle, high = map(_short, (min(figure.rounds), figure.median, max(figure.rounds)))
    return f"{middle} ({low}–{high})" if len(figure.rounds) > 1 else middle


def _short(value: float) -> str:
    for suffix, unit in ("M", 1e6), ("k", 1e3):
        if value >= 0.9995 * unit:
            return f"{value / unit:.3g}{suffix}"
    return f"{value:.3g}"
