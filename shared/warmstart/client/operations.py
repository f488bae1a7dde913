"""What a client can do."""

import logging
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypedDict
from urllib.parse import quote

from warmstart.catalogue import ItemChange
from warmstart.client.calls import Caller
from warmstart.client.steps import Steps, operation
from warmstart.errors import ConflictError, OverloadedError, UnavailableError
from warmstart.events import Goal, PostedEvent, Recommended, Reward
from warmstart.methods import MethodName
from warmstart.web.bodies import Stage

logger = logging.getLogger("warmstart.client")

Name: TypeAlias = str | int


class Choice(TypedDict):
    """A decision. For the default arm, every other field is None."""

    id: str | None
    policy: str | None
    arm: str
    probability: float | None


class Operations:
    _caller: Caller

    @operation
    def questionnaire(
        self,
        user: Name,
        answers: Mapping[str, float | None] | None = None,
        *,
        method: MethodName | None = None,
        decision: str | None = None,
        reward_on: Goal | None = None,
    ) -> Steps[Stage]:
        """Start, resume or answer. `answers` maps items to ratings, and None is "not seen"."""
        rated = _stamped({"item": item, "rating": r} for item, r in (answers or {}).items())
        body = _given(method=method, decision=decision, reward_on=reward_on)
        body |= {"user": user, "answers": rated}
        stage: Stage = yield from self._caller.call("POST", "questionnaire", body)
        return stage

    @operation
    def rate(self, user: Name, item: Name, rating: float | None) -> Steps[None]:
        """Log a rating that was made anywhere in the product."""
        event = {"user": user, "item": item, "rating": rating}
        yield from self._caller.call("POST", "ratings", _stamped([event]))

    @operation
    def send_ratings(self, events: Iterable[PostedEvent]) -> Steps[None]:
        """Log events of the ratings topic in one request. If one is refused, all are."""
        yield from self._caller.call("POST", "ratings", _stamped(events))

    @operation
    def recommend(
        self,
        user: Name,
        n: int | None = None,
        *,
        exclude: Sequence[Name] = (),
        explain: bool = False,
    ) -> Steps[list[Recommended]]:
        """The best items that the user has not rated. `explain` adds the answers behind each."""
        body = {"user": user, "exclude": exclude, "explain": explain} | _given(n=n)
        reply = yield from self._caller.call("POST", "recommendations", body)
        return list(reply["items"])

    @operation
    def predict(self, user: Name, items: Sequence[Name]) -> Steps[dict[str, float | None]]:
        """The rating that the user would give each item."""
        reply = yield from self._caller.call("POST", "predictions", {"user": user, "items": items})
        return dict(reply["ratings"])

    @operation
    def decide(
        self,
        experiment: Name,
        user: Name,
        *,
        arms: Sequence[Name] | None = None,
        default: str | None = None,
    ) -> Steps[Choice]:
        """Choose an arm, among `arms` if they are given.

        `default` is the arm when the service is away or the experiment is paused. It is given at
        the first failure, so that a page does not wait for retries.
        """
        caller = self._caller if default is None else replace(self._caller, retries=0)
        body = {"experiment": experiment, "user": user} | _given(arms=arms)
        try:
            choice: Choice = yield from caller.call("POST", "decisions", body, repeatable=False)
        except (UnavailableError, OverloadedError, ConflictError) as error:
            if default is None:
                raise
            logger.warning("%s; the default arm serves", error)
            return Choice(id=None, policy=None, arm=default, probability=None)
        return choice

    @operation
    def reward(self, decision: str | None, reward: float = 1) -> Steps[None]:
        """Say what a decision earned, from 0 to 1. For the default arm's id, do nothing."""
        if decision is not None:
            event = {"decision": decision, "reward": float(reward)}
            yield from self._caller.call("POST", "rewards", _stamped([event]))

    @operation
    def send_rewards(self, events: Iterable[Reward]) -> Steps[None]:
        """Log rewards or whole observations in one request. If one is refused, all are."""
        yield from self._caller.call("POST", "rewards", _stamped(events))

    @operation
    def put_experiment(
        self,
        /,
        name: Name,
        arms: Sequence[Name],
        policies: Mapping[str, Mapping[str, object]],
        **design: object,
    ) -> Steps[None]:
        """Create an experiment, or replace its whole design. This needs the admin key."""
        body = {"arms": arms, "policies": policies, **design}
        yield from self._caller.call("PUT", f"experiments/{_escaped(name)}", body)

    @operation
    def experiment(self, name: Name) -> Steps[dict[str, Any]]:
        """An experiment's design, totals, comparisons and verdict. This needs the admin key."""
        return dict((yield from self._caller.call("GET", f"experiments/{_escaped(name)}")))

    @operation
    def put_items(self, items: Iterable[ItemChange]) -> Steps[None]:
        """Add items, or change their titles or availability. This needs the admin key."""
        yield from self._caller.call("PUT", "items", list(items))

    @operation
    def forget(self, user: Name) -> Steps[None]:
        """Erase a user's questionnaire and ratings. This needs the admin key."""
        yield from self._caller.call("DELETE", f"users?user={_escaped(user)}")


def _stamped(events: Iterable[Mapping[str, object]]) -> list[dict[str, object]]:
    """With an id and a time that every retry repeats, so that it changes nothing."""
    now = time.time()
    return [{"id": uuid.uuid4().hex, "time": now, **event} for event in events]


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _escaped(name: Name) -> str:
    # `quote` leaves dots, and a path of `..` would be resolved before it is sent.
    return quote(str(name), safe="").replace(".", "%2E")
