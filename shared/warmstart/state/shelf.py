"""Documents that operators write and the log cannot rebuild, mirrored in each process."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from warmstart.state import keys
from warmstart.state.store import Script, Store
from warmstart.state.writes import Writes, pack_for_lua

T = TypeVar("T")

READ = Script("shelf_read")
WRITE = Script("shelf_write")


class Shelf(Generic[T]):
    def __init__(self, store: Store, name: str, kind: type[T]) -> None:
        self._store = store
        self._keys = keys.shelf(name)
        self._json = TypeAdapter(kind)
        self._reading = asyncio.Lock()
        self._read_at = 0.0
        self._writing = asyncio.Lock()
        self.revision = 0
        self.documents: Mapping[str, T] = {}
        """Replaced, never changed, so that a reader in a thread sees one revision."""

    async def refresh(self) -> Mapping[str, T]:
        """Catch up with every write that finished before this call, by reading what changed."""
        called = time.monotonic()
        async with self._reading:
            while self._read_at <= called:
                began = time.monotonic()
                revision, *changed = await self._store.run(READ, self._keys, self.revision)
                if int(revision) < self.revision:  # Redis went back in time.
                    self.revision, self.documents = 0, {}
                    continue
                if changed:
                    values = map(self._json.validate_json, changed[1::2])
                    names = map(bytes.decode, changed[::2])
                    self.documents = {**self.documents, **dict(zip(names, values, strict=True))}
                self.revision, self._read_at = int(revision), began
        return self.documents

    async def update(self, change: Callable[[Mapping[str, T], Writes], Mapping[str, T]]) -> None:
        """Store the documents that `change` returns, with any writes that it adds, on disk.

        If another process writes first, `change` is called again with what that one wrote.
        """
        async with self._writing:
            while True:
                current, writes = await self.refresh(), Writes()
                documents = [
                    (name, self._json.dump_json(value))
                    for name, value in change(current, writes).items()
                    if value != current.get(name)
                ]
                if not documents or await self._store.run_durably(
                    WRITE,
                    [*self._keys, *writes.keys],
                    self.revision,
                    self.revision + 1,
                    pack_for_lua(documents),
                    writes.packed(),
                ):
                    break
            await self.refresh()
