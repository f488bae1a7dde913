"""How the time and the memory of fitting grow with the number of generated ratings.

python -m benchmarks.fitting [--large]
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import click
import numpy as np
from threadpoolctl import threadpool_limits

from warmstart.scale import Scale
from warmstart_console.generate import generate_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitters import FITTERS

FULL_SIZE_USERS, ITEMS = 63_000, 1_628


def measure(times_full_size: int) -> str:
    """Fit every method on one core. The peak is the whole process's, ratings included."""
    ratings = generate_ratings(times_full_size * FULL_SIZE_USERS, ITEMS, seed=1)
    start = time.process_time()
    corpus = Corpus.of(ratings, Scale(0, 5))
    seconds = {"corpus": time.process_time() - start}
    with threadpool_limits(1):
        for name, fit in FITTERS.items():
            start = time.process_time()
            fit(corpus, (10, 10, 10), np.random.default_rng(0))
            seconds[name] = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes = peak if sys.platform == "darwin" else peak * 1024
    costs = ", ".join(f"{name} {spent:.1f}" for name, spent in seconds.items())
    return f"{len(ratings):>11,} ratings  peak {peak_bytes / 1e9:.2f} GB  CPU s: {costs}"


def report(large: bool) -> list[str]:
    """Each size has a process of its own, and so a peak of its own."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        return list(fresh.map(measure, [1, 10] if large else [1]))


@click.command()
@click.option("--large", is_flag=True, help="Also fit ten times EachMovie's size (minutes).")
def main(large: bool) -> None:
    click.echo("\n".join(report(large)))


if __name__ == "__main__":
    main()
