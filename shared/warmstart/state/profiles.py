"""Reading users' profiles, which only the questionnaire's worker writes."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence

import msgspec
from xxhash import xxh3_128_digest

from warmstart.interviews.profile import Profile
from warmstart.log.interface import route_of
from warmstart.state import keys
from warmstart.state.store import Store

decode = msgspec.msgpack.Decoder(Profile).decode
encode = msgspec.msgpack.Encoder().encode


def field_of(user: str) -> bytes:
    """A digest, so that what is left of a forgotten user does not name them."""
    return xxh3_128_digest(user.encode())


class Profiles:
    def __init__(self, store: Store, partitions: int) -> None:
        self._store = store
        self._partitions = partitions

    def partition_of(self, user: str) -> int:
        return route_of(user.encode()) % self._partitions

    async def get(self, users: Iterable[str]) -> dict[str, Profile]:
        """A user who is not known has an empty profile."""
        placed = defaultdict(list)
        for user in users:
            placed[self.partition_of(user)].append(user)
        found = await asyncio.gather(*(self.get_in(*each) for each in placed.items()))
        return {user: profile for part in found for user, profile in part.items()}

    async def get_in(self, partition: int, users: Sequence[str]) -> dict[str, Profile]:
        if not users:
            return {}
        stored = await self._store.call("HMGET", keys.profiles(partition), *map(field_of, users))
        return {
            user: decode(packed) if packed else Profile()
            for user, packed in zip(users, stored, strict=True)
        }

    async def scan(self) -> AsyncIterator[Profile]:
        """Every profile that holds ratings, once."""
        for partition in range(self._partitions):
            place, met = 0, set[bytes]()
            while True:
                place, page = await self._store.call(
                    "HSCAN", keys.profiles(partition), place, "COUNT", 500
                )
                for field, packed in page.items():
                    if field not in met and (profile := decode(packed)).ratings:
                        met.add(field)
                        yield profile
                if not place:
                    break

    async def counters(self) -> Counter[str]:
        """The counters of all partitions, added up.

        `changes` counts changes to ratings, `open:VERSION` the open questionnaires,
        `live:VERSION` the partitions that give it to new users, and `funnel:METHOD:STEP` users.
        """
        total: Counter[str] = Counter()
        for partition in range(self._partitions):
            summary = await self._store.call("HGETALL", keys.summary(partition))
            summary.pop(b"announced", None)
            if live := summary.pop(b"live", None):
                total[f"live:{live.decode()}"] += 1
            total.update({name.decode(): int(count) for name, count in summary.items()})
        return total
