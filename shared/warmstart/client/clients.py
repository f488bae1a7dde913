"""The two clients. They differ only in how they wait."""

import asyncio
import time
from abc import ABC, abstractmethod
from typing import Self, cast

import httpx

from warmstart.client.calls import Caller
from warmstart.client.operations import Operations
from warmstart.client.steps import Attempt, Outcome, Steps, T
from warmstart.errors import InvalidInputError

# The server closes a connection that is idle for 5 seconds. A decision that was sent on it just
# then could not be tried again, so the client lets go first.
POOL = httpx.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=3)


class _Configured(Operations, ABC):
    def __init__(self, url: str, key: str, *, timeout: float = 10, retries: int = 3) -> None:
        """`timeout` is the seconds that one call may take, with all its `retries`."""
        if not url.startswith(("http://", "https://")):
            raise InvalidInputError("url: it begins with http:// or https://")
        if not (key and key.isascii() and key.isprintable() and key == key.strip()):
            raise InvalidInputError("key: it is printable ASCII, with no space around it")
        if timeout <= 0 or retries < 0:
            raise InvalidInputError("the timeout is above 0, and the retries are 0 or more")
        self._caller = Caller(url.rstrip("/").removesuffix("/v1"), key, timeout, retries)
        self._open()

    @abstractmethod
    def _open(self) -> None: ...


class Client(_Configured):
    """Keep one for the life of the process. Threads may share it."""

    def _open(self) -> None:
        self._http = httpx.Client(limits=POOL)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self, steps: Steps[T]) -> T:
        try:
            attempt = next(steps)
            while True:
                attempt = steps.send(self._send(attempt))
        except StopIteration as end:
            return cast(T, end.value)

    def _send(self, attempt: Attempt) -> Outcome:
        time.sleep(attempt.pause)
        try:
            return self._http.send(attempt.request)
        except httpx.RequestError as error:
            return error


class AsyncClient(_Configured):
    """Keep one for the life of the event loop. Tasks may share it."""

    def _open(self) -> None:
        self._http = httpx.AsyncClient(limits=POOL)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _take(self, steps: Steps[T]) -> T:
        try:
            attempt = next(steps)
            while True:
                attempt = steps.send(await self._send(attempt))
        except StopIteration as end:
            return cast(T, end.value)

    async def _send(self, attempt: Attempt) -> Outcome:
        await asyncio.sleep(attempt.pause)
        try:
            return await self._http.send(attempt.request)
        except httpx.RequestError as error:
            return error
