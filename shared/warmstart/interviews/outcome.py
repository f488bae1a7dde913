"""What goes into the stage rules, and what comes out besides the changed profiles."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TypeAlias

import msgspec
from xxhash import xxh3_128_hexdigest

from warmstart.events import (
    Close,
    Forget,
    History,
    Questions,
    Rating,
    Recommendations,
    Reward,
    Start,
)
from warmstart.interviews.profile import Interview, Profile

UserEvent: TypeAlias = Rating | Start | Close | Forget | History


class Turn(msgspec.Struct, gc=False):
    event: UserEvent
    arrived: float
    live: str
    """The version that new users got at this point of the log."""
    offset: int = 0

    @property
    def time(self) -> float:
        return self.event.get("time", self.arrived)


@dataclass
class Outcome:
    questions: list[Questions] = field(default_factory=list)
    recommendations: list[Recommendations] = field(default_factory=list)
    rewards: list[Reward] = field(default_factory=list)
    refused: list[tuple[Turn, str]] = field(default_factory=list)
    changes: list[tuple[str, float | None, float | None]] = field(default_factory=list)
    """Each changed rating, as (item, before, after)."""
    funnel: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Counts by method and step."""

    def reward(self, profile: Profile, interview: Interview, time: float) -> None:
        """It carries its time, so that a lagging worker does not make it late."""
        if decision := interview.decision:
            self.rewards.append(Reward(decision=decision, user=profile.user, reward=1, time=time))
            interview.decision = None


def next_id(profile: Profile, interview: Interview) -> str:
    """An event id that comes out the same when the log is processed again."""
    interview.emitted += 1
    name = f"{interview.emitted} {interview.version} {profile.forgotten:f} {profile.user}"
    return xxh3_128_hexdigest(name.encode())
