"""Rules that label the users of a group with the strategy that suits them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.methods.interface import Answers, Forecast
from warmstart.methods.neighbours import Neighbours
from warmstart.methods.ranking import batches, best, rated
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting.trees import UNLABELLED

SIGMA = 0.8
RECOMMENDED = 10


@dataclass(frozen=True)
class Trial:
    """A group's members, and the list that each strategy would give them next."""

    corpus: Corpus
    neighbours: Neighbours
    stage: int
    """The one that they have just answered, counted from 0."""
    members: Ints
    asked: Ints
    lists: Sequence[Ints]

    def outcomes(self, questions: Ints) -> Iterator[tuple[Floats, Answers, Forecast]]:
        """Batches of members: their ratings [users, items], their answers, and the forecast.

        Nobody is their own neighbour, which would give their other ratings away.
        """
        items = np.concatenate([self.asked, questions])
        for batch in batches(len(self.members), self.corpus.items):
            users = self.members[batch]
            seen = self.corpus.seen[users].toarray() > 0
            ratings = np.where(seen, self.corpus.ratings[users].toarray(), np.nan)
            said = ratings[:, items].ravel()
            starts = np.arange(len(users) + 1) * len(items)
            answers = Answers(starts, np.tile(items, len(users)), said, np.ones(len(said), bool))
            others = np.arange(self.corpus.users) != users[:, None]
            weights = self.neighbours.nearest(answers, others.astype(np.float32))
            yield ratings, answers, self.neighbours.weighted_mean(answers, weights)


Precision = Callable[[Trial], Floats]
LabelRule = Callable[[Trial, np.random.Generator], Ints]


def list_precision(trial: Trial) -> Floats:
    """[members, strategies]: |R ∩ T| / |R|, where R is the list and T is what the user likes."""
    shares = np.zeros((trial.corpus.items, len(trial.lists)))
    for share, items in zip(shares.T, trial.lists, strict=True):
        share[items] = 1 / max(len(items), 1)
    precision: Floats = trial.corpus.liked[trial.members] @ shares
    # Rounded, so that eight tenths never add up to more than σ.
    return precision.round(9)


def recommendation_precision(trial: Trial) -> Floats:
    """The same, where R is what would be recommended from the answers to the list."""

    def precision(questions: Ints) -> Iterator[float]:
        for ratings, answers, forecast in trial.outcomes(questions):
            lists = best(forecast.score, rated(answers, trial.corpus.items), RECOMMENDED)
            for own, items in zip(ratings, lists, strict=True):
                yield (own[items] >= trial.corpus.scale.liked).sum() / max(len(items), 1)

    return np.column_stack([list(precision(questions)) for questions in trial.lists])


def above_sigma(precision: Floats, rng: np.random.Generator) -> Ints:
    """The paper's rule: try one strategy at random, and keep it if its precision exceeds σ."""
    users, strategies = precision.shape
    tried = rng.integers(strategies, size=users)
    return np.where(precision[np.arange(users), tried] > SIGMA, tried, UNLABELLED)


def most_suited(merit: Floats, rng: np.random.Generator) -> Ints:
    """The strategy under which each user's z-score in the group is highest. Ties fall at random."""
    standing = (merit - merit.mean(axis=0)) / (merit.std(axis=0) + 1e-9)
    labels: Ints = (standing + 1e-6 * rng.random(merit.shape)).argmax(axis=1)
    return labels
