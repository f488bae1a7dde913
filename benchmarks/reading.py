"""How fast, and in how much memory, a generated `Vote.txt` is read.

python -m benchmarks.reading [--large]
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import duckdb

from warmstart_console.generate import write_eachmovie
from warmstart_console.reading import read_ratings

FULL_SIZE_USERS, ITEMS = 63_000, 1_628


class Cost(NamedTuple):
    votes: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float

    def __str__(self) -> str:
        return (
            f"{self.votes:>11,} votes {self.seconds:6.2f} s {self.cpu_seconds:6.2f} CPU s"
            f" {self.peak_megabytes:6,.0f} MB"
        )


def bare_read(path: Path, id_type: str) -> int:
    """DuckDB alone, told the dialect and the types, into arrays."""
    types = {
        "user": id_type,
        "item": id_type,
        "score": "DOUBLE",
        "weight": "DOUBLE",
        "at": "TIMESTAMP",
    }
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        votes = database.execute(
            """FROM read_csv(?, columns = ?, delim = '\t', header = false, auto_detect = false,
            timestampformat = '%m/%d/%y %H:%M:%S')""",
            [str(path), types],
        )
        return len(votes.fetchnumpy()["user"])


def full_read(path: Path) -> int:
    return len(read_ratings(path).ratings)


def measure(times_full_size: int, repeats: int, *readers: Callable[[Path], int]) -> list[Cost]:
    """Each reader's lowest costs on one generated file. Every run has a process of its own."""
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        users = times_full_size * FULL_SIZE_USERS
        path, _ = fresh.submit(write_eachmovie, Path(folder), users, ITEMS, seed=1).result()
        rounds = [
            [fresh.submit(_cost, reader, path).result() for reader in readers]
            for _ in range(repeats)
        ]
    return [Cost(*map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def _cost(reader: Callable[[Path], int], path: Path) -> Cost:
    wall, cpu = time.perf_counter(), time.process_time()
    votes = reader(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes = peak if sys.platform == "darwin" else peak * 1024
    return Cost(votes, time.perf_counter() - wall, time.process_time() - cpu, peak_bytes / 1e6)


def report(large: bool) -> list[str]:
    bare = (partial(bare_read, id_type=id_type) for id_type in ("TEXT", "INT"))
    full, as_text, as_numbers = measure(1, 5, full_read, *bare)
    lines = [
        f"read_ratings             {full}",
        f"bare DuckDB, text ids    {as_text}  read_ratings takes {_ratio(full, as_text)}",
        f"bare DuckDB, integer ids {as_numbers}  read_ratings takes {_ratio(full, as_numbers)}",
    ]
    if large:
        (tenfold,) = measure(10, 1, full_read)
        lines.append(f"read_ratings, tenfold    {tenfold}  takes {_ratio(tenfold, full)}")
    return lines


def _ratio(cost: Cost, base: Cost) -> str:
    return f"{cost.seconds / base.seconds:.1f}× (CPU {cost.cpu_seconds / base.cpu_seconds:.1f}×)"


@click.command()
@click.option("--large", is_flag=True, help="Also read ten times EachMovie's size (1 GB).")
def main(large: bool) -> None:
    click.echo("\n".join(report(large)))


if __name__ == "__main__":
    main()
