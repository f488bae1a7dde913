"""The bandit service's HTTP routes."""

import time
from contextlib import suppress

from warmstart.backend import Backend
from warmstart.errors import InvalidInputError, UnavailableError
from warmstart.events import Reward, Topic
from warmstart.fields import Id, Many, each_in_place
from warmstart.health import Watch
from warmstart.log.interface import Message, message
from warmstart.web.bodies import Accepted, Decided, DecisionRequest
from warmstart.web.endpoint import Access, endpoint
from warmstart_bandit.counting.consumers import RewardsConsumer
from warmstart_bandit.counting.timeline import History, Timeline
from warmstart_bandit.decider import Decider
from warmstart_bandit.experiments.directory import Directory
from warmstart_bandit.experiments.experiment import Design
from warmstart_bandit.report import Report, read_report


class Routes:
    def __init__(
        self,
        backend: Backend,
        watch: Watch,
        directory: Directory,
        decider: Decider,
        rewards: RewardsConsumer,
        timeline: Timeline,
    ) -> None:
        self._backend = backend
        self._watch = watch
        self._directory = directory
        self._decider = decider
        self._rewards = rewards
        self._timeline = timeline

    @endpoint("POST", "/v1/decisions", Access.PRODUCER)
    async def decide(
        self, body: DecisionRequest | Many[DecisionRequest]
    ) -> Decided | list[Decided]:
        """Choose an arm for a user, or for each of many. Each decision is one pull."""
        self._watch.admit(Topic.DECISIONS)
        if isinstance(body, list):
            return list(await self._decider.decide(body))
        return (await self._decider.decide([body]))[0]

    @endpoint("POST", "/v1/rewards", Access.PRODUCER)
    async def post_rewards(self, body: Reward | Many[Reward]) -> Accepted:
        """Log one reward, or many."""
        self._watch.admit(Topic.REWARDS)
        events = body if isinstance(body, list) else [body]
        try:
            messages = self._routed(events)
        except InvalidInputError:  # Another process may just have added what seems unknown.
            await self._directory.refresh()
            messages = self._routed(events)
        await self._backend.log.append(Topic.REWARDS, messages)
        return {"accepted": len(events)}

    @endpoint("GET", "/v1/experiments", Access.ADMIN)
    async def list_experiments(self) -> list[str]:
        """The name of every experiment, the newest first."""
        await self._directory.refresh()
        return [each.name for _, each in sorted(self._directory.by_code.items(), reverse=True)]

    @endpoint("PUT", "/v1/experiments/{name:path}", Access.ADMIN)
    async def put_experiment(self, name: Id, body: Design) -> Report:
        """Create an experiment, or replace its design. Every count is kept."""
        return await read_report(self._backend, await self._directory.put(name, body))

    @endpoint("GET", "/v1/experiments/{name:path}", Access.ADMIN)
    async def get_experiment(self, name: Id) -> Report:
        """An experiment's design, its totals, and how its policies compare."""
        experiment = await self._directory.get(name)
        with suppress(UnavailableError):  # Take in this process's own writes, if that is quick.
            for topic in Topic.DECISIONS, Topic.REWARDS:
                await self._backend.progress.reach(topic, self._backend.log.appended[topic], 1)
        return await read_report(self._backend, experiment)

    @endpoint("GET", "/v1/timeline", Access.ADMIN)
    async def get_timeline(self, experiment: Id) -> History:
        """Each arm's running totals over the experiment's life."""
        return await self._timeline.history(await self._directory.get(experiment))

    def _routed(self, events: list[Reward]) -> list[Message]:
        now = int(time.time() * 1000)
        admitted = each_in_place(lambda event: self._rewards.earning(event, now), events)
        return [
            message(event.get("user") or event.get("id") or "", event, route)
            for event, (route, _, _) in zip(events, admitted, strict=True)
        ]
