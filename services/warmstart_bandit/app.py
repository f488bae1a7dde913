"""The bandit service, put together."""

from warmstart.backend import Backend
from warmstart.commit.worker import Worker
from warmstart.health import Watch
from warmstart.service import Service, Timer
from warmstart.web.endpoint import endpoints_of
from warmstart_bandit.counting.consumers import DecisionsConsumer, RewardsConsumer
from warmstart_bandit.counting.timeline import SAMPLE_SECONDS, Timeline
from warmstart_bandit.decider import Decider
from warmstart_bandit.experiments.directory import Directory
from warmstart_bandit.experiments.tickets import Notary
from warmstart_bandit.routes import Routes

LINGER = 0.02
"""The same for both topics, so that rewards are not counted far ahead of their decisions."""


def create(backend: Backend, watch: Watch) -> Service:
    directory, notary = Directory(backend.store), Notary(backend.control.current.secret)
    decisions = DecisionsConsumer(backend, directory, notary)
    rewards = RewardsConsumer(backend, directory, notary)
    decider, timeline = Decider(backend, directory, notary), Timeline(backend, directory)
    return Service(
        "bandit",
        workers=[
            Worker(backend.store, backend.log, decisions, linger=LINGER),
            Worker(backend.store, backend.log, rewards, linger=LINGER),
        ],
        timers=[Timer(rewards.settlement.watch, 0.25), Timer(timeline.sample, SAMPLE_SECONDS)],
        endpoints=endpoints_of(Routes(backend, watch, directory, decider, rewards, timeline)),
    )
