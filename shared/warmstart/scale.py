"""The range that ratings lie in, and where "liked" begins."""

from __future__ import annotations

import math
from dataclasses import dataclass

from warmstart.errors import InvalidInputError


@dataclass(frozen=True, slots=True)
class Scale:
    """Ratings run from `low` to `high`. One in the top quarter of that range is "liked".

    >>> Scale.parse("1:5").liked
    4.0
    """

    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> Scale:
        try:
            low, high = map(float, text.split(":"))
        except ValueError:
            low = high = math.nan
        if not -math.inf < low < high < math.inf:
            raise InvalidInputError(f"a scale is LOW:HIGH, such as 1:5, not {text!r}")
        return cls(low, high)

    @property
    def liked(self) -> float:
        return self.low + 0.75 * (self.high - self.low)

    def __contains__(self, rating: float) -> bool:
        return self.low <= rating <= self.high

    def __str__(self) -> str:
        return f"{self.low:g}:{self.high:g}"
