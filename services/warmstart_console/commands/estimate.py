"""`warmstart estimate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmstart.errors import InvalidInputError, NotFoundError
from warmstart_console.reading_options import ReadOptions, reading_options

if TYPE_CHECKING:
    from warmstart_bandit.offline.estimation import Estimate
    from warmstart_bandit.offline.replay import Log
    from warmstart_console.reading import DecisionLog


@click.command("estimate")
@click.argument("log", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--policy", "kind", required=True, metavar="KIND", help="The policy to estimate.")
@click.option("--experiment", metavar="NAME", help="Which one, if the log holds several.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed repeats a replay.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@reading_options
def command(
    log: Path, kind: str, experiment: str | None, seed: int, as_json: bool, options: ReadOptions
) -> None:
    """Estimate what a policy would have earned, from a log of decisions.

    LOG needs an arm, a reward and the arm's probability in each row, as `warmstart export
    decisions` writes them.
    """
    import numpy as np

    from warmstart_bandit.offline.estimation import estimate
    from warmstart_bandit.policies import default_policy
    from warmstart_console.reading import read_decisions
    from warmstart_console.terminal import progress, remarks

    policy = default_policy(kind)
    decisions = _one_experiment(read_decisions(log, options), experiment)
    with progress("Replaying") as report:
        result = estimate(policy, decisions, np.random.default_rng(seed), report)

    warnings = list(result.warnings())
    if as_json:
        click.echo(json.dumps(asdict(result) | {"warnings": warnings}))
    else:
        _print_estimate(kind, result)
    if warnings:
        remarks.print("\nThis log cannot support a firm answer.", *warnings, sep="\n- ")


def _one_experiment(decisions: "DecisionLog", name: str | None) -> "Log":
    import numpy as np

    from warmstart_bandit.offline.replay import Log

    names = decisions.experiments
    if name is None and len(names) > 1:
        raise InvalidInputError(f"choose one with --experiment: the log holds {', '.join(names)}")
    if name is not None and name not in names:
        held = ", ".join(names) or "none by name"
        raise NotFoundError(f"the log has no experiment {name!r}; it holds {held}")

    rows = np.arange(len(decisions))
    if name is not None:
        rows = rows[decisions.experiment == names.index(name)]
    if decisions.time is not None:
        rows = rows[decisions.time[rows].argsort(kind="stable")]
    _, arm = np.unique(decisions.arm[rows], return_inverse=True)
    return Log(arm, decisions.reward[rows], decisions.probability[rows])


def _print_estimate(kind: str, result: "Estimate") -> None:
    from warmstart_console.terminal import print_table, results

    print_table(
        f"Reward per decision of {kind}, from {result.rows:,} rows and {result.arms:,} arms",
        ("Estimator", "Value", "95% interval"),
        [
            (
                "Self-normalised IPS",
                f"{result.snips:.5g}",
                f"{result.low:.3g} to {result.high:.3g}",
            ),
            ("IPS", f"{result.ips:.5g}", f"{result.ips_low:.3g} to {result.ips_high:.3g}"),
            ("The log itself", f"{result.logged:.5g}", ""),
        ],
    )
    results.print(f"\nEffective sample size: {result.effective_rows:,.0f} rows.")
    if result.replayed:
        results.print(f"This is the mean over the policy's first {result.replayed:,} decisions.")
