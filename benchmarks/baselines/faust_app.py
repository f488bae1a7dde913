"""The Faust app that a baseline's agent runs in: on uvloop, with raw values and no web server."""

import asyncio
import os

import faust
import uvloop
from redis.asyncio import Redis

asyncio.set_event_loop(loop := uvloop.new_event_loop())
app = faust.App(
    f"{os.environ['PREFIX']}baseline",
    broker=f"kafka://{os.environ['KAFKA']}",
    value_serializer="raw",
    web_enabled=False,
    topic_disable_leader=True,
    loop=loop,
)
redis = Redis.from_url(os.environ["REDIS"])


def topic(name: str) -> faust.TopicT:
    return app.topic(os.environ["PREFIX"] + name)


def work() -> None:
    faust.Worker(app, loglevel="warning", loop=loop).execute_from_commandline()
