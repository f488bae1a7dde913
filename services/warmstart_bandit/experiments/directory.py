"""The stored experiments."""

import time
from collections.abc import Mapping

from warmstart.errors import NotFoundError
from warmstart.state.shelf import Shelf
from warmstart.state.store import Store
from warmstart.state.writes import Writes
from warmstart_bandit.experiments.experiment import Design, Experiment


class Directory:
    def __init__(self, store: Store) -> None:
        self._shelf = Shelf(store, "experiments", Experiment)
        self.by_name: Mapping[str, Experiment] = {}
        self.by_code: Mapping[int, Experiment] = {}
        self.longest_window = 0.0

    async def refresh(self) -> None:
        if (by_name := await self._shelf.refresh()) is not self.by_name:
            self.by_name = by_name
            self.by_code = {experiment.code: experiment for experiment in by_name.values()}
            self.longest_window = max((e.design.reward_window for e in by_name.values()), default=0)

    async def get(self, name: str) -> Experiment:
        await self.refresh()
        if name not in self.by_name:
            raise NotFoundError(f"experiment: there is none named {name!r}")
        return self.by_name[name]

    async def put(self, name: str, design: Design) -> Experiment:
        def revise(stored: Mapping[str, Experiment], _: Writes) -> dict[str, Experiment]:
            now = time.time()
            experiment = stored.get(name) or Experiment(name, len(stored), now, design)
            return {name: experiment.revised(design, now)}

        await self._shelf.update(revise)
        return await self.get(name)
