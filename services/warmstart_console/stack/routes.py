"""The routes that every process has: health, metrics and dead letters."""

from typing import Annotated

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import Field
from starlette.responses import Response
from typing_extensions import TypedDict

from warmstart.backend import Backend
from warmstart.errors import UnavailableError
from warmstart.events import DeadLetter
from warmstart.health import Health, Watch
from warmstart.web.endpoint import Access, endpoint
from warmstart_console import dead_letters


class Alive(TypedDict):
    ok: bool


class Routes:
    def __init__(self, backend: Backend, watch: Watch) -> None:
        self._backend = backend
        self._watch = watch

    @endpoint("GET", "/healthz", Access.ANYONE)
    async def alive(self) -> Alive:
        """Whether the process runs."""
        return {"ok": True}

    @endpoint("GET", "/readyz", Access.ANYONE)
    async def ready(self) -> Alive:
        """Whether Kafka and Redis answered when they were last tried. If not, the status is 503."""
        if problem := self._watch.health.problem:
            raise UnavailableError(f"{problem.partition(' ')[0]} is not available")
        return {"ok": True}

    @endpoint("GET", "/metrics", Access.ADMIN)
    async def metrics(self) -> Response:
        """This process's metrics, for Prometheus."""
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    @endpoint("GET", "/v1/health", Access.ADMIN)
    async def health(self) -> Health:
        """Lag, event totals and memory, as last measured."""
        return self._watch.health

    @endpoint("GET", "/v1/dead-letters", Access.ADMIN)
    async def dead_letters(self, n: Annotated[int, Field(ge=1, le=500)] = 50) -> list[DeadLetter]:
        """The latest refused events, the newest first."""
        return await dead_letters.latest(self._backend.log, n)
