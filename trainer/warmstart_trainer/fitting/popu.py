"""Fitting Popu."""

import numpy as np

from warmstart.methods.popu import Popu
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting.neighbours import fit_neighbours


def fit(corpus: Corpus, stages: tuple[int, ...], rng: np.random.Generator) -> Popu:
    neighbours, _ = fit_neighbours(corpus, rng)
    return Popu(stages, neighbours)
