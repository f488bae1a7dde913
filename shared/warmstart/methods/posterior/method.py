"""The posterior method in its serving form."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from warmstart.arrays import Arrays, Flags, Floats, Ints
from warmstart.methods.interface import Answers, Forecast
from warmstart.methods.posterior.belief import Belief, Readout, TasteModel
from warmstart.methods.posterior.questions import most_informative
from warmstart.scale import Scale

CANDIDATES = 300
"""Questions are weighed among this many of the most popular items."""
WELL_KNOWN = 1000
"""This many of the most popular items have ratings enough to tell who chooses to see them."""
LEAST_LIFT, MOST_SEEN = 0.1, 0.95
STEEPNESS = 1.5
"""A logistic curve of this slope is close to a normal one a little wider than the noise."""
RARE = 0.0005
"""Added to a seen rate that is divided by, since a tiny one is mostly chance."""


@dataclass(frozen=True)
class Posterior:
    stages: tuple[int, ...]
    scale: Scale
    model: TasteModel
    like_threshold: float
    """t: halfway between the ratings on either side of "liked"."""
    stakes: Floats
    """[traits, traits]: M, as in `questions`."""
    opening: Ints
    """The first stage for a user of whom nothing is known."""

    def ask(self, answers: Answers, stage: int, barred: Flags) -> list[Ints]:
        count = self.stages[stage]
        strangers = not len(answers.item) and not barred[:, self.opening].any()
        if strangers and count == len(self.opening):
            return [self.opening] * len(answers)
        candidates, rest = np.split(self._by_popularity, [CANDIDATES])
        belief = self.model.believe(answers)
        lists = most_informative(
            self.model, self.stakes, belief, candidates, barred[:, candidates], count
        )
        return [
            items if len(items) == count else np.concatenate([items, rest[~closed[rest]]])[:count]
            for items, closed in zip(lists, barred, strict=True)
        ]

    def forecast(self, answers: Answers) -> Forecast:
        """The score is the chance of having seen an item, not yet rated it, and liked it."""
        belief = self.model.believe(answers)
        rating = self._rating_if_seen(belief)
        seen = _seen_chance(self.model.seen, self.model.seen.at(belief.mean))
        unrated = seen / (1 - self.model.answer_chance * seen)
        score = unrated * self._liked(self.model.rating, rating)
        # Single precision, so that rounding, which varies with the batch, does not break ties.
        return Forecast(score.astype(np.float32), np.clip(rating, self.scale.low, self.scale.high))

    def influence(self, answers: Answers, items: Ints) -> Floats:
        """Each answer's shift of ẑ, along the gradient of the item's log score."""
        belief = self.model.believe(answers)
        seen, rating = self.model.seen.of(items), self.model.rating.of(items)
        taste = belief.mean[:, None]
        q = _seen_chance(seen, seen.base + np.vecdot(seen.loading, taste))
        like = self._liked(rating, rating.base + np.vecdot(rating.loading, taste))
        by_seen = 1 / (q * (1 - self.model.answer_chance * q))
        by_rating = STEEPNESS * (1 - like) / np.sqrt(rating.noise)
        gradient = by_seen[..., None] * seen.loading + by_rating[..., None] * rating.loading
        toward = gradient @ belief.covariance
        return np.asarray(np.vecdot(toward[answers.user], belief.pull[:, None]))

    def to_arrays(self) -> Arrays:
        return {
            "stages": np.array(self.stages),
            "scale": np.array([self.scale.low, self.scale.high]),
            **{f"seen_{part}": array for part, array in self.model.seen._asdict().items()},
            **{f"rating_{part}": array for part, array in self.model.rating._asdict().items()},
            "answer_chance": np.array(self.model.answer_chance),
            "like_threshold": np.array(self.like_threshold),
            "stakes": self.stakes,
            "opening": self.opening,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Posterior:
        def readout(name: str) -> Readout:
            return Readout(*(arrays[f"{name}_{part}"] for part in Readout._fields))

        return cls(
            tuple(arrays["stages"].tolist()),
            Scale(*arrays["scale"].tolist()),
            TasteModel(readout("seen"), readout("rating"), float(arrays["answer_chance"])),
            float(arrays["like_threshold"]),
            arrays["stakes"],
            arrays["opening"],
        )

    def _rating_if_seen(self, belief: Belief) -> Floats:
        """r̂ = μ + h·ẑ + hᵀSw / p. The last term is what having seen the item would say of z."""
        predicted = self.model.rating.at(belief.mean)
        known = self._by_popularity[:WELL_KNOWN]
        seen, loading = self.model.seen.of(known), self.model.rating.loading[known]
        for own, covariance in zip(predicted, belief.covariance, strict=True):
            own[known] += np.vecdot(loading @ covariance, seen.loading) / (seen.base + RARE)
        return predicted

    def _liked(self, rating: Readout, predicted: Floats) -> Floats:
        return like_chance((predicted - self.like_threshold) / np.sqrt(rating.noise))

    @cached_property
    def _by_popularity(self) -> Ints:
        return np.argsort(-self.model.seen.base, kind="stable")


def like_chance(margin: Floats) -> Floats:
    """For a rating expected `margin` deviations above the threshold. tanh cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * STEEPNESS * margin))


def _seen_chance(seen: Readout, linear: Floats) -> Floats:
    """q. The linear estimate can pass zero, where the order of popularity is the best guide."""
    return np.clip(linear, LEAST_LIFT * seen.base + 1e-9, MOST_SEEN)
