"""The requests and replies of the routes that producers call. The client shares them."""

from typing import Annotated, NotRequired

from pydantic import Field, StrictBool, with_config
from typing_extensions import TypedDict

from warmstart import limits
from warmstart.events import Opening, Recommended, Stamped, Titled
from warmstart.fields import CLOSED, Id, Many, Stars


class Accepted(TypedDict):
    accepted: int


class Answer(Stamped):
    item: Id
    rating: Stars | None
    """Null is "not seen"."""


class QuestionnaireRequest(Opening):
    answers: NotRequired[Many[Answer]]


class Stage(TypedDict):
    stage: int
    """Counted from 1."""
    stages: int
    done: bool
    model: str
    """A version such as `v3`, or `fallback` before any exists."""
    method: str
    items: list[Titled]
    """The stage's open questions."""
    scale: tuple[float, float] | None


@with_config(CLOSED)
class RecommendationsRequest(TypedDict):
    user: Id
    n: NotRequired[Annotated[int, Field(strict=True, ge=1, le=limits.RECOMMENDATIONS)]]
    """The default is 10."""
    exclude: NotRequired[Many[Id]]
    explain: NotRequired[StrictBool]
    """Whether each item says which of the user's answers drove it."""


class RecommendationsReply(TypedDict):
    items: list[Recommended]
    model: str
    method: str


@with_config(CLOSED)
class PredictionsRequest(TypedDict):
    user: Id
    items: Many[Id]


class Predictions(TypedDict):
    ratings: dict[str, float | None]
    """Null only while no rating at all is stored."""
    model: str


@with_config(CLOSED)
class DecisionRequest(TypedDict):
    experiment: Id
    user: Id
    arms: NotRequired[Annotated[Many[Id], Field(min_length=1)]]
    """The arms that are eligible now. The default is all."""


class Decided(TypedDict):
    id: str
    """Send it back as the `decision` of a reward."""
    policy: str
    arm: str
    probability: float
