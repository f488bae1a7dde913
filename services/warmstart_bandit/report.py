"""An experiment's results."""

import time
from collections.abc import Sequence

import numpy as np
from typing_extensions import TypedDict

from warmstart.backend import Backend
from warmstart_bandit.counting import tallies
from warmstart_bandit.counting.evidence import totals
from warmstart_bandit.counting.tally import Tally
from warmstart_bandit.experiments.experiment import SHARED, Design, Experiment
from warmstart_bandit.statistics import Comparison, Outcomes, compare, sample_ratio_warning, verdict


class ArmReport(TypedDict):
    pulls: int
    """Pending decisions are included."""
    reward: float


class PolicyReport(TypedDict):
    share: float
    """Of all users, by the present weights."""
    users: int
    """Those whose outcome is in the present comparison."""
    mean: float | None
    """Of those outcomes."""
    arms: dict[str, ArmReport]


class Report(TypedDict):
    name: str
    design: Design
    policies: dict[str, PolicyReport]
    """Retired policies and arms keep their totals here. `design` lists the present ones."""
    comparisons: list[Comparison]
    compared_since: float
    verdict: str
    warnings: list[str]
    late_rewards: int


async def read_report(backend: Backend, experiment: Experiment) -> Report:
    [counted] = (await tallies.read_all(backend, [experiment.code])).values()
    return report(experiment, counted, time.time())


def report(experiment: Experiment, counted: Sequence[Tally], now: float) -> Report:
    pulls, reward, _, _ = totals(experiment, counted, now)
    weights = experiment.design.weights
    outcomes = {name: _outcomes(experiment, name, counted) for name in experiment.policies}
    compared = {name: outcomes[name] for name, weight in weights.items() if weight}
    comparisons = compare(compared)

    def of_policy(name: str) -> PolicyReport:
        own, users = [SHARED, experiment.policy_codes[name]], outcomes[name].users
        sums = zip(
            experiment.arms, pulls[own].sum(0).tolist(), reward[own].sum(0).tolist(), strict=True
        )
        return {
            "share": weights.get(name, 0) / sum(weights.values()),
            "users": int(users),
            "mean": outcomes[name].mean if users else None,
            "arms": {arm: {"pulls": int(made), "reward": earned} for arm, made, earned in sums},
        }

    warnings = []
    users = {name: each.users for name, each in compared.items()}
    if mismatch := sample_ratio_warning(users, {name: weights[name] for name in compared}):
        warnings.append(mismatch)
    if overdue := sum(tally.overdue for tally in counted):
        warnings.append(
            f"{overdue:,} rewards were earned in time but delivered after their window. They are "
            "in the totals, and may be missing from the comparison; lengthen reward_window."
        )
    if experiment.epoch > 1:
        when = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(experiment.epoch_began))
        warnings.append(
            f"The comparison started afresh at {when}, when the split or the window changed."
        )
    return {
        "name": experiment.name,
        "design": experiment.design,
        "policies": {name: of_policy(name) for name in experiment.policies},
        "comparisons": comparisons,
        "compared_since": experiment.epoch_began,
        "verdict": verdict(comparisons, compared),
        "warnings": warnings,
        "late_rewards": sum(tally.late for tally in counted),
    }


def _outcomes(experiment: Experiment, policy: str, counted: Sequence[Tally]) -> Outcomes:
    code, sums = experiment.policy_codes[policy], np.zeros(3)
    for tally in counted:
        if tally.epoch == experiment.epoch:
            sums += tally.outcomes.get(code, 0)
    return Outcomes(*sums.tolist())
