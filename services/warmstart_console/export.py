"""Stored ratings and logged decisions, as rows that the file reader takes back."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from warmstart.backend import Backend
from warmstart.errors import InvalidInputError
from warmstart.events import Topic
from warmstart_bandit.counting.consumers import DecisionsConsumer, Payout, RewardsConsumer
from warmstart_bandit.experiments.directory import Directory
from warmstart_bandit.experiments.tickets import Notary
from warmstart_console.terminal import remarks


async def ratings(backend: Backend) -> AsyncIterator[dict[str, Any]]:
    async for profile in backend.profiles.scan():
        for item, (rating, at, asked) in profile.record.items():
            row = {"user": profile.user, "item": item, "rating": rating}
            yield row | {"time": at or None, "asked": asked}


async def decisions(backend: Backend) -> AsyncIterator[dict[str, Any]]:
    """Those that the log still holds, each with its outcome. A forgotten user's are left out."""
    directory, notary = Directory(backend.store), Notary(backend.control.current.secret)
    await directory.refresh()
    now, earned = (
        time.time(),
        await _first_rewards(backend, RewardsConsumer(backend, directory, notary)),
    )
    consumer, met, pending = DecisionsConsumer(backend, directory, notary), set(), 0
    async for records in backend.log.scan(Topic.DECISIONS):
        rows = []
        for record in records:
            with suppress(ValidationError, InvalidInputError):  # The worker dead-letters these.
                row = consumer.schema.validate_json(record.value or b"")
                _, _, ticket = consumer.admit(row, record)
                if row["id"] in met:
                    continue
                met.add(row["id"])
                if ticket.time + directory.by_code[ticket.experiment].design.reward_window > now:
                    pending += 1
                else:
                    rows.append(row | {"reward": earned.get(row["id"], 0)})
        profiles = await backend.profiles.get({row["user"] for row in rows})
        for row in rows:
            if row["time"] >= profiles[row["user"]].forgotten:
                yield row
    if pending:
        remarks.print(f"{pending:,} decisions are left out, as their reward window is still open.")


async def _first_rewards(backend: Backend, consumer: RewardsConsumer) -> dict[str, float]:
    earned: dict[str, float] = {}
    async for records in backend.log.scan(Topic.REWARDS):
        for record in records:
            with suppress(ValidationError, InvalidInputError):
                event = consumer.schema.validate_json(record.value or b"")
                _, decision, effect = consumer.admit(event, record)
                if decision and isinstance(effect, Payout):
                    earned.setdefault(decision, effect.reward)
    return earned
