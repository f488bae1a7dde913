"""ADL, the adaptive dynamic list: after each stage a decision tree picks the user's next group.

Each group has its own list. The last group's members predict the user's ratings. D-Tree is served
by the same class: all its groups have one list, and those of a stage share one tree.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Arrays, Flags, Floats, Ints
from warmstart.methods.forest import Forest
from warmstart.methods.interface import Answers, Forecast
from warmstart.methods.neighbours import Neighbours
from warmstart.methods.ranking import best


@dataclass(frozen=True)
class Adl:
    """Group 0 is everybody. The groups after the last tree have no list and no tree."""

    stages: tuple[int, ...]
    forest: Forest
    rankings: Ints
    """[groups that have a list, length]: the list, followed by stand-ins for barred items."""
    strategy: Ints
    """[groups]: the label that the tree gave its members."""
    membership: Ints
    """[stages + 1, neighbours]: each neighbour's group at the start, and after each tree."""
    neighbours: Neighbours
    outsider_weight: float
    """The factor on the similarity of a neighbour from another group."""
    weighted: bool = True
    """Whether neighbours count by their similarity, or the group's mean is the prediction."""

    def ask(self, answers: Answers, stage: int, barred: Flags) -> list[Ints]:
        length = self.stages[stage]
        ranking = self.rankings[self._path(answers, stage)[-1]]
        allowed = ~np.take_along_axis(barred, ranking, axis=1)
        chosen = allowed & (allowed.cumsum(axis=1) <= length)
        items, ends = ranking[chosen], chosen.sum(axis=1).cumsum().tolist()
        lists: list[Ints] = [items[start:end] for start, end in zip([0, *ends], ends, strict=False)]

        for user in np.flatnonzero(allowed.sum(axis=1) < length):
            spent = barred[[user]]
            spent[0, ranking[user]] = True
            (popular,) = best(self.neighbours.popularity, spent, length - len(lists[user]))
            lists[user] = np.concatenate([lists[user], popular])
        return lists

    def forecast(self, answers: Answers) -> Forecast:
        groups, place = np.unique(self.group(answers), return_inverse=True)
        members = self._members(groups).astype(np.float32)
        if self.weighted:
            affinity = np.maximum(members, self.outsider_weight)[place]
            weights = self.neighbours.nearest(answers, affinity)
            return self.neighbours.weighted_mean(answers, weights)
        score, rating = self.neighbours.mean(csr_array(members))
        return Forecast(score[place], rating[place])

    def influence(self, answers: Answers, items: Ints) -> Floats:
        return self.neighbours.influence(answers, items)

    def group(self, answers: Answers) -> Ints:
        """[users]: the group after as many stages as the user's answers would fill."""
        filled = np.searchsorted(np.cumsum(self.stages), np.diff(answers.starts), side="right")
        return self._path(answers, filled.max(initial=0))[filled, np.arange(len(answers))]

    def to_arrays(self) -> Arrays:
        own = {
            "stages": np.array(self.stages),
            "rankings": self.rankings,
            "strategy": self.strategy,
            "membership": self.membership,
            "outsider_weight": np.array(self.outsider_weight),
            "weighted": np.array(self.weighted),
        }
        return own | self.forest.to_arrays() | self.neighbours.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Adl:
        return cls(
            tuple(arrays["stages"].tolist()),
            Forest.from_arrays(arrays),
            arrays["rankings"],
            arrays["strategy"],
            arrays["membership"],
            Neighbours.from_arrays(arrays),
            float(arrays["outsider_weight"]),
            bool(arrays["weighted"]),
        )

    def _path(self, answers: Answers, trees: int) -> Ints:
        """[trees + 1, users]: each user's group at the start, and after each tree.

        As in training, a tree sees the ratings of the lists that led to it, asked or volunteered.
        Later answers therefore never undo its choice.
        """
        path = np.zeros((trees + 1, len(answers)), dtype=np.intp)
        listed = np.zeros(len(answers.item), dtype=bool)
        for stage, length in enumerate(self.stages[:trees]):
            lists = self.rankings[path[stage], :length]
            listed |= (lists[answers.user] == answers.item[:, None]).any(axis=1)
            so_far = replace(answers, rating=np.where(listed, answers.rating, np.nan))
            path[stage + 1] = self.forest.next_group(path[stage], so_far, self.neighbours)
        return path

    def _members(self, groups: Ints) -> Flags:
        """[groups, neighbours]: who belongs to each. Groups are numbered stage by stage."""
        depth = np.searchsorted(self.membership.max(axis=1), groups)
        members: Flags = self.membership[depth] == groups[:, None]
        return members
