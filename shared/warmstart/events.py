"""Every topic, and the events that it carries."""

from enum import StrEnum
from typing import Annotated, Any, Literal, NotRequired, TypeAlias

from pydantic import Discriminator, Field, Tag, with_config
from typing_extensions import TypedDict

from warmstart.fields import CLOSED, Id, Share, Stars, Time
from warmstart.methods import MethodName


class Topic(StrEnum):
    RATINGS = "ratings"
    REWARDS = "rewards"
    DECISIONS = "decisions"
    QUESTIONS = "questions"
    RECOMMENDATIONS = "recommendations"
    DEAD_LETTERS = "dead-letters"


CONSUMED = (Topic.RATINGS, Topic.DECISIONS, Topic.REWARDS)
"""The topics that the services apply to their state."""

Goal: TypeAlias = Literal["like", "finish"]


@with_config(CLOSED)
class Stamped(TypedDict):
    id: NotRequired[Id]
    """An event that is sent again with the same id takes effect once."""
    time: NotRequired[Time]
    """When it happened. The default is the time of arrival."""


class Rating(Stamped):
    """A user's rating of an item, asked for or not. The latest by time stands."""

    type: NotRequired[Literal["rating"]]
    user: Id
    item: Id
    rating: Stars | None
    """Null is "not seen"."""


@with_config(CLOSED)
class Opening(TypedDict):
    user: Id
    method: NotRequired[MethodName]
    """The default is the live version's own choice."""
    decision: NotRequired[Id]
    """A bandit decision, which this questionnaire rewards."""
    reward_on: NotRequired[Goal]
    """What earns that reward: liking a recommended item (the default), or finishing."""


class Start(Opening, Stamped):
    """Begin a user's questionnaire, or take up one that they left."""

    type: Literal["start"]


class Close(Stamped):
    """The user has been quiet, so their open stage closes."""

    type: Literal["close"]
    user: Id
    idle_since: NotRequired[Time]
    """If given, the stage stays open when the user has been heard from since."""


class Forget(Stamped):
    """Erase a user, and ignore every event of theirs from before this one."""

    type: Literal["forget"]
    user: Id


class History(Stamped):
    """Imported ratings as (item, rating, time, asked). They start no questionnaire."""

    type: Literal["history"]
    user: Id
    ratings: list[tuple[Id, Stars | None, Time, bool]]


class Switch(Stamped):
    """Written by the service: new users of this partition get this version from here on."""

    type: Literal["switch"]
    version: Id


def _rating_kind(event: Any) -> str | None:
    return f"<{event.get('type', 'rating')}>" if isinstance(event, dict) else None


def _by_type(kinds: str) -> Discriminator:
    fault = f"an event is a JSON object whose type is {kinds}"
    return Discriminator(_rating_kind, custom_error_type="invalid", custom_error_message=fault)


_Rating: TypeAlias = Annotated[Rating, Tag("<rating>")]
_Start: TypeAlias = Annotated[Start, Tag("<start>")]
_Close: TypeAlias = Annotated[Close, Tag("<close>")]
_Forget: TypeAlias = Annotated[Forget, Tag("<forget>")]
_History: TypeAlias = Annotated[History, Tag("<history>")]
_Switch: TypeAlias = Annotated[Switch, Tag("<switch>")]

PostedEvent: TypeAlias = Annotated[
    _Rating | _Start | _Close | _Forget, _by_type("rating (the default), start, close or forget")
]
RatingsEvent: TypeAlias = Annotated[
    _Rating | _Start | _Close | _Forget | _History | _Switch,
    _by_type("rating (the default), start, close, forget, history or switch"),
]


class Reward(Stamped):
    """The outcome of a `decision`, or a whole observation of an `experiment` and an `arm`."""

    reward: Share
    decision: NotRequired[Id]
    experiment: NotRequired[Id]
    arm: NotRequired[Id]
    policy: NotRequired[Id]
    """Without it, every policy learns from the observation, and no comparison counts it."""
    user: NotRequired[Id]
    """Without it, a comparison takes each observation for a different user."""


@with_config(CLOSED)
class Decision(TypedDict):
    """An arm that was chosen for a user, and the probability with which it was chosen."""

    id: Id
    experiment: Id
    user: Id
    policy: Id
    arm: Id
    probability: Share
    time: Time


class Titled(TypedDict):
    id: str
    title: str


class Reason(Titled):
    rating: float | None


class Recommended(Titled):
    score: float
    predicted_rating: float | None
    because: NotRequired[list[Reason]]


class Questions(TypedDict):
    """The open questions of a user's stage."""

    id: str
    user: str
    stage: Annotated[int, Field(ge=1)]
    model: str
    method: str
    items: list[Titled]


class Recommendations(TypedDict):
    """What a user is offered at the end of their questionnaire."""

    id: str
    user: str
    model: str
    method: str
    items: list[Recommended]


class DeadLetter(TypedDict):
    """An event that was refused, with where it came from and why."""

    id: str
    topic: str
    partition: int
    offset: int
    time: float
    reason: str
    original: str | None
    original_base64: str | None
    truncated: bool
