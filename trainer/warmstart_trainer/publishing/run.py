"""One training run. The schedule starts it as a process, so that fitting never blocks serving."""

import asyncio
import sys
import time
from collections.abc import Callable

from warmstart.backend import Backend
from warmstart.errors import ConflictError, TooLittleDataError, WarmstartError
from warmstart.methods.model import Model, pack, unpack
from warmstart.ratings import Ratings, infer_scale
from warmstart.scale import Scale
from warmstart.settings import Settings
from warmstart.state import keys
from warmstart.state.control import Choice, Control, Version
from warmstart.state.writes import Writes
from warmstart_trainer.publishing import promotion, versions
from warmstart_trainer.publishing.dataset import load_ratings, within
from warmstart_trainer.publishing.lease import lease
from warmstart_trainer.publishing.training import Report, Trained, train
from warmstart_trainer.schedule import has_news

ENOUGH_FOR_A_SCALE = 100
"""A scale is stored for good, so the schedule waits for this many ratings to judge it by."""


async def train_now(
    backend: Backend, choose: Callable[[Choice], Choice], insist: bool, report: Report
) -> Version:
    """`choose` revises the operator's standing choice. With `insist`, no score bars promotion."""
    async with lease(backend.store, wait=True):
        return await _run(backend, choose((await backend.control.refresh()).choice), insist, report)


async def train_if_changed(backend: Backend) -> Version | None:
    async with lease(backend.store, wait=False):
        if not await has_news(backend):
            return None
        stored = (await backend.profiles.counters())["changes"]
        if not backend.control.current.scale and stored < ENOUGH_FOR_A_SCALE:
            raise TooLittleDataError(
                f"it takes {ENOUGH_FOR_A_SCALE} ratings to tell their scale, or WARMSTART_SCALE"
            )
        return await _run(backend, backend.control.current.choice, False, lambda *_: None)


async def _run(backend: Backend, choice: Choice, insist: bool, report: Report) -> Version:
    await backend.adopt_scale()
    before, changes = backend.control.current, (await backend.profiles.counters())["changes"]
    ratings = await load_ratings(backend.profiles)
    if not len(ratings):
        raise TooLittleDataError("no ratings are stored; load some with `warmstart import FILE`")
    scale = before.scale or infer_scale(ratings.rating)
    ratings = within(ratings, scale)
    trained = await asyncio.to_thread(train, ratings, scale, choice, report)
    refusal = None if insist else await _refusal(backend, trained, before.live)
    version = _describe(_next_name(before), trained, ratings, changes, choice, refusal)
    published = await backend.control.update(_publication(version, trained, scale, insist))
    await versions.prune(backend)
    return published.versions[-1]


def _publication(
    version: Version, trained: Trained, scale: Scale, insist: bool
) -> Callable[[Control, Writes], Control]:
    """The models, their description and the promotion, as one atomic write."""
    blobs = {keys.model(version.name): pack(trained.model.to_arrays())}
    if trained.holdout and trained.panel:
        cohort = {"cohort": promotion.cohort(trained.panel.users)}
        blobs[keys.holdout(version.name)] = pack(trained.holdout.to_arrays() | cohort)

    def publish(control: Control, writes: Writes) -> Control:
        # This trainer may have been frozen for longer than its lease.
        if _next_name(control) != version.name:
            raise ConflictError("another trainer published meanwhile; train again")
        for key, blob in blobs.items():
            writes.add("SET", key, blob)
        final = version
        if control.held and not insist:
            final = version.model_copy(update={"refusal": f"{control.live} is held"})
        control = control.but(versions=(*control.versions, final), scale=control.scale or scale)
        return (
            control
            if final.refusal
            else control.but(live=final.name, held=False, choice=final.choice)
        )

    return publish


async def _refusal(backend: Backend, trained: Trained, live: str | None) -> str | None:
    packed = live and await backend.store.call("GET", keys.holdout(live))
    if not (live and packed and trained.holdout and trained.panel):
        return None
    arrays = unpack(packed)
    rival = Model.from_arrays(live, arrays)
    return await asyncio.to_thread(
        promotion.refusal, trained.holdout, rival, trained.panel, arrays["cohort"]
    )


def _next_name(control: Control) -> str:
    return f"v{int(control.versions[-1].name[1:]) + 1}" if control.versions else "v1"


def _describe(
    name: str, trained: Trained, ratings: Ratings, changes: int, choice: Choice, refusal: str | None
) -> Version:
    return Version(
        name=name,
        created=time.time(),
        changes=changes,
        ratings=int(trained.model.counts.sum()),
        users=len(ratings.users),
        items=len(ratings.items),
        method=trained.model.default,
        scores=trained.scores,
        choice=choice,
        no_questions=trained.no_questions,
        left_out=trained.left_out,
        refusal=refusal,
    )


async def _main() -> None:
    async with Backend.open(Settings.load()) as backend:
        version = await train_if_changed(backend)
    if version:
        verdict = f"was not promoted: {version.refusal}" if version.refusal else "is live"
        print(f"{version.name}, on the scale {backend.control.current.scale}, {verdict}")


if __name__ == "__main__":
    try:
        asyncio.run(_main())
    except WarmstartError as error:
        sys.exit(f"nothing was published: {error}")
