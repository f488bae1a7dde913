"""`warmstart paper`."""

from pathlib import Path

import click

from warmstart_console.reading_options import ReadOptions, reading_options
from warmstart_console.terminal import print_table, progress, remarks, results


@click.command("paper")
@click.argument(
    "path", metavar="RATINGS", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write the figures and results.json.",
)
@click.option("--seed", default=0, type=click.IntRange(min=0), help="Fixes the split and the fits.")
@reading_options
def command(path: Path, out: Path, seed: int, options: ReadOptions) -> None:
    """Repeat the ADL paper's experiments, and set its figures beside ours."""
    from threadpoolctl import threadpool_limits

    from warmstart.ratings import infer_scale
    from warmstart_console.reading import read_ratings, warn_of_rejected
    from warmstart_trainer.paper import cohorts, experiments, figures

    reading = read_ratings(path, options)
    warn_of_rejected(path, reading.rejected)
    scale = reading.scale or infer_scale(reading.ratings.rating)
    out.mkdir(parents=True, exist_ok=True)
    # With one thread, sums are always added in the same order.
    with progress("Experiments") as report, threadpool_limits(1):
        found = experiments.run(reading.ratings, scale, seed, report)

    users = ", ".join(f"{count:,} {cohort}" for cohort, count in found.users.items())
    results.print(f"Users: {users}. Stages: {found.stages}.")
    if found.scaled_down:
        remarks.print(
            f"The split is scaled down: the file has too few users for the paper's"
            f" {cohorts.TRAINING_USERS:,} training and {cohorts.TEST_USERS} test users."
        )
    ours = [(row.method, row.rmse, row.rmse_on_scale) for row in found.table]
    theirs = [(row.method, row.published, row.published_on_scale) for row in found.table]
    header = ["Method", "Scale 0:1", f"Scale {scale}"]
    for title, rows in ("Ours", ours), ("The paper's, on EachMovie", theirs):
        cells = [(name, _pair(unit), _pair(own)) for name, unit, own in rows if unit and own]
        print_table(f"{title}: RMSE, weighted (mean)", header, cells)
    results.print()
    for written in figures.write(found, out):
        remarks.print(f"Wrote {written}")


def _pair(errors: dict[str, float]) -> str:
    return f"{errors['weighted']:.4f} ({errors['mean']:.4f})"
