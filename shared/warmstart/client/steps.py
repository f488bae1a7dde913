"""How one method serves both clients: it yields its requests, and the client sends them."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Generator
from functools import wraps
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    NamedTuple,
    ParamSpec,
    TypeAlias,
    TypeVar,
    overload,
)

import httpx

if TYPE_CHECKING:
    from warmstart.client.clients import AsyncClient, Client

P = ParamSpec("P")
T = TypeVar("T")


class Attempt(NamedTuple):
    pause: float
    """Seconds to wait first."""
    request: httpx.Request


Outcome: TypeAlias = httpx.Response | httpx.RequestError
Steps: TypeAlias = Generator[Attempt, Outcome, T]


class operation(Generic[P, T]):
    """Makes a generator of steps a plain method of `Client`, and a coroutine of `AsyncClient`."""

    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[T]]) -> None:
        self._steps = steps

    @overload
    def __get__(self, client: Client, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: AsyncClient, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...

    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self._steps
        steps = self._steps.__get__(client)
        return wraps(steps)(lambda *args, **options: client._take(steps(*args, **options)))
