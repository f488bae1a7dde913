"""Every benchmark by name. The first nine give the ratios, and the rest how costs grow."""

import inspect
import pkgutil
import signal
import tempfile
from pathlib import Path

import uvloop

from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure, Pair

BENCHMARKS = {
    "rewards": "streams.rewards:beside_faust",
    "ratings": "streams.ratings:beside_faust",
    "decisions_10": "decisions:batched_10",
    "decisions_1000": "decisions:batched_1000",
    "decision_single": "decisions:single",
    "http": "streams.http:beside_empty_route",
    "stage": "stage:batched_beside_single",
    "testbed": "testbed:beside_plain_loop",
    "read": "votes:beside_duckdb",
    "backlogs": "streams.rewards:by_backlog",
    "latency": "streams.latency:by_load",
    "commands": "streams.commands:by_file_size",
    "experiments": "streams.growth:by_experiments",
    "catalogue": "streams.growth:by_catalogue",
    "users": "streams.growth:by_users",
}


def measure(name: str, quick: bool) -> list[Pair | Figure]:
    # Being told to stop unwinds the benchmark as Ctrl-C does, so that no server is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    benchmark = pkgutil.resolve_name(f"benchmarks.{BENCHMARKS[name]}")
    with tempfile.TemporaryDirectory() as scratch:
        found = benchmark(Bench(Path(scratch), quick))
        return uvloop.run(found) if inspect.iscoroutine(found) else found
