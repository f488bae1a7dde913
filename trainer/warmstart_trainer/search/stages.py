"""The search that each training run makes, on a sample small enough to keep it quick."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from warmstart.arrays import Ints
from warmstart.errors import TooLittleDataError
from warmstart.ratings import Ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.metrics import score
from warmstart_trainer.evaluation.protocol import interview, split
from warmstart_trainer.fitting.adl import SERVED, Grower
from warmstart_trainer.fitting.labels import Trial
from warmstart_trainer.search.genetic import GENES, QUESTIONS, Stages, evolve

POPULATION, GENERATIONS = 20, 6
SMALL_CORPUS = 200_000
"""With fewer ratings the fitness is mostly noise, so half the population searches it."""
MOST_USERS, MOST_ITEMS, MOST_RATINGS = 3_000, 2_000, 500_000
FEWEST_JUDGES = 20


def search_stages(corpus: Corpus, rng: np.random.Generator) -> Stages:
    """Three stage lengths that add up to 30, for the served ADL."""
    return fittest(validation_error(corpus, rng), corpus, rng)


def fittest(error: Callable[[Stages], float], corpus: Corpus, rng: np.random.Generator) -> Stages:
    size = POPULATION // 2 if corpus.ratings.nnz < SMALL_CORPUS else POPULATION
    return evolve(error, rng, size=size, generations=GENERATIONS, repair=True)[-1].fittest


def validation_error(corpus: Corpus, rng: np.random.Generator) -> Callable[[Stages], float]:
    """The fitness: ADL's RMSE on a held-out fifth of a sample of the corpus's users."""
    if (rated := np.count_nonzero(corpus.popularity)) <= QUESTIONS:
        raise TooLittleDataError(
            f"searching stage lengths needs more than {QUESTIONS} rated items, not {rated}"
        )
    seed = int(rng.integers(2**32))
    training, panel = split(_sample(corpus, rng), corpus.scale, salt=f"search {seed} ")
    if len(panel) < FEWEST_JUDGES:
        raise TooLittleDataError(
            f"searching stage lengths needs {FEWEST_JUDGES} users to hold out, not {len(panel)}"
        )
    grower = Grower.of(Corpus.of(training, corpus.scale), replace(SERVED, label=_label), rng)

    def error(stages: Stages) -> float:
        # One seed for all, so that two triples differ by their lengths and less by luck.
        adl = grower.grow(stages, np.random.default_rng(seed))
        return score(adl, panel, interview(adl, panel)).rmse.value

    return error


def _label(trial: Trial, rng: np.random.Generator) -> Ints:
    """The served rule, less the last stage's trees: they are the most, and choose no list."""
    if trial.stage == GENES - 1:
        return np.zeros_like(trial.members)
    return SERVED.label(trial, rng)


def _sample(corpus: Corpus, rng: np.random.Generator) -> Ratings:
    """Random users' ratings of the most popular items."""
    items = np.argsort(-corpus.popularity)[:MOST_ITEMS]
    users = rng.permutation(corpus.users)[:MOST_USERS]
    users = users[np.diff(corpus.ratings.indptr)[users].cumsum() <= MOST_RATINGS]
    rows = corpus.ratings[users][:, items].tocoo()
    return Ratings(list(map(str, users)), list(map(str, items)), rows.row, rows.col, rows.data)
