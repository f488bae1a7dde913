"""Samples of each arm's totals over time, for charts. They are sparser as an experiment ages."""

import math
import time
from collections.abc import Sequence

import msgspec
from typing_extensions import TypedDict

from warmstart.backend import Backend
from warmstart.events import Topic
from warmstart.log.interface import Positions
from warmstart.state import keys
from warmstart_bandit.counting import tallies
from warmstart_bandit.counting.evidence import totals
from warmstart_bandit.counting.tally import Tally
from warmstart_bandit.experiments.directory import Directory
from warmstart_bandit.experiments.experiment import Experiment

SAMPLE_SECONDS = 2
EVEN_SAMPLES = 100
"""After this many, the gap between samples is a hundredth of the experiment's age."""
ARMS_AT_FULL_RATE = 200
"""With ten times as many arms there are a tenth as many samples, so that their size is bounded."""


class Sample(TypedDict):
    """Running totals over all policies, in the order of the timeline's arms."""

    time: float
    pulls: list[float]
    reward: list[float]


class History(TypedDict):
    arms: list[str]
    samples: list[Sample]


class Timeline:
    def __init__(self, backend: Backend, directory: Directory) -> None:
        self._backend = backend
        self._directory = directory
        self._looked: dict[int, tuple[int, list[Positions]]] = {}
        self._volumes: dict[int, float] = {}

    async def sample(self) -> None:
        progress, now = self._backend.progress, time.time()
        positions = [await progress.positions(topic) for topic in (Topic.DECISIONS, Topic.REWARDS)]
        due = {}
        for code, experiment in self._directory.by_code.items():
            slot, before = self._looked.get(code, (None, None))
            if slot != _slot(experiment, now) and before != positions:
                due[code] = experiment
        for code, counted in (await tallies.read_all(self._backend, due)).items():
            slot, sample = _slot(due[code], now), _at(due[code], counted, now)
            volume = sum(sample["pulls"]) + sum(sample["reward"])
            if volume != self._volumes.get(code, 0):
                packed = msgspec.msgpack.encode(sample)
                await self._backend.store.call("HSETNX", keys.timeline(code), slot, packed)
            self._looked[code], self._volumes[code] = (slot, positions), volume

    async def history(self, experiment: Experiment) -> History:
        stored = await self._backend.store.call("HVALS", keys.timeline(experiment.code))
        [counted] = (await tallies.read_all(self._backend, [experiment.code])).values()
        samples: list[Sample] = [
            {"time": experiment.created, "pulls": [], "reward": []},
            *sorted(map(msgspec.msgpack.decode, stored), key=lambda sample: sample["time"]),
            _at(experiment, counted, time.time()),
        ]
        for sample in samples:
            later_arms = [0.0] * (len(experiment.arms) - len(sample["pulls"]))
            sample["pulls"] += later_arms
            sample["reward"] += later_arms
        return {"arms": list(experiment.arms), "samples": samples}


def _slot(experiment: Experiment, now: float) -> int:
    steps = (now - experiment.created) / SAMPLE_SECONDS
    if steps > EVEN_SAMPLES:
        steps = EVEN_SAMPLES * (1 + math.log(steps / EVEN_SAMPLES))
    return int(steps) - int(steps) % math.ceil(len(experiment.arms) / ARMS_AT_FULL_RATE)


def _at(experiment: Experiment, counted: Sequence[Tally], now: float) -> Sample:
    pulls, reward = totals(experiment, counted, now)[:2].sum(axis=1)
    # A reward can be counted a moment before its decision.
    return {"time": now, "pulls": pulls.tolist(), "reward": reward.clip(max=pulls).tolist()}
