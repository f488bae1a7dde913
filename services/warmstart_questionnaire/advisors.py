"""Finding the advisor for a version, or the fallback where there is no model."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from warmstart.backend import Backend
from warmstart.catalogue import Catalogue
from warmstart.events import Topic
from warmstart.interviews.advisor import Advisor
from warmstart.methods.fallback import FALLBACK, Fallback
from warmstart.methods.model import Model
from warmstart.state import keys
from warmstart.state.models import Models

REBUILD_SECONDS_PER_ITEM = 20e-6
"""The fallback is kept for this long, so that rebuilding a large one takes little of the time."""


class Advisors:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._models = Models(backend.store)
        self._advisors: dict[str, Advisor] = {}
        self._fallback_expires = 0.0

    async def get(
        self, version: str, catalogue: Catalogue, heard_of: Iterable[str] = ()
    ) -> Advisor:
        """`heard_of` names items that the fallback may use although no rating is stored yet."""
        if version == FALLBACK:
            return await self._fallback(catalogue, heard_of)
        model = await self._models.get(version)
        if not model:
            live = (await self._backend.control.refresh()).live
            return await self.get(live if live and live != version else FALLBACK, catalogue)
        advisor = self._advisors.get(version)
        if not advisor or advisor.model is not model or advisor.catalogue is not catalogue:
            self._advisors = {name: a for name, a in self._advisors.items() if name in self._models}
            advisor = self._advisors[version] = Advisor(model, catalogue)
        return advisor

    async def _fallback(self, catalogue: Catalogue, heard_of: Iterable[str]) -> Advisor:
        advisor = self._advisors.get(FALLBACK)
        if advisor and advisor.catalogue is catalogue and time.monotonic() < self._fallback_expires:
            return advisor
        model = await self._count({*catalogue.items, *heard_of})
        advisor = self._advisors[FALLBACK] = Advisor(model, catalogue)
        self._fallback_expires = time.monotonic() + REBUILD_SECONDS_PER_ITEM * len(model.items)
        return advisor

    async def _count(self, listed: Collection[str]) -> Model:
        totals = defaultdict[str, float](float), defaultdict[str, float](float)
        for partition in range(self._backend.log.partitions[Topic.RATINGS]):
            for total, key in zip(totals, keys.popularity(partition), strict=True):
                for item, value in (await self._backend.store.call("HGETALL", key)).items():
                    total[item.decode()] += float(value)
        items = sorted({*listed, *totals[0]})
        counts, sums = (np.array([total[item] for item in items], dtype=float) for total in totals)
        if scale := self._backend.control.current.scale:  # Strays may have come before it was set.
            sums = sums.clip(counts * scale.low, counts * scale.high)
        methods = {FALLBACK: Fallback(counts, sums)}
        return Model(FALLBACK, items, counts.astype(int), scale, methods, FALLBACK)
