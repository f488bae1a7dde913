"""The routes that describe the others."""

from collections.abc import Sequence
from functools import cached_property

from warmstart.settings import Settings
from warmstart.web.asyncapi import asyncapi
from warmstart.web.endpoint import Access, Endpoint, endpoint, endpoints_of
from warmstart.web.openapi import openapi
from warmstart.web.schemas import Json


def spec_endpoints(endpoints: Sequence[Endpoint], settings: Settings) -> list[Endpoint]:
    return endpoints_of(_Routes(tuple(endpoints), settings))


class _Routes:
    def __init__(self, others: Sequence[Endpoint], settings: Settings) -> None:
        self._others = others
        self._settings = settings

    @endpoint("GET", "/openapi.json", Access.ADMIN)
    async def describe_routes(self) -> Json:
        """The routes of this process, as OpenAPI 3.1."""
        return self._openapi

    @endpoint("GET", "/asyncapi.json", Access.ADMIN)
    async def describe_topics(self) -> Json:
        """The topics and their events, as AsyncAPI 3."""
        return asyncapi(self._settings)

    @cached_property
    def _openapi(self) -> Json:
        return openapi([*self._others, *endpoints_of(self)])
