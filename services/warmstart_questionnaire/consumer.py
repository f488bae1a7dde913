"""Applies the ratings topic: reads users, calls the stage rules, and says what to store."""

import asyncio
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

from pydantic import TypeAdapter

from warmstart import metrics
from warmstart.backend import Backend
from warmstart.catalogue import Catalogue
from warmstart.commit.changes import Changes
from warmstart.commit.consumer import Admitted
from warmstart.errors import InvalidInputError
from warmstart.events import Close, RatingsEvent, Switch, Topic
from warmstart.interviews.outcome import Outcome, Turn
from warmstart.interviews.profile import Profile
from warmstart.interviews.stages import advance
from warmstart.log.interface import Record, route_of
from warmstart.methods.fallback import FALLBACK
from warmstart.scale import Scale
from warmstart.state import keys
from warmstart.state.profiles import encode, field_of
from warmstart.state.store import Argument
from warmstart_questionnaire.advisors import Advisors

Effect: TypeAlias = tuple[Any, Record]

CLOSES_AT_ONCE = 5000
SHORT_BATCH = 16
"""Up to this many events, the rules take less time than handing them to a thread."""


def check_rating(rating: float | None, scale: Scale | None) -> None:
    if scale and rating is not None and rating not in scale:
        raise InvalidInputError(f"rating: {rating:g} is outside the scale {scale}")


class RatingsConsumer:
    topic = Topic.RATINGS
    schema: TypeAdapter[Any] = TypeAdapter(RatingsEvent)

    def __init__(self, backend: Backend, advisors: Advisors) -> None:
        self._backend = backend
        self._advisors = advisors
        self._control = backend.control.current
        self._catalogue = Catalogue({})
        self.horizon = backend.settings.dedup_seconds

    async def refresh(self) -> None:
        self._control, self._catalogue = await asyncio.gather(
            self._backend.control.refresh(), self._backend.catalogue()
        )

    def admit(self, event: Any, record: Record) -> Admitted[Effect]:
        if "rating" in event:
            check_rating(event["rating"], self._control.scale)
        elif event["type"] == "history":
            for _, rating, _, _ in event["ratings"]:
                check_rating(rating, self._control.scale)
        elif event["type"] == "switch":
            if all(version.name != event["version"] for version in self._control.versions):
                raise InvalidInputError("version: there is no such version")
            return None, event.get("id"), (event, record)
        user = event["user"]
        identity = f"{len(user)}:{user}{event['id']}" if "id" in event else None
        return route_of(user.encode()), identity, (event, record)

    async def apply(self, effects: list[Effect], changes: Changes) -> None:
        summary = keys.summary(changes.partition)
        stored = await self._backend.store.call("HGETALL", summary)
        live = first_live = stored.get(b"live", b"").decode()
        versions = {live or FALLBACK}
        turns: dict[str, list[Turn]] = defaultdict(list)
        for event, record in effects:
            if "user" in event:
                turn = Turn(event, record.timestamp / 1000, live or FALLBACK, record.offset)
                turns[event["user"]].append(turn)
            else:
                versions.add(live := event["version"])
                changes.add("HSET", summary, "live", live, "announced", live)

        profiles = await self._backend.profiles.get_in(changes.partition, list(turns))
        open_before = _open_versions(profiles)
        advisors = {
            version: await self._advisors.get(
                version, self._catalogue, (event["item"] for event, _ in effects if "item" in event)
            )
            for version in versions | open_before.keys()
        }
        rules = profiles, turns, advisors, self._catalogue, self._control.scale
        short = len(effects) <= SHORT_BATCH
        outcome = advance(*rules) if short else await asyncio.to_thread(advance, *rules)

        _store_profiles(profiles, changes)
        _store_open_counts(stored, open_before, _open_versions(profiles), changes)
        _store_counters(outcome, changes)
        if not first_live:
            _store_popularity(outcome, changes)
        _emit(outcome, effects, changes)

    async def tend(self, changes: Changes) -> None:
        """What depends on the clock or on the live model enters through the log, like the rest."""
        store, partition = self._backend.store, changes.partition
        live, summary = self._control.live, keys.summary(partition)
        if live and live.encode() != await store.call("HGET", summary, "announced"):
            await self._advisors.get(live, self._catalogue)
            switch = Switch(type="switch", id=secrets.token_hex(12), version=live)
            changes.emit(Topic.RATINGS, live, switch, route=partition)
            changes.add("HSET", summary, "announced", live)

        activity, quiet = (
            keys.activity(partition),
            time.time() - self._backend.settings.quiet_seconds,
        )
        limit = ("LIMIT", 0, CLOSES_AT_ONCE)
        idle = await store.call("ZRANGE", activity, 0, quiet, "BYSCORE", *limit)
        profiles = await self._backend.profiles.get_in(partition, [user.decode() for user in idle])
        for user, profile in profiles.items():
            if interview := profile.open_interview:
                close = Close(type="close", user=user, idle_since=interview.active)
                changes.emit(Topic.RATINGS, user, close)
        changes.add_many("ZREM", activity, idle)


