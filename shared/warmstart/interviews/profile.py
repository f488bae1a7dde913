"""All that is stored about one user. Fields are stored by position, so add new ones at the end."""

from typing import Literal, TypeAlias

import msgspec

from warmstart.events import Goal

Entry: TypeAlias = tuple[float | None, float, bool]
"""The rating or None for "not seen", its time, and whether a questionnaire asked for it."""

Status: TypeAlias = Literal["open", "finished", "left", "exhausted"]
"""One that the user `left`, or that `exhausted` the items to ask, can be taken up again."""


class Interview(msgspec.Struct, array_like=True, gc=False):
    version: str
    method: str
    """The one in use."""
    wish: str | None
    """The method that the caller asked for."""
    active: float
    """When the user was last heard from, by time of arrival."""
    status: Status = "open"
    stage: int = 0
    questions: list[str] = []
    """Those of this stage that have no answer yet."""
    passed: list[str] = []
    """Those of earlier stages that got no answer."""
    heard: bool = False
    """Whether the user has rated anything during this stage."""
    emitted: int = 0
    decision: str | None = None
    """A decision whose reward is still to be earned."""
    reward_on: Goal = "like"
    recommended: list[str] = []


class Profile(msgspec.Struct, array_like=True, gc=False):
    user: str = ""
    ratings: dict[str, Entry] = {}
    interview: Interview | None = None
    forgotten: float = 0.0
    """Events from before this time are ignored."""

    @property
    def record(self) -> dict[str, Entry]:
        """The ratings, and as "not seen" at no time, the questions that closed without an answer.

        Without those, training would find that every question gets a rating.
        """
        if not (interview := self.interview):
            return self.ratings
        closed = interview.passed + (interview.questions if interview.status != "open" else [])
        return dict.fromkeys(closed, (None, 0.0, True)) | self.ratings

    @property
    def open_interview(self) -> Interview | None:
        return self.interview if self.interview and self.interview.status == "open" else None
