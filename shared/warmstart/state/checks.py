"""Surroundings in which a promise would not hold are refused at start-up, with a remedy."""

from collections.abc import Mapping

from warmstart.errors import WarmstartError
from warmstart.events import CONSUMED, Topic
from warmstart.scale import Scale
from warmstart.state import keys
from warmstart.state.control import Control
from warmstart.state.store import Store

FORMAT = 1
"""The version of everything that is stored: state, models and the embedded log."""
HALF_RESTORED = b"restoring"
"""Stands in place of the format until a backup has been restored whole."""


async def check_redis(store: Store) -> None:
    await check_server(store)
    if await stored_format(store) is None:
        await store.call("SET", keys.FORMAT, FORMAT, "NX")


async def check_server(store: Store) -> None:
    for node in await store.nodes():
        if int(str(node["redis_version"]).partition(".")[0]) < 7:
            raise WarmstartError(
                f"Redis at {store.address} is version {node['redis_version']}; use 7 or later"
            )
        if node["maxmemory_policy"] != "noeviction":
            raise WarmstartError(
                f"Redis at {store.address} would evict state ({node['maxmemory_policy']}); "
                "set its maxmemory-policy to noeviction"
            )


async def persistence_risks(store: Store, *, holds_log: bool) -> list[str]:
    """What a crash of this Redis would cost. That may be its owner's choice, so none is refused."""
    if not all(node["aof_enabled"] for node in await store.nodes()):
        return ["Redis has no append-only file, so a crash of it loses acknowledged writes"]
    risks = []
    if await store.setting("aof-load-truncated") == "yes":
        risks.append("Redis may apply half a commit after a power cut; set aof-load-truncated no")
    if holds_log and await store.setting("appendfsync") in ("everysec", "no"):
        risks.append("Redis may lose acknowledged events in a power cut; set appendfsync always")
    return risks


async def stored_format(store: Store) -> int | None:
    stored = await store.call("GET", keys.FORMAT)
    if stored == HALF_RESTORED:
        raise WarmstartError(
            f"Redis at {store.address} holds part of a backup; run `warmstart restore` again"
        )
    if stored and int(stored) > FORMAT:
        raise WarmstartError(
            f"Redis at {store.address} holds format {int(stored)}, from a newer release, and "
            f"this one reads format {FORMAT}; upgrade Warmstart"
        )
    return int(stored) if stored else None


def check_partitions(stored: Mapping[Topic, int], now: Mapping[Topic, int]) -> None:
    for topic, count in stored.items():
        if now.get(topic, count) != count:
            raise WarmstartError(
                f"{topic} has {now[topic]} partitions, but the state in Redis is laid out for "
                f"{count}. Create the topic again with {count}, then run `warmstart resync`"
            )
    if now.get(Topic.REWARDS) != now.get(Topic.DECISIONS):
        raise WarmstartError("give the rewards and decisions topics the same number of partitions")


def check_log(control: Control, name: str) -> None:
    if control.log is None:
        raise WarmstartError(
            "Redis has lost its data. Load a backup with `warmstart restore`, or start again to "
            "begin afresh; and turn on its append-only file"
        )
    if control.log != name:
        raise WarmstartError(
            f"this Redis follows {control.log}, not {name}. Connect that log, use another Redis "
            "or data folder, or move to this log with `warmstart resync`"
        )


def bind_log(control: Control, name: str, partitions: Mapping[Topic, int]) -> Control:
    """Tie the state to the log that its positions count in."""
    if control.log is not None:
        check_log(control, name)
    check_partitions(control.partitions, partitions)
    return control.but(log=name, partitions={topic: partitions[topic] for topic in CONSUMED})


def set_scale(control: Control, scale: Scale) -> Control:
    """A stored scale may grow, but never so that stored ratings could fall outside it."""
    stored = control.scale
    if stored and not (stored.low in scale and stored.high in scale):
        raise WarmstartError(
            f"the scale {scale} does not cover the stored scale {stored}; "
            "unset WARMSTART_SCALE, or use another Redis or data folder"
        )
    return control.but(scale=scale)
