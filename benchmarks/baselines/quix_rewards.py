"""Rewards counted by Quix Streams, whose batching sink runs one Redis script at each checkpoint."""

import os

from quixstreams import Application
from quixstreams.sinks import BatchingSink, SinkBatch
from redis import Redis

from benchmarks.baselines.reward_job import COUNT_BATCH, batch_argument, parse


class CountingSink(BatchingSink):
    def setup(self) -> None:
        self._count = Redis.from_url(os.environ["REDIS"]).register_script(COUNT_BATCH)

    def write(self, batch: SinkBatch) -> None:
        self._count(args=[batch_argument(item.value for item in batch)])


if __name__ == "__main__":
    app = Application(
        os.environ["KAFKA"],
        consumer_group=f"{os.environ['PREFIX']}baseline",
        auto_offset_reset="earliest",
        commit_interval=0.25,
        loglevel="WARNING",
    )
    rewards = app.topic(f"{os.environ['PREFIX']}rewards", value_deserializer="bytes")
    app.dataframe(rewards).apply(parse).sink(CountingSink())
    app.run()
