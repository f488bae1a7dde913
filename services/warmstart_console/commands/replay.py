"""`warmstart replay`."""

import time
from pathlib import Path

import click

from warmstart_console.arguments import FILE
from warmstart_console.reading_options import ReadOptions, reading_options


@click.command("replay")
@click.argument("ratings", type=FILE)
@click.option(
    "--mode",
    type=click.Choice(["interview", "log"]),
    default="interview",
    help="Have each user answer the questionnaire from their votes, or send the votes as they are.",
)
@click.option(
    "--speed",
    type=click.FloatRange(0, 1e15, min_open=True),
    metavar="X",
    help="X times real time. By default, as fast as it can be applied.",
)
@click.option("--experiment", metavar="NAME", help="Also send votes on its arms as rewards.")
@reading_options
def command(
    ratings: Path, mode: str, speed: float | None, experiment: str | None, options: ReadOptions
) -> None:
    """Stream a log of ratings in time order, and return when all of it is applied."""
    from warmstart.backend import Backend
    from warmstart.errors import InvalidInputError
    from warmstart.events import Topic
    from warmstart_bandit.experiments.directory import Directory
    from warmstart_console.feeding.feeder import check_scale, feeding
    from warmstart_console.feeding.replay import AsInterviews, AsLogged, paced, rewards
    from warmstart_console.reading import read_ratings, warn_of_rejected
    from warmstart_console.stack.running import with_stack
    from warmstart_console.terminal import progress, results

    reading = read_ratings(ratings, options)
    warn_of_rejected(ratings, reading.rejected)
    table = reading.ratings

    async def replay(backend: Backend) -> None:
        await backend.adopt_scale()
        check_scale(reading, backend.control.current.scale)
        scale = backend.control.current.scale or reading.scale
        arms = (await Directory(backend.store).get(experiment)).design.arms if experiment else []
        if arms and not scale:
            raise InvalidInputError("rewards need to know what is liked; pass --scale")
        if not backend.control.current.live:  # Or the fallback would have nothing to ask at first.
            await backend.change_items([{"id": item} for item in table.items])
        began, done = time.perf_counter(), 0
        with progress("Replaying") as report:
            async with feeding(backend) as feeder:
                player = (AsLogged if mode == "log" else AsInterviews)(feeder, table)
                async for rows, clock in paced(table, speed):
                    await player.send(rows, clock)
                    if experiment and scale:
                        earned = rewards(table, rows, experiment, arms, scale.liked)
                        await feeder.send(Topic.REWARDS, earned)
                    report(done := done + len(rows), len(table))
                await player.finish()
        seconds = time.perf_counter() - began
        results.print(
            f"Replayed {len(table):,} votes by {len(table.users):,} users as {feeder.sent:,} "
            f"events in {seconds:.1f} s: {feeder.sent / seconds:,.0f} events a second.",
            soft_wrap=True,
        )

    with_stack(replay)
