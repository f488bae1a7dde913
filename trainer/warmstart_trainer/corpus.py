"""The sparse training data that every method is fitted to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Flags, Floats, Ints
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_trainer import exposure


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
    def interviewed(self) -> Flags:
        """[users]: who was asked anything."""
        return np.diff(self.asked.indptr) > 0

    @cached_property
    def report_chance(self) -> Floats:
        """[channels]: the chance that a user who has seen an item rates it; see `exposure`."""
        return exposure.report_chance(*self._reports(np.ones(self.users, dtype=bool)))

    @cached_property
    def popularity(self) -> Floats:
        """[items]: the share of users who have seen each item, however often it was asked."""
        return self.popularity_among(np.ones(self.users, dtype=bool))

    def popularity_among(self, members: Flags) -> Floats:
        """`popularity` within a group, given as a flag for each user."""
        return exposure.seen_rate(*self._reports(members), self.report_chance)

    def _reports(self, members: Flags) -> tuple[Floats, Floats]:
        """[channels, items]: how many members rated each item, and how many had the occasion."""
        history, interviewed = members & ~self.interviewed, members & self.interviewed
        questions = members @ self.asked
        answers = np.bincount(
            self.ratings.indices[self.prompted], members[self.user[self.prompted]], self.items
        )
        reports = [history @ self.seen, interviewed @ self.seen - answers, answers]
        occasions = [np.full(self.items, history.sum()), interviewed.sum() - questions, questions]
        return np.array(reports), np.array(occasions)
