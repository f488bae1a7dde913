"""A real Redis Cluster on loopback."""

import secrets
import time
from contextlib import ExitStack, contextmanager

import redis

from warmstart_console.stack.child import LOOPBACK, free_port
from warmstart_console.stack.local_redis import LocalRedis

SLOTS = 16_384


def ask(url, *command):
    with redis.Redis.from_url(url, protocol=2) as client:
        return client.execute_command(*command)


@contextmanager
def redis_cluster(folder, size=3):
    """Its nodes, all of them primaries. The `url` of any one opens the whole cluster."""
    shared = {"cluster-enabled": "yes", "requirepass": secrets.token_hex(16)}
    with ExitStack() as stack:
        nodes = []
        for n in range(size):
            bus = free_port()
            node = stack.enter_context(
                LocalRedis(folder / f"node-{n}", shared | {"cluster-port": bus})
            )
            ask(node.url, "CLUSTER ADDSLOTSRANGE", SLOTS * n // size, SLOTS * (n + 1) // size - 1)
            for other in nodes:
                ask(other.url, "CLUSTER MEET", LOOPBACK, node.port, bus)
            nodes.append(node)
        deadline = time.monotonic() + 60
        while any(ask(node.url, "CLUSTER INFO")["cluster_state"] != "ok" for node in nodes):
            assert time.monotonic() < deadline, "the cluster never formed"
            time.sleep(0.05)
        yield nodes
