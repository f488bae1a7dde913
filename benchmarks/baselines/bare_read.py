"""The floor for any consumer on aiokafka: fetch the rewards, and only say how many there were."""

import os

import uvloop
from aiokafka import AIOKafkaConsumer
from redis.asyncio import Redis


async def read() -> None:
    redis = Redis.from_url(os.environ["REDIS"])
    async with AIOKafkaConsumer(
        f"{os.environ['PREFIX']}rewards",
        bootstrap_servers=os.environ["KAFKA"],
        auto_offset_reset="earliest",
    ) as consumer:
        while True:
            if count := sum(map(len, (await consumer.getmany(timeout_ms=1000)).values())):
                await redis.hincrby("counts", "read", count)


if __name__ == "__main__":
    uvloop.run(read())
