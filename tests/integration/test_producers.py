"""Whatever a Kafka producer does by default or by choice, its events count once."""

import asyncio
import json
import subprocess
from itertools import product
from pathlib import Path

import confluent_kafka
from aiokafka import AIOKafkaProducer

from tests.stacks import eventually, kafka_only
from warmstart.events import Topic
from warmstart_console.generate import generate_ratings
from warmstart_console.stack import programs

pytestmark = kafka_only


async def from_java(address, records):
    source = Path(__file__).with_name("Produce.java")
    command = [programs.java(), "-cp", programs.kafka_jars() / "*", source, address]
    lines = "".join(f"{topic}\t{key or ''}\t{value}\n" for topic, key, value in records)
    await asyncio.to_thread(subprocess.run, command, input=lines, text=True, check=True)


async def from_librdkafka(address, records, options=None):
    producer = confluent_kafka.Producer({"bootstrap.servers": address} | (options or {}))
    for topic, key, value in records:
        producer.produce(topic, value, key)
    assert await asyncio.to_thread(producer.flush, 120) == 0


async def from_aiokafka(address, records):
    async with AIOKafkaProducer(bootstrap_servers=address) as producer:
        for topic, key, value in records:
            await producer.send(topic, value.encode(), key and key.encode())


def record(settings, topic, key, **event):
    return f"{settings.topic_prefix}{topic}", key, json.dumps(event)


def observations(settings, arm, count):
    return [record(settings, "rewards", None, experiment="home", arm=arm, reward=1)] * count


async def create(stack, arms):
    await stack.call("PUT", "experiments/home", {"arms": arms, "policies": {"p": {"kind": "ucb"}}})


async def pulls(stack):
    arms = (await stack.experiment("home"))["policies"]["p"]["arms"]
    return {arm: totals["pulls"] for arm, totals in arms.items()}


async def test_every_client_keyed_or_not_gives_the_same_state(stack, settings):
    await stack.load(generate_ratings(users=200, items=30, seed=0))
    await stack.train("popu", stages=(3, 3))
    answers = {"user": "by-http"}
    questions = [item["id"] for item in (await stack.post("questionnaire", answers))["items"]]
    # The second answer to each question is the older one, so it must not stand.
    votes = [{"item": i, "rating": r, "time": t} for i in questions for r, t in [(5, 20), (1, 10)]]
    expected = await stack.post("questionnaire", answers | {"answers": votes})
    assert expected["stage"] == 2

    clients = from_java, from_librdkafka, from_aiokafka
    ways = {f"{c.__name__} {keyed}": (c, keyed) for c, keyed in product(clients, (True, False))}
    users = {f"{way} {n}": way for way in ways for n in range(20)}
    await create(stack, list(ways))
    await stack.post("ratings", [{"type": "start", "user": user} for user in users])
    records = {client: [] for client in clients}
    for user, way in users.items():
        client, keyed = ways[way]
        key, seen = user if keyed else None, {"experiment": "home", "arm": way, "reward": 1}
        records[client] += [record(settings, "ratings", key, user=user, **vote) for vote in votes]
        records[client] += 2 * [record(settings, "rewards", key, id=user, user=user, **seen)]
    for client in clients:
        await client(settings.kafka, records[client])

    assert await pulls(stack) == dict.fromkeys(ways, 20)
    for user, profile in (await stack.backend.profiles.get(users)).items():
        assert profile.ratings == dict.fromkeys(questions, (5, 20, True))
        assert await stack.post("questionnaire", {"user": user}) == expected
    assert await stack.events("dead-letters") == []


async def test_batches_in_every_compression_are_read(stack, settings):
    await create(stack, codecs := ["gzip", "snappy", "lz4", "zstd"])
    for codec in codecs:
        options = {"compression.type": codec, "linger.ms": 100}
        await from_librdkafka(settings.kafka, observations(settings, codec, 200), options)
    assert await pulls(stack) == dict.fromkeys(codecs, 200)


async def test_an_aborted_transaction_is_not_applied(stack, settings):
    await create(stack, ["kept", "aborted"])
    name = {"transactional.id": settings.topic_prefix}
    producer = confluent_kafka.Producer({"bootstrap.servers": settings.kafka} | name)

    def transact():
        producer.init_transactions()
        for arm in "aborted", "kept", "aborted":
            producer.begin_transaction()
            for n, (topic, _, value) in enumerate(observations(settings, arm, 100)):
                producer.produce(topic, value, partition=n % settings.partitions)
            producer.flush()
            producer.commit_transaction() if arm == "kept" else producer.abort_transaction()

    await asyncio.to_thread(transact)
    await from_librdkafka(settings.kafka, observations(settings, "kept", 1))

    async def all_applied():
        ends = await stack.backend.progress.ends(Topic.REWARDS)
        return sum(ends.values()) == 301 + 3 * settings.partitions and await pulls(stack)

    # Each transaction ends in a marker on each partition, which the broker writes in its own time.
    assert await eventually(all_applied) == {"kept": 101, "aborted": 0}