def _open_versions(profiles: Mapping[str, Profile]) -> Counter[str]:
    return Counter(i.version for profile in profiles.values() if (i := profile.open_interview))


def _store_profiles(profiles: Mapping[str, Profile], changes: Changes) -> None:
    stored: list[Argument] = []
    active: list[Argument] = []
    ended: list[Argument] = []
    # Not the record's time, which on a topic that a producer has created is the producer's own.
    now = repr(time.time())
    for user, profile in profiles.items():
        if profile.user or profile.forgotten:
            stored += field_of(user), encode(profile)
        if profile.open_interview:
            active += now, user
        else:
            ended.append(user)
    changes.add_many("HSET", keys.profiles(changes.partition), stored)
    changes.add_many("ZADD", keys.activity(changes.partition), active)
    changes.add_many("ZREM", keys.activity(changes.partition), ended)


def _store_open_counts(
    stored: Mapping[bytes, bytes], before: Counter[str], now: Counter[str], changes: Changes
) -> None:
    for version in before | now:
        name = f"open:{version}".encode()
        if count := int(stored.get(name, 0)) + now[version] - before[version]:
            changes.add("HSET", keys.summary(changes.partition), name, count)
        else:
            changes.add("HDEL", keys.summary(changes.partition), name)


def _store_counters(outcome: Outcome, changes: Changes) -> None:
    counters = {"changes": len(outcome.changes)}
    for (method, step), count in outcome.funnel.items():
        counters[f"funnel:{method}:{step}"] = count
        if step == "started" and count > 0:
            metrics.QUESTIONNAIRES.labels(method).inc(count)
    for name, count in counters.items():
        if count:
            changes.add("HINCRBY", keys.summary(changes.partition), name, count)


def _store_popularity(outcome: Outcome, changes: Changes) -> None:
    totals = defaultdict[str, float](float), defaultdict[str, float](float)
    for item, before, after in outcome.changes:
        totals[0][item] += (after is not None) - (before is not None)
        totals[1][item] += (after or 0) - (before or 0)
    for key, total in zip(keys.popularity(changes.partition), totals, strict=True):
        for item, amount in total.items():
            changes.add("HINCRBYFLOAT", key, item, amount)


def _emit(outcome: Outcome, effects: list[Effect], changes: Changes) -> None:
    for questions in outcome.questions:
        changes.emit(Topic.QUESTIONS, questions["user"], questions)
    for recommendations in outcome.recommendations:
        changes.emit(Topic.RECOMMENDATIONS, recommendations["user"], recommendations)
    for reward in outcome.rewards:
        changes.emit(Topic.REWARDS, reward["user"], reward)
    if outcome.refused:
        records = {record.offset: record for _, record in effects}
        for turn, reason in outcome.refused:
            changes.reject(records[turn.offset], reason)
