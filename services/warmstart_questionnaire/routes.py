"""The questionnaire service's HTTP routes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from warmstart import limits
from warmstart.backend import Backend
from warmstart.catalogue import ItemChange
from warmstart.errors import ConflictError, ForbiddenError, InvalidInputError
from warmstart.events import Forget, PostedEvent, Topic
from warmstart.fields import Id, Many, each_in_place
from warmstart.health import Watch
from warmstart.interviews.advisor import Advisor
from warmstart.interviews.profile import Profile
from warmstart.interviews.stages import RECOMMENDATIONS
from warmstart.log.interface import message
from warmstart.methods.fallback import FALLBACK
from warmstart.web import bodies
from warmstart.web.endpoint import Access, endpoint
from warmstart_questionnaire.advisors import Advisors
from warmstart_questionnaire.consumer import check_rating

ItemChanges: TypeAlias = Annotated[
    list[ItemChange], Field(max_length=limits.ITEMS_PER_REQUEST, fail_fast=True)
]


class Routes:
    def __init__(self, backend: Backend, watch: Watch, advisors: Advisors) -> None:
        self._backend = backend
        self._watch = watch
        self._advisors = advisors

    @endpoint("POST", "/v1/ratings", Access.PRODUCER)
    async def post_ratings(
        self, body: PostedEvent | Many[PostedEvent], caller: Access
    ) -> bodies.Accepted:
        """Log one event of the ratings topic, or many. `forget` needs the admin key."""
        events = body if isinstance(body, list) else [body]
        if caller < Access.ADMIN and any(event.get("type") == "forget" for event in events):
            raise ForbiddenError("type: forgetting a user needs the admin key")
        await self._check_scale(events)
        await self._append(events)
        return {"accepted": len(events)}

    @endpoint("POST", "/v1/questionnaire", Access.PRODUCER)
    async def questionnaire(self, body: bodies.QuestionnaireRequest) -> bodies.Stage:
        """Start, resume or answer a user's questionnaire, and get its open questions."""
        user, answers = body["user"], body.pop("answers", [])
        await self._check_scale(answers, "answers.")
        await self._append([{"type": "start", **body}, *({"user": user, **a} for a in answers)])
        interview = (await self._profile(user)).interview
        if not interview:
            raise ConflictError("user: this user has just been forgotten")
        catalogue = await self._backend.catalogue()
        version = interview.version if interview.status == "open" else await self._live()
        model = (await self._advisors.get(version, catalogue)).model
        stages = len(model.methods[model.resolve(interview.method)].stages)
        scale = self._backend.control.current.scale
        return {
            "stage": min(interview.stage + 1, stages),
            "stages": stages,
            "done": interview.status != "open",
            "model": interview.version,
            "method": interview.method,
            "items": catalogue.titled(interview.questions if interview.status == "open" else ()),
            "scale": (scale.low, scale.high) if scale else None,
        }

    @endpoint("POST", "/v1/recommendations", Access.PRODUCER)
    async def recommend(self, body: bodies.RecommendationsRequest) -> bodies.RecommendationsReply:
        """The best items that the user has not rated, from all that they have said so far."""
        count, explain = body.get("n", RECOMMENDATIONS), body.get("explain", False)
        if explain and count > limits.EXPLAINED:
            raise InvalidInputError(f"n: with `explain` it is at most {limits.EXPLAINED}")
        profile, advisor, method = await self._advise(body["user"])
        exclude = set(body.get("exclude", ()))
        [items] = advisor.recommendations(method, [profile], count, exclude, explain)
        return {"items": items, "model": advisor.model.version, "method": method}

    @endpoint("POST", "/v1/predictions", Access.PRODUCER)
    async def predict(self, body: bodies.PredictionsRequest) -> bodies.Predictions:
        """The rating that the user would give each item."""
        profile, advisor, method = await self._advise(body["user"])
        ratings = advisor.predictions(method, profile, body["items"])
        return {"ratings": ratings, "model": advisor.model.version}

    @endpoint("PUT", "/v1/items", Access.ADMIN)
    async def put_items(self, body: ItemChanges) -> bodies.Accepted:
        """Add items, or change their titles or availability. Other items stay as they are."""
        await self._backend.change_items(body)
        return {"accepted": len(body)}

    @endpoint("DELETE", "/v1/users", Access.ADMIN)
    async def forget_user(self, user: Id) -> bodies.Accepted:
        """Erase a user's questionnaire and ratings, and ignore their older events from now on."""
        forget = Forget(type="forget", user=user)
        await self._backend.log.append(Topic.RATINGS, [message(user, forget)])
        await self._profile(user)
        return {"accepted": 1}

    @endpoint("GET", "/v1/funnel", Access.ADMIN)
    async def funnel(self) -> dict[str, dict[str, int]]:
        """For each method: users who `started`, reached `stage N`, `finished`, `left` or
        `exhausted` the items, and questions `asked`, `rated` or `unseen`."""
        funnel: dict[str, dict[str, int]] = {}
        for name, count in sorted((await self._backend.profiles.counters()).items()):
            if name.startswith("funnel:"):
                _, method, step = name.split(":")
                funnel.setdefault(method, {})[step] = count
        return funnel

    async def _check_scale(self, events: Sequence[Mapping[str, Any]], field: str = "") -> None:
        scale = (await self._backend.control.refresh()).scale
        each_in_place(lambda event: check_rating(event.get("rating"), scale), events, field)

    async def _append(self, events: Sequence[Mapping[str, Any]]) -> None:
        self._watch.admit(Topic.RATINGS)
        await self._backend.log.append(Topic.RATINGS, [message(e["user"], e) for e in events])

    async def _profile(self, user: str) -> Profile:
        """With every event that this process has accepted for the user."""
        partition = self._backend.profiles.partition_of(user)
        end = self._backend.log.appended[Topic.RATINGS].get(partition, 0)
        await self._backend.progress.reach(Topic.RATINGS, {partition: end}, patience=20)
        return (await self._backend.profiles.get_in(partition, [user]))[user]

    async def _advise(self, user: str) -> tuple[Profile, Advisor, str]:
        """A user in mid-questionnaire keeps their model. Everyone else gets the live one."""
        profile = await self._profile(user)
        interview = profile.open_interview
        kept = interview.version if interview else FALLBACK
        version = await self._live() if kept == FALLBACK else kept
        advisor = await self._advisors.get(version, await self._backend.catalogue())
        wish = profile.interview.wish if profile.interview else None
        return profile, advisor, advisor.model.resolve(wish)

    async def _live(self) -> str:
        return (await self._backend.control.refresh()).live or FALLBACK
