"""Rewards counted by a Faust agent: `each` event as it comes, or `batched` with `take`."""

import sys

import faust

from benchmarks.baselines.faust_app import app, redis, topic, work
from benchmarks.baselines.reward_job import COUNT_BATCH, REMEMBER_SECONDS, batch_argument, parse


async def each(stream: faust.StreamT[bytes]) -> None:
    async for value in stream:
        if row := parse(value):
            identity, cell, reward = row
            if await redis.set(f"seen:{identity}", 1, nx=True, ex=REMEMBER_SECONDS):
                await redis.hincrby("counts", f"pulls:{cell}")
                if reward:
                    await redis.hincrbyfloat("counts", f"reward:{cell}", reward)


async def batched(stream: faust.StreamT[bytes]) -> None:
    count = redis.register_script(COUNT_BATCH)
    async for values in stream.take(1000, within=0.1):
        await count(args=[batch_argument(map(parse, values))])


if __name__ == "__main__":
    app.agent(topic("rewards"))({"each": each, "batched": batched}[sys.argv[1]])
    work()
