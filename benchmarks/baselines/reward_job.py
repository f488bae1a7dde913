"""The job of every reward baseline: validate an event, drop it if its id is known, and count it."""

import json
from collections.abc import Iterable
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field

EXPERIMENT, POLICY = "homepage", "thompson"
ARMS = [f"arm-{number}" for number in range(10)]
CELLS = {f"{EXPERIMENT}:{POLICY}:{arm}" for arm in ARMS}
REMEMBER_SECONDS = 86_400

COUNT_BATCH = f"""
local pulls, rewards = {{}}, {{}}
for _, event in ipairs(cjson.decode(ARGV[1])) do
  local id, cell, reward = unpack(event)
  if redis.call('SET', 'seen:' .. id, 1, 'NX', 'EX', '{REMEMBER_SECONDS}') then
    pulls[cell], rewards[cell] = (pulls[cell] or 0) + 1, (rewards[cell] or 0) + reward
  end
end
for cell, count in pairs(pulls) do
  redis.call('HINCRBY', 'counts', 'pulls:' .. cell, count)
  redis.call('HINCRBYFLOAT', 'counts', 'reward:' .. cell, rewards[cell])
end
"""

Id = Annotated[str, Field(min_length=1, max_length=200)]
Row = tuple[str, str, float]
"""An event's id, the cell that it counts for, and its reward."""


class Reward(BaseModel, extra="forbid"):
    id: Id
    experiment: Id
    policy: Id
    arm: Id
    reward: Annotated[float, Field(ge=0, le=1)]
    time: AwareDatetime | None = None


def parse(value: bytes) -> Row | None:
    """None for an event that is invalid, or that names no known arm."""
    try:
        event = Reward.model_validate_json(value)
    except ValueError:
        return None
    cell = f"{event.experiment}:{event.policy}:{event.arm}"
    return (event.id, cell, event.reward) if cell in CELLS else None


def batch_argument(rows: Iterable[Row | None]) -> str:
    return json.dumps(list(filter(None, rows)))
