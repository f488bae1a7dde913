"""`warmstart resync`."""

import click


@click.command("resync")
@click.option("--kafka", metavar="ADDRESS|local", help="As for `up`.")
@click.option("--redis", metavar="URL", help="As for `up`.")
def command(kafka: str | None, redis: str | None) -> None:
    """Accept a gap in the log, or a new log, and carry on from its start.

    The state is kept. Events that left the log before they were applied are lost.
    """
    from warmstart.backend import connect
    from warmstart.commit.resync import Move, resync
    from warmstart.errors import WarmstartError
    from warmstart.settings import Settings
    from warmstart.state.control import ControlShelf
    from warmstart_console.stack.running import run
    from warmstart_console.stack.storage import reached
    from warmstart_console.terminal import print_table, results

    async def move() -> tuple[list[Move], str]:
        given = Settings.load(kafka=kafka, redis=redis)
        async with reached(given) as settings, connect(settings) as (store, log):
            followed = (await ControlShelf(store).refresh()).log
            # Forgetting an option must not cut the state off from its log.
            if not settings.kafka and followed not in (None, log.name):
                raise WarmstartError(f"this Redis follows {followed}; name a broker with --kafka")
            return await resync(store, log), log.name

    moves, name = run(move())
    if moves:
        rows = ((*move[:-1], "unknown" if move.skipped is None else move.skipped) for move in moves)
        print_table("Positions moved", ("Topic", "Partition", "From", "To", "Skipped"), rows)
    skipped = f"{sum(move.skipped or 0 for move in moves):,} events were skipped"
    if any(move.skipped is None for move in moves):
        skipped += ", besides any that the old log still held"
    results.print(f"This Redis follows {name}. {skipped}.", soft_wrap=True)
