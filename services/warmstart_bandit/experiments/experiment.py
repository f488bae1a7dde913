"""An experiment as its owner designs it, and as it is stored across changes to that design."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

from pydantic import BaseModel, Field, StrictBool, model_validator

from warmstart import limits
from warmstart.errors import InvalidInputError
from warmstart.fields import CLOSED, Id
from warmstart_bandit.experiments.assignment import Slices, divide
from warmstart_bandit.policies import Policy

SHARED = 0
"""The policy code of observations that every policy learns from."""

Seconds = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0.01)]


class Design(BaseModel):
    model_config = CLOSED

    arms: Annotated[list[Id], Field(min_length=1, max_length=limits.ARMS, fail_fast=True)]
    policies: Annotated[dict[Id, Policy], Field(min_length=1, max_length=limits.POLICIES)]
    reward_window: Annotated[Seconds, Field(le=limits.REWARD_WINDOW_SECONDS)] = 3600
    """A decision that gets no reward within this many seconds has earned 0."""
    half_life: Seconds | None = None
    """For rates that drift: policies give a pull half its weight after this many seconds."""
    winner: Id | None = None
    """A policy that every user gets, whatever the weights."""
    paused: StrictBool = False
    """While it is set, decisions are refused and rewards still count."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if len(set(self.arms)) < len(self.arms):
            raise ValueError("arms: each arm may be listed once")
        if self.winner is not None and self.winner not in self.policies:
            raise ValueError("winner: it must be one of the policies")
        if not any(self.weights.values()):
            raise ValueError("policies: some policy needs a weight above 0")
        return self

    @property
    def weights(self) -> dict[str, float]:
        return {
            name: policy.weight if self.winner is None else float(name == self.winner)
            for name, policy in self.policies.items()
        }


@dataclass(frozen=True)
class Experiment:
    """Arms and policies have codes that are never reused, so their counts outlast changes."""

    name: str
    code: int
    created: float
    design: Design
    arms: tuple[str, ...] = ()
    """Every arm that it ever had. An arm's code is its place here."""
    policies: tuple[str, ...] = ()
    """Every policy that it ever had. A policy's code is its place here, counted from 1."""
    slices: Slices = ()
    epoch: int = 0
    """Goes up when users change policy or the window changes. Each has its own comparison."""
    epoch_began: float = 0
    fading: tuple[float, float] = (0, 0)
    """When the half-life last changed, and `halvings` at that time."""
    shut: tuple[float, float] = (0, 0)
    """When the window last grew, and the time before which decisions had closed by then."""

    def revised(self, design: Design, now: float) -> Experiment:
        arms = tuple(dict.fromkeys([*self.arms, *design.arms]))
        policies = tuple(dict.fromkeys([*self.policies, *design.policies]))
        if len(arms) > 10 * limits.ARMS or len(policies) > 10 * limits.POLICIES:
            raise InvalidInputError(
                f"an experiment has at most {10 * limits.ARMS} arms and {10 * limits.POLICIES} "
                "policies in its life, retired ones included; begin a new one"
            )
        slices = divide(self.slices, design.weights)
        revised = replace(self, design=design, arms=arms, policies=policies, slices=slices)
        if design.half_life != self.design.half_life or not self.slices:
            revised = replace(revised, fading=(now, self.halvings(now) if self.slices else 0))
        if design.reward_window > (old_window := self.design.reward_window):
            revised = replace(revised, shut=(now, max(self.shut[1], now - old_window)))
        if slices != self.slices or design.reward_window != self.design.reward_window:
            revised = replace(revised, epoch=self.epoch + 1, epoch_began=now)
        return revised

    def is_late(self, decided: float, earned: float, arrived: float) -> bool:
        """A longer window reopens no decision, whose first reward may have been forgotten."""
        grown, closed_before = self.shut
        reopened = decided < closed_before and arrived > grown
        return reopened or earned > decided + self.design.reward_window

    def halvings(self, time: float) -> float:
        """A clock that counts half-lives. It stands still while none is set."""
        since, before = self.fading
        return before + (
            max(0, time - since) / self.design.half_life if self.design.half_life else 0
        )

    @cached_property
    def arm_codes(self) -> dict[str, int]:
        return {arm: code for code, arm in enumerate(self.arms)}

    @cached_property
    def policy_codes(self) -> dict[str | None, int]:
        return {policy: code for code, policy in enumerate((None, *self.policies), start=SHARED)}
