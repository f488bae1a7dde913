"""What the experiments find. Every error is an RMSE on the paper's scale, from 0 to 1."""

from dataclasses import dataclass

from warmstart.scale import Scale
from warmstart_trainer.search.genetic import Stages

PREDICTORS = ("weighted", "mean")
Errors = dict[str, float]
"""By predictor."""

PUBLISHED: dict[str, Errors] = {
    "ADL": {"weighted": 0.2219, "mean": 0.2366},
    "D-Tree": {"weighted": 0.3425, "mean": 0.3436},
    "Popu": {"weighted": 0.505, "mean": 0.524},
}
"""As the paper reports them for EachMovie."""


@dataclass(frozen=True)
class Point:
    stages: Stages
    rmse: Errors


@dataclass(frozen=True)
class Sweep:
    """One stage keeps its length while another grows. Stages count from 1."""

    fixed: int
    varied: int
    points: list[Point]


@dataclass(frozen=True)
class Search:
    predictor: str
    repair: bool
    found: Stages
    best: list[float]
    mean: list[float]


@dataclass(frozen=True)
class Row:
    method: str
    rmse: Errors
    rmse_on_scale: Errors
    published: Errors | None
    published_on_scale: Errors | None


@dataclass(frozen=True)
class Results:
    seed: int
    scale: Scale
    users: dict[str, int]
    scaled_down: bool
    """Whether the file had too few users for the paper's split."""
    stages: Stages
    """What the literal search found for the weighted predictor. The table uses these."""
    labelled_share: dict[str, float]
    """Of the training users, by σ after stage 1, for each reading of R."""
    table: list[Row]
    sweeps: list[Sweep]
    searches: list[Search]
