"""Items that a model has too few ratings of. They are asked now and then, to gather some."""

from __future__ import annotations

from dataclasses import dataclass

from xxhash import xxh3_64_intdigest

from warmstart.catalogue import Catalogue
from warmstart.methods.model import Model

ESTABLISHED = 5
"""The ratings at which an item stops being new."""
EXPOSED_SHARE = 0.25
"""The share of users whose very last question is about a new item."""
FEW_ESTABLISHED = 100
"""A model that has fewer, and under half of the catalogue, is young."""
QUESTIONS_PER_NOVELTY = 3


@dataclass(frozen=True)
class Novelties:
    items: list[str]
    """The newest first."""
    young: bool
    """Then all that is not established is new, or the first items asked would stay the only."""

    @classmethod
    def of(cls, model: Model, catalogue: Catalogue) -> Novelties:
        established = {model.items[index] for index in (model.counts >= ESTABLISHED).nonzero()[0]}
        others = [
            (-(item.added or 0), name)
            for name, item in catalogue.items.items()
            if item.available and name not in established
        ]
        young = len(established) < min(FEW_ESTABLISHED, len(others))
        return cls([name for added, name in sorted(others) if added or young], young)

    def for_user(self, user: str, questions: int) -> list[str]:
        """Those to end their questionnaire with. A hash of the user stands in for chance."""
        if self.young:
            turns = range(max(1, questions // QUESTIONS_PER_NOVELTY))
            drawn = (self.items[int(len(self.items) * _chance(user, turn))] for turn in turns)
            return list(dict.fromkeys(drawn))
        if not self.items or (draw := _chance(user) / EXPOSED_SHARE) >= 1:
            return []
        # At a log-uniform rank, so that the newest come up most.
        return [self.items[int((len(self.items) + 1) ** draw) - 1]]


def _chance(user: str, turn: int = 0) -> float:
    return (xxh3_64_intdigest(user.encode(), turn) >> 11) / 2**53
