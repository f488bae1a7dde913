"""The paper's split: the users with most votes train, and some of the others test."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from warmstart.errors import TooLittleDataError
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.protocol import Panel, split

TRAINING_USERS, TEST_USERS = 3_000, 340
LARGEST_TRAINING_SHARE = 0.6
FEWEST_USERS = 100


@dataclass(frozen=True)
class Cohorts:
    training: Corpus
    validation: Panel
    """They judge the genetic search, so that it never sees the test users."""
    test: Panel

    @classmethod
    def of(cls, ratings: Ratings, scale: Scale, seed: int) -> Cohorts:
        votes = np.bincount(ratings.user[~np.isnan(ratings.rating)], minlength=len(ratings.users))
        if (users := np.count_nonzero(votes)) < FEWEST_USERS:
            raise TooLittleDataError(
                f"the paper's experiments need ratings from {FEWEST_USERS} users, not {users}"
            )
        size = min(TRAINING_USERS, int(LARGEST_TRAINING_SHARE * users))
        trains = np.isin(ratings.user, np.argsort(-votes, kind="stable")[:size])
        training = Corpus.of(ratings.where(trains), scale)
        unknown = training.popularity == 0
        others = ratings.where(~trains & ~unknown[ratings.item])
        others, test = split(others, scale, f"test {seed} ", TEST_USERS)
        _, validation = split(others, scale, f"validation {seed} ", TEST_USERS)
        return cls(training, replace(validation, unknown=unknown), replace(test, unknown=unknown))

    @property
    def scaled_down(self) -> bool:
        return self.training.users < TRAINING_USERS
