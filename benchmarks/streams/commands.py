"""The commands as a user runs them, on an embedded stack and generated files of three sizes.

Each runs once at each size, with its defaults, and is timed from outside, Python's start included.
The peak is that of the command's own process. `replay` interviews as many users again, all new.
"""

import asyncio
import time

from benchmarks.audience import FILMS
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.processes import WARMSTART, peak_megabytes, started
from benchmarks.streams.stack import Stack, running
from warmstart_console.generate import write_eachmovie

USUAL = 2_000


async def by_file_size(bench: Bench) -> list[Figure]:
    figures, starts = [], []
    for users in USUAL // 10, USUAL, 10 * USUAL:
        votes, _ = write_eachmovie(bench.folder(), max(100, bench.size(users)), FILMS, seed=1)
        lines = votes.read_text().splitlines(keepends=True)
        newcomers = bench.folder() / votes.name
        newcomers.write_text("".join(f"1000000{line}" for line in lines))
        size = f"{len(lines):,} votes"
        async with running(bench, "up") as stack:
            starts.append(stack.start_seconds)
            for command in (
                ("import", votes),
                ("train",),
                ("replay", newcomers),
                ("evaluate", votes),
            ):
                seconds, peak = await _run(bench, stack, *command)
                figures.append(
                    Figure(f"warmstart {command[0]}", "s", [seconds], size, len(lines), peak)
                )
            peak = peak_megabytes(stack.program, stack.redis)
        figures.append(Figure("warmstart up, with Redis", "MB", [peak], size, len(lines)))
    figures.append(Figure("warmstart up, until it answers", "s", starts))
    return figures


async def _run(bench: Bench, stack: Stack, *arguments: object) -> tuple[float, float]:
    began, peak, settings = time.perf_counter(), 0.0, stack.backend.settings
    with started([*WARMSTART, *arguments], settings.environment(), bench.folder()) as program:
        while program.poll() is None:
            peak = max(peak, peak_megabytes(program))
            await asyncio.sleep(0.02)
        program.check()
    return time.perf_counter() - began, peak
