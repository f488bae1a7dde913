"""Running services as Faust apps behind one HTTP port."""

import asyncio
import gc
import importlib
import logging
import signal
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import uvicorn
from faust.contrib.asgi import faust_app_running
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits

from warmstart.backend import Backend
from warmstart.errors import WarmstartError
from warmstart.health import Watch
from warmstart.service import Service, Timer, faust_app
from warmstart.settings import Settings
from warmstart.state.checks import persistence_risks
from warmstart.web.endpoint import Access, endpoints_of
from warmstart.web.protocol import OnePacketProtocol
from warmstart.web.server import web_app
from warmstart.web.specs import spec_endpoints
from warmstart_console import pages
from warmstart_console.stack.routes import Routes

logger = logging.getLogger(__name__)

SERVICES = ("bandit", "questionnaire", "trainer")


@dataclass
class Running:
    backend: Backend
    url: str
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    failure: BaseException | None = None

    def fail(self, error: BaseException) -> None:
        self.failure = self.failure or error
        self.ended.set()

    async def wait(self) -> None:
        """Until the process is told to stop, or a service fails."""
        loop = asyncio.get_running_loop()
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            loop.add_signal_handler(number, self.ended.set)
        await self.ended.wait()


class HttpServer(uvicorn.Server):
    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            http=OnePacketProtocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=10,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `Running.wait` takes them, so that the workers drain after the last request.


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise WarmstartError(f"cannot listen on {host}:{port} ({cause}); see --port") from None


@asynccontextmanager
async def serving(
    settings: Settings,
    listener: socket.socket,
    *,
    routes: Sequence[str] = SERVICES,
    work: Sequence[str] = SERVICES,
    timers: Sequence[Timer] = (),
) -> AsyncIterator[Running]:
    """Serve the `routes` of some services, and do the `work` of some."""
    async with AsyncExitStack() as stack:
        backend = await stack.enter_async_context(Backend.open(settings))
        await backend.adopt_scale()
        for risk in await persistence_risks(backend.store, holds_log=not settings.kafka):
            logger.warning(risk)
        running, watch = Running(backend, _url(listener)), Watch(backend)
        services: list[Service] = [
            importlib.import_module(f"warmstart_{name}.app").create(backend, watch)
            for name in routes
        ]
        own = Service(
            "console",
            timers=[Timer(watch.measure, 0.5), Timer(watch.keep_house, 2), *timers],
            endpoints=endpoints_of(Routes(backend, watch)),
        )
        # The matrices of a batch are small, and BLAS threads would only spin on them.
        stack.enter_context(threadpool_limits(1))
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for service in [own, *(each for each in services if each.name in work)]:
            app = faust_app(service, scratch, running.fail)
            await stack.enter_async_context(faust_app_running(app))

        endpoints = [endpoint for service in [*services, own] for endpoint in service.endpoints]
        keys = {
            Access.ADMIN: settings.admin_key or "",
            Access.PRODUCER: settings.producer_key or "",
        }
        endpoints += spec_endpoints(endpoints, settings)
        http = HttpServer(web_app(endpoints, keys, pages.routes() if routes == SERVICES else []))
        requests = asyncio.create_task(http.serve([listener]))
        # A batch allocates many short-lived objects, and the collector would walk them all often.
        gc.freeze()
        gc.set_threshold(100_000, 20, 20)
        try:
            yield running
        finally:
            http.should_exit = True
            await requests
    if running.failure:
        raise running.failure


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
