"""Questionnaires run by a Faust agent, which calls Warmstart's stage rules for each event.

It keeps what the service keeps: seen ids, profiles, who is active, and the funnel. That takes two
pipelined round trips to Redis an event.
"""

import sys
from pathlib import Path

import faust
import msgspec
from pydantic import TypeAdapter, ValidationError

from benchmarks.baselines.faust_app import app, redis, topic, work
from benchmarks.baselines.reward_job import REMEMBER_SECONDS
from warmstart.catalogue import Catalogue
from warmstart.events import PostedEvent
from warmstart.interviews.advisor import Advisor
from warmstart.interviews.outcome import Outcome, Turn
from warmstart.interviews.profile import Profile
from warmstart.interviews.stages import advance
from warmstart.methods.model import Model, unpack
from warmstart.state.profiles import decode, encode

model = Model.from_arrays("v1", unpack(Path(sys.argv[1]).read_bytes()))
catalogue = Catalogue({})
advisors = {model.version: Advisor(model, catalogue)}
schema = TypeAdapter(PostedEvent)
questions, recommendations = topic("questions"), topic("recommendations")


@app.agent(topic("ratings"))
async def interview(stream: faust.StreamT[bytes]) -> None:
    async for value in stream:
        try:
            event = schema.validate_json(value)
        except ValidationError:
            continue
        if (rating := event.get("rating")) is not None and rating not in model.scale:
            continue
        user, reads = event["user"], redis.pipeline(transaction=False)
        reads.set(f"seen:{event['id']}", 1, nx=True, ex=REMEMBER_SECONDS).hget("profiles", user)
        fresh, stored = await reads.execute()
        if not fresh:
            continue
        profile = decode(stored) if stored else Profile()
        turn = Turn(event, stream.current_event.message.timestamp, model.version)
        outcome = advance({user: profile}, {user: [turn]}, advisors, catalogue, model.scale)
        for each in outcome.questions:
            await questions.send(key=user, value=msgspec.json.encode(each))
        for each in outcome.recommendations:
            await recommendations.send(key=user, value=msgspec.json.encode(each))
        await store(profile, outcome)


async def store(profile: Profile, outcome: Outcome) -> None:
    writes = redis.pipeline(transaction=False).hset("profiles", profile.user, encode(profile))
    if profile.open_interview:
        writes.zadd("activity", {profile.user: profile.open_interview.active})
    else:
        writes.zrem("activity", profile.user)
    for (method, step), count in outcome.funnel.items():
        writes.hincrby("counts", f"funnel:{method}:{step}", count)
    await writes.hincrby("counts", "changes", len(outcome.changes)).execute()


if __name__ == "__main__":
    work()
