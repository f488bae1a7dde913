"""The posterior method in its serving form."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from warmstart.arrays import Arrays, Flags, Floats, Ints
from warmstart.methods.interface import Answers, Forecast
from warmstart.methods.posterior.belief import Belief, Readout, TasteModel
from warmstart.methods.posterior.peers import Peers, Vote
from warmstart.methods.posterior.questions import most_informative
from warmstart.methods.posterior.score import like_chance, score, seen_chance
from warmstart.scale import Scale

CANDIDATES = 300
"""Questions are weighed among, and peers vote on, this many of the most popular items."""
WELL_KNOWN = 1000
"""This many of the most popular items have ratings enough to tell who chooses to see them."""
RARE = 0.0005
"""Added to a seen rate that is divided by, since a tiny one is mostly chance."""


@dataclass(frozen=True)
class Posterior:
    stages: tuple[int, ...]
    scale: Scale
    model: TasteModel
    peers: Peers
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
        candidates, rest = np.split(self.model.by_popularity, [CANDIDATES])
        belief = self.model.believe(answers)
        lists = most_informative(
            self.model, self.stakes, belief, candidates, barred[:, candidates], count
        )
        return [
            items if len(items) == count else np.concatenate([items, rest[~closed[rest]]])[:count]
            for items, closed in zip(lists, barred, strict=True)
        ]

    def forecast(self, answers: Answers) -> Forecast:
        belief = self.model.believe(answers)
        chance, voted = self.model.answer_chance, self.peers.items
        rating = self._rating_if_seen(belief)
        q = seen_chance(self.model.seen.base, self.model.seen.at(belief.mean))
        like = self._liked(self.model.rating, rating)
        scores = score(q, like, chance)
        scores[:, voted] = score(q[:, voted], like[:, voted], chance, self.peers.vote(answers))
        # Single precision, so that rounding, which varies with the batch, does not break ties.
        return Forecast(scores.astype(np.float32), np.clip(rating, self.scale.low, self.scale.high))

    def influence(self, answers: Answers, items: Ints) -> Floats:
        """How far each score would fall without the answer's part in ẑ and in the peers' vote."""
        belief, votes = self.model.believe(answers), self.peers.vote(answers)
        seen_sway, liked_sway = self.peers.sway(answers, items)
        influence = np.empty(seen_sway.shape)
        for user, (start, stop) in enumerate(pairwise(answers.starts)):
            own, place, taste = slice(start, stop), self.peers.place[items[user]], belief.mean[user]
            vote = Vote(*(part[user, place] * (place >= 0) for part in votes))
            without = Vote(vote.seen - seen_sway[own], vote.liked - liked_sway[own], vote.trust)
            tastes = taste - belief.pull[own] @ belief.covariance[user]
            influence[own] = self._score_at(items[user], taste, vote)
            influence[own] -= self._score_at(items[user], tastes, without)
        return influence

    def to_arrays(self) -> Arrays:
        return {
            "stages": np.array(self.stages),
            "scale": np.array([self.scale.low, self.scale.high]),
            **{f"seen_{part}": array for part, array in self.model.seen._asdict().items()},
            **{f"rating_{part}": array for part, array in self.model.rating._asdict().items()},
            "answer_chance": np.array(self.model.answer_chance),
            "peer_items": self.peers.items,
            "peer_taste": self.peers.taste,
            "peer_history": self.peers.history,
            "like_threshold": np.array(self.like_threshold),
            "stakes": self.stakes,
            "opening": self.opening,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Posterior:
        def readout(name: str) -> Readout:
            return Readout(*(arrays[f"{name}_{part}"] for part in Readout._fields))

        model = TasteModel(readout("seen"), readout("rating"), float(arrays["answer_chance"]))
        return cls(
            tuple(arrays["stages"].tolist()),
            Scale(*arrays["scale"].tolist()),
            model,
            Peers(model, arrays["peer_items"], arrays["peer_taste"], arrays["peer_history"]),
            float(arrays["like_threshold"]),
            arrays["stakes"],
            arrays["opening"],
        )

    def _score_at(self, items: Ints, taste: Floats, vote: Vote) -> Floats:
        seen, rating = self.model.seen.of(items), self.model.rating.of(items)
        q, like = seen_chance(seen.base, seen.at(taste)), self._liked(rating, rating.at(taste))
        return score(q, like, self.model.answer_chance, vote)

    def _rating_if_seen(self, belief: Belief) -> Floats:
        """r̂ = μ + h·ẑ + hᵀSw / p. The last term is what having seen the item would say of z."""
        predicted = self.model.rating.at(belief.mean)
        known = self.model.by_popularity[:WELL_KNOWN]
        seen, rating = self.model.seen.of(known), self.model.rating.of(known)
        loading, habit = rating.loading.astype(np.float32), seen.loading.astype(np.float32)
        for own, covariance in zip(predicted, belief.covariance.astype(np.float32), strict=True):
            own[known] += np.vecdot(loading @ covariance, habit) / (seen.base + RARE)
        return predicted

    def _liked(self, rating: Readout, predicted: Floats) -> Floats:
        return like_chance((predicted - self.like_threshold) / np.sqrt(rating.noise))
