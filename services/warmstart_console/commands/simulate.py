"""`warmstart simulate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmstart import limits
from warmstart_console.arguments import PICTURE

if TYPE_CHECKING:
    from warmstart.arrays import Floats

TESTBED_ARMS = 10


def _range_or_file(_context: object, _option: object, text: str) -> tuple[float, float] | Path:
    if Path(text).exists():
        return Path(text)
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a file nor a range like 0.01:0.05") from None
    if not 0 <= low <= high <= 1:
        raise click.BadParameter("the range needs 0 ≤ LOW ≤ HIGH ≤ 1")
    return low, high


@click.command("simulate")
@click.option("--policies", metavar="KIND,KIND", show_default="all", help="The policies to play.")
@click.option(
    "--arms",
    type=click.IntRange(1, limits.ARMS),
    show_default=str(TESTBED_ARMS),
    help="The arms in each run.",
)
@click.option("--pulls", type=click.IntRange(1, 10**9), default=10_000, help="The length of a run.")
@click.option("--runs", type=click.IntRange(1, 10**6), default=100, help="Runs to average over.")
@click.option(
    "--rates",
    default="0:1",
    metavar="LOW:HIGH|FILE",
    callback=_range_or_file,
    help="A range to draw the arms' rates from, or a file of real tests to take one a run from.",
)
@click.option(
    "--batch", type=click.IntRange(1, 10**6), default=1, help="Pulls decided from the same counts."
)
@click.option("--delay", type=click.IntRange(0), default=0, help="Pulls until an outcome arrives.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed repeats a result.")
@click.option(
    "--plot",
    "picture",
    type=PICTURE,
    help="Draw the optimal share and the regret into this file.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    policies: str | None,
    arms: int | None,
    pulls: int,
    runs: int,
    rates: tuple[float, float] | Path,
    batch: int,
    delay: int,
    seed: int,
    picture: Path | None,
    as_json: bool,
) -> None:
    """Play policies against simulated arms, and show what each loses by learning."""
    from warmstart_bandit.offline.scenario import Scenario
    from warmstart_bandit.offline.simulation import simulate_each
    from warmstart_bandit.policies import KINDS
    from warmstart_console.terminal import progress, remarks

    kinds = KINDS if policies is None else [kind.strip() for kind in policies.split(",")]
    arm_rates, described = _arm_rates(rates, arms, runs, seed)
    with progress("Simulating") as report:
        performances = simulate_each(kinds, Scenario(arm_rates, pulls, batch, delay), seed, report)

    title = f"{runs:,} simulated runs of {pulls:,} pulls on {described}"
    summaries = {kind: performance.summary() for kind, performance in performances.items()}
    if as_json:
        click.echo(json.dumps({"policies": summaries}))
    else:
        _print_summaries(title, summaries)
    if picture:
        from warmstart_bandit.offline.plot import plot

        plot(performances, title).savefig(picture)
        remarks.print(f"Wrote {picture}")


def _arm_rates(
    source: tuple[float, float] | Path, arms: int | None, runs: int, seed: int
) -> tuple[list["Floats"], str]:
    """Each run's rates, and words for them."""
    from warmstart_bandit.offline.scenario import sampled_rates, uniform_rates

    if isinstance(source, Path):
        from warmstart_console.reading import read_arm_rates

        if arms:
            raise click.UsageError("--arms does not go with a file of rates, which has its own")
        return sampled_rates(runs, read_arm_rates(source), seed), f"the arms of {source.name}"
    arms, (low, high) = arms or TESTBED_ARMS, source
    words = f"{arms:,} arms with rates from {low:g} to {high:g}"
    return uniform_rates(runs, arms, low, high, seed), words


def _print_summaries(title: str, summaries: dict[str, dict[str, float]]) -> None:
    from warmstart_console.terminal import print_table

    print_table(
        title,
        ("Policy", "Optimal share", "Regret", "95th pct", "99th pct"),
        (
            (
                kind,
                f"{summary['optimal_share']:.1%}",
                f"{summary['regret']:,.1f} ± {summary['regret_error']:,.1f}",
                f"{summary['regret_p95']:,.1f}",
                f"{summary['regret_p99']:,.1f}",
            )
            for kind, summary in summaries.items()
        ),
    )
