"""Run each benchmark in a process of its own, so that none inherits another's heap, and report."""

import json
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from typing import TextIO

import click

from benchmarks.harness.figures import BenchmarkError, Figure, Pair
from benchmarks.harness.report import as_json, print_report
from benchmarks.suite import BENCHMARKS, measure
from warmstart.errors import WarmstartError
from warmstart_console.terminal import remarks


@click.command(help=f"Measure Warmstart beside its peers: {', '.join(BENCHMARKS)}.")
@click.option("--only", metavar="NAME,NAME", help="Run only these.")
@click.option("--quick", is_flag=True, help="A tenth of each size, to see that all of it runs.")
@click.option(
    "--json", "file", type=click.File("w", lazy=False), help="Write the figures here too."
)
def main(only: str | None, quick: bool, file: TextIO | None) -> None:
    names = only.split(",") if only else list(BENCHMARKS)
    if not set(names) <= set(BENCHMARKS):
        raise click.UsageError(f"the benchmarks are {', '.join(BENCHMARKS)}")
    os.environ["OMP_NUM_THREADS"] = "1"  # BLAS gets one thread on every side, as in the services.
    began, pairs, figures, failed = time.monotonic(), [], [], []
    for name in names:
        remarks.print(f"{time.monotonic() - began:4.0f} s  {name}")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            try:
                found = fresh.submit(measure, name, quick).result()
            except (BenchmarkError, WarmstartError) as error:
                remarks.print(error)
                failed.append(name)
                continue
        pairs += [each for each in found if isinstance(each, Pair)]
        figures += sorted((f for f in found if isinstance(f, Figure)), key=lambda f: f.what)

    seconds = time.monotonic() - began
    print_report(pairs, figures, seconds)
    if file:
        json.dump({**as_json(pairs, figures, seconds), "quick": quick}, file, indent=2)
    if failed:
        raise click.ClickException(f"no figures for {', '.join(failed)}")


if __name__ == "__main__":
    main()
