"""A backup: a ZIP file with a manifest, and a member for each key, as Redis's DUMP gives it.

Each `{tag}` holds a position together with the state that it led to, and is dumped at one moment.
So tags may be dumped one after another while the workers run, and the log makes up the rest.
"""

import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec

from warmstart.errors import ConflictError, InvalidInputError, WarmstartError
from warmstart.events import Topic
from warmstart.state import checks, keys
from warmstart.state.control import INSTALLATION, ControlShelf
from warmstart.state.store import Script, Store
from warmstart.state.writes import Writes

DUMP = Script("dump")
WRITE = Script("write")

MANIFEST = "manifest.json"
LAYOUT = 1


class Manifest(msgspec.Struct):
    layout: int
    """The version of the file's own layout."""
    format: int
    """The version of what the keys hold."""


async def back_up(store: Store, file: Path) -> int:
    """Return the number of keys. An earlier file is replaced only by a whole one."""
    stored = await checks.stored_format(store)
    if stored is None:
        raise WarmstartError(f"Redis at {store.address} holds nothing of Warmstart's to back up")
    count = 0
    with _private_draft(file) as archive:
        archive.writestr(MANIFEST, msgspec.json.encode(Manifest(LAYOUT, stored)))
        for tag in await _tags_in_order(store):
            for key, content in await store.run(DUMP, [tag]):
                if key.decode() not in (keys.FORMAT, keys.TRAINER_LEASE):
                    archive.writestr(key.decode(), content)
                    count += 1
    return count


async def restore(store: Store, file: Path) -> int:
    """Return the number of keys. Nothing is written unless the whole file is sound."""
    with _opened(file) as (archive, manifest):
        await checks.check_server(store)
        present = {key.decode() async for key in store.scan(keys.EVERYTHING)}
        resuming = await store.call("GET", keys.FORMAT) == checks.HALF_RESTORED
        if present and not resuming and not await _is_unused(store, present):
            raise ConflictError(
                f"Redis at {store.address} already holds Warmstart's data; "
                "restore into an empty Redis, or into a new WARMSTART_DATA_DIR"
            )
        await _mark(store, checks.HALF_RESTORED)
        for key in present - {keys.FORMAT}:
            await store.call("UNLINK", key)
        names = [name for name in archive.namelist() if name != MANIFEST]
        for _, of_tag in groupby(names, _tag):
            writes = Writes()
            for name in of_tag:
                writes.add("RESTORE", name, 0, archive.read(name))
            await _write(store, writes)
        await _mark(store, b"%d" % manifest.format)
    return len(names)


async def _is_unused(store: Store, present: set[str]) -> bool:
    """Any command, even `status`, leaves its format and an installation that no service has run."""
    if present - {keys.FORMAT, *keys.shelf(INSTALLATION)}:
        return False
    return (await ControlShelf(store).refresh()).log is None


def _tag(key: str) -> str:
    """
    >>> _tag("warmstart:{ratings:3}:profiles")
    'warmstart:{ratings:3}'
    """
    return key[: key.find("}") + 1]


async def _tags_in_order(store: Store) -> list[str]:
    """State names experiments, versions and positions, so it goes before what holds them."""
    later = [_tag(keys.FORMAT), *(_tag(keys.stream(topic)[0]) for topic in Topic)]
    present = {_tag(key.decode()) async for key in store.scan(keys.EVERYTHING)}
    return [*sorted(present - {"", *later}), *later]


async def _mark(store: Store, value: bytes) -> None:
    writes = Writes()
    writes.add("SET", keys.FORMAT, value)
    await _write(store, writes)


async def _write(store: Store, writes: Writes) -> None:
    await store.run_durably(WRITE, list(writes.keys), writes.packed())


@contextmanager
def _private_draft(file: Path) -> Iterator[ZipFile]:
    # Only its owner may read it: it holds users' ratings, and the secret that signs decisions.
    if not file.parent.is_dir():
        raise InvalidInputError(f"there is no folder {file.parent}")
    handle, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with os.fdopen(handle, "wb") as output:
            with ZipFile(output, "w") as archive:
                yield archive
            output.flush()
            os.fsync(output)
        Path(draft).replace(file)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def _opened(file: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    try:
        with ZipFile(file) as archive:
            manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
            damaged = archive.testzip() or not all(
                name == MANIFEST or fnmatchcase(name, keys.EVERYTHING)
                for name in archive.namelist()
            )
    except (BadZipFile, KeyError, msgspec.DecodeError, EOFError, zlib.error):
        damaged = True
    if damaged:
        raise InvalidInputError(f"{file} is not a whole backup from `warmstart backup`")
    if manifest.layout > LAYOUT or manifest.format > checks.FORMAT:
        raise InvalidInputError(f"{file} is from a newer release; upgrade Warmstart")
    with ZipFile(file) as archive:
        yield archive, manifest
