"""Decision trees as arrays, which send each user from one group to the next."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from warmstart.arrays import Arrays, Floats, Ints
from warmstart.methods.interface import Answers
from warmstart.methods.neighbours import Neighbours

SUMMARIES = ("mean rating", "median rating", "mean popularity of the rated items")
UNRATED = -2.0
"""Features run from 0 to 1, so a threshold between one of them and this is always negative."""
LEAF = -1


@dataclass(frozen=True)
class Forest:
    """Every group's tree. A leaf is its own child, so a walk may go on past it."""

    root: Ints
    """[groups that have a tree]: its first node."""
    feature: Ints
    """[nodes]: `LEAF`, an index into `SUMMARIES`, or an item's index after them."""
    threshold: Floats
    children: Ints
    """[nodes, 2]: where to go at or below the threshold, and above it."""
    leads_to: Ints
    """[nodes]: the group that a leaf's users join."""

    def next_group(self, group: Ints, answers: Answers, neighbours: Neighbours) -> Ints:
        """[users]: where the tree of each user's group sends them."""
        table = features(answers, self._items, neighbours)
        users, node = np.arange(len(answers)), self.root[group]
        while (self.feature[node] != LEAF).any():
            above = table[users, self._column[node]] > self.threshold[node]
            node = self.children[node, above.astype(np.intp)]
        return self.leads_to[node]

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Forest:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    @cached_property
    def _items(self) -> Ints:
        """Those that some node tests."""
        return np.unique(self.feature[self.feature >= len(SUMMARIES)]) - len(SUMMARIES)

    @cached_property
    def _column(self) -> Ints:
        """[nodes]: where each node's feature is in the table of `_items`."""
        return np.searchsorted(feature_ids(self._items), self.feature)


def feature_ids(items: Ints) -> Ints:
    """The `Forest.feature` of each column of `features`."""
    return np.concatenate([np.arange(len(SUMMARIES)), items + len(SUMMARIES)])


def features(answers: Answers, items: Ints, neighbours: Neighbours) -> Floats:
    """[users, summaries + items], with ratings from 0 to 1."""
    low, high = neighbours.bounds
    rated = ~np.isnan(answers.rating)
    user, item = answers.user[rated], answers.item[rated]
    rating = ((answers.rating[rated] - low) / (high - low)).clip(0, 1)
    table = np.full((len(answers), len(SUMMARIES) + len(items)), UNRATED, dtype=np.float32)

    raters, start, count = np.unique(user, return_index=True, return_counts=True)
    ordered = rating[np.argsort(user + rating / 2)]
    table[raters, 0] = np.add.reduceat(ordered, start) / count
    table[raters, 1] = (ordered[start + (count - 1) // 2] + ordered[start + count // 2]) / 2
    table[raters, 2] = np.bincount(user, neighbours.popularity[item])[raters] / count

    column = np.zeros(len(neighbours.popularity), dtype=np.intp)
    column[items] = len(SUMMARIES) + np.arange(len(items))
    tested = column[item] > 0
    table[user[tested], column[item[tested]]] = rating[tested]
    return table
