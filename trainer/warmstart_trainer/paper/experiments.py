"""The three sweeps of stage lengths, the genetic search, and the table of methods."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count, product
from statistics import fmean

import numpy as np

from warmstart.arrays import Ints
from warmstart.methods.adl import Adl
from warmstart.methods.interface import Answers
from warmstart.methods.popu import Popu
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_trainer.evaluation.metrics import score
from warmstart_trainer.evaluation.protocol import Panel, first, interview
from warmstart_trainer.fitting import adl, dtree, labels, popu
from warmstart_trainer.fitting.trees import UNLABELLED
from warmstart_trainer.paper.cohorts import Cohorts
from warmstart_trainer.paper.results import (
    PREDICTORS,
    PUBLISHED,
    Errors,
    Point,
    Results,
    Row,
    Search,
    Sweep,
)
from warmstart_trainer.search.genetic import GENES, QUESTIONS, Stages, evolve

FIXED_LENGTH = 10
SWEPT_LENGTHS = range(1, QUESTIONS - FIXED_LENGTH)
POPULATION, GENERATIONS = 20, 10
REPEATS = 3
"""Labels and D-Tree's questions are random, so a test figure is the mean of this many fits."""

Fitter = Callable[[Stages, np.random.Generator], Adl | Popu]


def run(
    ratings: Ratings, scale: Scale, seed: int, report: Callable[[float, float], None]
) -> Results:
    """`report` is told how many steps are done, and how many there are."""
    cohorts = Cohorts.of(ratings, scale, seed)
    settings = list(product(PREDICTORS, (False, True)))
    steps, done = GENES * len(SWEPT_LENGTHS) + len(settings) + 1, count(1)
    study = Study(cohorts, seed, step=lambda: report(next(done), steps))

    sweeps = [study.sweep(fixed) for fixed in range(GENES)]
    searches = [study.search(predictor, repair) for predictor, repair in settings]
    stages = searches[0].found
    table = [_row(method, rmse, study.span) for method, rmse in study.table(stages)]
    users = {
        "training": cohorts.training.users,
        "validation": len(cohorts.validation),
        "test": len(cohorts.test),
    }
    shares = {reading: fmean(each) for reading, each in study.labelled.items()}
    return Results(seed, scale, users, cohorts.scaled_down, stages, shares, table, sweeps, searches)


@dataclass(frozen=True)
class Study:
    cohorts: Cohorts
    seed: int
    step: Callable[[], None]
    validated: dict[Stages, Errors] = field(default_factory=dict)
    labelled: dict[str, list[float]] = field(default_factory=dict)

    @property
    def span(self) -> float:
        return self.cohorts.training.scale.high - self.cohorts.training.scale.low

    @cached_property
    def literal(self) -> adl.Grower:
        return adl.Grower.of(self.cohorts.training, adl.LITERAL, self._rng(0))

    def sweep(self, fixed: int) -> Sweep:
        points = []
        for length in SWEPT_LENGTHS:
            stages = [length, QUESTIONS - FIXED_LENGTH - length]
            stages.insert(fixed, FIXED_LENGTH)
            points.append(Point(tuple(stages), self._tested(self.literal.grow, tuple(stages))))
            self.step()
        return Sweep(fixed + 1, 2 if fixed == 0 else 1, points)

    def search(self, predictor: str, repair: bool) -> Search:
        def error(stages: Stages) -> float:
            if stages not in self.validated:
                method = self.literal.grow(stages, self._rng(0))
                self.validated[stages] = self._errors(method, self.cohorts.validation)
            return self.validated[stages][predictor]

        rng = self._rng(0)
        history = evolve(error, rng, size=POPULATION, generations=GENERATIONS, repair=repair)
        self.step()
        best, mean = [each.best for each in history], [each.mean for each in history]
        return Search(predictor, repair, history[-1].fittest, best, mean)

    def table(self, stages: Stages) -> Iterator[tuple[str, Errors]]:
        training, test = self.cohorts.training, self.cohorts.test
        fitters: dict[str, Fitter] = {
            "ADL": self._reading("list", labels.list_precision),
            "D-Tree": partial(dtree.fit_literal, training),
            "Popu": partial(popu.fit, training),
            "ADL, R as recommendations": self._reading(
                "recommendations", labels.recommendation_precision
            ),
            "ADL as served": partial(adl.fit, training),
            "D-Tree as served": partial(dtree.fit, training),
        }
        for name, fit in fitters.items():
            yield name, self._tested(fit, stages)

        constant = np.sqrt(np.mean((test.targets.rating - training.ratings.data.mean()) ** 2))
        yield "A constant", dict.fromkeys(PREDICTORS, float(constant) / self.span)
        filtering = Popu(stages, self.literal.neighbours)
        yield "No questions", self._errors(filtering, test, first(test.pool, 0))
        yield "Whole profile known", self._errors(filtering, test, test.pool)
        self.step()

    def _reading(self, name: str, precision: labels.Precision) -> Fitter:
        """The literal method under one reading of R, noting how many users σ labels at first."""

        def label(trial: labels.Trial, rng: np.random.Generator) -> Ints:
            given = labels.above_sigma(precision(trial), rng)
            if trial.stage == 0:
                self.labelled.setdefault(name, []).append(float(np.mean(given != UNLABELLED)))
            return given

        return replace(self.literal, recipe=replace(adl.LITERAL, label=label)).grow

    def _tested(self, fit: Fitter, stages: Stages) -> Errors:
        methods = (fit(stages, self._rng(repeat)) for repeat in range(REPEATS))
        runs = [self._errors(method, self.cohorts.test) for method in methods]
        return {predictor: fmean(run[predictor] for run in runs) for predictor in PREDICTORS}

    def _errors(self, method: Adl | Popu, panel: Panel, answers: Answers | None = None) -> Errors:
        if answers is None:
            answers = interview(method, panel)
        forms = {name: replace(method, weighted=name == "weighted") for name in PREDICTORS}
        return {
            name: score(form, panel, answers).rmse.value / self.span for name, form in forms.items()
        }

    def _rng(self, repeat: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, repeat])


def _row(method: str, rmse: Errors, span: float) -> Row:
    def on_scale(errors: Errors) -> Errors:
        return {predictor: error * span for predictor, error in errors.items()}

    published = PUBLISHED.get(method)
    return Row(method, rmse, on_scale(rmse), published, published and on_scale(published))
