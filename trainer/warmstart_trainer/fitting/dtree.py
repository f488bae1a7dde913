"""Fitting D-Tree: random questions, random classes, and one tree refitted after each stage."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from warmstart.arrays import Floats
from warmstart.methods.adl import Adl
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting.neighbours import fit_neighbours
from warmstart_trainer.fitting.trees import STAND_INS, answer_table, fit_tree, plant

CLASSES = 3
TREE_DEPTH = 3
SMALLEST_LEAF = 0.1
OUTSIDER_WEIGHT = 0.9


def fit(corpus: Corpus, stages: tuple[int, ...], rng: np.random.Generator) -> Adl:
    """Questions are drawn in proportion to their popularity, or few would get an answer."""
    return _fit(corpus, stages, rng, corpus.popularity, OUTSIDER_WEIGHT)


def fit_literal(corpus: Corpus, stages: tuple[int, ...], rng: np.random.Generator) -> Adl:
    """As in the paper: every rated item is as likely, and only the user's class predicts."""
    return _fit(corpus, stages, rng, np.sign(corpus.popularity), outsider_weight=0.0)


def _fit(
    corpus: Corpus,
    stages: tuple[int, ...],
    rng: np.random.Generator,
    odds: Floats,
    outsider_weight: float,
) -> Adl:
    neighbours, sample = fit_neighbours(corpus, rng)
    order = np.argsort(-odds / rng.exponential(size=corpus.items))
    users = np.arange(sample.users)
    classes = rng.integers(CLASSES, size=sample.users)

    membership = np.zeros((len(stages) + 1, sample.users), dtype=np.int32)
    strategy, stage_of_group, trees, successors = [0], [0], [], []
    for stage, count in enumerate(np.cumsum(stages)):
        model = DecisionTreeClassifier(
            max_depth=TREE_DEPTH, min_samples_leaf=SMALLEST_LEAF, random_state=rng.integers(2**31)
        )
        asked = order[:count]
        tree, given = fit_tree(
            answer_table(sample, users, asked, neighbours), asked, classes, model
        )
        present = np.unique(given)
        successor = len(strategy) + np.searchsorted(present, np.arange(CLASSES))
        membership[stage + 1] = successor[given]
        strategy += present.tolist()
        stage_of_group += [stage + 1] * len(present)
        trees.append(tree)
        successors.append(successor)

    asking = np.array([stage for stage in stage_of_group if stage < len(stages)])
    starts = np.cumsum([0, *stages])[asking]
    rankings = [np.roll(order, -start)[: max(stages) + STAND_INS] for start in starts]
    forest = plant(trees, successors, asking)
    return Adl(
        stages,
        forest,
        np.array(rankings),
        np.array(strategy),
        membership,
        neighbours,
        outsider_weight,
    )
