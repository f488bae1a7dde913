"""The posterior method in its serving form."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr

from warmstart.arrays import Arrays, Flags, Floats, Ints
from warmstart.methods.interface import Answers, Forecast
from warmstart.methods.posterior.belief import Belief, Readout, TasteModel
from warmstart.methods.posterior.questions import most_informative
from warmstart.methods.ranking import best
from warmstart.scale import Scale

CANDIDATES = 300


@dataclass(frozen=True)
class Posterior:
    stages: tuple[int, ...]
    scale: Scale
    model: TasteModel
    stakes: Floats
    opening: Ints

    def ask(self, answers: Answers, stage: int, barred: Flags) -> list[Ints]:
        count = self.stages[stage]
        if (
            len(self.opening) == count
            and not len(answers.item)
            and not barred[:, self.opening].any()
        ):
            return [self.opening] * len(answers)
        candidates = self._by_popularity[:CANDIDATES]
        belief = self.model.believe(answers)
        lists = most_informative(
            self.model, self.stakes, belief, candidates, barred[:, candidates], count
        )
        for user, own in enumerate(lists):
            if len(own) < count:
                rest = self._by_popularity[CANDIDATES:]
                lists[user] = np.concatenate([own, rest[~barred[user, rest]][: count - len(own)]])
        return lists

    def forecast(self, answers: Answers) -> Forecast:
        belief = self.model.believe(answers)
        seen, rating, a = self.model.seen, self.model.rating, self.model.answer_chance
        link = np.array(
            [np.einsum("it,it->i", rating.loading @ own, seen.loading) for own in belief.covariance]
        )
        predicted = rating.at(belief.mean) + link / (seen.base + 0.002)
        q = seen.at(belief.mean)
        user, item = answers.user[answers.asked], answers.item[answers.asked]
        w = seen.loading[item]
        leverage = a * np.einsum("rs,rst,rt->r", w, belief.covariance[user], w) / seen.noise[item]
        said = ~np.isnan(answers.rating[answers.asked]) / a
        q[user, item] = (q[user, item] - leverage * said) / (1 - leverage)
        q = np.clip(q, 0.1 * seen.base + 1e-9, 0.95)
        score = np.log(q / (1 - a * q)) + log_ndtr(
            (predicted - self.scale.liked) / np.sqrt(1.2 * rating.noise)
        )
        return Forecast(np.exp(score), np.clip(predicted, self.scale.low, self.scale.high))

    def influence(self, answers: Answers, items: Ints) -> Floats:
        belief = self.model.believe(answers)
        toward = self.model.rating.loading[items] @ belief.covariance
        return np.einsum("rkt,rt->rk", toward[answers.user], belief.pull)

    def to_arrays(self) -> Arrays:
        readouts = {"seen": self.model.seen, "rating": self.model.rating}
        return {
            "stages": np.array(self.stages),
            "scale": np.array([self.scale.low, self.scale.high]),
            "answer_chance": np.array(self.model.answer_chance),
            "stakes": self.stakes,
            "opening": self.opening,
            **{
                f"{name}_{part}": array
                for name, readout in readouts.items()
                for part, array in readout._asdict().items()
            },
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Posterior:
        seen, rating = (
            Readout(*(arrays[f"{name}_{part}"] for part in Readout._fields))
            for name in ("seen", "rating")
        )
        model = TasteModel(seen, rating, float(arrays["answer_chance"]))
        return cls(
            tuple(arrays["stages"].tolist()),
            Scale(*arrays["scale"].tolist()),
            model,
            arrays["stakes"],
            arrays["opening"],
        )

    @cached_property
    def _by_popularity(self) -> Ints:
        return np.argsort(-self.model.seen.base, kind="stable")
