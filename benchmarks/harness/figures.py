"""What a benchmark finds. A figure is the median of its rounds, and its spread is their range."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

SUSPECT_GROWTH = 1.5
"""A cost that grows this many times more than its work is flagged."""


class BenchmarkError(Exception):
    """A side failed, or did not do the job that it was timed for."""


@dataclass(frozen=True)
class Figure:
    what: str
    unit: str
    rounds: Sequence[float]
    size: str = ""
    work: float | None = None
    """For a cost that is measured at several sizes: what it should be in proportion to."""
    peak_megabytes: float | None = None

    @property
    def median(self) -> float:
        return median(self.rounds)


@dataclass(frozen=True)
class Pair:
    """Two rates, measured in turn. Each round gives one ratio, so a slow spell hits both sides."""

    name: str
    goal: float
    ours: Figure
    baseline: Figure

    @property
    def ratio(self) -> Figure:
        rounds = zip(self.ours.rounds, self.baseline.rounds, strict=True)
        return Figure(self.name, "×", [ours / baseline for ours, baseline in rounds])


def outgrowing(figures: Sequence[Figure]) -> Iterator[str]:
    """Compare each cost, for a unit of its work, with the same cost at the size before."""
    before: dict[str, tuple[str, float]] = {}
    for figure in figures:
        if figure.work:
            cost = figure.median / figure.work
            size, earlier = before.get(figure.what, ("", cost))
            if cost > SUSPECT_GROWTH * earlier:
                yield (
                    f"{figure.what}: {cost / earlier:.1f}× the cost for a unit of work "
                    f"at {figure.size} as at {size}"
                )
            before[figure.what] = figure.size, cost
