"""The sparse training data that every method is fitted to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Flags, Floats, Ints
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_trainer.exposure import Exposure, fit_exposure


@dataclass(frozen=True)
class Corpus:
    """Matrices of [users, items], sorted by item within a user.

    Items keep the indices of `Ratings.items`, so some may have no rating. Users without a row are
    dropped, but one whose every answer was "not seen" stays.
    """

    scale: Scale
    ratings: csr_array
    """Real ratings only. A stored zero is a rating, so read `seen` to know what was rated."""
    time: Floats | None
    """When each of `ratings.data` was given."""
    prompted: Flags
    """Whether a questionnaire asked for each of `ratings.data`."""
    asked: csr_array
    """One for each question that was put, whether it got a rating or "not seen"."""

    @classmethod
    def of(cls, ratings: Ratings, scale: Scale) -> Corpus:
        items = len(ratings.items)
        present = np.bincount(ratings.user, minlength=len(ratings.users)) > 0
        order = np.argsort(ratings.user.astype(np.int64) * items + ratings.item, kind="stable")
        unseen = np.isnan(ratings.rating)
        asked = unseen if ratings.asked is None else unseen | ratings.asked

        def matrix(rows: Ints, values: Floats) -> csr_array:
            counts = np.bincount(ratings.user[rows], minlength=len(present))[present]
            starts = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
            layout = (values, ratings.item[rows].astype(np.int32), starts)
            return csr_array(layout, shape=(len(counts), items))

        real, questions = order[~unseen[order]], order[asked[order]]
        return cls(
            scale,
            matrix(real, ratings.rating[real].astype(float, copy=False)),
            None if ratings.time is None else ratings.time[real],
            asked[real],
            matrix(questions, np.ones(len(questions))),
        )

    @property
    def users(self) -> int:
        return self.ratings.shape[0]

    @property
    def items(self) -> int:
        return self.ratings.shape[1]

    @cached_property
    def user(self) -> Ints:
        """The user of each of `ratings.data`."""
        return np.repeat(np.arange(self.users, dtype=np.int32), np.diff(self.ratings.indptr))

    @cached_property
    def seen(self) -> csr_array:
        """One for each rating."""
        return self.holding(np.ones(self.ratings.nnz))

    @cached_property
    def liked(self) -> csr_array:
        """One for each rating that is a like, and a stored zero for the others."""
        return self.holding((self.ratings.data >= self.scale.liked).astype(float))

    def holding(self, values: Floats) -> csr_array:
        """A matrix with `values` in the places of `ratings.data`. It shares their indices."""
        layout = (values, self.ratings.indices, self.ratings.indptr)
        return csr_array(layout, shape=self.ratings.shape)

    @cached_property
    def exposure(self) -> Exposure:
        return fit_exposure(self.seen, self.asked)

    @property
    def popularity(self) -> Floats:
        """[items]: the share of users who have seen each item, however often it was asked."""
        return self.exposure.popularity

    @cached_property
    def worth(self) -> Floats:
        """[items]: the factor that undoes the extra ratings that an item got by being asked."""
        return np.asarray(self.popularity * self.users / np.maximum(self.seen.sum(axis=0), 1))

    @cached_property
    def unprompted(self) -> csr_array:
        """`seen` as it might have been had nobody been asked: it keeps one answer in `lift`."""
        if not self.prompted.any():
            return self.seen
        luck = np.random.default_rng(0).random(len(self.prompted))
        kept = self.holding(1.0 * (~self.prompted | (luck * self.exposure.lift < 1))).copy()
        kept.eliminate_zeros()
        return kept
