"""The periodic trainer, put together."""

from warmstart.backend import Backend
from warmstart.health import Watch
from warmstart.service import Service, Timer
from warmstart.web.endpoint import endpoints_of
from warmstart_trainer.routes import Routes
from warmstart_trainer.schedule import Schedule


def create(backend: Backend, watch: Watch) -> Service:
    return Service(
        "trainer",
        timers=[Timer(Schedule(backend).tick, 1)],
        endpoints=endpoints_of(Routes(backend)),
    )
