"""The questionnaire service, put together."""

from warmstart.backend import Backend
from warmstart.commit.worker import Worker
from warmstart.health import Watch
from warmstart.service import Service
from warmstart.web.endpoint import endpoints_of
from warmstart_questionnaire.advisors import Advisors
from warmstart_questionnaire.consumer import RatingsConsumer
from warmstart_questionnaire.routes import Routes


def create(backend: Backend, watch: Watch) -> Service:
    advisors = Advisors(backend)
    return Service(
        "questionnaire",
        workers=[Worker(backend.store, backend.log, RatingsConsumer(backend, advisors))],
        endpoints=endpoints_of(Routes(backend, watch, advisors)),
    )
