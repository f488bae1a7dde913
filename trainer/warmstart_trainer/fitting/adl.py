"""Fitting ADL: at each stage, a tree splits every group by the strategy that suits its users."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from warmstart.arrays import Floats, Ints
from warmstart.methods.adl import Adl
from warmstart.methods.forest import SUMMARIES
from warmstart.methods.neighbours import Neighbours
from warmstart.methods.ranking import best
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting import labels, strategies
from warmstart_trainer.fitting.labels import LabelRule, Trial
from warmstart_trainer.fitting.neighbours import fit_neighbours
from warmstart_trainer.fitting.strategies import Opinions, Strategy
from warmstart_trainer.fitting.trees import STAND_INS, Tree, answer_table, fit_tree, plant

TREE_DEPTH = 4


@dataclass(frozen=True)
class Recipe:
    """Where the served method and the paper's differ."""

    strategies: tuple[Strategy, ...]
    label: LabelRule
    summaries: bool
    """Whether trees see the summaries of a user's answers, or only the answers."""
    smallest_leaf: float
    """As a share of all users."""
    outsider_weight: float
    half_life: float
    """Of popularity, in spans of the log."""


SERVED = Recipe(
    strategies=(strategies.popularity, strategies.total_variance, strategies.popular_entropy),
    label=lambda trial, rng: labels.most_suited(labels.list_precision(trial), rng),
    summaries=True,
    smallest_leaf=0.01,
    outsider_weight=0.9,
    half_life=1.0,
)
LITERAL = Recipe(
    strategies=(strategies.popularity, strategies.variance, strategies.popular_entropy),
    label=lambda trial, rng: labels.above_sigma(labels.list_precision(trial), rng),
    summaries=False,
    smallest_leaf=0.0,
    outsider_weight=0.0,
    half_life=np.inf,
)


@dataclass(frozen=True)
class Group:
    members: Ints
    strategy: int
    asked: Ints
    """The lists of the earlier stages."""


def fit(corpus: Corpus, stages: tuple[int, ...], rng: np.random.Generator) -> Adl:
    return Grower.of(corpus, SERVED, rng).grow(stages, rng)


@dataclass(frozen=True)
class Grower:
    """Grows trees over one set of neighbours, for any stage lengths."""

    neighbours: Neighbours
    corpus: Corpus
    """The neighbours' own ratings."""
    trend: Floats
    recipe: Recipe

    @classmethod
    def of(cls, corpus: Corpus, recipe: Recipe, rng: np.random.Generator) -> Grower:
        neighbours, sample = fit_neighbours(corpus, rng)
        trend = strategies.trend(corpus, recipe.half_life).astype(np.float32)
        faded = replace(
            neighbours,
            exposure=neighbours.exposure * trend,
            like_share=neighbours.like_share * trend,
        )
        return cls(faded, sample, trend, recipe)

    def grow(self, stages: tuple[int, ...], rng: np.random.Generator) -> Adl:
        groups = [Group(np.arange(self.corpus.users), 0, np.empty(0, dtype=np.intp))]
        membership = np.zeros((len(stages) + 1, self.corpus.users), dtype=np.int32)
        trees: list[Tree] = []
        rankings, successors = [], []
        # The last tree chooses no list, so its labels come from one more of the last length.
        lengths = zip(stages, [*stages[1:], stages[-1]], strict=True)
        for stage, (length, next_length) in enumerate(lengths):
            for group in groups[len(trees) :]:
                merits = self._merits(group.members)
                ranking = _unasked(merits[group.strategy], group.asked, max(stages) + STAND_INS)
                asked = np.concatenate([group.asked, ranking[:length]])
                lists = [_unasked(merit, asked, next_length) for merit in merits]
                trial = Trial(self.corpus, self.neighbours, stage, group.members, asked, lists)
                tree, given = self._split(trial, rng)

                successor = np.zeros(len(merits), dtype=np.intp)
                for label in np.unique(given).tolist():
                    members = group.members[given == label]
                    successor[label] = membership[stage + 1, members] = len(groups)
                    groups.append(Group(members, label, asked))
                # On a small catalogue the asked items pad the ranking, so all have one length.
                rankings.append(np.concatenate([ranking, group.asked])[: max(stages) + STAND_INS])
                trees.append(tree)
                successors.append(successor)
        return Adl(
            stages,
            plant(trees, successors, np.arange(len(trees))),
            np.array(rankings),
            np.array([group.strategy for group in groups]),
            membership,
            self.neighbours,
            self.recipe.outsider_weight,
        )

    def _merits(self, members: Ints) -> list[Floats]:
        """Each strategy's score for each item. Overall popularity breaks the ties."""
        opinions = Opinions.of(self.corpus, members, self.trend)
        tiebreak = 1e-6 * self.neighbours.popularity
        return [strategy(opinions) + tiebreak for strategy in self.recipe.strategies]

    def _split(self, trial: Trial, rng: np.random.Generator) -> tuple[Tree, Ints]:
        table = answer_table(self.corpus, trial.members, trial.asked, self.neighbours)
        if not self.recipe.summaries:
            table[:, : len(SUMMARIES)] = 0
        model = DecisionTreeClassifier(
            max_depth=TREE_DEPTH,
            min_samples_leaf=max(1, int(self.recipe.smallest_leaf * self.corpus.users)),
            class_weight="balanced",
            random_state=rng.integers(2**31),
        )
        return fit_tree(table, trial.asked, self.recipe.label(trial, rng), model)


def _unasked(merit: Floats, asked: Ints, count: int) -> Ints:
    barred = np.zeros((1, len(merit)), dtype=bool)
    barred[0, asked] = True
    return best(merit, barred, count)[0]
