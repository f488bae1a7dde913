"""A generated `Vote.txt` of EachMovie's size, read and checked, beside DuckDB alone.

The baseline is told the dialect and the types, and reads ids as integers, which is its fastest.
Both use every core, so the clock is the wall's.
"""

from functools import partial

from benchmarks import reading
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure, Pair


def beside_duckdb(bench: Bench) -> list[Pair | Figure]:
    in_turn = [reading.full_read, partial(reading.bare_read, id_type="INT")] * len(bench.rounds)
    costs = reading.measure(1, 1, *in_turn)
    rates, seconds = [], []
    for what, own in ("Warmstart", costs[::2]), ("A bare DuckDB read", costs[1::2]):
        size, peak = f"{own[0].votes:,} votes", max(cost.peak_megabytes for cost in own)
        rates.append(Figure(what, "votes a second", [cost.votes / cost.seconds for cost in own]))
        spent = [cost.cpu_seconds for cost in own]
        seconds.append(Figure(f"read: {what}", "CPU s", spent, size, peak_megabytes=peak))
    return [Pair("read", 0.33, *rates), *seconds]
