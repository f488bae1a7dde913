"""One connection interface to a single Redis or a Redis Cluster."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib.resources import files
from typing import Any, TypeAlias

from redis.asyncio import ConnectionPool, Redis, RedisCluster
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, RedisClusterException, RedisError, ResponseError

from warmstart.errors import InvalidInputError, UnavailableError

Argument: TypeAlias = bytes | str | int | float
Command: TypeAlias = Sequence[Argument]

CONNECTION_ERRORS = (OSError, RuntimeError)
"""uvloop raises the second for a write to a connection that has just been lost."""
CONNECTIONS = 48
# No retries: a command that timed out may have run, and only the caller knows what is safe then.
OPTIONS: dict[str, Any] = {
    "retry": Retry(NoBackoff(), 0),
    "protocol": 2,
    "socket_timeout": 15,
    "socket_connect_timeout": 5,
    "socket_read_size": 256 * 1024,
}


class Script:
    """A Lua file from the `lua` folder."""

    def __init__(self, name: str) -> None:
        self.source = (files("warmstart") / "lua" / f"{name}.lua").read_bytes()
        self.digest = hashlib.sha1(self.source, usedforsecurity=False).hexdigest()


class Store:
    """Every failure of Redis is raised as `UnavailableError`, with its address."""

    def __init__(self, url: str) -> None:
        try:
            self._target: dict[str, Any] = dict(parse_url(url))
        except ValueError as error:
            raise InvalidInputError(f"the Redis address is not usable: {error}") from None
        host, port = self._target.get("host", "localhost"), self._target.get("port", 6379)
        self.address: str = self._target.get("path") or f"{host}:{port}"
        self._client: Any = self._connect()
        # The client's pool raises when it is full, so callers queue here instead.
        self._free = asyncio.Semaphore(CONNECTIONS)

    @classmethod
    @asynccontextmanager
    async def open(cls, url: str) -> AsyncIterator[Store]:
        store = cls(url)
        try:
            if (await store.call("INFO", "cluster")).get("cluster_enabled"):
                await store._client.aclose()
                store._client = RedisCluster.from_url(url, **OPTIONS)
                with store._failures():
                    await store._client.initialize()
            yield store
        finally:
            await store._client.aclose()

    async def call(self, *command: Argument) -> Any:
        async with self._free:
            with self._failures():
                return await self._client.execute_command(*command)

    async def run(self, script: Script, keys: Sequence[str], *args: Argument) -> Any:
        async with self._free:
            with self._failures():
                try:
                    return await self._client.evalsha(script.digest, len(keys), *keys, *args)
                except NoScriptError:
                    return await self._client.eval(script.source, len(keys), *keys, *args)

    async def run_durably(self, script: Script, keys: Sequence[str], *args: Argument) -> Any:
        """Return only once the write is on disk, for data that the log cannot rebuild."""
        with self._failures():
            await self.call("EXISTS", keys[0])  # A cluster client learns here if the key has moved.
            node = self._client.get_node_from_key(keys[0]) if self._clustered else None
            # WAITAOF covers the writes of its own connection alone.
            async with self._connect(node).client() as client:
                reply = await client.eval(script.source, len(keys), *keys, *args)
                info = await client.info()
                if info["aof_enabled"] and not str(info["redis_version"]).startswith("7.0"):
                    await client.execute_command("WAITAOF", 1, 0, 0)
                await client.connection_pool.disconnect()
                return reply

    async def nodes(self) -> list[dict[str, Any]]:
        """The INFO of each primary."""
        with self._failures():
            if not self._clustered:
                return [await self.call("INFO")]
            primaries = self._client.get_primaries()
            return [await self._client.info(target_nodes=node) for node in primaries]

    async def setting(self, name: str) -> str | None:
        """None where the server does not tell, as hosted ones often do not."""
        with self._failures(), suppress(ResponseError):
            value: str | None = (await self._client.config_get(name)).get(name)
            return value
        return None

    async def scan(self, pattern: str) -> AsyncIterator[bytes]:
        with self._failures():
            found = {key async for key in self._client.scan_iter(pattern, count=1000)}
        for key in found:
            yield key

    async def listen(self, channel: str) -> AsyncIterator[bytes]:
        with self._failures():
            node = self._client.get_random_node() if self._clustered else None
        async with self._connect(node) as client, client.pubsub() as subscription:
            with self._failures():
                await subscription.subscribe(channel)
            while True:
                with self._failures():
                    message = await subscription.get_message(True, timeout=5)
                if message:
                    yield message["data"]

    @property
    def _clustered(self) -> bool:
        return isinstance(self._client, RedisCluster)

    def _connect(self, node: Any = None) -> Any:
        target = self._target | ({"host": node.host, "port": node.port} if node else {})
        return Redis.from_pool(ConnectionPool(**(OPTIONS | target)))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        task = asyncio.current_task()
        cancellations = task.cancelling() if task else 0
        try:
            yield
        except (RedisError, RedisClusterException, *CONNECTION_ERRORS) as error:
            raise UnavailableError(f"Redis at {self.address} failed: {error}") from error
        finally:
            # The client sends under `wait_for`, which in Python 3.11 can swallow a cancellation.
            # A loop that was told to end would then run on, and shutdown would wait for ever.
            if task and task.cancelling() > cancellations:
                raise asyncio.CancelledError
